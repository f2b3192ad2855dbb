"""Parquet, with columns of coordinates or, as in GeoParquet, of points."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow.parquet import FileMetaData, ParquetFile, read_metadata

from ml.archives import Room
from ml.errors import InputError
from ml.geo.tracks.checks import MAX_POINTS
from ml.geo.tracks.options import TrackOptions
from ml.geo.tracks.points import Tracks
from ml.geo.tracks.table import SAMPLE_ROWS, Table, tracks_of
from ml.tables.names import column_name

MAX_CELL = 256
_ROW_BYTES = 24
"""A position and a time, once they have been read."""


def read(path: Path, options: TrackOptions) -> Tracks:
    try:
        stated = read_metadata(path)
        _check_size(stated, path)
        shared = _shared_texts(stated)
        with ParquetFile(path, metadata=stated, read_dictionary=shared, pre_buffer=False) as file:
            return tracks_of(_table(file, path), options)
    except (pa.ArrowException, OSError, UnicodeError) as error:
        raise InputError(f"{path.name}: the Parquet file cannot be read ({error})") from error


def _check_size(stated: FileMetaData, path: Path) -> None:
    groups = [stated.row_group(number) for number in range(stated.num_row_groups)]
    if (rows := sum(group.num_rows for group in groups)) > MAX_POINTS:
        raise InputError(f"{path.name}: has over {MAX_POINTS:,} rows; split it")
    Room(path).take(max(rows * _ROW_BYTES, sum(group.total_byte_size for group in groups)))


def _shared_texts(stated: FileMetaData) -> list[str]:
    """The columns in which many rows may share one stored value, however long it is."""
    groups = map(stated.row_group, range(stated.num_row_groups))
    chunks = [group.column(at) for group in groups for at in range(group.num_columns)]
    texts = {chunk.path_in_schema for chunk in chunks if chunk.physical_type == "BYTE_ARRAY"}
    return list(texts - {c.path_in_schema for c in chunks if "DELTA" in "".join(c.encodings)})


def _spelt_out(column: pa.Array, path: Path) -> pa.Array:
    """Each row gets its own copy of a shared value, so texts are cut short first."""
    if not pa.types.is_dictionary(column.type):
        return column
    values = column.dictionary
    if "string" in str(values.type):
        values = pc.utf8_slice_codeunits(values, 0, MAX_CELL)
    elif (
        "binary" in str(values.type) and (pc.max(pc.binary_length(values)).as_py() or 0) > MAX_CELL
    ):
        raise _no_points(path)
    return values.take(column.indices)


def _table(file: ParquetFile, path: Path) -> Table:
    fields = [field for field in file.schema_arrow if not pa.types.is_nested(field.type)]
    stored = {column_name(f.name): f.name for f in fields if "binary" not in str(f.type)}
    if "geometry" in file.schema_arrow.names and not {"lat", "latitude"} & stored.keys():
        stored |= {"lon": "geometry", "lat": "geometry"}

    def batches(names: list[str], size: int = 2**16) -> Iterator[pa.RecordBatch]:
        for batch in file.iter_batches(size, columns=list({stored[name] for name in names})):
            columns = {name: _spelt_out(batch[stored[name]], path) for name in names}
            if stored.get("lon") == "geometry":
                columns["lon"], columns["lat"] = _points(
                    _spelt_out(batch["geometry"], path), path
                ).T
            yield pa.record_batch(columns)

    first = next(batches(list(stored), SAMPLE_ROWS), None) if stored else None
    texts = [c.cast(pa.string()).fill_null("").to_pylist() for c in first.columns] if first else []
    return Table(path.name, list(stored), list(map(list, zip(*texts, strict=True))), batches)


def _points(wkb: pa.Array, path: Path) -> np.ndarray:
    import shapely

    binary = "binary" in str(wkb.type)
    shapes = shapely.from_wkb(wkb.to_numpy(zero_copy_only=False), "ignore") if binary else None
    if shapes is None or (shapely.get_type_id(shapes) > 0).any():
        raise _no_points(path)
    return shapely.bounds(shapes)[:, :2]


def _no_points(path: Path) -> InputError:
    return InputError(f"{path.name}: the geometry column must hold points, as WKB")
