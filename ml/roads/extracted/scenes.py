"""Squares of sound roads to learn from, cut from masks and OpenStreetMap files."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import shapely

from ml.geo.maps import format_of, read_map
from ml.geo.projection import Floats
from ml.geo.skeleton import centre_lines
from ml.geo.source import ReadOptions
from ml.geo.vectors import mileage, resampled
from ml.graph.network import Network

SIZE_PX = 1500
_STREET_RANK = 2.5
_LEAST_ROAD_M, _MOST_ROAD_M = 2000, 45_000
_MOST_SCENES_OF_A_MAP = 10


@dataclass(frozen=True)
class Scene:
    """Lines with a point every metre, in pixels of a metre."""

    roads: list[Floats]
    lookalikes: list[Floats]
    """Real service roads and tracks, which masks of streets leave out."""


def scenes_of(path: Path, rng: np.random.Generator) -> Iterator[Scene]:
    """A mask without georeference is taken to have a metre a pixel."""
    network = Network(read_map(path, ReadOptions(pixel_size=1)))
    segments = network.xy[network.corners]
    is_street = network.rank >= _STREET_RANK
    low = network.xy.min(axis=0) - rng.uniform(0, 500, 2)
    if format_of(path) == "mask" and (box := network.map.bounds):
        low = network.plane.metres([box.west, box.south]) + 0.5
    squares = np.unique((segments[is_street, 0] - low) // SIZE_PX, axis=0)
    found = 0
    for corner in rng.permutation(squares) * SIZE_PX + low:
        near = network.lines.query(shapely.box(*corner, *corner + SIZE_PX))
        streets, others = near[is_street[near]], near[~is_street[near]]
        if _LEAST_ROAD_M < network.length[streets].sum() < _MOST_ROAD_M:
            yield Scene(*(as_seen(segments[chosen] - corner) for chosen in (streets, others)))
            if (found := found + 1) == _MOST_SCENES_OF_A_MAP:
                return


def as_seen(segments: Floats) -> list[Floats]:
    """From above, roads that cross or run side by side are joined, whatever the map says."""
    canvas = np.zeros((SIZE_PX, SIZE_PX), np.uint8)
    cv2.polylines(canvas, list((segments * 16).round().astype(np.int32)), False, 1, 6, shift=4)
    return [_every_metre(line) for line in centre_lines(canvas)]


def _every_metre(line: Floats) -> Floats:
    length = mileage(line)[-1]
    return resampled(line, np.linspace(0, length, int(length) + 2))
