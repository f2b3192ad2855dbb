"""Writing CSV in which a spreadsheet takes text as text."""

import csv
import io
import re
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

from ml.errors import InputError
from ml.files import whole_file

_FORMULA = r"""(?='*+[ "]*+[=+@-])"""
_NUMBERLIKE = r"(?='*+(?![1-9]\d{0,10}$|0$)\d[\d .,:/%eE+-]*$)"
"""Such as 007, 24/7 or twelve digits. A short whole number comes to no harm."""
_CELL_START = r"(?:^|(?<=[;\t\r\n]))"
"""A spreadsheet that expects semicolons or tabs starts a new cell after one."""
_TO_GUARD = re.compile(f"{_CELL_START}{_FORMULA}|^{_NUMBERLIKE}")
_GUARDED = re.compile(f"{_CELL_START}'{_FORMULA}|^'{_NUMBERLIKE}")
_PLAIN_NAME = re.compile(r"[\w ./\\:-]*")
"""Even as a formula, it could call nothing."""


def check_name(path: Path) -> None:
    if path.suffix.lower() != ".csv":
        raise InputError(f"{path.name}: the name of the output ends in .csv")


def write_table(
    path: Path, header: Sequence[str], rows: Iterable[Iterable[object]], keys: Collection[str] = ()
) -> None:
    """`keys` are the columns that other files are joined on. Plain names in them stay as given."""
    exact, text = [name in keys for name in header], io.StringIO()
    writer = csv.writer(text)
    writer.writerow(_guarded(name, True) for name in header)
    writer.writerows(map(_guarded, row, exact) for row in rows)
    content = text.getvalue()
    with whole_file(path) as scratch:  # without a BOM, Excel gets only ASCII right
        scratch.write_bytes(content.encode("ascii" if content.isascii() else "utf-8-sig"))


def unguarded(cell: str) -> str:
    """A cell as it was before it was written."""
    return _GUARDED.sub("", cell) if "'" in cell else cell


def _guarded(cell: object, is_key: bool) -> object:
    if not isinstance(cell, str) or (is_key and _PLAIN_NAME.fullmatch(cell)):
        return cell
    return _TO_GUARD.sub("'", cell)
