"""The roads round a hole, as the curve network sees them."""

from dataclasses import dataclass
from math import prod

import numpy as np

from ml.arrays import Columns
from ml.geo.projection import Floats
from ml.geo.vectors import cross, dot, heading, left, meeting_point, norm, points_along, unit
from ml.graph.network import Ints, Network
from ml.roads.locate.candidates import SNAP, Candidates
from ml.roads.locate.ends import Ends

_TRAIL_STEPS = 12
_VERTICES = 5
_MARKS_M = np.array([4.0, 10, 20, 35, 55])


@dataclass(frozen=True)
class Holes(Columns):
    """Many holes, each with four slots for its arms. The loose arms come first.

    One loose arm must reach the road that the other arms are. Two must meet each other. More must
    meet at a junction.
    """

    trail: Floats
    """Each arm's line, from the hole outwards."""
    traits: Floats
    present: np.ndarray
    loose: np.ndarray

    @classmethod
    def on(cls, network: Network, start: Floats, half_edges: Ints, loose: np.ndarray) -> "Holes":
        """Arms that run from each start to the head of its half-edge and on. -1 is no arm."""
        rank = network.rank[half_edges // 2]
        junction_ahead = network.degree[network.head[network.follow(half_edges, 2)]] > 2
        traits = np.dstack([rank / 5, rank <= 2, network.flow[half_edges], junction_ahead])
        return cls(network.trail(start, half_edges, _TRAIL_STEPS), traits, half_edges >= 0, loose)

    @classmethod
    def round(cls, network: Network, ends: Ends, candidates: Candidates) -> "Holes":
        """The holes that these gaps, junctions and snaps would fill."""
        loose = candidates.ends >= 0
        start, arms = ends.xy[candidates.ends], np.where(loose, ends.half_edge[candidates.ends], -1)
        snap = candidates.sort == SNAP
        start[snap, 1:] = candidates.hub[snap, None]
        arms[snap, 1:] = candidates.road_arms(network)[snap, :3]
        return cls.on(network, start, arms, loose)

    @property
    def tips(self) -> Floats:
        return self.trail[:, :, 0]

    @property
    def ends(self) -> Ints:
        return self.loose.sum(axis=1)

    def goals(self) -> Floats:
        """Where each loose arm is bound. For a junction it is a first guess."""
        hub = meeting_point(self.tips, heading(self.trail), self.present)
        goals = np.repeat(
            np.where(self.ends[:, None] == 1, self.tips[:, 1], hub)[:, None], 4, axis=1
        )
        return np.where(self.ends[:, None, None] == 2, self.tips[:, [1, 0, 2, 3]], goals)


@dataclass(frozen=True)
class Views:
    """Each loose arm's view of its hole: from its tip, looking at its goal, perhaps in a mirror."""

    hole: Ints
    arm: Ints
    origin: Floats
    axes: Floats
    reach: Floats
    """The distance to the goal."""
    inputs: np.ndarray

    @classmethod
    def of(cls, holes: Holes, mirrored: np.ndarray) -> "Views":
        hole, arm = np.nonzero(holes.loose)
        origin = holes.tips[hole, arm]
        leg = holes.goals()[hole, arm] - origin
        reach = norm(leg)
        forward = np.where(reach[:, None] > 2, unit(leg), heading(holes.trail[hole, arm]))
        side = left(forward) * np.where(mirrored[hole], -1, 1)[:, None]
        axes = np.stack([forward, side], axis=1)
        trail = (holes.trail[hole] - origin[:, None, None]) @ axes.transpose(0, 2, 1)[:, None]
        goal = (axes @ leg[..., None])[..., 0]
        present = holes.present[hole]
        arms = np.concatenate(
            [_describe(trail, goal), holes.traits[hole], present[..., None]], axis=2
        )
        arms = np.take_along_axis(
            arms * present[..., None], _order(trail, present, arm)[..., None], axis=1
        )
        whole = np.column_stack(
            [np.eye(5)[holes.ends[hole], 1:], reach / 40, np.log(reach + 2) - 3]
        )
        inputs = np.concatenate([arms.reshape(len(hole), 4 * arms.shape[2]), whole], axis=1).astype(
            np.float32
        )
        return cls(hole, arm, origin, axes, reach, inputs)

    def inward(self, points: Floats) -> Floats:
        return (points - self.origin[:, None]) @ self.axes.transpose(0, 2, 1)

    def outward(self, points: Floats) -> Floats:
        return points @ self.axes + self.origin[:, None]


def _describe(trail: Floats, goal: Floats) -> Floats:
    """Each arm's first vertices as the mapper set them, and its course at fixed distances."""
    tip = trail[:, :, :1]
    vertices = trail[:, :, : _VERTICES + 1]
    marks = np.concatenate([tip, points_along(trail, _MARKS_M)], axis=2)
    parts = [tip / 30]
    for points in (vertices, marks):
        inwards = unit(-np.diff(points, axis=2))
        to_goal, to_origin = goal[:, None, None] - points[:, :, :3], -points[:, :, :3]
        misses = [np.arcsinh(cross(inwards[:, :, :3], aim) / 3) for aim in (to_goal, to_origin)]
        parts += [inwards, np.arcsinh(4 * cross(inwards[:, :, :-1], inwards[:, :, 1:])), *misses]
    parts += [
        np.log1p(norm(np.diff(vertices, axis=2))) - 2.5,
        np.arcsinh((vertices[:, :, 1:3] - tip) / 8),
    ]
    return np.concatenate(
        [part.reshape(*trail.shape[:2], prod(part.shape[2:])) for part in parts], axis=2
    )


def _order(trail: Floats, present: np.ndarray, own: Ints) -> Ints:
    """The viewer's own arm, the one most nearly opposite, then the others from left to right."""
    outwards = -heading(trail)
    rows = np.arange(len(own))
    key = np.where(present, -outwards[..., 1], 9)
    key[rows, own] = -9
    opposite = np.where(
        present & (key > -9), dot(outwards, outwards[rows, own][:, None]), 9
    ).argmin(axis=1)
    key[rows, opposite] = -8
    return np.argsort(key, axis=1, kind="stable")
