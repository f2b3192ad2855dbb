"""Ranking the places round one camera, given some of the lines in its photo."""

from collections.abc import Sequence

import numpy as np

from ml.places import nearby
from ml.places.naming import Names
from ml.places.ocr import Line
from ml.places.records import Candidate, Place, Search, Shot, Sign
from ml.places.scorer import FEATURES, Scorer

KEPT = 10
_STRANGER = 0.3
"""Nearly all pictures of other signs have a lower cosine. Only a higher one speaks for a place."""


class Ranker:
    def __init__(
        self, shot: Shot, places: Sequence[Place], alphabet: frozenset[str], scorer: Scorer
    ) -> None:
        self._places = places = nearby.within_reach(shot, places)
        self._scorer = scorer
        self._names = Names(places, alphabet) if places else None
        self._whereabouts = {
            "known": np.ones(len(places)),
            "nearness": nearby.nearness(nearby.distances_m(shot, places)),
            "facing": nearby.facing(shot, places),
        }

    def rank(
        self, lines: Sequence[Line], vector: np.ndarray | None = None, search: Search | None = None
    ) -> Sign:
        """A sign that lacks only its outline, text and details."""
        kept = () if vector is None else tuple(vector.tolist())
        if not self._names:
            return Sign((), "", (), 1.0, kept)
        ids = [place.id for place in self._places]
        similar = search(vector, ids) if search and vector is not None else {}
        cosines = np.array([similar.get(id_, _STRANGER) for id_ in ids])
        columns = self._whereabouts | self._names.evidence(lines)
        columns["alike"] = (cosines - _STRANGER).clip(0)
        columns["unlike"] = (_STRANGER - cosines).clip(0)
        features = np.column_stack([columns[name] for name in FEATURES]).round(4)
        chances = self._scorer.chances(features)
        candidates = tuple(
            Candidate(ids[row], float(chances[row]), tuple(features[row].tolist()))
            for row in np.argsort(-chances[:-1], kind="stable")[:KEPT]
        )
        return Sign((), "", candidates, float(chances[-1]), kept)
