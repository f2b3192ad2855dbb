"""A table of any size in batches. pyarrow splits the rows, as long as it agrees with the layout."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial, reduce
from itertools import islice
from typing import TypeVar

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from ml.tables.layout import SEPARATORS, Layout, encoding_of
from ml.tables.names import column_name

Batches = Callable[[list[str]], Iterable[pa.RecordBatch]]
"""From the names of some columns to the rows, with at least those columns."""
Result = TypeVar("Result")

_COMPARED_ROWS = 100


class _Irregular(Exception):
    """Only reading row by row can make sense of the file, or say where it is wrong."""


def in_batches(layout: Layout, use: Callable[[Batches], Result]) -> Result:
    """What `use` makes of the rows. It is started again if they turn out to be irregular."""
    with suppress(_Irregular):
        return use(partial(_in_blocks, layout))
    return use(partial(_row_by_row, layout))


def _row_by_row(layout: Layout, names: list[str], size: int = 20_000) -> Iterator[pa.RecordBatch]:
    rows, places = (cells for _, cells in layout.records()), list(map(layout.header.index, names))
    while block := [[cells[at] for at in places] for cells in islice(rows, size)]:
        yield pa.record_batch(dict(zip(names, zip(*block, strict=True), strict=True)))


def _in_blocks(layout: Layout, names: list[str]) -> Iterator[pa.RecordBatch]:
    """The last column is read too, since a stray quote there swallows rows without an error."""
    wanted = [f"f{layout.header.index(name)}" for name in names]
    last = f"f{len(layout.header) - 1}"
    try:
        for number, block in enumerate(_blocks(layout, [*wanted, last])):
            if pc.any(pc.match_substring(block[last], "\n")).as_py():
                raise _Irregular
            batch = _data_rows(block.select(wanted).rename_columns(names))
            if not number:
                _compare(batch, next(_row_by_row(layout, names, _COMPARED_ROWS), batch[:0]))
            yield batch
    except (pa.ArrowException, UnicodeError) as error:
        raise _Irregular from error


def _blocks(layout: Layout, columns: list[str]) -> Iterable[pa.RecordBatch]:
    types = dict.fromkeys(columns, pa.string())
    return csv.open_csv(
        pa.OSFile(str(layout.path)),
        csv.ReadOptions(
            use_threads=False,
            skip_rows=layout.header_line,
            autogenerate_column_names=True,
            encoding=encoding_of(layout.path).removesuffix("-sig"),
        ),
        csv.ParseOptions(delimiter=layout.separator, invalid_row_handler=_skip_blank),
        csv.ConvertOptions(
            column_types=types,
            include_columns=list(types),
            null_values=[""],
            strings_can_be_null=True,
        ),
    )


def _skip_blank(row: csv.InvalidRow) -> str:
    return "error" if row.text.strip(SEPARATORS + ' "\x1a') else "skip"


def _compare(batch: pa.RecordBatch, expected: pa.RecordBatch) -> None:
    """pyarrow knows neither a space before a quote nor a header of several lines."""
    for ours, theirs in zip(expected.columns, batch[:_COMPARED_ROWS].columns, strict=True):
        if ours.to_pylist() != [(cell or "").strip() for cell in theirs.to_pylist()]:
            raise _Irregular


def _data_rows(batch: pa.RecordBatch) -> pa.RecordBatch:
    """Without empty rows and repeats of the header."""
    names = batch.schema.names
    if batch[0].null_count:
        batch = batch.filter(reduce(pc.or_, [column.is_valid() for column in batch.columns]))
    words = batch[0].filter(pc.greater(pc.utf8_ltrim(batch[0], " #"), "9\x7f")).unique().to_pylist()
    if not (headers := [word for word in words if column_name(word) == names[0]]):
        return batch
    repeats = pc.is_in(batch[0], pa.array(headers))
    for name, column in zip(names, batch.filter(repeats).columns, strict=True):
        if any(column_name(word or "") != name for word in column.unique().to_pylist()):
            raise _Irregular
    return batch.filter(pc.invert(repeats))
