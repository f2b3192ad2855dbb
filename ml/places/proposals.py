"""From a matched sign to the finding that a mapper sees, on the map as it is now."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any, NamedTuple

import msgspec
from rapidfuzz import fuzz, utils

from ml.errors import EditRefused
from ml.findings import Finding, Proposal
from ml.geo.projection import Plane, wrap
from ml.graph.edits import apply
from ml.graph.elements import DECIMALS
from ml.graph.map import Map
from ml.places.records import RADIUS_M, Outline, Place, Sign
from ml.places.tagging import (
    Verification,
    category_of,
    differing,
    edits_for,
    is_closed,
    last_checked,
)

SORTS = {"confirm": "known_place", "add": "new_place", "replace": "replaced_place"}
UNREAD = "unread_sign"
AHEAD_M = 12
"""A shop is mostly photographed from across a pavement or a narrow street."""

_MOST = 5
_LEAST = 0.02
_HALF_VIEW = 0.65
"""The tangent of half of what a phone's main camera sees along its longer side."""
_SAME_PREMISES_M = 7
_PERHAPS_M = 20
_SAME_NAME = 88
_EFFECTS = {"add": 0.4, "replace": 0.5}


class Camera(NamedTuple):
    lon: float
    lat: float
    heading: float | None
    aspect: float
    """The photo's width over its height."""

    def spot(self, outline: Outline) -> tuple[float, float]:
        """Where a sign in the photo is likely to hang. With no heading, that is at the camera."""
        if self.heading is None:
            return self.lon, self.lat
        across = 2 * sum(x for x, _ in outline) / len(outline) - 1
        right, turn = across * _HALF_VIEW * min(self.aspect, 1), math.radians(self.heading)
        east = math.sin(turn) + right * math.cos(turn)
        north = math.cos(turn) - right * math.sin(turn)
        lon, lat = Plane(self.lon, self.lat).degrees([AHEAD_M * east, AHEAD_M * north]).tolist()
        return round(float(wrap(lon)), DECIMALS), round(lat, DECIMALS)


class Suggestion(NamedTuple):
    label: str
    confidence: float
    said: Verification


@dataclass(frozen=True)
class Sighting:
    """One sign in one photo."""

    sign: Sign
    camera: Camera
    day: date
    places: Mapping[str, Place]
    """Those near the camera, closed ones too."""
    beside: frozenset[str] = frozenset()
    """The places that the photo's other signs belong to."""

    def suggestions(self) -> list[Suggestion]:
        """The likeliest first. Nothing closes a place: its sign may just be out of view."""
        chances, new = self._chances()
        known = [self._confirmation(self.places[id_], chance) for id_, chance in chances.items()]
        made = [*known, *(self._newcomers(new) if self.sign.text else ())]
        made.sort(key=lambda each: -each.confidence)
        if made and made[0].said.action == "confirm":
            made[1:1] = self._variants(made[0])
        return [each for at, each in enumerate(made) if not at or each.confidence >= _LEAST][:_MOST]

    def finding(self, suggestions: Sequence[Suggestion], part: Map, **fields: Any) -> Finding:
        """`part` is the map around the suggested places."""
        offered = [(each, made) for each in suggestions if (made := _proposal(each, part))]
        best = offered[0][0] if offered else None
        return Finding(
            kind=SORTS.get(best.said.action, SORTS["confirm"]) if best else UNREAD,
            title=self._title(best.said) if best else "A photo with no readable sign",
            reason=self._reason(best.said if best else None),
            confidence=best.confidence if best else 0.0,
            effect=_EFFECTS.get(best.said.action, 0.1) if best else 0.0,
            proposals=[made for _, made in offered],
            network="places",
            sources=("photos",),
            **fields,
        )

    def _chances(self) -> tuple[dict[str, float], float]:
        """The map may have gained or lost places since the photo was matched."""
        standing = {id_: place for id_, place in self.places.items() if not is_closed(place.tags)}
        chances = {c.place_id: c.confidence for c in self.sign.candidates if c.place_id in standing}
        new = self.sign.new
        namesakes = [place for place in standing.values() if is_named(place, self.sign.text)]
        nearest = min(namesakes, key=self._from_camera, default=None)
        if nearest and self.sign.is_new and self._from_camera(nearest) <= RADIUS_M:
            chances[nearest.id], new = chances.get(nearest.id, 0) + 0.9 * new, 0.1 * new
        return {id_: chance for id_, chance in chances.items() if chance >= _LEAST}, new

    def _confirmation(self, place: Place, chance: float) -> Suggestion:
        said = Verification(action="confirm", day=self.day, place=place.id)
        return Suggestion(f"Confirm {name_of(place)}", chance, said)

    def _variants(self, best: Suggestion) -> Iterator[Suggestion]:
        place, text = self.places[best.said.place or ""], self.sign.text
        if details := differing(self.sign.details, place.tags):
            what = ", ".join(key.removeprefix("contact:").replace("_", " ") for key in details)
            said = msgspec.structs.replace(best.said, details=details)
            yield Suggestion(f"Confirm, and set {what}", best.confidence, said)
        alike = (fuzz.WRatio(text, name, processor=utils.default_process) for name in place.names)
        if text and max(alike, default=0) < _SAME_NAME:
            said = Verification(action="rename", day=self.day, place=place.id, name=text)
            yield Suggestion(f"Rename it to {text}", 0.2 * best.confidence, said)

    def _newcomers(self, chance: float) -> Iterator[Suggestion]:
        text, spot = self.sign.text, self.camera.spot(self.sign.outline)
        common: dict[str, Any] = {"day": self.day, "name": text, "details": self.sign.details}
        common["category"] = category_of(text)
        former, share = self._predecessor(spot)
        added = Verification(action="add", position=spot, **common)
        yield Suggestion(f"Add {text}", chance * (1 - share), added)
        if former:
            said = Verification(action="replace", place=former.id, **common)
            yield Suggestion(f"Replace {name_of(former)}", chance * share, said)

    def _predecessor(self, spot: tuple[float, float]) -> tuple[Place | None, float]:
        """The place that the map has where the sign hangs, and how likely it is to have gone."""
        possible = [
            place
            for place in self.places.values()
            if place.id not in self.beside
            and not is_named(place, self.sign.text)
            and (is_closed(place.tags) or last_checked(place.tags) < self.day.isoformat())
        ]
        nearest = min(possible, key=lambda place: metres_to(place, *spot), default=None)
        if nearest is None or (apart := metres_to(nearest, *spot)) > _PERHAPS_M:
            return None, 0
        in_view = self.camera.heading is not None and apart <= _SAME_PREMISES_M
        return nearest, 0.7 if in_view else 0.25

    def _from_camera(self, place: Place) -> float:
        return max(metres_to(place, self.camera.lon, self.camera.lat) - place.reach_m, 0)

    def _title(self, said: Verification) -> str:
        if said.place is None:
            return f"{said.name} is not on the map"
        known = name_of(self.places[said.place])
        return f"{said.name} has replaced {known}" if said.name else f"{known} is still there"

    def _reason(self, said: Verification | None) -> str:
        read = f"The sign reads “{self.sign.text}”." if self.sign.text else "No name could be read."
        if said is None:
            return f"{read} Edit to say which place this is, or that it has closed."
        if said.place is None:
            return f"{read} It matches no place within {RADIUS_M:.0f} m."
        place = self.places[said.place]
        if said.action == "replace":
            return f"{read} It matches no place nearby, and hangs where {name_of(place)} stood."
        checked = f"last checked {day}" if (day := last_checked(place.tags)) else "never checked"
        return f"{read} The place is {self._from_camera(place):.0f}\u00a0m away, and was {checked}."


def name_of(place: Place) -> str:
    if is_closed(place.tags):
        former = place.tags.get("old_name") or place.tags.get("name")
        return f"the closed {former}" if former else "the vacant premises"
    return place.names[0] if place.names else "the unnamed place"


def is_named(place: Place, text: str) -> bool:
    alike = (fuzz.ratio(text, name, processor=utils.default_process) for name in place.names)
    return bool(text) and not is_closed(place.tags) and max(alike, default=0) >= _SAME_NAME


def metres_to(place: Place, lon: float, lat: float) -> float:
    """Right to a part in 200 nearby, and quick enough to call for each place."""
    east = ((place.lon - lon + 180) % 360 - 180) * math.cos(math.radians(lat))
    return 111_200 * math.hypot(east, place.lat - lat)


def _proposal(suggestion: Suggestion, part: Map) -> Proposal | None:
    try:
        edits = edits_for(part, suggestion.said)
        apply(part, edits, part.unused_ids())
    except EditRefused:
        return None
    return Proposal.of(part, edits, suggestion.label, suggestion.confidence, suggestion.said)
