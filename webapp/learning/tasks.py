"""The training queue's jobs. Each step that is finished is passed over when a job runs again."""

import shutil
import time
from typing import Any

import msgspec
from msgspec.structs import replace

from ml.errors import InputError
from ml.learning.comparison import look_random
from ml.learning.lessons import Lesson
from ml.runtime.progress import portion
from ml.runtime.weights import Card, Weights
from webapp.files import called
from webapp.jobs.runner import Run
from webapp.learning import judging, labels
from webapp.learning.kind import LearningKind, learning_kinds
from webapp.learning.models import TrainingSet, Version, name_of, path_of

MAX_CARD_BYTES = 200_000
_CHECKED_LABELS = 500
_CURVE_POINTS = 200
_CURVE_EVERY_S = 1.0


def retrain(run: Run, version: int) -> None:
    candidate = run.project.versions.get(pk=version)
    kind, frozen = learning_kinds(run.project)[candidate.kind], candidate.training_set
    assert frozen
    if frozen.counts is None:
        run.progress("Freezing the training set", 0)
        labels.freeze(kind, frozen, run, portion(run.progress, 0, 0.2))
    examples, rows = labels.examples_of(frozen), frozen.labels.select_related("decision__finding")
    taught, held = (
        judging.Paper(kind, rows.filter(held_out=is_held), examples, frozen.folder)
        for is_held in (False, True)
    )
    if not taught.examples:
        raise InputError("No decision outside the held-out areas can be learnt from. Review more.")
    if not candidate.path.exists():
        _train(run, kind, candidate, taught)
    run.progress("Checking the labels", 0.9)
    latest = judging.Paper(kind, taught.labels[-_CHECKED_LABELS:], examples, frozen.folder)
    from_noise = look_random(latest.exam, latest.answers(candidate.parent))
    judging.compare(candidate, held, from_noise, portion(run.progress, 0.9, 1))
    _finish(run, candidate, _stamp(candidate, frozen, from_noise))


def compare_afresh(run: Run, version: int) -> None:
    """Compare a model with the current one on all that has been reviewed in held-out areas."""
    candidate = run.project.versions.get(pk=version)
    kind, folder = learning_kinds(run.project)[candidate.kind], candidate.path.parent / "judging"
    if candidate.imported_from in kind.paper_models and not candidate.path.exists():
        kind.learner().paper_model(candidate.imported_from).save(candidate.path)
    card = _checked_card(kind, candidate)
    candidate.card = _as_json(card)
    try:
        latest = labels.latest_labels(kind, labels.schedule_of(kind).left_out, folder)
        is_judged = kind.can_judge(candidate, kind.current())
        held = [label for label in latest if label.held_out and is_judged]
        decisions, progress = [label.decision for label in held], portion(run.progress, 0, 0.7)
        examples = list(kind.learner().freeze(decisions, folder, progress)) if held else []
        paper = judging.Paper(kind, held, examples, folder)
        from_noise = bool(card.scores.get(judging.NOISE_SCORE))
        judging.compare(candidate, paper, from_noise, portion(run.progress, 0.7, 1))
    finally:
        shutil.rmtree(folder, ignore_errors=True)
    _finish(run, candidate, card)


def _train(run: Run, kind: LearningKind, candidate: Version, taught: judging.Paper) -> None:
    candidate.path.parent.mkdir(parents=True, exist_ok=True)
    lesson = Lesson(
        examples=taught.examples,
        folder=taught.folder,
        start=path_of(candidate.parent),
        output=candidate.path,
        minutes=candidate.minutes,
        seed=0,
        progress=portion(run.progress, 0.2, 0.9),
        curve=_Curves(candidate),
    )
    kind.learner().train(lesson)


class _Curves:
    """Keeps a version's curves short, and stores them as they grow."""

    def __init__(self, version: Version) -> None:
        self.version, self.due = version, 0.0

    def __call__(self, name: str, step: float, value: float) -> None:
        points = [point for point in self.version.curves.get(name, []) if point[0] < step]
        if len(points) >= _CURVE_POINTS:  # drop the point whose neighbours are closest
            spans = [
                after[0] - before[0] for before, after in zip(points, points[2:], strict=False)
            ]
            del points[spans.index(min(spans)) + 1]
        if abs(value) < float("inf"):
            self.version.curves[name] = [*points, [float(step), float(value)]]
        if time.monotonic() >= self.due:
            Version.objects.filter(pk=self.version.pk).update(curves=self.version.curves)
            self.due = time.monotonic() + _CURVE_EVERY_S


def _stamp(candidate: Version, frozen: TrainingSet, from_noise: bool) -> Card:
    """Put what it learnt from, and how it did, on the card that travels with the weights."""
    assert frozen.counts and candidate.comparison
    weights, result = Weights.load(candidate.path), candidate.comparison
    count = frozen.labels.filter(held_out=False).count()
    source = f"{count} decisions in {frozen.project.name}, frozen on {frozen.created:%Y-%m-%d}"
    review = {name: result[name] for name in ("against", "better", "count")} | {
        f"{who}_accuracy": result[who] and result[who]["accuracy"]
        for who in ("current", "candidate")
    }
    card = replace(
        weights.card,
        data=list(dict.fromkeys([*weights.card.data, source])),
        command=f"mapmend models retrain {frozen.project_id} {frozen.kind} "
        f"--minutes {candidate.minutes:g}",
        scores=weights.card.scores | {"held_out_review": review, judging.NOISE_SCORE: from_noise},
        settings=weights.card.settings | {"retrained_from": name_of(candidate.parent)},
    )
    Weights(card, weights.tensors).save(candidate.path)
    return card


def _checked_card(kind: LearningKind, version: Version) -> Card:
    with called(version.path, version.imported_from or version.name):
        card = Weights.load(version.path).card
        if len(msgspec.json.encode(card)) > MAX_CARD_BYTES:
            raise InputError(f"{version.path}: its card is over {MAX_CARD_BYTES // 1000} kB")
        kind.learner().check(version.path)
    return card


def _as_json(card: Card) -> dict[str, Any]:
    return msgspec.json.decode(msgspec.json.encode(card))


def _finish(run: Run, version: Version, card: Card) -> None:
    version.card = _as_json(card)
    with run.writing():
        version.save(update_fields=["card", "curves", "comparison", "gallery"])
        run.finish({"model": version.pk})
