"""Training data for every inpainter: sound roads at the paper's scale, with holes cut in them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np

from ml.errors import InputError
from ml.files import files_in
from ml.geo.maps import ENDINGS
from ml.geo.osm import is_osm, read_osm
from ml.geo.projection import Plane
from ml.graph.classes import network_of
from ml.graph.map import Map
from ml.roads.inpaint.canvas import METRES_PER_PIXEL, ROAD_WIDTH_PX, draw, road_width
from ml.roads.inpaint.holes import Hole, Tile
from ml.roads.inpaint.images import IMAGE_ENDINGS, Picture
from ml.runtime.progress import Progress, silent

SHEET_PX = 768
MAX_SHEETS_PER_MAP = 200
_LANES = ("service", "track")
_EDGE_PX = 48
_ENDINGS = (*ENDINGS["osm"], *IMAGE_ENDINGS)


Sides = tuple[int, int, int]
"""The shortest, commonest and longest side of a hole."""


@dataclass(frozen=True)
class Sheet:
    cover: np.ndarray
    """How much of each pixel is road, from 0 to 255."""
    source: Path

    @cached_property
    def from_map(self) -> bool:
        return is_osm(self.source)

    @cached_property
    def spots(self) -> np.ndarray:
        """Road pixels far enough from the edge to cut a hole at."""
        margin = min(_EDGE_PX, min(self.cover.shape) // 4)
        inner = self.cover[margin : -margin or None, margin : -margin or None]
        return (np.argwhere(inner > 127)[::4, ::-1] + margin).astype(np.float32)


def read_sheets(sources: Sequence[Path], progress: Progress = silent) -> list[Sheet]:
    """Sheets from road masks, OpenStreetMap files and folders of either."""
    files = files_in(sources, _ENDINGS, "road masks and no OpenStreetMap files")
    sheets: list[Sheet] = []
    for number, file in enumerate(files):
        progress(f"Reading {file.name}", number / len(files))
        covers = _draw_map(read_osm(file)) if is_osm(file) else [_scale_mask(Picture(file).roads)]
        sheets += [sheet for cover in covers if len((sheet := Sheet(cover, file)).spots) >= 20]
    if not sheets:
        raise InputError(f"{', '.join(map(str, sources))}: too few roads to learn from")
    return sheets


def spots_in(
    sheets: Sequence[Sheet], count: int, rng: np.random.Generator
) -> Iterator[tuple[Sheet, np.ndarray]]:
    """Places to cut holes at, spread evenly along the roads. Masks give half of them, if mixed."""
    shares = np.array([len(sheet.spots) for sheet in sheets], float)
    drawn = np.array([sheet.from_map for sheet in sheets])
    for part in (drawn, ~drawn):
        shares[part] /= shares[part].sum()
    for index in rng.choice(len(sheets), count, p=shares / shares.sum()):
        yield sheets[index], sheets[index].spots[rng.integers(len(sheets[index].spots))]


def cut_tile(
    sheet: Sheet, spot: np.ndarray, size: int, sides: Sides, rng: np.random.Generator
) -> tuple[Tile, np.ndarray]:
    """A sound tile, turned, mirrored and zoomed at random, whose central hole lies over the spot.

    Also the 2 x 3 matrix that takes points from the sheet to the tile.
    """
    width, height = round(rng.triangular(*sides)), round(rng.triangular(*sides))
    height = width if rng.random() < 0.75 else height
    hole = Hole((size - width) // 2, (size - height) // 2, width, height)
    angle, zoom = rng.uniform(0, 2 * np.pi), np.exp(rng.uniform(-0.1, 0.1))
    cos, sin, mirror = zoom * np.cos(angle), zoom * np.sin(angle), 1 - 2 * rng.integers(2)
    turn = np.array([[cos * mirror, -sin], [sin * mirror, cos]])
    target = size / 2 + rng.triangular(-0.45, 0, 0.45, 2) * (width, height)
    matrix = np.column_stack([turn, target - turn @ spot])
    return Tile(cv2.warpAffine(sheet.cover, matrix, (size, size)) > 127, hole), matrix


def _scale_mask(roads: np.ndarray) -> np.ndarray:
    zoom = ROAD_WIDTH_PX / road_width(roads)
    size = [max(round(side * zoom), 1) for side in roads.shape[::-1]]
    return cv2.resize(roads.astype(np.uint8) * 255, size, interpolation=cv2.INTER_AREA)


def _draw_map(map_: Map) -> Iterator[np.ndarray]:
    """Sheets spread over a map's roads. Every third shows service roads and tracks too."""
    lines, is_street = [], []
    for way in map_.ways.values():
        nodes = [map_.nodes[id_] for id_ in way.nodes if id_ in map_.nodes]
        if network_of(way.tags) == "roads" and len(nodes) == len(way.nodes) > 1:
            lines.append(np.array([(node.lon, node.lat) for node in nodes]))
            is_street.append(way.tags.get("highway") not in _LANES)
    if not lines:
        return
    plane = Plane.around([line[0] for line in lines])
    lines = [plane.metres(line) / METRES_PER_PIXEL for line in lines]
    low, high = (np.array([limit(line, axis=0) for line in lines]) for limit in (np.min, np.max))
    step = SHEET_PX - 2 * _EDGE_PX
    cells, counts = np.unique((low + high) // (2 * step), axis=0, return_counts=True)
    for number, cell in enumerate(cells[np.argsort(-counts, kind="stable")[:MAX_SHEETS_PER_MAP]]):
        corner = cell * step - _EDGE_PX
        shown = ((high > corner) & (low < corner + SHEET_PX)).all(axis=1)
        shown &= np.array(is_street) | (number % 3 == 0)
        nearby = [lines[index] - corner for index in np.flatnonzero(shown)]
        yield draw(nearby, (SHEET_PX, SHEET_PX), ROAD_WIDTH_PX)
