"""What either model trains on: a map, drives on it, and the controls that are known."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ml.controls.labels import folds_by_area, read_labels
from ml.controls.streets import Streets
from ml.errors import InputError
from ml.geo.tracks.points import Tracks
from ml.graph.map import Map
from ml.graph.network import Ints
from ml.runtime.weights import Card

FOLDS = 4
_LEAST_APPROACHES = 20


@dataclass(frozen=True)
class Lesson:
    streets: Streets
    tracks: Tracks
    labels: Ints
    """The control of each link, or `UNLABELLED`."""
    folds: Ints
    card: Card
    """All but the model, the hardware and the scores. Its minutes are the budget."""

    @classmethod
    def of(cls, map_: Map, tracks: Tracks, labels: Path, card: Card) -> "Lesson":
        streets = Streets(map_)
        if not streets.is_approach.any():
            raise InputError("The map has no junction of streets to learn from")
        folds = folds_by_area(streets, FOLDS, np.random.default_rng(card.seed))
        return cls(streets, tracks, read_labels(labels, streets), folds, card)

    def require(self, driven: Ints) -> None:
        """Refuse to learn unless enough labelled links, in more than one area, were driven."""
        known = driven[self.labels[driven] >= 0]
        if len(known) < _LEAST_APPROACHES or len(set(self.folds[known])) < 2:
            raise InputError(
                f"The traces pass {len(known)} labelled approaches often enough; training needs "
                f"{_LEAST_APPROACHES}, spread over a kilometre or more"
            )
