"""What a segmentation model might have made of sound roads, at a metre a pixel.

Each road gets a visibility along its length. Drawn, blurred and made noisy, a road thins and
frays as its visibility nears a half, and is gone below that.
"""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from ml.geo.projection import Floats
from ml.geo.vectors import dot, left, norm, unit
from ml.roads.extracted.decoys import decoys
from ml.roads.extracted.scenes import SIZE_PX, Scene

Image = NDArray[np.float32]


@dataclass(frozen=True)
class _Habits:
    """How one imagined model fails."""

    gaps_per_km: float
    lost_mouths: float
    faint_roads: float
    lost_roads: float
    nicks: float
    woods: float

    @classmethod
    def drawn(cls, rng: np.random.Generator) -> "_Habits":
        rates = (
            rng.lognormal(-0.3, 0.7)
            * rng.lognormal(0, 0.5, 6)
            * (0.25, 0.09, 0.06, 0.04, 0.04, 1.2)
        )
        return cls(*rates.tolist())


def degraded(scene: Scene, rng: np.random.Generator) -> Image:
    """Each pixel's probability of being road."""
    habits = _Habits.drawn(rng)
    arms = _arms(scene.roads)
    woods = [
        (rng.choice(scene.roads[rng.integers(len(scene.roads))]), rng.uniform(50, 220))
        for _ in range(rng.poisson(habits.woods))
    ]
    marks = [(road, _road_visibility(road, arms, habits, rng)) for road in scene.roads]
    marks = [(road, np.minimum(seen, _under_trees(road, woods, rng))) for road, seen in marks]
    shown = rng.uniform(0, 0.2)
    false = [line for line in scene.lookalikes if rng.random() < shown]
    false += decoys(scene.roads, SIZE_PX, rng)
    marks += [(line, _decoy_visibility(len(line), rng)) for line in false]

    image = cv2.GaussianBlur(
        _drawn(marks, rng) * _shadows(habits, rng), (0, 0), rng.uniform(0.9, 1.8)
    )
    _nick(image, scene.roads, habits, rng)
    grain = _field(rng.uniform(2.5, 7), rng) * rng.uniform(0.02, 0.11)
    logit = (image + grain * (image > 0.1) - 0.5) * rng.uniform(6, 14)
    return expit(logit).astype(np.float32)


def _drawn(marks: list[tuple[Floats, Floats]], rng: np.random.Generator) -> Image:
    """Lines with their visibility, a little off their course. Faint ones are more often narrow."""
    radius, wobble_m = rng.choice([2, 3, 3, 3, 4]), rng.uniform(0.2, 1.2)
    layers = {
        own: np.zeros((SIZE_PX, SIZE_PX), np.float32) for own in (radius - 1, radius, radius + 2)
    }
    for line, visibility in marks:
        shares = (0.3, 0.67, 0.03) if visibility.mean() < 0.85 else (0.05, 0.9, 0.05)
        drift = np.column_stack([_noise(len(line), 25, rng) for _ in "xy"]) * wobble_m
        _stamp(layers[rng.choice(list(layers), p=shares)], line + drift, visibility)
    shoulder = rng.uniform(0.6, 1)  # below 1, a fading road narrows well before it ends
    return np.max(
        [
            cv2.dilate(layer, _disc(max(own - inset, 1))) * np.float32(height)
            for own, layer in layers.items()
            for inset, height in ((0, shoulder), (2, 1))
        ],
        axis=0,
    )


def _nick(image: NDArray, roads: list[Floats], habits: _Habits, rng: np.random.Generator) -> None:
    """Hairline cuts, where a kerb crosses a road's mouth or two of a model's tiles meet."""
    for road in (own for line in roads if len(line) > 20 for own in (line, line[::-1])):
        if rng.random() < habits.nicks:
            at = rng.integers(5, 12 if rng.random() < 0.6 else len(road) - 5)
            across = left(unit(road[at - 4] - road[at + 4])) + rng.normal(0, 0.25, 2)
            start, stop = (road[at] + np.outer((-6, 6), across)).round().astype(int).tolist()
            cv2.line(image, start, stop, 0.3, int(rng.integers(2, 7)))


def _arms(roads: list[Floats]) -> dict[tuple[float, ...], Floats]:
    """The directions in which roads leave each end."""
    leaving: dict[tuple[float, ...], list[Floats]] = {}
    for line in (own for road in roads for own in (road, road[::-1])):
        leaving.setdefault(tuple(line[0]), []).append(line[:15][-1] - line[0])
    return {point: unit(np.array(steps)) for point, steps in leaving.items()}


def _road_visibility(
    road: Floats, arms: dict[tuple[float, ...], Floats], habits: _Habits, rng: np.random.Generator
) -> Floats:
    size = len(road)
    visibility = 1 + 0.04 * _noise(size, 30, rng)
    is_blind = any(len(arms[tuple(end)]) == 1 for end in (road[0], road[-1]))
    if rng.random() < habits.faint_roads * (3 if is_blind else 0.45):
        faint = rng.uniform(0.25, 0.85) + 0.17 * _noise(size, rng.uniform(8, 40), rng)
        share = _dip(size, rng.uniform(0, size), rng.lognormal(4.8, 0.7), rng)
        visibility += (faint - visibility) * share
    if rng.random() < habits.lost_roads * (3.5 if is_blind else 0.1):
        visibility = np.minimum(visibility, _glimpses(size, rng))
    for _ in range(rng.poisson(habits.gaps_per_km * size / 1000)):
        depth = rng.uniform(0.4, 1.2) + 0.15 * _noise(size, 8, rng)
        visibility -= depth * _dip(size, rng.uniform(0, size), rng.lognormal(3, 1), rng)
    for line, seen in ((road, visibility), (road[::-1], visibility[::-1])):
        others = arms[tuple(line[0])]
        cosines = np.sort(dot(others, unit(line[:15][-1] - line[0])))
        goes_through, merges = cosines[0] < -0.93, len(others) > 1 and cosines[-2] > 0.75
        proneness = 2.5 if len(others) == 1 else 2 if merges else 0.3 if goes_through else 1.2
        if len(others) == 1 and rng.random() < 0.7:
            seen -= rng.uniform(0.3, 0.9) * _dip(size, 0, rng.lognormal(3.3, 0.7), rng)
        if rng.random() < habits.lost_mouths * proneness:
            reach = rng.lognormal(3.1 if merges else 2.5, 0.75)
            seen -= rng.uniform(0.5, 1.2) * _dip(size, 0, 2 * reach, rng)
    return visibility


def _glimpses(size: int, rng: np.random.Generator) -> Floats:
    """A minor road of which only some stretches show, far apart."""
    slow = 0.3 * _noise(size, rng.uniform(30, 100), rng)
    return np.minimum(rng.uniform(0.25, 0.65) + slow + 0.07 * _noise(size, 10, rng), 1.05)


def _under_trees(
    road: Floats, woods: list[tuple[Floats, float]], rng: np.random.Generator
) -> Floats:
    """Within each wood, given by its centre and radius, most roads show only in glimpses."""
    depth = np.max(
        [(radius - norm(road - centre)) / 30 for centre, radius in woods], axis=0, initial=0
    )
    return 1.2 + (_glimpses(len(road), rng) - 1.2) * np.minimum(depth, 1) * (rng.random() < 0.75)


def _decoy_visibility(size: int, rng: np.random.Generator) -> Floats:
    visibility = rng.uniform(0.45, 0.95) + 0.13 * _noise(size, rng.uniform(8, 40), rng)
    for end in (0, size):
        visibility -= rng.uniform(0, 0.7) * _dip(size, end, rng.lognormal(2.3, 0.8), rng)
    return np.minimum(visibility, 1.05)


def _dip(size: int, middle: float, length: float, rng: np.random.Generator) -> Floats:
    """From 0 to 1 and back. A side is sharp where a model's tile ends, and slow under trees."""
    offset = np.arange(size) - middle
    softness = np.minimum(rng.lognormal(1.6, 1.2, 2), length)[(offset > 0) * 1]
    return 0.5 + 0.5 * np.tanh((length / 2 - abs(offset)) / softness)


def _shadows(habits: _Habits, rng: np.random.Generator) -> Image:
    """Trees and buildings that hide whatever is below them, junctions too."""
    small = np.ones((SIZE_PX // 4, SIZE_PX // 4), np.float32)
    for _ in range(rng.poisson(25 * habits.gaps_per_km)):
        centre, axes = rng.uniform(0, len(small), 2), rng.lognormal(1.7, 0.5, 2)
        cv2.ellipse(
            small, (centre.tolist(), axes.tolist(), rng.uniform(0, 180)), rng.uniform(0, 0.6), -1
        )
    return np.asarray(cv2.resize(small, (SIZE_PX, SIZE_PX)), np.float32)


def _noise(size: int, wavelength: float, rng: np.random.Generator) -> Floats:
    knots = rng.normal(size=int(size / wavelength) + 2)
    return np.interp(np.arange(size) / wavelength, np.arange(len(knots)), knots)


def _field(wavelength: float, rng: np.random.Generator) -> Image:
    knots = rng.standard_normal((int(SIZE_PX / wavelength),) * 2, np.float32)
    return np.asarray(
        cv2.resize(knots, (SIZE_PX, SIZE_PX), interpolation=cv2.INTER_CUBIC), np.float32
    )


def _stamp(layer: Image, line: Floats, visibility: Floats) -> None:
    x, y = line.round().astype(int).T
    inside = (np.minimum(x, y) >= 0) & (np.maximum(x, y) < SIZE_PX)
    np.maximum.at(layer, (y[inside], x[inside]), visibility[inside].astype(np.float32))


def _disc(radius: int) -> NDArray[np.uint8]:
    steps = np.arange(-radius, radius + 1)
    return (np.hypot(steps, steps[:, None]) <= radius + 0.3).astype(np.uint8)
