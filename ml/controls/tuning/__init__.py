"""Retraining the default on one project's verdicts."""

from pathlib import Path

import numpy as np

from ml.controls.default.model import DefaultModel
from ml.controls.infer import DEFAULT, label_with
from ml.controls.traffic import simulate
from ml.controls.tuning.judging import judge
from ml.controls.tuning.reviews import Review
from ml.controls.tuning.training import retrain
from ml.errors import InputError
from ml.geo.town import generate_town
from ml.learning.lessons import Tuning
from ml.runtime.weights import Weights, fitting


def check_weights(path: Path) -> None:
    """The paper's model is refused: judging it needs fixes, which no training set keeps."""
    weights, town = Weights.load(path), generate_town(0)
    if weights.card.model != DEFAULT:
        raise InputError(f"{path}: holds a {weights.card.model}, not the default model of controls")
    tracks = simulate(town, [], np.random.default_rng(0), trips=60)
    with fitting(path, weights):
        label_with(DefaultModel.of(weights), town, tracks, evidence=True)


TUNING = Tuning(Review, retrain, judge, check_weights)
