"""Whole columns of cells as numbers, degrees and ids."""

import re
from collections.abc import Sequence
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ml.geo.projection import Floats
from ml.tables.layout import GROUPED, MAYBE_THOUSANDS, NUMBER

AXES = {"lon": ("EW", "east_west"), "lat": ("NS", "north_south")}
"""The positive and the negative hemisphere, and the role of a column that names them."""
_POSITIVE = {"lon": "e|east", "lat": "n|north"}
_NEGATIVE = {"lon": "w|west", "lat": "s|south"}
_SIDE_IN_NAME = r"[(\[](°|o|deg(rees)?_)?_?({})[)\]]$"
_BLANKS = pa.array(["", "na", "n/a", "#n/a", "nan", "null", "none", "-", "\\n", "nat"])
_PART = r"\d+(?:[.,]\d+)?"
_DEGREES = (
    r"(?i)^(?P<before>[{0}]?)\s*(?P<sign>[+-]?)(?P<degrees>{1})\s*"
    r"(?:(?:[°º]|deg)\s*(?:(?P<minutes>{1})['′’]\s*(?:(?P<seconds>{1})(?:[\"″”]|''))?)?)?"
    r"\s*(?P<after>[{0}]?)$"
)
_ROUNDED = re.compile(r"\d([.,]\d+)?[Ee]\+\d+")
_WHOLE, _FRACTION = re.compile(r"(-?\d+)[.,]0+"), re.compile(r"-?\d+[.,]0*[1-9]\d*")


class BadCell(Exception):
    """The table's reader adds the file and the place."""

    def __init__(self, cell: str, cause: str) -> None:
        self.cell, self.cause = cell, cause


def is_text(cells: pa.Array) -> bool:
    return pa.types.is_string(cells.type) or pa.types.is_large_string(cells.type)


def tidied(cells: pa.Array) -> pa.Array:
    """Without spaces round them, and null where they say that there is no value."""
    cells = pc.utf8_trim_whitespace(cells.cast(pa.string()))
    return pc.if_else(pc.is_in(pc.utf8_lower(cells), _BLANKS), None, cells)


def refuse(cells: pa.Array, bad: pa.Array, cause: str) -> None:
    if (index := pc.index(bad, True).as_py()) >= 0:
        raise BadCell(str(cells[index].as_py()), cause)


def floats(cells: pa.Array) -> Floats:
    return cells.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)


def numbers(cells: pa.Array, decimal_comma: bool = False) -> Floats:
    """NaN where empty. A number with the other decimal mark is read unless it may be thousands."""
    with suppress(pa.ArrowInvalid):
        if not decimal_comma:
            return floats(cells)
    with suppress(pa.ArrowInvalid):
        if decimal_comma and not pc.any(pc.match_substring(cells, ".")).as_py():
            return floats(pc.replace_substring(cells, ",", "."))
    cells = tidied(cells)
    plain = pc.replace_substring(cells, "−", "-")
    _refuse_unread(cells, pc.invert(_matches(plain, NUMBER.pattern)), "is not a number")
    foreign = pc.match_substring(plain, "." if decimal_comma else ",")
    doubtful = pc.and_(foreign, _matches(plain, MAYBE_THOUSANDS.pattern))
    refuse(cells, doubtful, "could be a decimal or thousands; write it without a separator")
    return floats(pc.replace_substring(plain, ",", "."))


def degrees(cells: pa.Array, axis: str, decimal_comma: bool, name: str) -> Floats:
    """Also 49.07S, 49°4'12"S, and 49.07 in a column whose `name` ends in (°S)."""
    try:
        values = numbers(cells, decimal_comma)
    except BadCell:
        values = _spelled_degrees(tidied(cells), axis)
    if not re.search(_SIDE_IN_NAME.format(_NEGATIVE[axis]), name):
        return values
    if (values > 0).any():
        refuse(cells, pa.array(values < 0), "has a sign, although its header names a hemisphere")
    return -abs(values)


def on_sides(values: Floats, axis: str, sides: pa.Array) -> Floats:
    """With the signs of a column of hemispheres. O is east in German, but west in French."""
    sides = sides.cast(pa.string())
    negative = _matches(sides, rf"(?i)\s*({_NEGATIVE[axis]}|-)\s*")
    known = _matches(tidied(sides), rf"(?i){_POSITIVE[axis]}|{_NEGATIVE[axis]}|\PL*")
    refuse(sides, pc.invert(known), "is neither {} nor {}".format(*AXES[axis][0]))
    return np.where(flags(negative), -abs(values), values)


def ids(texts: Sequence[str]) -> list[str]:
    """7.0 is 7, unless other ids have decimals. One that has lost digits is refused."""
    if rounded := next(filter(_ROUNDED.fullmatch, texts), None):
        raise BadCell(rounded, "is an id that a spreadsheet has rounded; keep its column as text")
    if any(map(_FRACTION.fullmatch, texts)):
        return list(texts)
    return [whole[1] if (whole := _WHOLE.fullmatch(text)) else text for text in texts]


def decimals(digits: pa.Array) -> Floats:
    """What a pattern has matched as a number: zero where it matched nothing."""
    return floats(pc.binary_join_element_wise("0", pc.replace_substring(digits, ",", "."), ""))


def flags(truths: pa.Array) -> NDArray[np.bool_]:
    return truths.fill_null(False).to_numpy(zero_copy_only=False)


def numbered(cells: pa.Array, known: dict[str, int]) -> NDArray[np.int32]:
    """A number for each distinct text, the same from batch to batch. Adds to `known`."""
    coded = cells.fill_null("").dictionary_encode()
    codes = [known.setdefault(text.strip(), len(known)) for text in coded.dictionary.to_pylist()]
    return np.array(codes, np.int32)[coded.indices.to_numpy()]


def _spelled_degrees(cells: pa.Array, axis: str) -> Floats:
    pattern = _DEGREES.format(AXES[axis][0], _PART)
    parts = pc.extract_regex(pc.replace_substring(cells, "−", "-"), pattern)
    cause = f"is not a {'latitude' if axis == 'lat' else 'longitude'} in degrees"
    _refuse_unread(cells, pc.and_(parts.is_null(), cells.is_valid()), cause)
    before, sign, whole, minutes, seconds, after = parts.flatten()
    refuse(cells, pa.array(np.maximum(decimals(minutes), decimals(seconds)) > 60), cause)
    size = decimals(whole) + decimals(minutes) / 60 + decimals(seconds) / 3600
    marks = pc.binary_join_element_wise(before, sign, after, "")
    return np.where(flags(_matches(marks, "(?i)[SW-].*")), -size, size)


def _refuse_unread(cells: pa.Array, unread: pa.Array, cause: str) -> None:
    if pc.any(unread).as_py():
        grouped = pc.and_(unread, _matches(cells, GROUPED.pattern))
        refuse(cells, grouped, "has thousands separators; write it without them")
        refuse(cells, unread, cause)


def _matches(cells: pa.Array, pattern: str) -> pa.Array:
    return pc.match_substring_regex(cells, f"^(?:{pattern})$")
