"""A topographic sheet: a georeferenced raster, RGB or paletted, with its legend."""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from ml.errors import InputError
from ml.geo.imagery import TILE_PX, placed_grid, read_colours, tile_places
from ml.geo.positions import check_overlap
from ml.geo.projection import Floats
from ml.geo.raster import open_raster
from ml.routes.corridor import RADIUS_M, corridor
from ml.routes.legend import MAX_SAMPLES, REACH_PX, Sample, classify, colours_of
from ml.routes.line import Line
from ml.routes.sampling import patches

_RADIUS_PX = 50
"""The paper's. A sheet moves and widens what it draws by a few pixels, whatever its scale."""
_PREVIEW = {
    **dict.fromkeys(("water", "streams"), (21, 101, 216)),
    **dict.fromkeys(("forest", "south_forest"), (30, 140, 60)),
    **dict.fromkeys(("roads", "highways"), (194, 24, 143)),
    "contours": (224, 122, 0),
}

Click = tuple[str, float, float]
"""A class, a longitude and a latitude."""


class Sheet:
    def __init__(self, path: Path, legend: Sequence[Sample] = ()) -> None:
        self.path, self.legend = path, legend
        with open_raster(path) as dataset:
            if dataset.count == 1 and dataset.dtypes[0] not in ("uint8", "uint16"):
                raise InputError(f"{path.name}: holds no colours; is it an elevation model?")
            self.grid = placed_grid(dataset, path)
        self.bounds = self.grid.bounds()
        self.radius = max(_RADIUS_PX * self.grid.pixel_m, RADIUS_M)

    def samples(self, clicks: Sequence[Click]) -> list[Sample]:
        """The legend that these clicks make."""
        if len(clicks) > MAX_SAMPLES:
            raise InputError(f"{self.path.name}: a legend has at most {MAX_SAMPLES} samples")
        places, legend = np.reshape([place for _, *place in clicks], (-1, 2)), []
        check_overlap(
            places[:, 0], places[:, 1], self.bounds.holds, "The legend", "samples", self.path.name
        )
        for (cover, lon, lat), shown, patch in zip(clicks, *self._patches(places), strict=True):
            if not shown:
                place = f"latitude {lat:.5f}, longitude {lon:.5f}"
                raise InputError(f"{self.path.name}: the sample at {place} is not on the sheet")
            legend.append(Sample(cover, lon, lat, colours_of(patch, cover)))
        return legend

    def classes(self, places: Floats) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        """Which places are on the sheet, and which are of each class."""
        shown, found = self._patches(places)
        return shown, {c: flags & shown for c, flags in classify(found, self.legend).items()}

    def preview(self, z: int, x: int, y: int) -> bytes:
        """A web map tile that paints each class, as a PNG."""
        pixels = np.zeros((TILE_PX**2, 4), np.uint8)
        for cover, found in self.classes(tile_places(z, x, y))[1].items():
            pixels[found] = (*_PREVIEW[cover][::-1], 255)
        return cv2.imencode(".png", pixels.reshape(TILE_PX, TILE_PX, 4))[1].tobytes()

    def _patches(self, places: Floats) -> tuple[np.ndarray, np.ndarray]:
        """Which places are on the sheet, and their patches. Blank pixels are like the middle."""
        with open_raster(self.path) as dataset:
            found = patches(dataset, self.grid.pixels(places), read_colours, REACH_PX)
        middles = found[:, REACH_PX, REACH_PX]
        found = np.where(np.isnan(found), np.nan_to_num(middles)[:, None, None], found)
        return ~np.isnan(middles), found.astype(np.int32).reshape(-1, found.shape[1] ** 2)


def cover_shares(sheets: Sequence[Sheet], line: Line, radius: float | None) -> dict[str, float]:
    """Each class's share of the corridor, unless under half of the route is on the sheets.

    Where sheets overlap the first counts. A class is measured on those whose legend has it.
    """
    sheets = [sheet for sheet in sheets if sheet.bounds.holds(*line.places.T).any()]
    if np.any([sheet.bounds.holds(*line.places.T) for sheet in sheets], axis=0).mean() < 0.5:
        return {}
    left, flags = corridor(line, radius or sheets[0].radius), dict[str, list[np.ndarray]]()
    for sheet in sheets:
        shown, classes = sheet.classes(left)
        for cover, found in classes.items() if shown.any() else ():
            flags.setdefault(cover, []).append(found[shown])
        left = left[~shown]
    return {cover: float(np.concatenate(parts).mean()) for cover, parts in flags.items()}
