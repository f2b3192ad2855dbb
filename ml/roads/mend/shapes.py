"""The shapes that a link might take, each with its chance of being the right one."""

from dataclasses import dataclass

import numpy as np

from ml.geo.projection import Floats
from ml.geo.vectors import heading, norm
from ml.roads.mend.curves import SHARES, Curves, predict
from ml.roads.mend.examples import apart
from ml.roads.mend.holes import Holes
from ml.runtime.calibration import chance
from ml.runtime.weights import Weights

LEARNT, SMOOTH, STRAIGHT, INPAINTED = "learnt course", "smooth curve", "straight line", "inpainted"
_DIFFERENT_M = 2.0


@dataclass(frozen=True)
class Shape:
    method: str
    lines: list[Floats]
    """From each loose end to its goal."""
    chance: float


class Shaper:
    """Draws many holes at once, then rates any drawing of one of them."""

    def __init__(self, weights: Weights, holes: Holes) -> None:
        self.holes, self.curves = holes, predict(weights.tensors, holes)
        own, self.trust_in_others = weights.tensors["trust"]
        self.drawings = {LEARNT: self.curves.lines}
        self.chances = {LEARNT: chance(trust_scores(holes, self.curves, self.curves.lines), own)}
        for method, lines in plain_drawings(holes).items():
            self.add(method, lines)

    def add(self, method: str, lines: Floats) -> None:
        """Enter another drawing of each hole, or NaN for none. None outranks the learnt one."""
        scores = trust_scores(self.holes, self.curves, np.nan_to_num(lines))
        likely = np.minimum(chance(scores, self.trust_in_others), self.chances[LEARNT])
        self.drawings[method], self.chances[method] = lines, likely * ~np.isnan(lines[:, 0, 0, 0])

    def shapes(self, hole: int, first: str | None = None) -> list[Shape]:
        """Those that differ to the eye: `first` if there is one, then the likeliest first."""
        count = self.holes.ends[hole]
        kept: list[Shape] = []
        for method in sorted(self.drawings, key=lambda m: (m != first, -self.chances[m][hole])):
            lines, likely = self.drawings[method][hole, :count], float(self.chances[method][hole])
            if likely and all(apart(lines, np.array(s.lines)).max() > _DIFFERENT_M for s in kept):
                kept.append(Shape(method, list(lines), likely))
        return kept


def plain_drawings(holes: Holes) -> dict[str, Floats]:
    return {SMOOTH: _smooth(holes), STRAIGHT: _straight(holes.tips, holes.goals())}


def cubic(tips: Floats, second: Floats, goals: Floats, is_gap: np.ndarray, t: Floats) -> Floats:
    """Curves that leave each tip towards `second`, and arrive along the other end across a gap."""
    third = np.where(is_gap[:, None, None], second[:, [1, 0, 2, 3]], (second + goals) / 2)
    blend = np.array([(1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t**2 * (1 - t), t**3])
    return np.einsum("ct,chak->hatk", blend, np.stack([tips, second, third, goals]))


def trust_scores(holes: Holes, curves: Curves, lines: Floats) -> Floats:
    """Signs that a drawing is right: the network is sure, and its own drawing is much the same."""
    away = (apart(lines, curves.lines).max(axis=2) * holes.loose).max(axis=1).clip(max=10)
    doubt, sorts = np.log(curves.spread + 0.2), [holes.ends > 2, holes.ends == 1]
    return np.column_stack([curves.logit, doubt, *sorts, away, away * curves.logit])


def _straight(tips: Floats, goals: Floats) -> Floats:
    return tips[:, :, None] + (goals - tips)[:, :, None] * SHARES[:, None]


def _smooth(holes: Holes) -> Floats:
    tips, goals = holes.tips, holes.goals()
    second = tips + heading(holes.trail) * (norm(goals - tips)[..., None] / 3)
    return cubic(tips, second, goals, holes.ends == 2, SHARES)
