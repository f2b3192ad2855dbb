"""Retraining the default on one project's verdicts."""

from pathlib import Path

import numpy as np

from ml.controls.approaches import Options
from ml.controls.infer import label_with, load_model
from ml.controls.traffic import simulate
from ml.controls.tuning.judging import judge
from ml.controls.tuning.reviews import Review
from ml.controls.tuning.training import retrain
from ml.geo.town import generate_town
from ml.learning.lessons import Tuning
from ml.runtime.weights import Weights, fitting


def check_weights(path: Path) -> None:
    """The paper's model passes too, though it cannot be judged: no training set keeps fixes."""
    model, town = load_model(Options(str(path))), generate_town(0)
    tracks = simulate(town, [], np.random.default_rng(0), trips=60)
    with fitting(path, Weights.load(path)):
        label_with(model, town, tracks, evidence=True)


TUNING = Tuning(Review, retrain, judge, check_weights)
