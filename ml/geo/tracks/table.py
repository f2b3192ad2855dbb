"""Tracks from a table of points, whatever file it came in."""

import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ml.errors import InputError
from ml.geo.tracks.checks import MAX_POINTS, check_one_vehicle, placed, speed_unit
from ml.geo.tracks.mapping import Mapping, mapping_of
from ml.geo.tracks.options import SPEED_UNITS, MappingNeeded, TrackOptions, Unclear
from ml.geo.tracks.points import Columns, Tracks
from ml.geo.tracks.times import Times
from ml.tables import cells
from ml.tables.blocks import Batches
from ml.tables.layout import encoding_of

SAMPLE_ROWS = 200


@dataclass(frozen=True)
class Table:
    name: str
    header: list[str]
    """As `ml.tables.names.column_name` spells them."""
    sample: list[list[str]]
    batches: Batches
    place_of: Callable[[str], str] = lambda cell: ""
    """Where a cell's text first stands, such as ", line 3"."""
    decimal_comma: bool = False


def tracks_of(table: Table, options: TrackOptions) -> Tracks:
    try:
        return mapped(table, mapping_of(table.header, table.sample, options))
    except Unclear as doubt:
        shown = [[cell[:100] for cell in row] for row in table.sample[:5]]
        raise MappingNeeded(table.name, doubt.cause, doubt.missing, table.header, shown) from None


def line_of(path: Path, after: int, cell: str) -> str:
    """The first line with each word of the cell, which may be a date and a time put together."""
    words = cell[:200].split()
    whole = [re.compile(rf"(?<![\w./-]){re.escape(word)}(?![\d./:])") for word in words]
    with path.open(encoding=encoding_of(path), errors="replace") as file:
        for line, text in islice(enumerate(file, 1), after, None):
            if words and words[-1] in text and all(word.search(text) for word in whole):
                return f", line {line}"
    return ""


def mapped(table: Table, mapping: Mapping) -> Tracks:
    times = Times(mapping.options, table.decimal_comma)
    try:
        columns = _columns(table, mapping, times)
        if "day" in columns:
            columns["time"] = times.unix(columns["time"], columns.pop("day"))
    except cells.BadCell as bad:
        place = table.name + table.place_of(bad.cell)
        raise InputError(f"{place}: {bad.cell[:60]!r} {bad.cause}") from None
    notes = []
    if times.lacks_zone:
        notes.append(f"{table.name}: the times state no zone, and were read as UTC.")
    tracks = placed(columns, table.name, notes, mapping.options.crs)
    if mapping.options.trip_column is None:
        check_one_vehicle(tracks)
    if "speed" in mapping.columns and "speed" not in mapping.scales and (tracks.speed > 0).any():
        unit = speed_unit(tracks, mapping.columns["speed"])
        note = f"{table.name}: speeds were read as {unit}, which agrees with the positions."
        speed = tracks.speed * np.float32(SPEED_UNITS[unit])
        return Tracks.sorting(tracks.columns() | {"speed": speed}, [*tracks.notes, note])
    return tracks


def _columns(table: Table, mapping: Mapping, times: Times) -> Columns:
    """Grown in place: pieces joined at the end would take twice the memory."""
    stores: dict[str, bytearray] = defaultdict(bytearray)
    types, size = {}, 0
    trips: dict[str, int] = {}
    for batch in table.batches(list(dict.fromkeys([*mapping.columns.values(), *mapping.trip]))):
        if (size := size + len(batch)) > MAX_POINTS:
            raise InputError(f"{table.name}: has over {MAX_POINTS:,} rows; split it")
        part = _measures(batch, mapping, table.decimal_comma)
        if "time" in mapping.columns:
            part["time"], part["day"] = times.split(_time_cells(batch, mapping))
        if mapping.trip:
            part["trip"] = cells.numbered(_joined(batch, mapping.trip), trips)
        for name, values in part.items():
            stores[name] += np.ascontiguousarray(values).data
            types[name] = values.dtype
    cells.ids([id_ for trip in trips for id_ in trip.split("\0")])  # rounded ones mix vehicles
    empty: Columns = {"lon": np.zeros(0), "lat": np.zeros(0)}
    return empty | {name: np.frombuffer(store, types[name]) for name, store in stores.items()}


def _measures(batch: pa.RecordBatch, mapping: Mapping, decimal_comma: bool) -> Columns:
    columns, part = mapping.columns, dict[str, NDArray[Any]]()
    for axis, (_, hemisphere) in cells.AXES.items():
        part[axis] = cells.degrees(batch[columns[axis]], axis, decimal_comma, columns[axis])
        if hemisphere in columns:
            part[axis] = cells.on_sides(part[axis], axis, batch[columns[hemisphere]])
    for role in {"speed", "bearing", "accuracy", "elevation"} & set(columns):
        values = cells.numbers(batch[columns[role]], decimal_comma) * mapping.scales.get(role, 1)
        part[role] = values.clip(-1e9, 1e9).astype(np.float32)
    if "resumed" in columns:
        part["resumed"] = cells.flags(batch[columns["resumed"]])
    return part


def _time_cells(batch: pa.RecordBatch, mapping: Mapping) -> pa.Array:
    time = batch[mapping.columns["time"]]
    if "date" not in mapping.columns:
        return time
    clock = pc.replace_substring_regex(cells.tidied(time), r"^(\d{5})$", r"0\1")
    return pc.binary_join_element_wise(cells.tidied(batch[mapping.columns["date"]]), clock, " ")


def _joined(batch: pa.RecordBatch, names: list[str]) -> pa.Array:
    texts = [batch[name].cast(pa.string()) for name in names]
    return pc.binary_join_element_wise(*texts, "\0", null_handling="replace")
