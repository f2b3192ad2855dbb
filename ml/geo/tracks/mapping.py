"""Which column of a table holds what, from the user's word or else the header's."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from msgspec.structs import asdict

from ml.geo.tracks.options import LENGTH_UNITS, SPEED_UNITS, TrackOptions, Unclear
from ml.tables.layout import GROUPED, NUMBER
from ml.tables.names import ENDINGS, SYNONYMS, UNITS, column_name, columns_for, ending_of, letters

_TRIP = re.compile(
    r"(trip|track\B|trace|traj|trajectory|ride|journey|session|vehicle|veh|car|taxi|cab|bus"
    r"|device|unit\B|user|driver)(id|fid|uuid|no|number|name)?|imei|vin"
)
"""Alone, `track` may be a bearing and `unit` that of a measure."""
_LOGGERS = {
    ("index", "tag", "date", "time"): {"speed_unit": "km/h", "date_order": "ymd"},  # Columbus
    ("index", "rcr", "date", "time"): {"speed_unit": "km/h"},  # i-Blue and other MTK loggers
}
_NUMERIC = re.compile(f"{NUMBER.pattern}|{GROUPED.pattern}")
_CLOCK = re.compile(r"(\d\d?:\d\d.*|\d{6}([.,]\d+)?)")
_LIKE_A_TIME = re.compile(r".*\d:\d\d.*|1\d{9}(\d{3})*([.,]\d+)?")


@dataclass(frozen=True)
class Mapping:
    options: TrackOptions
    columns: dict[str, str]
    """For each role that the table has, such as "lat"."""
    trip: list[str]
    scales: dict[str, float]
    """To metres, or metres a second. Speed is absent while its unit is unknown."""


def known_names(header: Sequence[str], options: TrackOptions) -> int:
    """How much a row looks like the header."""
    given = {column_name(v) for k, v in asdict(options).items() if k.endswith("column") and v}
    names = {name for name in header[:200] if len(name) < 60}
    known = {name for role in SYNONYMS for name in columns_for(role, names)}
    return len(known | {name for name in names & given if not name.isdigit()})


def mapping_of(header: list[str], rows: list[list[str]], options: TrackOptions) -> Mapping:
    """`rows` are a sample, as wide as the header."""
    said = {key: value for key, value in asdict(options).items() if value is not None}
    options = TrackOptions(**_LOGGERS.get(tuple(header[:4]), {}) | said)  # type: ignore[arg-type]
    samples = {name: [row[at] for row in rows if row[at]] for at, name in enumerate(header)}
    taken = {column_name(value) for key, value in said.items() if key.endswith("column")}
    found = {role: _column(role, header, taken, said.get(f"{role}_column")) for role in SYNONYMS}
    columns = {role: name for role, name in found.items() if name}
    if missing := [f"{role}_column" for role in ("lat", "lon") if role not in columns]:
        times = [] if {"time", "date"} & set(columns) else ["time_column", "trip_column"]
        raise Unclear("it is not clear which columns hold the position", *missing, *times)
    _settle_times(columns, samples, options)
    for role in ("speed", "bearing", "accuracy", "elevation"):
        texts = samples[columns[role]] if role in columns and f"{role}_column" not in said else []
        if len(set(texts)) > 1 and not any(map(_NUMERIC.fullmatch, texts)):
            raise Unclear(
                f"{columns[role]} holds text, such as {texts[0][:30]!r}", f"{role}_column"
            )
    scales = {role: _scale(role, name, options) for role, name in columns.items()}
    known = {role: scale for role, scale in scales.items() if scale}
    return Mapping(options, columns, _trip_columns(samples, options.trip_column), known)


def _column(role: str, header: list[str], taken: set[str], given: str | None) -> str | None:
    if given is not None:
        return _named(given, header, f"{role}_column") if given else None
    names = [name for name in columns_for(role, header) if name not in taken]
    if role == "time" and len(set(names)) == len(names):
        stems = SYNONYMS[role].split()
        return min(names, key=lambda n: [s in letters(n) for s in stems].index(True), default=None)
    if len(names) > 1:
        raise Unclear(f"{' and '.join(names[:2])} could each be the {role}", f"{role}_column")
    return names[0] if names else None


def _named(given: str, header: list[str], field: str) -> str:
    if (count := header.count(name := column_name(given.strip()))) != 1:
        raise Unclear(
            f"{'several columns are' if count else 'no column is'} named {given!r}", field
        )
    return name


def _settle_times(
    columns: dict[str, str], samples: dict[str, list[str]], options: TrackOptions
) -> None:
    """A date is joined to a time of day. Alone, it must hold the time too."""
    day = columns.pop("date", None)
    if "time" in columns:
        clocks = [_CLOCK.fullmatch(text) for text in samples[columns["time"]]]
        if day and (options.date_column or (all(clocks) and not options.time_unit)):
            columns["date"] = day
    elif options.time_column is None:
        for name, texts in samples.items():
            if texts and all(_LIKE_A_TIME.fullmatch(text[:60]) for text in texts):
                if name != day:
                    raise Unclear(f"it is not clear whether {name} is the time", "time_column")
                columns["time"] = name
                return


def _scale(role: str, name: str, options: TrackOptions) -> float | None:
    ending = ending_of(role, name) or ""
    if role == "speed":
        return SPEED_UNITS.get(options.speed_unit or UNITS["speed"].get(ending, ""))
    if role in ("accuracy", "elevation"):
        if not (unit := options.length_unit or UNITS["length"].get(ending or "m")):
            raise Unclear(f"the unit of {name} is unknown", "length_unit", f"{role}_column")
        return LENGTH_UNITS[unit]
    if role == "bearing" and ending not in ("", *ENDINGS[role]):
        raise Unclear(f"{name} is not in degrees, so it must be left out", "bearing_column")
    return 1.0


def _trip_columns(samples: dict[str, list[str]], given: str | None) -> list[str]:
    """A column named `id` counts only if it repeats, since it often numbers the rows."""
    if given is not None:
        return [_named(name, list(samples), "trip_column") for name in given.split(",") if name]
    names = [name for name in samples if _TRIP.fullmatch(letters(name))]
    ids = samples.get("id", [])
    return names or (["id"] if len(set(ids)) <= len(ids) / 2 and ids else [])
