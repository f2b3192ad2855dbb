"""Plane geometry on arrays whose last axis is x and y."""

import numpy as np

from ml.geo.projection import Floats


def dot(a: Floats, b: Floats) -> Floats:
    return a[..., 0] * b[..., 0] + a[..., 1] * b[..., 1]


def cross(a: Floats, b: Floats) -> Floats:
    """Positive where `b` points to the left of `a`."""
    return a[..., 0] * b[..., 1] - a[..., 1] * b[..., 0]


def norm(a: Floats) -> Floats:
    return np.sqrt(dot(a, a))


def unit(a: Floats) -> Floats:
    return a / np.maximum(norm(a), 1e-9)[..., None]


def left(a: Floats) -> Floats:
    """Turned a quarter to the left."""
    return a[..., ::-1] * (-1, 1)


def doubled(direction: Floats) -> Floats:
    """At twice its angle, where opposite directions are the same."""
    x, y = direction[..., 0], direction[..., 1]
    return np.stack([x * x - y * y, 2 * x * y], axis=-1)


def turn(a: Floats, b: Floats) -> Floats:
    """Degrees to the left from direction `a` to direction `b`."""
    return np.degrees(np.arctan2(cross(a, b), dot(a, b)))


def foot(point: Floats, start: Floats, end: Floats) -> Floats:
    """The point of each segment that is nearest to `point`."""
    step = end - start
    share = np.clip(dot(point - start, step) / np.maximum(dot(step, step), 1e-12), 0, 1)
    return start + share[..., None] * step


def ray_hits(origin: Floats, direction: Floats, start: Floats, stop: Floats) -> Floats:
    """How far along each ray it meets its segment, or infinity. Touching counts."""
    step = stop - start
    slant = cross(direction, step)
    slant = np.where(abs(slant) < 1e-9, np.nan, slant)
    metres, share = cross(start - origin, step) / slant, cross(start - origin, direction) / slant
    meets = (metres >= -0.02) & (abs(share - 0.5) * norm(step) <= norm(step) / 2 + 0.02)
    return np.where(meets, metres, np.inf)


def mileage(lines: Floats) -> Floats:
    """How far along its line each vertex is."""
    steps = norm(np.diff(lines, axis=-2))
    return np.concatenate([np.zeros_like(steps[..., :1]), steps.cumsum(axis=-1)], axis=-1)


def points_along(lines: Floats, metres: Floats) -> Floats:
    """The points at these distances along each line; its last point for those beyond it."""
    along = mileage(lines)
    metres = np.minimum(metres, along[..., -1:])
    index = (along[..., None, 1:-1] < metres[..., None]).sum(axis=-1)
    before, after = (np.take_along_axis(along, i, -1) for i in (index, index + 1))
    start, end = (np.take_along_axis(lines, i[..., None], -2) for i in (index, index + 1))
    return start + ((metres - before) / np.maximum(after - before, 1e-9))[..., None] * (end - start)


def resampled(line: Floats, metres: Floats) -> Floats:
    """The same for one long line, in time that grows only in step with it."""
    along = mileage(line)
    return np.column_stack([np.interp(metres, along, axis) for axis in line.T])


def meeting_point(points: Floats, headings: Floats, present: np.ndarray) -> Floats:
    """Where each group of rays comes closest together; their middle if they are parallel."""
    across = np.eye(2) * 1.01 - headings[..., None] * headings[..., None, :]
    across = across * present[..., None, None]
    return np.linalg.solve(across.sum(axis=-3), (across @ points[..., None]).sum(axis=-3))[..., 0]


def heading(trails: Floats, baseline_m: float = 12) -> Floats:
    """The direction in which each road arrives at the first point of its trail."""
    return unit(trails[..., 0, :] - points_along(trails, np.array([baseline_m]))[..., 0, :])
