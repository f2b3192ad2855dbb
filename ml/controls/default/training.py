"""Training the default. Every figure on its card comes from areas that the trees had not seen."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from msgspec.structs import replace
from scipy.optimize import minimize

from ml.controls.approaches import CONTROLS, ENOUGH_PASSES
from ml.controls.default.examples import SAMPLES, sampled, simulated, thinned
from ml.controls.default.layout import street_features
from ml.controls.default.model import DefaultModel, Survey, blended
from ml.controls.infer import DEFAULT
from ml.controls.lesson import FOLDS, Lesson
from ml.controls.matching import Matcher
from ml.controls.passes import MOST_PASSES, Passes, find_passes
from ml.controls.scoring import scores
from ml.controls.verdicts import LEAST_PASSES
from ml.graph.network import Ints
from ml.runtime.journal import Arrays, Journal
from ml.runtime.progress import Progress, portion, silent
from ml.runtime.trees import Table, Trees, rows_of, stacked
from ml.runtime.weights import Weights

_DISTRICTS = 120
_SIMULATING = 0.4
"""The most of the budget that goes to simulation."""
_REAL_WEIGHT, _SIMULATED_WEIGHT = 0.15, 0.013
_SETTINGS: dict[str, Any] = {
    "objective": "multiclass",
    "num_class": len(CONTROLS),
    "num_iterations": 200,
    "learning_rate": 0.06,
    "num_leaves": 12,
    "feature_fraction": 0.2,
    "extra_trees": True,
    "max_bin": 31,
    "lambda_l2": 3,
    "min_sum_hessian_in_leaf": 0.5,
}


@dataclass(frozen=True)
class _View:
    """The approaches of one set of traces. `labels` and `folds` have a row for each link."""

    name: str
    survey: Survey
    labels: Ints
    folds: Ints
    weight: float


def train(lesson: Lesson, output: Path, progress: Progress = silent) -> Weights:
    """Trees grow on the CPU, whatever the device."""
    card = replace(lesson.card, model=DEFAULT, data=[*lesson.card.data, "Simulated traffic"])
    with Journal(output, card) as journal:
        views = _views(lesson, journal, portion(progress, 0, 0.4))
        rows = _Rows(views, journal, card.seed)
        alone, first = rows.stage(
            "alone", [v.survey.table for v in views], portion(progress, 0.4, 0.8)
        )
        contexts = [v.survey.in_context(c) for v, c in zip(views, rows.split(first), strict=True)]
        together, second = rows.stage("together", contexts, portion(progress, 0.8, 1))
        model = DefaultModel(alone, together, rows.blend(first, second))
        card = replace(
            card,
            scores=_scores(views, rows.split(blended(first, second, model.blend))),
            settings={"districts": sum(view.name == "simulated" for view in views)},
        )
        return journal.finish(Weights(card, model.tensors()))


def _views(lesson: Lesson, journal: Journal, progress: Progress) -> list[_View]:
    streets, seed = lesson.streets, lesson.card.seed
    matcher, survey = Matcher(streets), partial(Survey, streets, street_features(streets))
    progress("Matching traces to streets", 0)
    views = [
        _View(name, survey(passes), lesson.labels, lesson.folds, _REAL_WEIGHT)
        for name, passes in _real_passes(lesson, matcher)
    ]

    def district(index: int) -> Arrays:
        passes, controls = simulated(matcher, np.random.default_rng([seed, index]))
        return vars(passes) | {"controls": controls.astype(np.int8)}

    for index in range(_DISTRICTS):
        late = journal.minutes > lesson.card.minutes * _SIMULATING or "alone0" in journal.parts
        if late and index >= FOLDS and f"district{index}" not in journal.parts:
            break
        progress("Simulating traffic", index / _DISTRICTS)
        arrays = dict(journal.once(f"district{index}", partial(district, index)))
        controls, fold = arrays.pop("controls"), np.broadcast_to(index % FOLDS, len(streets))
        views.append(
            _View("simulated", survey(Passes(**arrays)), controls, fold, _SIMULATED_WEIGHT)
        )
    return views


def _real_passes(lesson: Lesson, matcher: Matcher) -> list[tuple[str, Passes]]:
    rng = np.random.default_rng(lesson.card.seed)
    passes, counts = find_passes(matcher, lesson.tracks)
    lesson.require(np.flatnonzero(counts >= LEAST_PASSES))
    seldom = {s: find_passes(matcher, thinned(lesson.tracks, s, rng))[0] for s in (6, 8, 10)}
    found = [
        ("held_out_areas", passes),
        ("ten_passes", sampled(passes, 1, ENOUGH_PASSES, rng)),
        *((f"every_{seconds}_s", thin) for seconds, thin in seldom.items()),
        ("ten_passes_every_10_s", sampled(seldom[10], 1, ENOUGH_PASSES, rng)),
        ("", sampled(seldom[8], 0.5, MOST_PASSES, rng)),
        *(("", sampled(passes, share, most, rng)) for share, most in SAMPLES),
    ]
    return [(name, some) for name, some in found if len(some.link)]


class _Rows:
    """The approaches of all views, one under another."""

    def __init__(self, views: list[_View], journal: Journal, seed: int) -> None:
        self.journal, self.seed = journal, seed
        self.sizes = [len(view.survey.links) for view in views]
        self.labels = np.concatenate([view.labels[view.survey.links] for view in views])
        self.folds = np.concatenate([view.folds[view.survey.links] for view in views])
        self.passes = np.concatenate([view.survey.table["passes"] for view in views])
        self.weights = np.repeat([view.weight for view in views], self.sizes)

    def split(self, rows: np.ndarray) -> list[np.ndarray]:
        return np.split(rows, np.cumsum(self.sizes)[:-1])

    def stage(self, name: str, tables: list[Table], progress: Progress) -> tuple[Trees, np.ndarray]:
        """Trees grown on all rows, and each row's chances from trees that lacked its fold."""
        table, chances = stacked(tables), np.zeros((len(self.labels), len(CONTROLS)))
        least = 2 if name == "alone" else LEAST_PASSES - 1

        def grow(without: int) -> Arrays:
            rows = (self.labels >= 0) & (self.folds != without) & (self.passes >= least)
            given = rows_of(table, rows), self.labels[rows], self.weights[rows]
            return {"trees": Trees.fit(*given, **_SETTINGS, seed=self.seed).tensor()}

        for fold in range(FOLDS + 1):
            progress("Growing trees", fold / (FOLDS + 1))
            trees = Trees.from_tensor(
                self.journal.once(f"{name}{fold}", partial(grow, fold))["trees"]
            )
            if (held_out := self.folds == fold).any():
                chances[held_out] = trees.chance(rows_of(table, held_out))
        return trees, chances

    def blend(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """The powers that best foretell the real labels."""
        rows = (self.weights == _REAL_WEIGHT) & (self.labels >= 0) & (self.passes >= LEAST_PASSES)
        truth = np.arange(rows.sum()), self.labels[rows]

        def loss(blend: np.ndarray) -> float:
            return float(-np.log(blended(first[rows], second[rows], blend)[truth]).mean())

        return minimize(loss, np.array([0.5, 0.5]), bounds=[(0.2, 1)] * 2).x


def _scores(views: list[_View], chances: list[np.ndarray]) -> dict[str, Any]:
    """Real labels all count. Simulated ones count where there are ten passes."""
    pairs: dict[str, list[tuple[np.ndarray, np.ndarray]]] = {}
    for view, said in zip(views, chances, strict=True):
        links, passes = view.survey.links, view.survey.table["passes"]
        if view.name == "simulated":
            rows = (passes >= ENOUGH_PASSES) & ~view.survey.streets.inner[links]
            pair = view.labels[links[rows]], said[rows]
            interval = np.median(view.survey.table["interval"])
            rate = "1_to_3" if interval <= 3 else "4_to_6" if interval <= 6 else "8_to_10"
            for name in ("simulated", f"simulated_every_{rate}_s"):
                pairs.setdefault(name, []).append(pair)
        elif view.name:
            by_link = np.full((len(view.labels), len(CONTROLS)), np.nan)
            by_link[links[passes >= LEAST_PASSES]] = said[passes >= LEAST_PASSES]
            pairs[view.name] = [(view.labels[view.labels >= 0], by_link[view.labels >= 0])]
    return {name: scores(*map(np.concatenate, zip(*p, strict=True))) for name, p in pairs.items()}
