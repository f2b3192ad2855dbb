"""Holes cut from sound roads, with the lines that they lost, and the judging of a mend's shape."""

from dataclasses import dataclass, replace

import numpy as np

from ml.arrays import Columns
from ml.geo.projection import Floats
from ml.geo.vectors import foot, mileage, norm, points_along
from ml.graph.network import Network
from ml.roads.faults import KINDS, invent
from ml.roads.mend.holes import Holes

TOLERANCE_M = 3
HELD_OUT_ONE_IN = 10
_SQUARE_M = 500
_SHAPED = {kind: KINDS[kind] for kind in ("gap", "lost_junction", "undershoot")}
SHARES = np.linspace(0, 1, 25)


@dataclass(frozen=True)
class Examples(Columns):
    holes: Holes
    truth: Floats
    """For each loose arm, the line that it lost, in even steps from its tip to its goal."""

    @classmethod
    def cut(
        cls, network: Network, count: int, rng: np.random.Generator, *, held_out: bool | None = None
    ) -> "Examples":
        """Holes anywhere, or only inside or outside the squares that are held out of training."""
        faults = invent(network, count, rng, _SHAPED)
        if held_out is not None:
            faults = faults[
                ((faults.centre // _SQUARE_M) @ [1, 3] % HELD_OUT_ONE_IN == 0) == held_out
            ]
        half_edges = np.take_along_axis(faults.walk, faults.edges_lost[..., None], axis=2)[..., 0]
        holes = Holes.on(
            network, faults.end, np.where(faults.present, half_edges, -1), faults.loose
        )
        # Across a gap the line runs through the centre, and out along the other arm.
        beyond = np.where((faults.kind == "gap")[:, None], faults.cut[:, [1, 0, 2, 3]], 0)
        metres = faults.cut[..., None] - SHARES * (faults.cut + beyond)[..., None]
        own = points_along(faults.line, np.maximum(metres, 0))
        other = points_along(faults.line[:, [1, 0, 2, 3]], np.maximum(-metres, 0))
        return cls(holes, np.where(metres[..., None] >= 0, own, other))

    def zoomed(self, factors: Floats) -> "Examples":
        factors = factors[:, None, None, None]
        return Examples(replace(self.holes, trail=self.holes.trail * factors), self.truth * factors)

    def right(self, lines: Floats) -> np.ndarray:
        """Whether nine tenths of each drawing lie near the truth, and of the truth near it."""
        drawn = points_along(lines, mileage(lines)[..., -1:] * SHARES)
        weight = mileage(self.truth)[..., -1] * self.holes.loose + 1e-9
        shares = [
            np.average((apart(points, other) <= TOLERANCE_M).mean(axis=2), axis=1, weights=weight)
            for points, other in ((drawn, self.truth), (self.truth, lines))
        ]
        return np.minimum(*shares) >= 0.9


def apart(points: Floats, lines: Floats) -> Floats:
    """The distance from each point to its line."""
    points, lines = points[..., :, None, :], lines[..., None, :, :]
    return norm(foot(points, lines[..., :-1, :], lines[..., 1:, :]) - points).min(axis=-1)
