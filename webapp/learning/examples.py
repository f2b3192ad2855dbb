"""What the learners share in turning decisions into examples."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, ClassVar

import msgspec

from ml.graph.elements import Box
from ml.learning.lessons import Example, Judgement, Lesson, Tuning
from ml.runtime.progress import Progress
from webapp.learning.kind import Learner
from webapp.mapdata.blocks import blocks
from webapp.mapdata.cells import box_round
from webapp.mapdata.changesets import map_of
from webapp.mapdata.models import Project
from webapp.mapdata.rows import batches
from webapp.review.models import Decision, Proposal, Verdict


def districts(
    project: Project, decisions: Sequence[Decision], reach_m: float, progress: Progress
) -> Iterator[tuple[str, Box, list[Decision]]]:
    """The decisions in groups that fit in memory, each with a file name and a box round it."""
    left = list(decisions)
    for number, block in enumerate(blocks([map_of(project)])):
        progress("Freezing the training set", 1 - len(left) / max(len(decisions), 1))
        if own := [d for d in left if block.holds(d.finding.lon, d.finding.lat)]:
            left = [d for d in left if not block.holds(d.finding.lon, d.finding.lat)]
            places = [(decision.finding.lon, decision.finding.lat) for decision in own]
            yield f"district-{number}", box_round(places, reach_m), own


def details(decisions: Sequence[Decision]) -> dict[int, dict[str, Any]]:
    """For each decision, the proposal that was `seen` and the `target`. Either may be None.

    A decision that names no proposal saw the finding's first.
    """
    first: dict[int, Any] = {}
    for ids in batches((d.finding_id for d in decisions if d.proposal is None), 500):
        proposals = Proposal.objects.filter(finding__in=ids, current=True).order_by("-id")
        first |= dict(proposals.values_list("finding", "detail"))
    found = {}
    for decision in decisions:
        seen = decision.proposal.detail if decision.proposal else first.get(decision.finding_id)
        accepted = decision.verdict == Verdict.ACCEPT
        found[decision.pk] = {
            "seen": seen,
            "target": (decision.correction or seen) if accepted else None,
        }
    return found


def example(decision: Decision, review: msgspec.Struct) -> Example:
    return Example(decision.pk, msgspec.msgpack.encode(review))


class TunedLearner(Learner):
    """A learner whose examples each hold one review, and which has only to freeze them."""

    tuning: ClassVar[Tuning]

    def train(self, lesson: Lesson) -> None:
        self.tuning.retrain(lesson, self._reviews(lesson.examples))

    def judge(
        self, examples: Sequence[Example], folder: Path, weights: Path | None
    ) -> list[Judgement]:
        return self.tuning.judge(self._reviews(examples), folder, weights)

    def check(self, weights: Path) -> None:
        self.tuning.check(weights)

    def _reviews(self, examples: Sequence[Example]) -> list[Any]:
        return [msgspec.msgpack.decode(each.data, type=self.tuning.review) for each in examples]
