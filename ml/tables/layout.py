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
_VALUE = re.compile(rf"(?i){NUMBER.pattern}|.*\.(jpe?g|heic|png|tiff?)")
_WORKBOOK = re.compile(
    rb"\xd0\xcf\x11\xe0|PK\x03\x04.{26}(\[Content_Types\]\.xml|_rels/|docProps/|xl/|mimetype)", re.S
)
"""The start of an .xls file, or of a zip whose first member is one of an .xlsx or .ods file."""

Record = tuple[int, list[str]]
_Header = tuple[str, int, list[str]]
"""Its separator, line and cells."""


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
                    f"name every column, and put quotes round a value that holds {self.separator!r}"
                )
            yield line, cells + [""] * (width - len(cells))

    def _is_header(self, cells: list[str]) -> bool:
        return column_name(cells[0]) == self.header[0] and [*map(column_name, cells)] == self.header


def layout_of(path: Path, likeness: Callable[[list[str]], int], name: str = "") -> Layout:
    """The header is the first line with the highest `likeness`, but for a title that is as like.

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
    best = max((score, len(cells) > 1) for score, _, _, cells in candidates)
    if best[0]:
        alike = [c[1:] for c in candidates if (c[0], len(c[3]) > 1) == best]
        separator, line, cells = _past_titles(sorted(alike, key=lambda c: c[1]), starts)
        _refuse_rows_above(starts[separator], line, name)
    else:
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


def _past_titles(alike: list[_Header], starts: dict[str, list[Record]]) -> _Header:
    """The first is a title if nothing like a row of the table comes before the next."""
    header = alike[0]
    for separator, line, cells in alike[1:]:
        records = starts[header[0]] + starts[separator]
        between = [row for at, row in records if header[1] < at < line]
        narrow = all(len(row) < len(cells) for row in between)
        other = line > header[1] and cells != header[2]
        if other and narrow and not any(map(_values, [cells, *between])):
            header = separator, line, cells
    return header


def _refuse_rows_above(records: list[Record], header_line: int, name: str) -> None:
    """A header that was sorted among the rows, or a second table's, would make titles of them."""
    above = [(line, row) for line, row in records if line < header_line]
    header, *below = (row for line, row in records if line >= header_line)
    lost = [line for line, row in above if sum(bool(_DECIMAL.fullmatch(c)) for c in row) > 1][1:]
    for line, row in above[-1:]:
        alike = any(_values(row) & _values(other) for other in below or [row])
        if alike and line == header_line - 1 and len(row) >= min(map(len, [header, *below])):
            lost.append(line)
    if lost:
        raise InputError(
            f"{name}, line {lost[0]}: seems to be a row of the table, but the header is on line "
            f"{header_line}; keep one header, and make it the first line"
        )


def _values(cells: list[str]) -> set[int]:
    """Where a row has numbers or the names of pictures, which a header has not."""
    return {at for at, cell in enumerate(cells[:MAX_COLUMNS]) if _VALUE.fullmatch(cell[-100:])}


def _first_of_usual_width(starts: dict[str, list[Record]]) -> _Header:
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
        if not strict and line > 1 and "field limit" in str(error):
            return  # with the wrong separator, a quote that closes may seem to open
        raise InputError(f"{name}, line {line}: not CSV; check its quotes ({error})") from error


def _short_line(file: TextIO) -> str:
    if len(line := file.readline(MAX_LINE)) == MAX_LINE:
        raise csv.Error(f"a line is longer than {MAX_LINE:,} characters")
    return line
