"""What a set of road models would have said where the reviewers looked."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import msgspec
import numpy as np
from scipy.spatial import KDTree

from ml.findings import Finding
from ml.geo.projection import Floats
from ml.graph.elements import Node
from ml.graph.map import Map
from ml.graph.network import Network
from ml.graph.sketch import Sketch
from ml.learning.districts import for_each_review
from ml.learning.lessons import Judgement
from ml.roads.examine import examine
from ml.roads.options import Options
from ml.roads.tuning.reviews import District, Review, agree, tips_of

_FAINTEST = 0.02
"""A model's doubts count too, far below what it would list."""
_SAME_PLACE_M = 5


def judge(reviews: Sequence[Review], folder: Path, weights: Path | None) -> list[Judgement]:
    options = Options.using(weights)

    def judged(path: Path, own: list[Review]) -> Iterator[Judgement]:
        map_, names = District.load(path).map, {review.network for review in own}
        asked = replace(options, paths="paths" in names, listed_from=_FAINTEST)
        findings = examine(map_, asked, at=_places(own, map_))
        opinions = {name: _Opinions(Network(map_, name), findings) for name in names}
        return (opinions[review.network].on(review) for review in own)

    return for_each_review(reviews, folder, judged)


def _places(reviews: list[Review], map_: Map) -> Floats:
    """Where they lie, and the nodes that their drawings name."""
    named = (map_.get(key) for review in reviews for key in review.sketch.named())
    nodes = [element for element in named if isinstance(element, Node)]
    return np.array([*((r.lon, r.lat) for r in reviews), *((n.lon, n.lat) for n in nodes)])


class _Opinions:
    """One network's findings, by the dead ends that they would join and by their place."""

    def __init__(self, network: Network, findings: list[Finding]) -> None:
        self.plane, self.ends = network.plane, network.dead_ends
        self.findings = [f for f in findings if f.network == network.name and f.proposals]
        self.sketches = [
            [msgspec.convert(proposal.detail, Sketch) for proposal in finding.proposals]
            for finding in self.findings
        ]
        self.at_tip: dict[int, list[int]] = defaultdict(list)
        for index, sketches in enumerate(self.sketches):
            for tip in tips_of(sketches[0], self.ends):
                self.at_tip[tip].append(index)
        places = np.reshape([(finding.lon, finding.lat) for finding in self.findings], (-1, 2))
        self.places = KDTree(self.plane.metres(places))

    def on(self, review: Review) -> Judgement:
        index = self._surest_at(review)
        if index is None:
            return _no_fault(review, 0, 0)
        finding, sketches = self.findings[index], self.sketches[index]
        backing = max(
            proposal.confidence * self._agree(sketch, review.seen)
            for proposal, sketch in zip(finding.proposals, sketches, strict=True)
        )
        if finding.confidence < 0.5:
            return _no_fault(review, finding.confidence, backing)
        return Judgement(
            answer=finding.kind.replace("_", " ").capitalize(),
            right=self._agree(sketches[0], review.target),
            confidence=finding.proposals[0].confidence,
            backing=backing,
            lines=[[(v.lon, v.lat) for v in stroke.vertices] for stroke in sketches[0].strokes],
        )

    def _surest_at(self, review: Review) -> int | None:
        """Findings come surest first."""
        if tips := tips_of(review.sketch, self.ends):
            return min((index for tip in tips for index in self.at_tip[tip]), default=None)
        place = self.plane.metres((review.lon, review.lat))
        return min(self.places.query_ball_point(place, _SAME_PLACE_M), default=None)

    def _agree(self, sketch: Sketch, other: Sketch | None) -> bool:
        return other is not None and agree(sketch, other, self.ends, self.plane)


def _no_fault(review: Review, chance: float, backing: float) -> Judgement:
    return Judgement(
        answer="No fault", right=review.target is None, confidence=1 - chance, backing=backing
    )
