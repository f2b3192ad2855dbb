"""Inventing faults in a sound network, which is how the road models get their examples.

A model learns its generator, so this one is messy on purpose: sizes have long tails, cuts fall
on vertices or between them, and ends are exact, a little off or badly off.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ml.arrays import Columns
from ml.geo.projection import Floats
from ml.geo.vectors import cross, left, mileage, points_along, unit
from ml.graph.network import Ints, Network

KINDS = {
    "gap": 0.30,
    "lost_junction": 0.22,
    "near_miss": 0.12,
    "undershoot": 0.18,
    "overshoot": 0.09,
    "unjoined_crossing": 0.09,
}
_TRIES = {"lost_junction": 6}
"""Sites to try for each fault wanted, as many have no room for it."""
_STEPS = 28
_SIZES_M = {  # the least, the usual range, and the most that each arm loses
    "gap": (0.0, 6, 42, 58),
    "lost_junction": (5, 10, 37, 48),
    "near_miss": (0.0, 0.3, 8.5, 9),
    "undershoot": (9, 9, 37, 50),
    "overshoot": (0.2, 0.4, 6.5, 9),
    "unjoined_crossing": (0, 0, 0, 0),
}


@dataclass(frozen=True)
class Faults(Columns):
    """Many faults. Each has a centre, and four slots for the arms that lead away from it."""

    kind: NDArray[np.str_]
    node: Ints
    """The junction at the centre, or -1 for a gap."""
    walk: Ints
    """Each arm's half-edges, from the centre outwards."""
    line: Floats
    """Each arm's true line, from the centre outwards."""
    present: NDArray[np.bool_]
    loose: NDArray[np.bool_]
    """The arms that come off. The first always does."""
    cut: Floats
    """How many metres each arm loses."""
    end: Floats
    """Where each arm ends afterwards."""

    @property
    def centre(self) -> Floats:
        return self.line[:, 0, 0]

    @property
    def edges_lost(self) -> Ints:
        """How many whole edges each arm loses before the one that is cut."""
        return (mileage(self.line)[..., 1:-1] <= self.cut[..., None] + 1e-6).sum(axis=-1)


def invent(
    network: Network, count: int, rng: np.random.Generator, kinds: dict[str, float] = KINDS
) -> Faults:
    """Up to `count` faults in random order. They may overlap."""
    parts = []
    for kind, share in kinds.items():
        wanted = int(np.ceil(count * share))
        made = _invent_kind(network, kind, _TRIES.get(kind, 3) * wanted, rng)
        parts.append(made[np.arange(min(wanted, len(made)))])
    joined = Faults.joined(parts)
    return joined[rng.permutation(len(joined))]


def _invent_kind(network: Network, kind: str, tries: int, rng: np.random.Generator) -> Faults:
    node, centre, arms = (_road_sites if kind == "gap" else _junction_sites)(
        network, kind, tries, rng
    )
    present = arms >= 0
    loose = present.copy()
    if kind == "unjoined_crossing":
        loose &= (arms == arms[:, :1]) | (arms == network.onward[arms[:, :1] ^ 1])
    elif kind not in ("gap", "lost_junction"):
        loose[:, 1:] = False

    walk = network.follow(arms, _STEPS)
    line = network.trail(np.repeat(centre[:, None], 4, axis=1), arms, _STEPS)
    along = mileage(line)
    cut = _sizes(kind, along, rng) * loose
    end = _ends(kind, line, cut, rng)
    if kind == "overshoot":
        cut = np.zeros_like(cut)

    stops = network.degree[network.head[walk]] != 2
    free = np.where(stops, along[..., 1:], along[..., -1:]).min(axis=-1)
    spare = np.where(rng.random(len(node)) < 0.25, 2, 8)[:, None]
    fits = (free > cut + spare) & network.own[arms // 2]
    one_level = (network.level[arms // 2] == network.level[arms[:, :1] // 2]) | ~present
    good = ((fits | ~loose) & one_level).all(axis=1) & ~network.cut_off[network.tail[arms[:, 0]]]
    if kind == "unjoined_crossing":
        good &= _cross_over(network, arms, loose)
    return Faults(np.full(len(node), kind), node, walk, line, present, loose, cut, end)[good]


def _road_sites(
    network: Network, kind: str, tries: int, rng: np.random.Generator
) -> tuple[Ints, Floats, Ints]:
    """Points on roads. Long roads get fewer than their share, so that towns are not swamped."""
    weight = network.length * network.own / np.maximum(network.stretch_length, 200) ** 0.7 + 1e-12
    forward = 2 * rng.choice(len(weight), tries, p=weight / weight.sum())
    start, end = network.xy[network.tail[forward]], network.xy[network.head[forward]]
    none = np.full(tries, -1)
    centre = start + rng.random((tries, 1)) * (end - start)
    return none, centre, np.stack([forward, forward + 1, none, none], axis=1)


def _junction_sites(
    network: Network, kind: str, tries: int, rng: np.random.Generator
) -> tuple[Ints, Floats, Ints]:
    """Junctions, with a side street as the first arm more often than the through road."""
    degrees = [4] if kind == "unjoined_crossing" else [3, 4]
    junctions = np.flatnonzero(np.isin(network.degree, degrees))
    node = rng.choice(junctions, tries if len(junctions) else 0)
    arms = network.leaving(node)
    way = np.where(arms >= 0, network.way[arms // 2], -1)
    ends_here = (way[:, :, None] == way[:, None]).sum(axis=2) == 1
    is_side = network.onward[arms ^ 1] == arms ^ 1
    order = rng.gumbel(size=arms.shape) + 2.5 * ends_here + 1.5 * is_side - 99 * (arms < 0)
    return node, network.xy[node], np.take_along_axis(arms, np.argsort(-order, axis=1), axis=1)


def _sizes(kind: str, along: Floats, rng: np.random.Generator) -> Floats:
    count = len(along)
    least, low, high, most = _SIZES_M[kind]
    usual = rng.random((count, 1)) < 0.85
    size = rng.uniform(np.where(usual, low, least), np.where(usual, high, most))
    uneven = rng.random((count, 1)) < 0.4
    size = size * np.where(uneven, rng.uniform(0.55, 1.2, (count, 4)), 1)
    if kind in ("gap", "lost_junction", "undershoot"):  # whole segments get deleted, too
        nearest = np.abs(along[..., 1:] - size[..., None]).argmin(axis=-1, keepdims=True)
        vertex = np.take_along_axis(along[..., 1:], nearest, axis=-1)[..., 0]
        size = np.where((rng.random((count, 1)) < 0.25) & (vertex < most), vertex, size)
    if kind in ("gap", "lost_junction", "near_miss"):  # ends that touch, or all but, unjoined
        tiny = rng.random((count, 4)) * rng.choice([0, 0.1, 1.5], (count, 1))
        size = np.where(rng.random((count, 1)) < 0.07, tiny, size)
    return size


def _ends(kind: str, line: Floats, cut: Floats, rng: np.random.Generator) -> Floats:
    outwards = unit(np.diff(points_along(line, cut[..., None] + [0.0, 0.5]), axis=-2)[..., 0, :])
    exact = points_along(line, cut[..., None])[..., 0, :]
    if kind == "overshoot":
        exact = line[:, :, 0] - cut[..., None] * outwards
    worst = rng.choice([0, 1, 2, 3], (len(cut), 1), p=[0.3, 0.15, 0.45, 0.1])
    worst = np.minimum(worst, 0.7 * cut)
    sideways = rng.uniform(-1, 1, cut.shape) * worst
    return exact - sideways[..., None] * left(outwards)


def _cross_over(network: Network, arms: Ints, loose: np.ndarray) -> np.ndarray:
    """Whether the loose arms are two, with one of the others on each side of them."""
    side = np.sign(cross(network.direction[arms], network.direction[arms[:, :1]])) * ~loose
    return (loose.sum(axis=1) == 2) & (side.sum(axis=1) == 0)
