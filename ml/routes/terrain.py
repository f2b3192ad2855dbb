"""Measuring a route against whatever maps are at hand."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from typing import TYPE_CHECKING

import numpy as np

from ml.graph.elements import Box
from ml.routes.corridor import RADIUS_M, corridor
from ml.routes.features import Measures, measure_line
from ml.routes.line import Line

if TYPE_CHECKING:  # their libraries take half a second to import
    from ml.routes.elevation import ElevationModel
    from ml.routes.scenery import Scenery
    from ml.routes.sheet import Sheet

_MODELLED = 0.8
"""With this share of a route on elevation models, their heights replace the recorded ones."""


@dataclass(frozen=True)
class Terrain:
    """Where several of a kind cover a place, the first counts."""

    sheets: Sequence["Sheet"] = ()
    elevation: Sequence["ElevationModel"] = ()
    extracts: Sequence["Scenery"] = ()
    radius: float | None = None
    """Of the corridor, in metres. None leaves it to each map."""

    @property
    def areas(self) -> list[Box]:
        rasters = [each.grid.bounds() for each in self.sheets]
        rasters += [each.grid.bounds() for each in self.elevation]
        return rasters + [each.bounds() for each in self.extracts]

    def draped(self, line: Line) -> Line:
        """With the best heights that there are."""
        if not self.elevation:
            return line
        layers = (model.heights(line.places) for model in self.elevation)
        heights = reduce(lambda upper, lower: np.where(np.isnan(upper), lower, upper), layers)
        wanted = np.isfinite(heights).mean() >= _MODELLED or np.isnan(line.heights).all()
        return line.with_heights(heights) if wanted else line

    def measure(self, draped: Line) -> Measures:
        found = measure_line(draped)
        if self.extracts:
            ground = corridor(draped, self.radius or RADIUS_M)
            found |= next(filter(None, (e.measure(draped, ground) for e in self.extracts)), {})
        if self.sheets:
            from ml.routes.sheet import cover_shares

            found |= cover_shares(self.sheets, draped, self.radius)
        return {name: value for name, value in found.items() if not math.isnan(value)}
