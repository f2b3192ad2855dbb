"""Fitting the default's adjustment to the verdicts, and to the map where it agrees with the model.

Findings are where the two disagree, so the verdicts alone would teach that they always do.
"""

from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from ml.controls.approaches import CONTROLS, NONE
from ml.controls.default.adjustment import Adjustment
from ml.controls.default.examples import SAMPLES, sampled
from ml.controls.default.model import DefaultModel, Survey
from ml.controls.infer import DEFAULT
from ml.controls.labels import UNLABELLED
from ml.controls.tuning.reviews import District, Review
from ml.controls.verdicts import LEAST_PASSES
from ml.graph.network import Ints
from ml.learning.areas import held_out
from ml.learning.districts import by_district
from ml.learning.lessons import Lesson
from ml.runtime.cards import retrained_card
from ml.runtime.journal import Journal
from ml.runtime.trees import Table, rows_of, stacked
from ml.runtime.weights import Weights, shipped_file

_COPIES = SAMPLES[:4]
_COPY_WEIGHT = 0.25
_UNTAGGED_WEIGHT = 0.1
"""What approaches without a control weigh together, beside the labels, on a map that has none."""
_MOST_UNREVIEWED = 4000


def retrain(lesson: Lesson, reviews: list[Review]) -> None:
    start = Weights.load(lesson.start or shipped_file(DEFAULT))
    model, card = DefaultModel.of(start), retrained_card(start.card, lesson.seed)
    rng, parts = np.random.default_rng(lesson.seed), []
    districts = by_district(reviews, lesson.folder)
    with Journal(lesson.output, card) as journal:
        for done, (path, own) in enumerate(districts.items()):
            lesson.progress("Measuring the approaches", 0.8 * done / len(districts))
            parts.append(journal.once(path.name, partial(_rows, model, path, own, rng)))
        rows = stacked(parts)
        lesson.progress("Fitting the adjustment", 0.8)
        old = model.adjustment or Adjustment.none(rows["features"])
        new = old.refitted(**rows, watch=partial(lesson.curve, "Loss on controls"))
        journal.finish(Weights(card, replace(model, adjustment=new).tensors()))


def _rows(
    model: DefaultModel, path: Path, reviews: list[Review], rng: np.random.Generator
) -> Table:
    """Each reviewed approach with all its passes and with fewer, then the unreviewed ones."""
    district = District.load(path)
    labels = np.full(len(district.streets), UNLABELLED)
    for review in reviews:
        for link, label in district.truth(review).items():
            labels[link] = label
    copies = [district.passes, *(sampled(district.passes, *sample, rng) for sample in _COPIES)]
    parts = []
    for passes in (copy for copy in copies if len(copy.link)):
        survey = district.survey(passes)
        features, chances = model.opinions(survey)
        own = labels[survey.links]
        targets, weights = np.eye(len(CONTROLS))[own], _COPY_WEIGHT * (own != UNLABELLED)
        if passes is district.passes:
            rows, *agreed = _agreed(district, survey, own, model.chances(survey), rng)
            targets[rows], weights[rows] = agreed
        table = {"features": features, "chances": chances, "targets": targets, "weights": weights}
        parts.append(rows_of(table, weights > 0))
    return stacked(parts)


def _agreed(
    district: District, survey: Survey, labels: Ints, chances: np.ndarray, rng: np.random.Generator
) -> tuple[Ints, np.ndarray, np.ndarray]:
    """The unreviewed rows on which the map and the model agree, with their targets and weights.

    No tag means no control only as far as the map's mappers tag controls at all.
    """
    streets, links, said = district.streets, survey.links, chances.argmax(axis=1)
    places = streets.network.plane.degrees(streets.network.xy[streets.head[links]])
    usable = (survey.table["passes"] >= LEAST_PASSES) & ~streets.inner[links] & ~held_out(places)
    mapped: dict[int, int] = {}
    for junction in np.unique(streets.junction[links[usable]]):
        mapped |= district.mapped(junction)
    agreed = usable & (labels == UNLABELLED) & (said == [mapped.get(link, -1) for link in links])
    tagged = (agreed & (said != NONE)).sum() / max((usable & (said != NONE)).sum(), 1)
    rows = rng.permutation(np.flatnonzero(agreed))[:_MOST_UNREVIEWED]
    bare, certain = said[rows] == NONE, np.eye(len(CONTROLS))[said[rows]]
    targets = chances[rows] * np.maximum(certain, (1 - tagged) * bare[:, None])
    least = _UNTAGGED_WEIGHT * min((labels != UNLABELLED).sum() / max(bare.sum(), 1), 1)
    weights = np.where(bare, max(tagged, least), 1)
    return rows, targets / targets.sum(axis=1, keepdims=True), weights
