"""DuMapper I and I*: search by distance, read the signs, correct the name, and rank."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace
from rapidfuzz.distance import Indel
from rapidfuzz.process import cdist

from ml.places import layout, nearby, pictures
from ml.places.correction import Corrector, Trigrams
from ml.places.ocr import Line, Reader
from ml.places.reading import close_look, looks
from ml.places.records import Candidate, Place, Search, Shot, Sign
from ml.places.words import fold, wordings
from ml.runtime.calibration import softmax

_MOST_LINES = 60
_PICTURE_WEIGHT, _TIE_WEIGHT = 0.4, 1e-3
_SHARPNESS, _NO_MATCH = 15, 0.55
"""Turn scores into shares, which are not calibrated. The paper gives no confidence."""


class Reading(NamedTuple):
    text: str
    """Folded."""
    lines: list[Line]


class DuMapper1:
    """I looks at pictures only where the best names tie, and I* always."""

    version, dimension = f"{pictures.VERSION}_plain", pictures.LOOK_SIZE

    def __init__(self, reader: Reader, corrector: Corrector, star: bool) -> None:
        self._reader, self._corrector, self._star = reader, corrector, star

    def embed(self, shot: Shot) -> np.ndarray:
        return pictures.look(shot.image, self._reader.find(shot.image, looks(shot.image)[0])[0])

    def match(
        self, shot: Shot, places: Sequence[Place], search: Search | None, thorough: bool = False
    ) -> list[Sign]:
        """One sign a photo, as in the paper."""
        places = nearby.within_reach(shot, places)
        lines = legible_lines(self._reader, shot.image)
        scores, board = self._by_name(lines, places)
        vector = pictures.look(shot.image, [line.box for line in board])
        if search and (self._star or (scores == scores.max(initial=0)).sum() > 1):
            scores = self._with_pictures(scores, places, search(vector, [p.id for p in places]))
        sign = replace(_sign(shot, places, scores, board), vector=tuple(vector.tolist()))
        if not thorough:
            return [sign]
        return [replace(sign, details=layout.details_in(lines))] if board else []

    def rank(self, shot: Shot, places: Sequence[Place], similarities: dict[str, float]) -> Sign:
        """The last step alone, over just these places, given how alike their pictures are."""
        scores, board = self._by_name(legible_lines(self._reader, shot.image), places)
        return _sign(shot, places, self._with_pictures(scores, places, similarities), board)

    def _by_name(self, lines: list[Line], places: Sequence[Place]) -> tuple[np.ndarray, list[Line]]:
        """Each place's likeness to the signboard that is most like it, and the best signboard."""
        scores, found = np.zeros(len(places)), readings(lines)
        names = [(row, name) for row, place in enumerate(places) for name in spellings(place)]
        if not found or not names:
            return scores, found[0].lines if found else []
        owners, spelt = zip(*names, strict=True)
        trigrams = Trigrams(spelt)
        texts = [self._corrector.correct(reading.text, trigrams) for reading in found]
        likeness = cdist(texts, spelt, scorer=Indel.normalized_similarity)
        np.maximum.at(scores, list(owners), likeness.max(axis=0))
        return scores, found[likeness.max(axis=1).argmax()].lines

    def _with_pictures(
        self, scores: np.ndarray, places: Sequence[Place], similarities: dict[str, float]
    ) -> np.ndarray:
        """A place without a picture counts as averagely alike."""
        usual = float(np.mean([*similarities.values()] or [0]))
        alike = np.array([similarities.get(place.id, usual) for place in places]) - usual
        return scores + alike * (_PICTURE_WEIGHT if self._star else _TIE_WEIGHT)


def legible_lines(reader: Reader, image: np.ndarray) -> list[Line]:
    boxes = reader.find(image, close_look(image))[0][:_MOST_LINES]
    return layout.distinct([reader.read(image, box) for box in boxes])


def readings(lines: list[Line]) -> list[Reading]:
    """Each signboard as a whole, and each line alone."""
    boards = layout.boards(lines)
    parts = boards + [[line] for board in boards if len(board) > 1 for line in board]
    return [Reading(fold("".join(layout.rows(part))), part) for part in parts]


def spellings(place: Place) -> list[str]:
    """Each name folded, whole and in each of its scripts."""
    parts = ["".join(way) for name in place.names for way in wordings(name)]
    return list(dict.fromkeys(filter(None, [*map(fold, place.names), *parts])))


def _sign(shot: Shot, places: Sequence[Place], scores: np.ndarray, board: list[Line]) -> Sign:
    shares = softmax(np.append(scores, _NO_MATCH) * _SHARPNESS).tolist()
    order = np.argsort(-scores, kind="stable")[:10]
    candidates = tuple(Candidate(places[row].id, shares[row]) for row in order)
    return Sign(layout.outline_of(board, shot.image), layout.name_on(board), candidates, shares[-1])
