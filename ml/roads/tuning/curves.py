"""The curve network, tuned to the project's own streets and to the courses that mappers drew."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import shapely

from ml.geo.projection import Floats
from ml.geo.vectors import mileage, norm, points_along
from ml.graph.network import Network
from ml.roads.evidence.support import lines_of
from ml.roads.locate.candidates import CROSSING
from ml.roads.locate.examples import truth_of
from ml.roads.locate.search import find_candidates
from ml.roads.locate.survey import Survey
from ml.roads.mend.curves import predict
from ml.roads.mend.examples import SHARES, Examples
from ml.roads.mend.holes import Holes
from ml.roads.mend.training import learn
from ml.roads.sound_maps import LEAST_KM
from ml.roads.tuning.reviews import District, Review, fault_of
from ml.runtime.progress import Progress, Watch
from ml.runtime.weights import Card, Weights

_MOST_DISTRICTS = 4
"""Those with the most reviews. Their streets stay in memory."""
_HOLES_PER_KM, _MOST_HOLES = 30, 20_000
_CORRECTED_SHARE, _MOST_REPEATS = 0.02, 4
_RATE = 0.03
"""The learning rate, as a share of that of training from nothing."""
_AT_TIP_M = 0.5


def tuned_curves(
    start: Weights,
    districts: dict[Path, list[Review]],
    card: Card,
    output: Path,
    progress: Progress,
    watch: Watch,
) -> Weights:
    """`start` itself, unless the tuned network draws more holes right that neither has seen."""
    busiest = sorted(districts, key=lambda path: -len(districts[path]))[:_MOST_DISTRICTS]
    streets = [_Streets(District.load(path), districts[path]) for path in busiest]
    streets = [own for own in streets if own.network.own_km >= LEAST_KM]
    rng = np.random.default_rng(card.seed)
    tests = [own.holes(rng, held_out=True) for own in streets]
    if not (tests := [test for test in tests if len(test)]):
        return start

    def draw(rng: np.random.Generator) -> list[Examples]:
        return [examples for own in streets for examples in own.lessons(rng)]

    def right(weights: Weights) -> int:
        return sum(test.right(predict(weights.tensors, test.holes).lines).sum() for test in tests)

    def finish(tuned: Weights) -> Weights:
        return max(start, Weights(tuned.card, start.tensors | tuned.tensors), key=right)

    return learn(draw, finish, card, output, None, progress, start=start, rate=_RATE, watch=watch)


class _Streets:
    def __init__(self, district: District, reviews: list[Review]) -> None:
        self.district, self.network = district, Network(district.map)
        drawn = [r for r in reviews if r.network == "roads" and r.target not in (None, r.seen)]
        self.corrected = list(corrected_holes(self.network, drawn)) if drawn else []

    def holes(self, rng: np.random.Generator, *, held_out: bool) -> Examples:
        """`held_out` is the curve network's own split, within the areas that may be learnt from."""
        count = min(round(_HOLES_PER_KM * self.network.own_km), _MOST_HOLES)
        examples = Examples.cut(self.network, count, rng, held_out=held_out)
        return examples[self.district.teaches(self.network.plane, examples.holes.tips[:, 0])]

    def lessons(self, rng: np.random.Generator) -> list[Examples]:
        cut = self.holes(rng, held_out=False)
        repeats = np.clip(
            _CORRECTED_SHARE * len(cut) // max(len(self.corrected), 1), 1, _MOST_REPEATS
        )
        return [cut, *(one[np.zeros(int(repeats), int)] for one in self.corrected)]


def corrected_holes(network: Network, reviews: list[Review]) -> Iterator[Examples]:
    """Each hole that a mapper drew through, with their lines as its truth."""
    survey, ends = Survey(network, explained_too=True), network.dead_ends
    candidates = find_candidates(network, survey.ends)
    candidates = candidates[candidates.sort != CROSSING]
    culprit, match = truth_of(survey, candidates, [fault_of(review, ends) for review in reviews])
    for index, review in enumerate(reviews):
        for row in np.flatnonzero(match & (culprit == index))[:1]:
            holes = Holes.round(network, survey.ends, candidates[[row]])
            pieces = shapely.line_merge(shapely.node(lines_of(review.sketch, network.plane)))
            lines = [_line_from(tip, pieces) for tip in holes.tips[0, : holes.ends[0]]]
            if all(line is not None for line in lines):
                yield Examples(holes, np.array([lines + lines[:1] * (4 - len(lines))]))


def _line_from(tip: Floats, pieces: shapely.Geometry) -> Floats | None:
    """The piece that starts at the tip, in even steps."""
    for piece in map(shapely.get_coordinates, shapely.get_parts(pieces)):
        for line in (piece, piece[::-1]):
            if norm(line[0] - tip) <= _AT_TIP_M:
                return points_along(line, mileage(line)[-1] * SHARES)
    return None
