"""Training the default model's scorer, and DuMapper I's name correction.

Reading the photos takes all the time, so that is what the budget limits and a checkpoint keeps.
"""

from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from msgspec.structs import replace
from rapidfuzz.distance import Indel

from ml.errors import InputError
from ml.places import correction
from ml.places.batch import match_all
from ml.places.default import DefaultMatcher
from ml.places.dumapper1 import legible_lines, readings, spellings
from ml.places.ocr import Reader
from ml.places.queries import Query
from ml.places.records import Place
from ml.places.scorer import FEATURES, Example, Scorer
from ml.runtime.journal import Arrays, Journal
from ml.runtime.progress import Progress, silent
from ml.runtime.weights import Card, Weights

_FOLDS = 5
_PULL = 2.0
_CALIBRATED = ("known", "unexplained")
"""With the scale, these say how often a place is new, and how surely a strange name shows it."""
_SAME_NAME = 0.6
"""A reading less like the name than this is of some other text."""


def train_default(
    matcher: DefaultMatcher,
    places: Sequence[Place],
    answers: dict[Query, set[str]],
    card: Card,
    output: Path,
    calibrate: bool = False,
    progress: Progress = silent,
) -> Weights:
    """From the matcher's own scorer. `calibrate` fits three constants, not every weight."""
    queries = list(answers)

    def examples(first: int) -> Generator[Example, None, None]:
        with closing(match_all(matcher, places, queries[first:])) as matches:
            for query, (sign,) in zip(queries[first:], matches, strict=True):
                right = [c.place_id for c in sign.candidates if c.place_id in answers[query]]
                answer = min(right[:1] or answers[query], default=None)
                yield Example(replace(sign, vector=()), answer)

    with Journal(output, card) as journal:
        found = _gathered(examples, len(queries), Example, journal, card.minutes, progress)
        fit = partial(_refitted, matcher.scorer, calibrate)
        scores = {"before": figures(found), "cross_validated": figures(_left_out(found, fit))}
        return journal.finish(fit(found).weights(replace(card, scores=scores)))


def train_correction(
    reader: Reader,
    pictures: Sequence[tuple[Place, Callable[[], np.ndarray]]],
    card: Card,
    output: Path,
    progress: Progress = silent,
) -> Weights:
    """From archived pictures of signs, each with its place."""

    def pairs(first: int) -> Generator[tuple[str, str], None, None]:
        for place, picture in pictures[first:]:
            texts = [reading.text for reading in readings(legible_lines(reader, picture()))]
            options = [(text, name) for text in texts for name in spellings(place)]
            yield max(
                options, key=lambda pair: Indel.normalized_similarity(*pair), default=("", "?")
            )

    with Journal(output, card) as journal:
        found = _gathered(pairs, len(pictures), tuple[str, str], journal, card.minutes, progress)
        if usable := [pair for pair in found if Indel.normalized_similarity(*pair) >= _SAME_NAME]:
            scores = {"pairs": len(usable), "misread": sum(read != true for read, true in usable)}
            card = replace(card, model=correction.MODEL, scores=scores)
            return journal.finish(correction.Corrector.learn(usable).weights(card))
    raise InputError("No archived photo could be read as anything like its place's name.")


def figures(examples: Sequence[Example]) -> dict[str, float]:
    """The share of first answers that are right, "new" included, and their mean confidence."""
    firsts = [
        (answer is None, sign.new)
        if sign.is_new
        else (answer == sign.candidates[0].place_id, sign.candidates[0].confidence)
        for sign, answer in examples
    ]
    right, confidence = np.mean(firsts, axis=0).round(3).tolist()
    return {"photos": len(examples), "right": right, "confidence": confidence}


def _refitted(start: Scorer, calibrate: bool, examples: list[Example]) -> Scorer:
    if not calibrate:
        return start.refit(examples, _PULL)
    few = np.array([start.coefficients, *(np.equal(FEATURES, name) for name in _CALIBRATED)])
    return start.refit(examples, 0.05, few)


def _left_out(examples: list[Example], fit: Callable[[list[Example]], Scorer]) -> list[Example]:
    """Each as a scorer ranks it that was fitted without its fold."""
    return [
        Example(scorer.rescore(sign), answer)
        for fold in range(_FOLDS)
        for scorer in [fit([e for number, e in enumerate(examples) if number % _FOLDS != fold])]
        for sign, answer in examples[fold::_FOLDS]
    ]


def _gathered(
    work: Callable[[int], Generator],
    count: int,
    kind: Any,
    journal: Journal,
    minutes: float,
    progress: Progress,
) -> list:
    """The results of `work`, which starts at a given item, until the budget is spent."""

    def packed() -> Arrays:
        return {"result": np.frombuffer(msgspec.msgpack.encode(next(results)), np.uint8)}

    with closing(work(len(journal.parts))) as results:
        while (done := len(journal.parts)) < count and (not done or journal.minutes < minutes):
            progress("Reading the photos", max(done / count, min(journal.minutes / minutes, 1)))
            journal.once(str(done), packed)
    parts = (journal.parts[str(number)]["result"].tobytes() for number in range(done))
    return [msgspec.msgpack.decode(part, type=kind) for part in parts]
