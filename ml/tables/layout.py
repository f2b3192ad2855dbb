"""How a CSV file is laid out: its encoding, separator, header and decimal mark."""

import csv
import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path
from statistics import median_high
from typing import TextIO

from ml.errors import InputError
from ml.tables.names import column_name

SEPARATORS = ",;\t|"
MAX_ROWS = 5_000_000
"""Of a table that is held whole."""
MAX_TITLE_ROWS = 50
MAX_LINE = 2**20
MAX_COLUMNS = 2000
_SAMPLE_ROWS = 1000

NUMBER = re.compile(r"[+-]?(\d+([.,]\d*)?|[.,]\d+)([eE][+-]?\d+)?")
MAYBE_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
GROUPED = re.compile("[+-]?\\d{1,3}([.,'’ \u00a0\u202f]\\d{3})+([.,]\\d+)?")
_DECIMAL = re.compile(r"[+-]?\d+[.,]\d+")
_WORKBOOK = re.compile(
    rb"\xd0\xcf\x11\xe0|PK\x03\x04.{26}(\[Content_Types\]\.xml|_rels/|docProps/|xl/|mimetype)", re.S
)
"""The start of an .xls file, or of a zip whose first member is one of an .xlsx or .ods file."""

Record = tuple[int, list[str]]


@dataclass(frozen=True)
class Layout:
    path: Path
    name: str
    """What messages call the file."""
    separator: str
    header_line: int
    spelled: list[str]
    """The header as the file has it."""

    @cached_property
    def header(self) -> list[str]:
        return list(map(column_name, self.spelled))

    @cached_property
    def decimal_comma(self) -> bool:
        """The mark of most of the decimals that cannot be thousands, or else the separator's."""
        sample = (cell for _, row in islice(self.records(), _SAMPLE_ROWS) for cell in row)
        decimals = list(filter(_DECIMAL.fullmatch, sample))
        sure = "".join(cell for cell in decimals if not MAYBE_THOUSANDS.fullmatch(cell))
        if sure:
            return sure.count(",") >= sure.count(".")
        return self.separator == ";" and any("," in cell for cell in decimals)

    def records(self) -> Iterator[Record]:
        """The lines and cells under the header, each as wide as it, but for repeats of it."""
        width = len(self.header)
        for line, cells in _records(self.path, self.name, self.separator, strict=True):
            if line <= self.header_line or self._is_header(cells):
                continue
            if len(cells) > width:
                raise InputError(
                    f"{self.name}, line {line}: has {len(cells)} values for {width} columns; "
                    f"put quotes round a value that holds {self.separator!r}"
                )
            yield line, cells + [""] * (width - len(cells))

    def _is_header(self, cells: list[str]) -> bool:
        return column_name(cells[0]) == self.header[0] and [*map(column_name, cells)] == self.header


def layout_of(path: Path, likeness: Callable[[list[str]], int], name: str = "") -> Layout:
    """The header is the first line with the highest `likeness`.

    If none has any, it is the first of the usual width. One with numbers in it is no header, and
    the columns are then named 1, 2, 3 and so on.
    """
    name = name or str(path)
    starts = {
        separator: list(islice(_records(path, name, separator), MAX_TITLE_ROWS + 1))
        for separator in SEPARATORS
    }
    candidates = [
        (likeness([column_name(cell[:100]) for cell in cells[:MAX_COLUMNS]]), mark, line, cells)
        for mark, records in starts.items()
        for line, cells in records
    ]
    if not candidates:
        raise InputError(f"{name}: the file is empty")
    score, separator, line, cells = max(candidates, key=lambda c: (c[0], len(c[3]) > 1, -c[2]))
    if not score:
        separator, line, cells = _first_of_usual_width(starts)
    if len(cells) > MAX_COLUMNS:
        raise InputError(f"{name}: has over {MAX_COLUMNS:,} columns")
    return Layout(path, name, separator, line, cells)


def encoding_of(path: Path) -> str:
    """UTF-8, or UTF-16 as spreadsheets and some loggers write it."""
    with path.open("rb") as file:
        return json.detect_encoding(file.read(4))


def refuse_workbook(path: Path, name: str) -> None:
    with path.open("rb") as file:
        if _WORKBOOK.match(file.read(64)):
            raise InputError(f"{name}: is a spreadsheet's workbook; save its sheet as CSV UTF-8")


def _first_of_usual_width(starts: dict[str, list[Record]]) -> tuple[str, int, list[str]]:
    widths = {s: median_high([len(c) for _, c in rows] or [0]) for s, rows in starts.items()}
    separator = max(widths, key=lambda s: (widths[s] > 1, s != ",", widths[s]))
    line, cells = next(
        record for record in starts[separator] if len(record[1]) >= widths[separator]
    )
    if any(map(NUMBER.fullmatch, cells)):
        widest = max(len(cells) for _, cells in starts[separator])
        return separator, line - 1, [str(number + 1) for number in range(widest)]
    return separator, line, cells


def _records(path: Path, name: str, separator: str, strict: bool = False) -> Iterator[Record]:
    """Each row that holds anything, with its first line and without empty cells at its end."""
    line = 1
    try:
        refuse_workbook(path, name)
        with path.open(encoding=encoding_of(path)) as file:
            lines = iter(lambda: _short_line(file), "")
            reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)
            for record in reader:
                cells = [cell.strip() for cell in record]
                while cells and cells[-1] in ("", "\x1a"):  # which ends a file of DOS
                    cells.pop()
                if cells:
                    yield line, cells
                line = reader.line_num + 1
    except OSError as error:
        raise InputError(f"{name}: cannot be read: {error.strerror}") from error
    except UnicodeDecodeError as error:
        line += error.object.count(b"\n", 0, error.start)
        raise InputError(f"{name}, line {line}: not UTF-8 text; save it as CSV UTF-8") from error
    except csv.Error as error:
        raise InputError(f"{name}, line {line}: not CSV; check its quotes ({error})") from error


def _short_line(file: TextIO) -> str:
    if len(line := file.readline(MAX_LINE)) == MAX_LINE:
        raise csv.Error(f"a line is longer than {MAX_LINE:,} characters")
    return line
