"""The grid that spatial queries use: cells of 0.005°, about 550 m, numbered row by row."""

import numpy as np
from django.db.models import F, Q
from django.db.models.lookups import LessThan
from numpy.typing import ArrayLike, NDArray

from ml.geo.projection import Floats, metres_per_degree, wrap
from ml.graph.elements import Box
from webapp.mapdata.sql import listed

Ints = NDArray[np.int64]

PER_DEGREE = 200
COLUMNS = 360 * PER_DEGREE
_MAX_LISTED = 2000
_MAX_STEPS = 100


def cells_of(lon_lat: ArrayLike) -> Ints:
    grid = np.floor((np.asarray(lon_lat, float) + np.array([180, 90])) * PER_DEGREE)
    return grid[..., 1].astype(np.int64) * COLUMNS + grid[..., 0].astype(np.int64) % COLUMNS


def cells_along(shapes: list[Floats]) -> Ints:
    """Rows of a line's index and a cell that it passes through. Every vertex's cell is there."""
    points = np.concatenate([np.empty((0, 2)), *shapes])
    lines = np.repeat(np.arange(len(shapes)), [len(shape) for shape in shapes])
    steps = np.zeros_like(points)
    steps[:-1] = np.nan_to_num(np.diff(points, axis=0)) * (lines[1:] == lines[:-1])[:, None]
    steps[:, 0] = wrap(steps[:, 0])
    counts = np.clip(np.ceil(np.abs(steps).max(axis=1) * 4 * PER_DEGREE), 1, _MAX_STEPS)
    counts = np.where(np.isnan(points[:, 0]), 0, counts).astype(int)
    at = np.repeat(np.arange(len(points)), counts)
    shares = (np.arange(len(at)) - (np.cumsum(counts) - counts)[at]) / counts[at]
    cells = cells_of(points[at] + steps[at] * shares[:, None])
    return np.stack(np.divmod(np.unique(lines[at] << 32 | cells), 1 << 32), axis=1)


def cells_in(box: Box) -> list[int] | None:
    """The cells that meet the box, or None if they are too many to list."""
    south, north, west, columns = _span(box)
    if columns * (north - south + 1) > _MAX_LISTED:
        return None
    across = [(west + step) % COLUMNS for step in range(columns)]
    return [row * COLUMNS + column for row in range(south, north + 1) for column in across]


def cell_meets(box: Box) -> str:
    """SQL for rows whose `cell` meets the box."""
    if (cells := cells_in(box)) is not None:
        return f"cell IN {listed(cells)}"
    south, north, west, columns = _span(box)
    band = f"cell >= {south * COLUMNS} AND cell < {(north + 1) * COLUMNS}"
    return f"{band} AND (cell + {COLUMNS - west}) %% {COLUMNS} < {columns}"


def in_cells(box: Box) -> Q:
    """As `cell_meets`, for the ORM."""
    if (cells := cells_in(box)) is not None:
        return Q(cell__among=set(cells))
    south, north, west, columns = _span(box)
    band = Q(cell__gte=south * COLUMNS, cell__lt=(north + 1) * COLUMNS)
    return band & Q(LessThan((F("cell") + (COLUMNS - west)) % COLUMNS, columns))


def in_box(box: Box) -> Q:
    """Rows with a `cell` whose `lon` and `lat` are in the box."""
    return in_cells(box) & between(box)


def between(box: Box, prefix: str = "") -> Q:
    """As `in_box`, for rows that are reached in another way than by their cells."""
    after, before = Q((f"{prefix}lon__gte", box.west)), Q((f"{prefix}lon__lte", box.east))
    across = after & before if box.west <= box.east else after | before
    return across & Q((f"{prefix}lat__range", (box.south, box.north)))


def width(box: Box) -> float:
    return box.east - box.west + 360 * (box.west > box.east)


def padded(box: Box, metres: float) -> Box:
    widest = min(max(abs(box.south), abs(box.north)), 89)
    lon, lat = (metres / metres_per_degree(widest)).tolist()
    whole = width(box) + 2 * lon >= 360
    west, east = (-180, 180) if whole else wrap([box.west - lon, box.east + lon]).tolist()
    return Box(west, max(box.south - lat, -90), east, min(box.north + lat, 90))


def box_round(lon_lat: ArrayLike, metres: float = 0, trim: float = 0) -> Box:
    """The box that holds these points, but for the share `trim` at each side, with a margin."""
    points = np.array(lon_lat, float).reshape(-1, 2)
    origin = points[0, 0]
    points[:, 0] = wrap(points[:, 0] - origin)
    sides = np.quantile(points, [trim, 1 - trim], axis=0) if trim else points
    (west, south), (east, north) = sides.min(axis=0).tolist(), sides.max(axis=0).tolist()
    return padded(Box(float(wrap(origin + west)), south, float(wrap(origin + east)), north), metres)


def _span(box: Box) -> tuple[int, int, int, int]:
    """Its first and last row, its first column, and how many columns it has."""
    first, last = cells_of([box[:2], box[2:]]).tolist()
    (south, west), (north, east) = divmod(first, COLUMNS), divmod(last, COLUMNS)
    return south, north, west, COLUMNS if width(box) > 359 else (east - west) % COLUMNS + 1
