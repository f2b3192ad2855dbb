"""Times as files spell them. Which of day and month comes first is settled by the whole file."""

import re
from contextlib import suppress
from datetime import date, datetime
from zoneinfo import ZoneInfo

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ml.geo.projection import Floats
from ml.geo.tracks.options import DATE_ORDERS, TIME_UNITS, TrackOptions, Unclear
from ml.tables import cells as cell
from ml.tables.cells import BadCell
from ml.tables.layout import GROUPED, NUMBER

_UNIX_TIMES = (6.3e8, 4.1e9)
"""1990 to 2100. A number falls between them in one unit at most."""
_EXCEL_EPOCH_S = -25_569 * 86_400
_MOST_DAYS = 100_000
_SPELLED = (
    r"(?i)^(?P<day>.*?)[ T,_]*(?P<hour>\d\d?):(?P<minute>[0-5]\d)"
    r"(?::(?P<second>(?:[0-5]\d|60)(?:[.,]\d+)?))?"
    r"\s*(?:(?P<half>[ap])\.?m\.?)?\s*(?P<zone>[^:]*(?::\d\d)?)$"
)
_COMPACT = r"^(\d{8}|.*[ T])([012]\d)([0-5]\d)([0-5]\d(?:[.,]\d+)?)(Z|[+-]\d{4})?$"
_ZONE = re.compile(r"(?i)(?:Z|UTC|GMT)?\s*(?:([+-])(\d\d?):?(\d\d)?)?")
_NOT_A_TIME = "is not a date with a time of day, such as 2024-05-17 08:30:05"


class Times:
    """Takes a column batch by batch, and keeps each time as seconds past a day in a zone."""

    def __init__(self, options: TrackOptions, decimal_comma: bool = False) -> None:
        self.options, self.decimal_comma = options, decimal_comma
        self.days: dict[str, int] = {}
        self.lacks_zone = False

    def split(self, cells: pa.Array) -> tuple[Floats, NDArray[np.int32]]:
        if pa.types.is_timestamp(cells.type):
            micros = cells.cast(pa.timestamp("us", cells.type.tz), safe=False).cast(pa.int64())
            return self._since_1970(cell.floats(micros) / 1e6, cells.type.tz)
        if cells.null_count == len(cells):
            return self._since_1970(np.full(len(cells), np.nan), True)
        if not cell.is_text(cells):
            cells = cells.cast(pa.string())
        for tidy in (lambda same: same, cell.tidied):
            cells = tidy(cells)
            if (quick := self._quick(cells)) is not None:
                return quick
        return self._spelled(cells)

    def unix(self, seconds: Floats, day: NDArray[np.int32]) -> Floats:
        """Finish what `split` returned, in place."""
        texts, zones = zip(*(key.rsplit("|", 1) for key in self.days), strict=True)
        starts = _midnights(texts, self.options.date_order) - np.array(list(map(_offset, zones)))
        if starts.any():
            seconds += starts[day]
        local = np.array([not zone for zone in zones])[day] & ~np.isnan(seconds)
        self.lacks_zone = bool(local.any()) and not self.options.timezone
        if self.options.timezone and local.any():
            seconds[local] -= _offsets_in(self.options.timezone, seconds[local])
        return seconds

    def _since_1970(self, seconds: Floats, zoned: object) -> tuple[Floats, NDArray[np.int32]]:
        day = self.days.setdefault("|Z" if zoned else "|", len(self.days))
        return seconds, np.full(len(seconds), day, np.int32)

    def _quick(self, cells: pa.Array) -> tuple[Floats, NDArray[np.int32]] | None:
        """ISO 8601 and plain numbers. A failing cast is slow, so each is tried on a few first."""
        few = cells.drop_null()[:20]
        for zone in ("UTC", None):
            with suppress(pa.ArrowInvalid):
                few.cast(type_ := pa.timestamp("ns", zone))
                if not any(len(text) < len("2024-05-17T08:30") for text in few.to_pylist()):
                    return self.split(cells.cast(type_))
        first = few[0].as_py() if len(few) else ""
        is_number = NUMBER.fullmatch(first) or GROUPED.fullmatch(first)
        if is_number and not re.fullmatch(r"(19|20)\d{12}", first):
            return self._counted(cell.numbers(cells, self.decimal_comma))
        return None

    def _counted(self, counts: Floats) -> tuple[Floats, NDArray[np.int32]]:
        if unit := self.options.time_unit:
            shift = _EXCEL_EPOCH_S if unit == "excel" else 0
            return self._since_1970((counts * TIME_UNITS[unit] + shift).round(4), unit != "excel")
        seconds = np.full(len(counts), np.nan)
        for per_second in (1, 1e3, 1e6, 1e9):
            fits = (counts >= _UNIX_TIMES[0] * per_second) & (counts < _UNIX_TIMES[1] * per_second)
            seconds[fits] = (counts[fits] / per_second).round(4)
        odd = np.isnan(seconds) & ~np.isnan(counts)
        if (counts[odd] != 0).any() or (odd.all() and len(odd)):
            example = counts[odd][abs(counts[odd]).argmax()]
            raise Unclear(
                f"the time {example:.15g} is no Unix time, so its unit is unknown", "time_unit"
            )
        return self._since_1970(seconds, True)

    def _spelled(self, cells: pa.Array) -> tuple[Floats, NDArray[np.int32]]:
        coded = cells.dictionary_encode(null_encoding="encode")
        texts = spelled = coded.dictionary
        if not pc.all(pc.match_substring(texts, ":")).as_py():
            spelled = pc.replace_substring_regex(texts, _COMPACT, r"\1 \2:\3:\4\5")
        parts = pc.extract_regex(spelled, _SPELLED)
        cell.refuse(texts, pc.and_(parts.is_null(), texts.is_valid()), _NOT_A_TIME)
        day, hour, minute, second, half, zone = parts.flatten()
        hours, twelve = cell.floats(hour), cell.flags(pc.not_equal(half, ""))
        impossible = pa.array(hours > np.where(twelve, 12, 24))
        cell.refuse(texts, pc.or_(pc.equal(day, ""), impossible), _NOT_A_TIME)
        afternoon = cell.flags(pc.equal(pc.utf8_lower(half), "p"))
        hours = np.where(twelve, hours % 12 + 12 * afternoon, hours)
        seconds = hours * 3600 + cell.floats(minute) * 60 + cell.decimals(second)
        days = cell.numbered(pc.binary_join_element_wise(day, zone, "|").fill_null("|"), self.days)
        if len(self.days) > _MOST_DAYS:
            raise BadCell(texts[0].as_py(), f"is one of over {_MOST_DAYS:,} different days")
        return seconds[coded.indices.to_numpy()], days[coded.indices.to_numpy()]


def _midnights(texts: tuple[str, ...], order: str | None) -> Floats:
    readings = {o: [_day(text, o) for text in texts] for o in ([order] if order else DATE_ORDERS)}
    whole = {order: days for order, days in readings.items() if None not in days}
    if not whole:
        best = min(readings.values(), key=lambda days: days.count(None))
        raise BadCell(texts[best.index(None)], "is no date, or not in the order of the others")
    for text, *days in zip(texts, *whole.values(), strict=True):
        if len(set(days)) > 1:
            either = " or ".join(f"{day:%d %B %Y}".lstrip("0") for day in dict.fromkeys(days))
            raise Unclear(f"the date {text} could be {either}", "date_order")
    return np.array(next(iter(whole.values())), "datetime64[s]").astype(float)


def _day(text: str, order: str) -> date | None:
    if not text:
        return date(1970, 1, 1)
    with suppress(ValueError, OverflowError):
        if re.search("[A-Za-z]{3}", text):
            return _named_day(text)
        if re.fullmatch(r"(19|20)\d{6}|\d{4}\D+\d\d?\D+\d\d?\D?", text):
            order = "ymd"
        parts = re.findall(r"^\d{4}|\d\d" if len(text) == 8 else r"\d\d", text)
        named = dict(zip(order, parts if text.isdigit() else re.findall(r"\d+", text), strict=True))
        year = {2: "%y", 4: "%Y"}.get(len(named["y"]), "?")
        return datetime.strptime("{y} {m} {d}".format(**named), f"{year} %m %d").date()
    return None


def _named_day(text: str) -> date | None:
    """dateutil fills in what is missing, which two different defaults bring out."""
    from dateutil.parser import parse

    one, other = (parse(text[:60], default=datetime(2000 + n, n, n)) for n in (1, 3))
    return one.date() if one == other else None


def _offset(zone: str) -> float:
    if not (match := _ZONE.fullmatch(zone)):
        raise BadCell(zone, "is no time zone that is the same everywhere; write one as +01:00")
    sign, hours, minutes = match.groups("0")
    return (int(hours) * 3600 + int(minutes) * 60) * (-1 if sign == "-" else 1)


def _offsets_in(name: str, local: Floats) -> Floats:
    """Clocks change on a quarter of an hour. An hour that comes twice is read as the first."""
    try:
        zone = ZoneInfo(name)
    except (KeyError, ValueError, OSError) as error:
        raise Unclear(f"{name!r} is no time zone, such as Europe/Paris", "timezone") from error
    coded = pa.array((local // 900 * 900).astype("datetime64[s]")).dictionary_encode()
    offsets = [zone.utcoffset(moment) for moment in coded.dictionary.to_pylist()]
    return np.array(offsets, "timedelta64[s]").astype(float)[coded.indices.to_numpy()]
