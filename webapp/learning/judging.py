"""Setting models the same labelled examples, and writing down how they did."""

import time
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from ml.learning import comparison
from ml.learning.areas import areas_of
from ml.learning.lessons import Example, Judgement
from ml.runtime.progress import Progress
from webapp.learning.kind import LearningKind
from webapp.learning.models import Label, Outcome, Version, name_of, path_of

GALLERY_SIZE = 48
NOISE_SCORE = "training_labels_look_random"
"""A key of a card's scores."""
_UNJUDGED = comparison.Comparison(
    better=False,
    reason="They cannot be compared: one of them needs evidence that no training set keeps.",
)


class Paper:
    """The examples that belong to some labels."""

    def __init__(
        self, kind: LearningKind, labels: Iterable[Label], examples: Sequence[Example], folder: Path
    ) -> None:
        by_decision = {label.decision_id: label for label in labels}
        self.kind, self.folder = kind, folder
        self.examples = [example for example in examples if example.decision in by_decision]
        self.labels = [by_decision[example.decision] for example in self.examples]
        findings = [label.decision.finding for label in self.labels]
        self.exam = comparison.Exam(
            decisions=np.array([example.decision for example in self.examples]),
            areas=areas_of([(finding.lon, finding.lat) for finding in findings]),
            accepted=np.array([label.outcome == Outcome.ACCEPTED for label in self.labels]),
        )

    def answers(self, version: Version | None) -> comparison.Answers:
        learner, began = self.kind.learner(), time.perf_counter()
        judgements = learner.judge(self.examples, self.folder, path_of(version))
        return comparison.Answers(judgements, time.perf_counter() - began)


def compare(version: Version, paper: Paper, from_noise: bool, progress: Progress) -> None:
    """Fill in the version's comparison with the current model, and its gallery."""
    current, result, version.gallery = paper.kind.current(), comparison.UNTESTED, []
    if not paper.kind.can_judge(version, current):
        result = _UNJUDGED
    elif paper.examples:
        progress("Judging the current model", 0)
        paper.kind.learner().judge(paper.examples[:1], paper.folder, None)  # imports are not timed
        old = paper.answers(current)
        progress("Judging the candidate", 0.5)
        new = paper.answers(version)
        result = comparison.compare(paper.exam, old, new, from_noise)
        version.gallery = _disagreements(paper.labels, old.judgements, new.judgements)
    version.comparison = msgspec.to_builtins(result) | {"against": name_of(current)}


def _disagreements(
    labels: Sequence[Label], old: Sequence[Judgement], new: Sequence[Judgement]
) -> list[dict[str, Any]]:
    """Those on which both were surest come first."""
    cases = [
        (label, current, candidate)
        for label, current, candidate in zip(labels, old, new, strict=True)
        if (current.answer, current.right) != (candidate.answer, candidate.right)
    ]
    cases.sort(key=lambda case: -case[1].confidence - case[2].confidence)
    return [_shown(*case) for case in cases[:GALLERY_SIZE]]


def _shown(label: Label, current: Judgement, candidate: Judgement) -> dict[str, Any]:
    finding = label.decision.finding
    shown = {
        "finding": {name: getattr(finding, name) for name in ("id", "title", "lon", "lat")},
        "outcome": label.outcome,
        "current": current,
        "candidate": candidate,
    }
    return msgspec.json.decode(msgspec.json.encode(shown, enc_hook=lambda array: array.tolist()))
