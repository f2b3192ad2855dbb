"""A table held whole, and read column by column. Errors name the file and the line."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import compress, islice
from pathlib import Path
from typing import TypeVar

import numpy as np
import pyarrow as pa

from ml.errors import InputError
from ml.geo.positions import check_degrees
from ml.geo.projection import Floats
from ml.tables import cells
from ml.tables.layout import MAX_ROWS, MAYBE_THOUSANDS, Layout, Record, layout_of
from ml.tables.names import columns_for, loose
from ml.tables.writing import unguarded

MAX_BYTES = 256 * 2**20
MAX_CELLS = 30_000_000
_NO_VALUE = {"NA", "N/A", "n/a", "#N/A", "NULL", "null", "NaN", "nan", "\\N"}

Named = TypeVar("Named")


@dataclass(frozen=True)
class Table:
    """A column is asked for by its role, or its name in `layout.header`. One it lacks is empty."""

    layout: Layout
    records: list[Record]

    def __len__(self) -> int:
        return len(self.records)

    def place(self, row: int) -> str:
        return f"{self.layout.name}, line {self.records[row][0]}"

    def error(self, row: int, cause: str) -> InputError:
        return InputError(f"{self.place(row)}: {cause}")

    def only(self, wanted: Iterable[bool]) -> "Table":
        return replace(self, records=list(compress(self.records, wanted)))

    def index(self, column: str) -> int | None:
        """A column of that very name comes before its synonyms."""
        header = self.layout.header
        names = [name for name in header if name == column] or columns_for(column, header)
        if len(names) > 1:
            twice = f"two columns are named {names[0]}"
            cause = twice if names[0] == names[1] else f"{names[0]} or {names[1]} could be {column}"
            raise InputError(f"{self.layout.name}, line {self.layout.header_line}: {cause}")
        return header.index(names[0]) if names else None

    def cells(self, column: str) -> list[str]:
        """As they stand, but for the apostrophes that keep a spreadsheet from changing them."""
        at = self.index(column)
        return ["" if at is None else unguarded(row[at]) for _, row in self.records]

    def texts(self, column: str, optional: bool = False) -> list[str]:
        texts = self.cells(column)
        if optional:
            return ["" if text in _NO_VALUE else text for text in texts]
        self._refuse(column, [not text for text in texts])
        return texts

    def words(self, column: str, allowed: Sequence[str]) -> list[str]:
        """In lower case."""
        words = [text.casefold() for text in self.texts(column)]
        self._refuse(column, [w not in allowed for w in words], f"one of {', '.join(allowed)}")
        return words

    def ids(self, column: str, optional: bool = False) -> list[str]:
        with self._placing(column):
            return cells.ids(self.texts(column, optional))

    def numbers(self, column: str, optional: bool = False) -> Floats:
        """NaN where an optional one is empty."""
        with self._placing(column):
            values = cells.numbers(self._array(column), self.layout.decimal_comma)
        self._refuse(column, np.isinf(values) if optional else ~np.isfinite(values), "a number")
        return values

    def integers(self, column: str, optional: bool = False) -> Floats:
        doubtful = [bool(MAYBE_THOUSANDS.fullmatch(cell)) for cell in self.cells(column)]
        self._refuse(column, doubtful, "clear, since it could be a decimal or thousands")
        values = self.numbers(column, optional)
        self._refuse(column, values % 1 > 0, "a whole number")
        return values

    def positions(self, optional: bool = False) -> Floats:
        """Longitude and latitude. Both are NaN where an optional position is empty."""
        points = np.column_stack([self._degrees(axis) for axis in cells.AXES])
        needed = ~np.isnan(points).all(axis=1) | (not optional)
        for axis, values in zip(cells.AXES, points.T, strict=True):
            self._refuse(axis, needed & np.isnan(values), "a number")
        check_degrees(points, self.place)
        return points

    def looked_up(self, column: str, known: Iterable[tuple[str, Named]], noun: str) -> list[Named]:
        """What each row names, of the things that are `known` by one or more names."""
        exact, alike = defaultdict(set), defaultdict(set)
        for name, thing in known:
            exact[name].add(thing)
            alike[loose(name)].add(thing)
        found: list[Named] = []
        for row, text in enumerate(self.texts(column)):
            if len(things := exact.get(text) or alike[loose(text)]) != 1:
                self.ids(column)
                many = "more than one" if things else "no"
                raise self.error(row, f"{many} {noun} is named {text[:100]!r}")
            found += things
        return found

    def _degrees(self, axis: str) -> Floats:
        name = self.layout.header[self.index(axis) or 0]
        with self._placing(axis):
            values = cells.degrees(self._array(axis), axis, self.layout.decimal_comma, name)
        with self._placing(sides := cells.AXES[axis][1]):
            return cells.on_sides(values, axis, self._array(sides))

    def _array(self, column: str) -> pa.Array:
        return pa.array([cell or None for cell in self.cells(column)], pa.string())

    def _refuse(self, column: str, bad: Sequence[bool] | np.ndarray, wanted: str = "") -> None:
        for row in np.flatnonzero(bad)[:1]:
            raise self._cell_error(column, row, f"is not {wanted}")

    @contextmanager
    def _placing(self, column: str) -> Iterator[None]:
        try:
            yield
        except cells.BadCell as bad:
            row = [cell.strip() for cell in self.cells(column)].index(bad.cell.strip())
            raise self._cell_error(column, row, bad.cause) from None

    def _cell_error(self, column: str, row: int, cause: str) -> InputError:
        name, cell = self.layout.spelled[self.index(column) or 0], self.cells(column)[row]
        said = f"{cell[:60]!r}, which {cause}" if cell else "empty"
        return self.error(row, f"{name} is {said}")


def read_table(path: Path, required: Sequence[str], most: int = MAX_ROWS) -> Table:
    """The rows under the first line that names the required columns, in any order."""
    layout = layout_of(path, lambda header: sum(bool(columns_for(r, header)) for r in required))
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path}: is larger than {MAX_BYTES >> 20} MB")
    if missing := [name for name in required if Table(layout, []).index(name) is None]:
        raise InputError(
            f"{path}, line {max(layout.header_line, 1)}: no column is named {', '.join(missing)}; "
            f"the header must name {', '.join(required)}"
        )
    most = min(most, MAX_CELLS // len(layout.header))
    table = Table(layout, list(islice(layout.records(), most + 1)))
    if len(table) > most:
        raise InputError(f"{path}: has over {most:,} rows; split it")
    return table
