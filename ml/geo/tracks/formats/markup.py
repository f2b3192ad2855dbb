"""GPX, TCX and KML, of any version. Elements go by their names, whatever their namespace."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import repeat
from pathlib import Path

from lxml.etree import _Element as Element

from ml.errors import InputError
from ml.geo.markup import elements, name_of
from ml.geo.tracks.formats.fixes import METRES_PER_HDOP, Fix, tracks_from
from ml.geo.tracks.options import TrackOptions
from ml.geo.tracks.points import Tracks

_TRACKS = ("trk", "rte", "Activity", "Course", "Placemark")
_POINTS = ("trkpt", "rtept", "Trackpoint")
_ROOTS = ("gpx", "TrainingCenterDatabase", "kml", "Document", "Folder", "Placemark")
_OF_KML = ("coordinates", "when", "coord", "Track")
_POSITION = re.compile(r"[^\s,]++(?:\s*+,\s*+[^\s,]*+)*+")


def read(path: Path, options: TrackOptions) -> Tracks:
    return tracks_from(_fixes(path), path, options)


def _fixes(path: Path) -> Iterator[Fix]:
    trip, broken, lines = 0, False, _Lines(path)
    names = (*_TRACKS, "trkseg", *_OF_KML)
    for name, element in elements(path, _ROOTS, "GPX, TCX or KML", names, _POINTS):
        if name in _POINTS:
            yield _point(element, trip, broken)
        elif name in _OF_KML:
            yield from lines.fixes(name, element, trip)
        trip += name in _TRACKS
        broken = name == "trkseg"


@lru_cache(256)
def _field(tag: str) -> str:
    return tag.rpartition("}")[2].lower()


def _point(point: Element, trip: int, resumed: bool) -> Fix:
    said = {_field(child.tag): child.text for child in point.iterdescendants("*")}
    accuracy = said.get("hacc") or said.get("accuracy")
    if not accuracy and (hdop := said.get("hdop")):
        with suppress(ValueError):
            accuracy = str(float(hdop) * METRES_PER_HDOP)
    return Fix(
        trip,
        point.get("lon") or said.get("longitudedegrees"),
        point.get("lat") or said.get("latitudedegrees"),
        said.get("time"),
        said.get("ele") or said.get("altitudemeters"),
        said.get("speed"),
        said.get("course") or said.get("bearing"),
        accuracy,
        resumed,
    )


class _Lines:
    """KML's lines and tracks. A track may list all of its times before any of its positions."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.listed: dict[str, list[str | None]] = {"when": [], "coord": []}
        self.last_trip = -1

    def fixes(self, name: str, element: Element, trip: int) -> Iterable[Fix]:
        if name == "coord" or (name == "when" and name_of(element.getparent()) == "Track"):
            self.listed[name].append(element.text)
        elif name == "coordinates" and name_of(element.getparent()) == "LineString":
            found = _POSITION.finditer(element.text or "")
            return self._along(element, trip, repeat(None), (m[0].split(",", 3) for m in found))
        elif name == "Track":
            times, coords = self.listed.values()
            self.listed = {"when": [], "coord": []}
            if times and len(times) != len(coords):
                cause = f"a track has {len(times)} times for {len(coords)} positions"
                raise self._error(element, cause)
            places = ((coord or "").split(None, 3) for coord in coords)
            return self._along(element, trip, times or repeat(None), places)
        return ()

    def _along(
        self, line: Element, trip: int, times: Iterable[str | None], places: Iterable[list[str]]
    ) -> Iterator[Fix]:
        resumed = trip == self.last_trip
        for time, place in zip(times, places, strict=False):
            if len(place) not in (0, 2, 3):
                raise self._error(line, "a position is not longitude, latitude and perhaps height")
            if place:
                height = place[2] if place[2:] else None
                yield Fix(trip, place[0], place[1], time, height, resumed=resumed)
                resumed, self.last_trip = False, trip

    def _error(self, element: Element, cause: str) -> InputError:
        return InputError(f"{self.path.name}, line {element.sourceline}: {cause}")
