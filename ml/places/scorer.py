"""The default model's last step: from each candidate's features to chances that add up to one.

It is a conditional logit. "Not in the table" is one more choice, whose features are all zero.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from ml.errors import InputError
from ml.places.records import Sign
from ml.runtime.calibration import softmax
from ml.runtime.weights import Card, Weights, shipped_file

MODEL = "places"
_FIRST_GUESS = {
    "known": 0.5,  # 1 for every candidate
    "nearness": 1,  # the log of its chance by distance alone
    "facing": 1.5,
    "name": 3,  # all that its words tell
    "best_word": 3,
    "first_word": 1.5,
    "share": 3,  # of its name that was seen
    "explained": 1.5,  # the boldest text that its names account for
    "unexplained": -5,
    "exact": 2,  # share times explained
    "unreadable": 0,  # its names are in a script that the recogniser lacks
    "alike": 20,  # its archived pictures, beyond those of strangers
    "unlike": -3,
}
FEATURES = tuple(_FIRST_GUESS)


class Example(NamedTuple):
    sign: Sign
    place_id: str | None
    """The place that the sign belongs to. None, or any id but a candidate's, is none of them."""


@dataclass(frozen=True)
class Scorer:
    coefficients: np.ndarray

    @classmethod
    def first_guess(cls) -> "Scorer":
        """Where training afresh starts."""
        return cls(np.array([*_FIRST_GUESS.values()], float))

    @classmethod
    def shipped(cls) -> "Scorer":
        return cls.load(shipped_file(MODEL))

    @classmethod
    def load(cls, path: Path) -> "Scorer":
        weights = Weights.load(path)
        found = weights.tensors.get("coefficients", np.zeros(0))
        fits = weights.card.model == MODEL and found.shape == (len(FEATURES),)
        if not fits or not np.isfinite(found).all():
            raise InputError(f"{path}: not weights of this version's default model of places")
        return cls(found)

    def weights(self, card: Card) -> Weights:
        settings = {**card.settings, "features": list(FEATURES)}
        card = replace(card, model=MODEL, settings=settings)
        return Weights(card, {"coefficients": self.coefficients})

    def chances(self, features: np.ndarray) -> np.ndarray:
        """One for each row, and a last one for none of them."""
        return softmax(np.append(features @ self.coefficients, 0))

    def rescore(self, sign: Sign) -> Sign:
        """The sign as this scorer ranks it. One from another kind of model is left as it is."""
        if not has_features(sign):
            return sign
        *chances, new = self.chances(np.array([c.features for c in sign.candidates])).tolist()
        scored = [replace(c, confidence=p) for c, p in zip(sign.candidates, chances, strict=True)]
        return replace(sign, candidates=tuple(sorted(scored, key=lambda c: -c.confidence)), new=new)

    def refit(
        self, examples: Sequence[Example], pull: float = 0.3, directions: np.ndarray | None = None
    ) -> "Scorer":
        """The likeliest scorer, if each coefficient has a variance of 1 / `pull` round ours.

        `directions` confines the change to combinations of its rows.
        """
        from scipy.optimize import minimize

        basis = np.eye(len(FEATURES)) if directions is None else directions
        features, absent, chosen = _padded([e for e in examples if has_features(e.sign)])

        def loss(step: np.ndarray) -> tuple[float, np.ndarray]:
            change = step @ basis
            logits = features @ (self.coefficients + change) + absent
            totals = np.logaddexp.reduce(logits, axis=1, keepdims=True)
            slope = np.einsum("ec,ecf->f", np.exp(logits - totals) - chosen, features)
            cost = (totals - logits)[chosen].sum() + pull * change @ change / 2
            return cost, basis @ (slope + pull * change)

        step = minimize(loss, np.zeros(len(basis)), jac=True, method="L-BFGS-B").x
        return Scorer(self.coefficients + step @ basis)


def has_features(sign: Sign) -> bool:
    return {len(candidate.features) for candidate in sign.candidates} == {len(FEATURES)}


def _padded(examples: Sequence[Example]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Every example's choices side by side, with "none" last."""
    width = max((len(example.sign.candidates) for example in examples), default=0) + 1
    features = np.zeros((len(examples), width, len(FEATURES)))
    absent, chosen = np.zeros(features.shape[:2]), np.zeros(features.shape[:2], bool)
    for row, (sign, place_id) in enumerate(examples):
        ids = [candidate.place_id for candidate in sign.candidates]
        features[row, : len(ids)] = [candidate.features for candidate in sign.candidates]
        absent[row, len(ids) : -1] = -np.inf
        chosen[row, ids.index(place_id) if place_id in ids else -1] = True
    return features, absent, chosen
