"""Retraining the default's scorer on what mappers said of its matches. No photo is needed."""

from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from ml.learning.lessons import Judgement, Lesson, Tuning
from ml.places.models import load_matcher
from ml.places.records import Sign
from ml.places.scorer import MODEL, Example, Scorer, has_features
from ml.places.tagging import Verification
from ml.runtime.cards import hardware, retrained_card
from ml.runtime.weights import Weights, shipped_file

_CURVE_POINTS = 8


class Review(Struct, frozen=True, kw_only=True):
    sign: Sign
    seen: Verification | None
    """The proposal that the mapper was looking at."""
    target: Verification | None
    """What they accepted or saved instead. None for a rejection."""

    @property
    def teaches(self) -> bool:
        """Closing a place says nothing of the sign. A rejected new place may be no shop at all."""
        if not has_features(self.sign):
            return False
        if self.target:
            return self.target.action != "close"
        return self.seen is not None and _place_in(self.seen) is not None


def retrain(lesson: Lesson, reviews: Sequence[Review]) -> None:
    """It takes under a second, so after a crash it starts again. The curve is by labels used."""
    path = lesson.start or shipped_file(MODEL)
    start, parent = Scorer.load(path), Weights.load(path).card
    examples = [_example(review, start) for review in reviews]
    for count in np.unique(np.linspace(1, len(examples), _CURVE_POINTS).round().astype(int)):
        lesson.progress("Fitting the scorer", count / len(examples))
        scorer = start.refit(examples[:count])
        lesson.curve("Loss on signs", count, fmean(_loss(scorer, each) for each in examples))
    card = replace(retrained_card(parent, lesson.seed), hardware=hardware())
    scorer.weights(card).save(lesson.output)


def judge(reviews: Sequence[Review], folder: Path, weights: Path | None) -> list[Judgement]:
    scorer = Scorer.load(weights or shipped_file(MODEL))
    return [_judged(review, scorer) for review in reviews]


TUNING = Tuning(Review, retrain, judge, load_matcher)
"""Any matcher passes the check, though only the default can be judged and retrained."""


def _judged(review: Review, scorer: Scorer) -> Judgement:
    """As in a finding, a sign on which nothing could be read is never called new."""
    chances = _chances(scorer, review.sign)
    said = max((id_ for id_ in chances if id_ or review.sign.text), key=chances.__getitem__)
    seen = _place_in(review.seen) if review.seen else ""
    return Judgement(
        answer=f"The place {said}" if said else "A new place",
        right=said == _place_in(review.target) if review.target else said != seen,
        confidence=chances[said],
        backing=chances.get(seen, 0),
    )


def _example(review: Review, scorer: Scorer) -> Example:
    """A rejection stands for the likeliest answer but the one that was rejected."""
    if review.target:
        return Example(review.sign, _place_in(review.target))
    chances = _chances(scorer, review.sign)
    others = (id_ for id_ in chances if not review.seen or id_ != _place_in(review.seen))
    return Example(review.sign, max(others, key=chances.__getitem__))


def _place_in(said: Verification) -> str | None:
    """The place that the sign belongs to. None for a new one, also where it replaces another."""
    return said.place if said.action in ("confirm", "rename") else None


def _chances(scorer: Scorer, sign: Sign) -> dict[str | None, float]:
    ranked = scorer.rescore(sign)
    return {None: ranked.new, **{c.place_id: c.confidence for c in ranked.candidates}}


def _loss(scorer: Scorer, example: Example) -> float:
    chances = _chances(scorer, example.sign)
    return float(-np.log(chances.get(example.place_id, chances[None]) + 1e-9))
