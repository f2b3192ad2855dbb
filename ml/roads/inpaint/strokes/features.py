"""What the network reads: each end in its own frame, each pair of ends in its chord's frame.

Turning the tile therefore changes nothing, and no training is spent on learning that.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ml.roads.inpaint.strokes.survey import STEP_PX, STEPS, Survey, outwards, unit

MAX_ENDS = 12
"""The most that a hole has in training, and the most that count as a pair's bystanders."""
_FAN = np.exp(1j * np.radians([-90, -45, -20, 0, 20, 45, 90])).astype(np.complex64)
_STATIONS = np.linspace(0, 1, 6, dtype=np.float32)
_LANDMARKS = [1, 2, 3, 5, 8]

Array = Any
"""A numpy array or a torch tensor."""


@dataclass(frozen=True)
class Pairs:
    """Every ordered pair of the ends of each hole, an end with itself included, row by row."""

    first: Array
    second: Array
    reverse: Array
    starts: Array
    """For each end, its first pair."""

    @classmethod
    def of(cls, counts: np.ndarray) -> "Pairs":
        size, base = np.repeat(counts, counts), np.repeat(counts.cumsum() - counts, counts)
        starts, first = size.cumsum() - size, np.repeat(np.arange(len(size)), size)
        second = np.arange(len(first)) - starts[first] + base[first]
        return cls(first, second, starts[second] + first - base[first], starts)


@dataclass(frozen=True)
class Features:
    pairs: Pairs
    of_ends: np.ndarray
    of_pairs: np.ndarray
    origin: np.ndarray
    axis: np.ndarray
    span: np.ndarray
    """Each pair's chord. An end's own runs halfway across the hole."""


def describe(ends: Survey) -> Features:
    pairs = Pairs.of(ends.counts)
    reach = _reach(ends.place[:, None], ends.heading[:, None] * _FAN, ends.half[:, None])
    chord, own = ends.place[pairs.second] - ends.place[pairs.first], pairs.first == pairs.second
    axis = np.where(own, ends.heading[pairs.first], unit(chord))
    span = np.where(own, reach[pairs.first, len(_FAN) // 2] / 2 + 1, np.abs(chord))
    of_pairs = _columns(
        own,
        *_of_chords(ends, pairs, axis, span),
        *_of_bystanders(ends, pairs, axis, span),
    )
    return Features(pairs, _of_ends(ends, reach), of_pairs, ends.place[pairs.first], axis, span)


def _of_ends(ends: Survey, reach: np.ndarray) -> np.ndarray:
    turn = ends.heading.conj()[:, None]
    trail = (ends.trail - ends.place[:, None]) * turn
    distances = STEP_PX * np.arange(1, STEPS + 1)
    ways = unit(trail[:, :-1] - trail[:, 1:])
    return _columns(
        _squashed((trail[:, 1:] + distances) / np.sqrt(distances) * 4),
        _squashed((ways - 1) * 6),
        ends.on_road,
        _squashed((ends.rim - ends.place[:, None]) * turn / 2),
        outwards(ends.place, ends.half) * turn[:, 0],
        ends.place * turn[:, 0] / 16,
        3 * ends.border * turn[:, 0],
        3 * np.abs(ends.border),
        reach / 24 - 1,
        np.abs(ends.half) / 10 - 3,
        np.log(np.repeat(ends.counts, ends.counts) / 3),
        ends.views / np.float32(255),
    )


def _of_chords(ends: Survey, pairs: Pairs, axis: np.ndarray, span: np.ndarray) -> list[np.ndarray]:
    turn, columns = axis.conj(), [span / 20 - 2, np.log(span / 30)]
    ways = [ends.heading[end] * turn for end in (pairs.first, pairs.second)]
    behind = unit(ends.place[:, None] - ends.trail[:, _LANDMARKS])
    for end, way in zip((pairs.first, pairs.second), ways, strict=True):
        aside = way.imag * span
        columns += [way, np.tanh(aside / 3), np.tanh(aside / 10), aside / 20]
        columns += [2 * behind[end] * turn[:, None]]
    between = ways[0].conj() * ways[1]
    sine = np.where(between.imag < 0, -1, 1) * np.maximum(np.abs(between.imag), 0.02)
    meeting = np.stack([ways[1].imag / sine, ways[0].imag / sine], axis=1)  # in chords, on each ray
    arc = (ways[0] * ways[1]).imag  # zero where one circle runs through both ends
    return [
        *columns,
        between,
        between**2,
        np.tanh(4 * between.imag),
        np.tanh(4 * arc),
        2 * np.tanh(meeting),
        2 * np.tanh(meeting * span[:, None] / 40),
        ends.place[pairs.first] * turn / 16,
    ]


def _of_bystanders(
    ends: Survey, pairs: Pairs, axis: np.ndarray, span: np.ndarray
) -> list[np.ndarray]:
    """Where along a chord the other roads would cross it. Roads tend to bend at junctions."""
    size = np.repeat(ends.counts, ends.counts)[pairs.first].clip(max=MAX_ENDS)
    starts, pair = size.cumsum() - size, np.repeat(np.arange(len(size)), size)
    first, turn = pairs.first[pair], axis.conj()[pair]
    other = pairs.second[pairs.starts[first]] + np.arange(len(pair)) - starts[pair]
    place, way = (ends.place[other] - ends.place[first]) * turn, ends.heading[other] * turn
    distance = -place.imag * way.imag / (way.imag**2 + 0.01)
    station = (place.real + distance * way.real) / span[pair]
    counted = (other != first) & (other != pairs.second[pair]) & (distance > -8)
    bins = (1 - 5 * np.abs(station[:, None] - _STATIONS)).clip(0) * counted[:, None]
    return [np.add.reduceat(bins * factor[:, None], starts) for factor in (way, way**2)]


def _reach(place: np.ndarray, way: np.ndarray, half: np.ndarray) -> np.ndarray:
    """How far a ray from the rim runs before it leaves the hole."""
    across = (half.real + 1 - np.sign(way.real) * place.real) / (np.abs(way.real) + 1e-6)
    down = (half.imag + 1 - np.sign(way.imag) * place.imag) / (np.abs(way.imag) + 1e-6)
    return np.minimum(across, down)


def _squashed(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.sqrt(1 + np.abs(vectors))


def _columns(*parts: np.ndarray) -> np.ndarray:
    flat = [part.reshape(len(part), -1) for part in parts]
    real = [half for p in flat for half in ((p.real, p.imag) if np.iscomplexobj(p) else (p,))]
    return np.concatenate(real, axis=1, dtype=np.float32)
