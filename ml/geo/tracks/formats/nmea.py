"""NMEA 0183 logs. The sentences of one instant make one point."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from datetime import date, datetime, time, timedelta
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Any

import pynmea2

from ml.geo.tracks.formats.fixes import METRES_PER_HDOP, Fix, tracks_from
from ml.geo.tracks.options import SPEED_UNITS, TrackOptions
from ml.geo.tracks.points import Tracks
from ml.tables.layout import encoding_of

_SENTENCE = re.compile(r"\$[A-OQ-Z][A-Z](?:RMC|GGA|ZDA),[^$*\r\n]{0,200}(\*\w\w)?")


def read(path: Path, options: TrackOptions) -> Tracks:
    skipped: Counter[str] = Counter()
    tracks = tracks_from(_fixes(_sentences(path, skipped)), path, options)
    notes = [f"{path.name}: sentences {why} were left out: {n:,}." for why, n in skipped.items()]
    return replace(tracks, notes=(*tracks.notes, *notes))


def _sentences(path: Path, skipped: Counter[str]) -> Iterator[dict[str, Any]]:
    """Once a log has shown a checksum, a sentence without one is taken as cut short."""
    checked = False
    with path.open(encoding=encoding_of(path), errors="replace") as file:
        for match in (match for line in file for match in _SENTENCE.finditer(line)):
            checked |= bool(match[1])
            try:
                said = _said(pynmea2.parse(match[0], check=checked))
            except (ValueError, TypeError, ArithmeticError):
                skipped["that are damaged"] += 1
                continue
            if said:
                yield said
            else:
                skipped["without a fix"] += 1


def _said(sentence: pynmea2.NMEASentence) -> dict[str, Any] | None:
    kind = sentence.sentence_type
    if sentence.timestamp is None or (kind != "ZDA" and not (sentence.is_valid and sentence.lat)):
        return None
    said = {"clock": sentence.timestamp}
    if kind != "GGA":
        said["day"] = datetime.combine(sentence.datestamp, time()).date()
    if kind != "ZDA":
        said |= {"lon": float(sentence.longitude), "lat": float(sentence.latitude)}
    if kind == "RMC":
        said["speed"] = _number(sentence.spd_over_grnd) * SPEED_UNITS["knots"]
        said["bearing"] = _number(sentence.true_course)
    if kind == "GGA":
        said["elevation"] = _number(sentence.altitude)
        said["accuracy"] = _number(sentence.horizontal_dil) * METRES_PER_HDOP
    if not isinstance(sentence.timestamp, time):
        raise ValueError("pynmea2 hands back the text of a field that it cannot read")
    return said


def _number(field: str | float | None) -> float:
    return float("nan" if field in (None, "") else field)


def _fixes(sentences: Iterator[dict[str, Any]]) -> Iterator[Fix]:
    """GGA has no date, so it takes the last one, which moves on at midnight."""
    last: datetime | None = None
    for clock, group in groupby(sentences, itemgetter("clock")):
        said = {key: value for part in group for key, value in part.items() if key != "clock"}
        day: date | None = said.pop("day", None)
        if last and not day:
            day = last.date() + timedelta(days=last.hour - clock.hour > 12)
        last = datetime.combine(day, clock) if day else None
        if said:
            yield Fix(0, time=last.isoformat() if last else None, **said)
