"""Retraining the road models on one project's verdicts and streets."""

from pathlib import Path

import numpy as np

from ml.geo.town import generate_town
from ml.learning.lessons import Tuning
from ml.roads.breaking import break_map
from ml.roads.examine import examine
from ml.roads.extracted.judge import MODEL, Judge
from ml.roads.options import Options
from ml.roads.parts import parts_of
from ml.roads.tuning.judging import judge
from ml.roads.tuning.reviews import Review
from ml.roads.tuning.training import retrain
from ml.runtime.weights import Weights, fitting


def check_weights(path: Path) -> None:
    """Using them on a small town shows that the tensors fit what the card names."""
    weights, options = Weights.load(path), Options(model=str(path), paths=True)
    with fitting(path, weights):
        if MODEL in parts_of(weights):
            Judge.of(options.weights(MODEL))
        options.finder("paths")
        examine(break_map(generate_town(0), np.random.default_rng(0))[0], options)


TUNING = Tuning(Review, retrain, judge, check_weights)
