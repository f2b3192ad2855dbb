"""What people and devices call their columns, and the files that their cells name."""

import os
import re
import unicodedata
from collections.abc import Iterable
from pathlib import Path

SYNONYMS = {
    "lat": "latitude lat",
    "lon": "longitude long lon lng",
    "time": "timestamp datetime trackedat recordedat time utctime unixtime epoch ts utc seconds t",
    "date": "date utcdate",
    "speed": "speed velocity groundspeed spd sog",
    "bearing": "bearing heading course cog",
    "accuracy": "horizontalaccuracy accuracy hacc",
    "elevation": "elevation altitude height ele alt",
    "north_south": "ns latituderef latref latitudedir latdir latitudehemisphere lathemisphere",
    "east_west": "ew eo ow longituderef lonref longitudedir londir longitudehemisphere "
    "lonhemisphere",
}
"""For each role, without punctuation. Of several names for a time, the first here counts."""
UNITS = {
    "speed": {
        **dict.fromkeys(("ms", "mps", "msec", "meterspersecond", "metrespersecond"), "m/s"),
        **dict.fromkeys(("kmh", "kph", "kmph", "kmhr"), "km/h"),
        **dict.fromkeys(("knots", "kn", "kt", "kts"), "knots"),
        "mph": "mph",
    },
    "length": {"m": "m", "meters": "m", "metres": "m", "ft": "ft", "feet": "ft"},
}
ENDINGS = {
    "lat": ("deg", "degrees", "dd", "ns", "wgs84"),
    "lon": ("deg", "degrees", "dd", "ew", "wgs84"),
    "time": ("utc", "gmt", "iso", "local", "unix", "s", "ms", "millis", "us", "ns"),
    "bearing": ("deg", "degrees"),
    "speed": tuple(UNITS["speed"]),
    "accuracy": tuple(UNITS["length"]),
    "elevation": tuple(UNITS["length"]),
}
_PATTERNS = {
    role: re.compile(
        f"(?:gps|location|position)?(?:{names.replace(' ', '|')})"
        f"(|{'|'.join(ENDINGS.get(role, ()))})"
    )
    for role, names in SYNONYMS.items()
}
_NOT_DEGREES = re.compile("(?<!g)rad|grade")
"""Grad and grados are degrees."""


def column_name(cell: str) -> str:
    """In lower case, with underscores between its words."""
    plain = unicodedata.normalize("NFKC", cell).lstrip("\ufeff# ").rstrip().casefold()
    return re.sub(r"[\s_-]+", "_", plain)


def columns_for(role: str, header: Iterable[str]) -> list[str]:
    """Those that may have this role. One that has no synonyms goes by its own name."""
    if role not in SYNONYMS:
        return [name for name in header if letters(name) == letters(role)]
    endings = ((name, ending_of(role, name)) for name in header)
    return [name for name, end in endings if end is not None and not _NOT_DEGREES.search(end)]


def ending_of(role: str, name: str) -> str | None:
    """What follows the role's name, such as a unit. None if this is not its column."""
    plain, _, bracketed = name.replace("[", "(").partition("(")
    match = _PATTERNS[role].fullmatch(letters(plain))
    return match and match[1] + letters(bracketed)


def letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name)


def loose(name: str) -> str:
    """Alike however it was typed, and after a spreadsheet has turned 007 into 7 or 7.0."""
    plain = unicodedata.normalize("NFKC", name).casefold().replace("\\", "/")
    number = re.fullmatch(r"(\d+)([.,]0+)?", plain)
    return number[1].lstrip("0") if number else plain


def file_beside(table: Path, name: str) -> Path:
    """Windows writes backslashes, and macOS spells accents otherwise than spreadsheets do."""
    given = table.parent / (name := name.replace("\\", "/"))
    if name.isascii():
        return given
    others = (table.parent / unicodedata.normalize(form, name) for form in ("NFC", "NFD"))
    return next(filter(os.path.exists, (given, *others)), given)
