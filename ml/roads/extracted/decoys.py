"""Things that a segmentation model takes for roads: driveways, car parks, verges and blobs."""

from collections.abc import Iterator

import numpy as np

from ml.geo.projection import Floats
from ml.geo.vectors import left, unit


def decoys(roads: list[Floats], size: int, rng: np.random.Generator) -> Iterator[Floats]:
    """Lines with a point every metre. Most lie near the roads, as the real things do."""
    points = np.concatenate([road[3:-3] for road in roads])
    along = unit(np.concatenate([road[6:] - road[:-6] for road in roads]))
    clutter = rng.lognormal(-0.7, 0.6) * (len(points) / 1000 + 8)
    for at in rng.integers(len(points), size=rng.poisson(0.9 * clutter)):
        across = _turned(left(along[at]) * rng.choice([-1, 1]), rng.normal(0, 0.3))
        setback = rng.choice([0, rng.lognormal(3, 0.7)], p=[0.45, 0.55])
        yield from _driveway(points[at] + setback * across, across, rng)
    for at in rng.integers(len(points), size=rng.poisson(0.06 * clutter)):
        yield from _car_park(points[at], along[at] * rng.choice([-1, 1]), rng)
    for at in rng.integers(len(points), size=rng.poisson(0.15 * clutter)):
        beside = left(along[at]) * rng.choice([-1, 1]) * rng.uniform(5, 25)
        yield _wander(points[at] + beside, along[at], rng.lognormal(3.4, 0.7), 0.005, rng)
    for _ in range(rng.poisson(0.8 * clutter)):
        direction = _turned(np.array([1, 0]), rng.uniform(0, 7))
        yield _wander(rng.uniform(0, size, 2), direction, rng.lognormal(2.4, 0.9), 0.03, rng)


def _driveway(start: Floats, direction: Floats, rng: np.random.Generator) -> Iterator[Floats]:
    line = _wander(start, direction, rng.lognormal(3.4, 0.8), 0.03, rng)
    yield line
    if len(line) > 30 and rng.random() < 0.5:
        at = rng.integers(15, len(line))
        fork = _turned(line[at] - line[at - 1], rng.choice([-1, 1]) * rng.uniform(0.7, 1.8))
        yield from _driveway(line[at], fork, rng)


def _car_park(corner: Floats, along: Floats, rng: np.random.Generator) -> Iterator[Floats]:
    across = left(along)
    corner = corner + across * rng.uniform(15, 60)
    aisles, spacing, length = rng.integers(2, 6), rng.uniform(16, 30), rng.uniform(30, 110)
    for aisle in range(aisles):
        yield _wander(corner + aisle * spacing * across, along, length, 0.002, rng)
    if rng.random() < 0.6:
        yield _wander(corner, across, (aisles - 1) * spacing, 0.002, rng)


def _wander(
    start: Floats, direction: Floats, metres: float, curl: float, rng: np.random.Generator
) -> Floats:
    steps = int(min(metres, 400)) + 2
    bends = np.repeat(rng.normal(0, curl * rng.random(), steps // 20 + 1), 20)[:steps]
    angles = np.arctan2(direction[1], direction[0]) + bends.cumsum()
    return start + np.column_stack([np.cos(angles), np.sin(angles)]).cumsum(axis=0)


def _turned(direction: Floats, radians: float) -> Floats:
    return np.cos(radians) * direction + np.sin(radians) * left(direction)
