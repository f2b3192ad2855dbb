"""GeoJSON. Each line feature is a track. A file of points alone is a table of their properties."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa
from msgspec.structs import replace

from ml.errors import InputError
from ml.geo.crs import DEGREES
from ml.geo.layers.geojson import read_geojson
from ml.geo.tracks.formats.fixes import Fix, tracks_from
from ml.geo.tracks.options import TrackOptions
from ml.geo.tracks.points import Tracks
from ml.geo.tracks.table import SAMPLE_ROWS, Table, tracks_of
from ml.tables.names import column_name

Feature = dict[str, Any]

MAX_BYTES, MAX_VALUES = 64 * 2**20, 10_000_000
"""The file is held in memory, where a value takes about a hundred bytes."""
_TIMES = ("times", "coordtimes", "timestamps", "time")
_MOST_PROPERTIES = 200


def read(path: Path, options: TrackOptions) -> Tracks:
    _check_size(path)
    layer = read_geojson(path)
    crs = options.crs or layer.schema.crs
    if crs is None:
        raise InputError(f"{path.name}: its coordinate system is unknown; see --traces-crs")
    options = replace(options, crs=None if crs == DEGREES else crs)
    if lines := _of_type(layer.features, "LineString", "MultiLineString"):
        return tracks_from(_fixes(lines, path), path, options, options.crs)
    return _from_points(_of_type(layer.features, "Point"), path, options)


def _check_size(path: Path) -> None:
    if path.stat().st_size > MAX_BYTES or sum(map(path.read_bytes().count, b",[{")) > MAX_VALUES:
        raise InputError(
            f"{path.name}: GeoJSON tracks may have {MAX_BYTES >> 20} MB and {MAX_VALUES:,} values; "
            "split the file, or save it as CSV"
        )


def _of_type(features: list[Feature], *types: str) -> list[Feature]:
    shapes = ((feature, feature.get("geometry") or {}) for feature in features)
    return [f for f, shape in shapes if shape.get("type") in types and shape["coordinates"]]


def _fixes(lines: list[Feature], path: Path) -> Iterator[Fix]:
    for trip, feature in enumerate(lines):
        shape = feature["geometry"]
        parts = [shape["coordinates"]] if shape["type"] == "LineString" else shape["coordinates"]
        points = [(at == 0, point) for part in parts for at, point in enumerate(part)]
        times = _times(feature.get("properties") or {}) or [None] * len(points)
        if len(times) != len(points):
            raise InputError(
                f"{path.name}, feature {trip + 1}: {len(times)} times for {len(points)} points"
            )
        for index, ((opens, point), time) in enumerate(zip(points, times, strict=True)):
            lon, lat, *more = map(float, point)
            height, stamp = [*more, None, None][:2]
            time = stamp if time is None and stamp and stamp > 6e8 else time
            yield Fix(trip, lon, lat, _text(time) or None, height, resumed=opens and index > 0)


def _times(properties: dict[str, Any]) -> list[Any]:
    """As togeojson and others list them: one for each point, part by part."""
    said = {name.lower(): value for name, value in properties.items()}
    inner = said.get("coordinateproperties")
    lists = (said | (inner if isinstance(inner, dict) else {})).get
    times = next((found for name in _TIMES if isinstance(found := lists(name), list)), [])
    return [time for part in times for time in (part if isinstance(part, list) else [part])]


def _from_points(points: list[Feature], path: Path, options: TrackOptions) -> Tracks:
    rows = [_row(point) for point in points]
    header = list(dict.fromkeys(["lon", "lat", *(name for row in rows for name in row)]))

    def batches(names: list[str]) -> list[pa.RecordBatch]:
        texts = {name: [row.get(name, "") for row in rows] for name in names}
        return [pa.record_batch(texts)] if rows else []

    header = header[:_MOST_PROPERTIES]
    sample = [[row.get(name, "") for name in header] for row in rows[:SAMPLE_ROWS]]
    options = replace(options, lon_column="lon", lat_column="lat")
    if "z" in header and options.elevation_column is None:
        options = replace(options, elevation_column="z")
    return tracks_of(Table(path.name, header, sample, batches), options)


def _row(point: Feature) -> dict[str, str]:
    said = {column_name(name): value for name, value in (point.get("properties") or {}).items()}
    said |= zip(("lon", "lat", "z"), point["geometry"]["coordinates"], strict=False)
    return {name: _text(value) for name, value in said.items()}


def _text(value: object) -> str:
    return "" if value is None else str(value)
