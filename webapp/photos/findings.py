"""The findings of stored signs. This reads no photo, so a second look is quick."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

from ml.findings import Finding
from ml.places import records
from ml.places.proposals import Camera, Sighting
from ml.places.scorer import MODEL, Scorer
from ml.places.tagging import key_of
from ml.runtime.weights import Weights
from webapp.mapdata import parts
from webapp.mapdata.changesets import map_of
from webapp.photos.models import Photo, Sign
from webapp.photos.places import in_sight, places_near
from webapp.review.kind import Kind


def findings_of(kind: Kind, signs: Sequence[Sign]) -> Iterator[tuple[Sign, Finding]]:
    """The signs need their `photo` and its `signs` loaded. Those of a cell share their reads."""
    cells, scorers = defaultdict(list), cache(_scorer)
    for sign in signs:
        cells[sign.cell].append(sign)

    def ranked(sign: Sign) -> records.Sign:
        return scorers(kind.lineup.at(sign.lon, sign.lat)).rescore(sign.record)

    for group in cells.values():
        places = places_near(kind.project, in_sight([(s.photo.lon, s.photo.lat) for s in group]))
        seen = [
            Sighting(ranked(sign), camera_of(sign.photo), sign.photo.day, places, _beside(sign))
            for sign in group
        ]
        suggested = [sighting.suggestions() for sighting in seen]
        named = {key_of(one.said.place) for each in suggested for one in each if one.said.place}
        part = parts.around(map_of(kind.project), named)
        for sign, sighting, suggestions in zip(group, seen, suggested, strict=True):
            where = {"lon": sign.lon, "lat": sign.lat, "fingerprint": f"sign {sign.pk}"}
            yield sign, sighting.finding(suggestions, part, **where)


def camera_of(photo: Photo) -> Camera:
    assert photo.lon is not None and photo.lat is not None and photo.width and photo.height
    return Camera(photo.lon, photo.lat, photo.heading, photo.width / photo.height)


def _beside(sign: Sign) -> frozenset[str]:
    return frozenset(other.place for other in sign.photo.signs.all() if other.pk != sign.pk)


def _scorer(weights: Path | None) -> Scorer:
    """Under another matcher, the shipped one ranks any signs that the default has left behind."""
    is_scorer = weights and Weights.load(weights).card.model == MODEL
    return Scorer.load(weights) if weights and is_scorer else Scorer.shipped()
