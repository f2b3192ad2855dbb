"""More trees for the finder of traced masks, from the verdicts on its links and fragments."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from scipy.optimize import brentq
from scipy.spatial import KDTree
from scipy.special import expit, logit

from ml.roads.extracted.features import measure
from ml.roads.extracted.judge import SIFTED_BELOW, Judge, in_context
from ml.roads.extracted.survey import MaskSurvey
from ml.roads.tuning.reviews import District, Review, agree
from ml.runtime.journal import Arrays
from ml.runtime.progress import Progress, Watch
from ml.runtime.trees import Table, Trees, rows_of, stacked

_SAME_LINK_M = 0.1
_UNREVIEWED_WEIGHT = 0.1
_SETTINGS = {
    "num_iterations": 60,
    "num_leaves": 8,
    "min_data_in_leaf": 5,
    "lambda_l2": 1,
    "learning_rate": 0.05,
    "min_sum_hessian_in_leaf": 0.01,
}


def tuned_judge(
    judge: Judge,
    districts: dict[Path, list[Review]],
    progress: Progress,
    watch: Callable[[str], Watch],
) -> Arrays:
    measured = []
    for done, (path, reviews) in enumerate(districts.items()):
        progress("Measuring the links and fragments", done / len(districts))
        measured.append(_rows(judge, District.load(path), reviews))
    links, pieces = (stacked(list(tables)) for tables in zip(*measured, strict=True))
    right = _continued(judge.right, links, watch("links"))
    piece = _continued(judge.piece, pieces, watch("fragments"))
    return Judge(judge.first, right, judge.close, piece).tensors()


def _rows(judge: Judge, district: District, reviews: list[Review]) -> tuple[Table, Table]:
    """The links and the pieces. `verdict` is 1 or 0 where a reviewer gave one, else NaN."""
    survey = MaskSurvey(district.map)
    whole, measures, ends = survey.whole, measure(survey), survey.network.dead_ends
    score = judge.first.chance(measures.links)
    links, pieces = in_context(measures, score)
    links["verdict"] = np.full(len(score), np.nan)
    pieces["verdict"] = np.full(len(pieces["metres"]), np.nan)
    hubs, way_ids = KDTree(survey.candidates.hub), np.array(whole.way_ids)[whole.way]
    for review in reviews:
        seen, target = review.seen, review.target
        if seen is None:
            continue
        upheld = target is not None and agree(seen, target, ends, whole.plane)
        if seen.strokes:
            place = whole.plane.metres((review.lon, review.lat))
            links["verdict"][hubs.query_ball_point(place, _SAME_LINK_M)] = upheld
        else:
            pieces["verdict"][survey.piece[np.isin(way_ids, seen.erased_ways)]] = upheld
    _, first = np.unique(whole.component, return_index=True)
    return (
        rows_of(
            links, district.teaches(whole.plane, survey.candidates.hub) & (score >= SIFTED_BELOW)
        ),
        rows_of(pieces, district.teaches(whole.plane, whole.xy[first])),
    )


def _continued(trees: Trees, rows: Table, watch: Watch) -> Trees:
    """A row without a verdict keeps the trees near their own opinion of it."""
    unreviewed, chances = np.isnan(rows["verdict"]), trees.chance(rows)
    labels = np.where(unreviewed, chances, rows["verdict"])
    weights = np.where(unreviewed, _UNREVIEWED_WEIGHT, 1)
    # New trees stop where no split gains, so they cannot learn what holds for all rows alike.
    shift = brentq(lambda by: weights @ (expit(logit(chances) + by) - labels) + by, -1e6, 1e6)
    start = _shifted(trees, shift)
    return start.continued(rows, labels, weights, watch, objective="cross_entropy", **_SETTINGS)


def _shifted(trees: Trees, log_odds: float) -> Trees:
    booster = Trees.from_tensor(trees.tensor()).booster
    for leaf in range(booster.dump_model(num_iteration=1)["tree_info"][0]["num_leaves"]):
        booster.set_leaf_output(0, leaf, booster.get_leaf_output(0, leaf) + log_odds)
    return Trees(booster)
