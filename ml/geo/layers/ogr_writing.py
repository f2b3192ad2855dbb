"""GeoPackages and Shapefiles, written through GDAL."""

import shutil
import tempfile
import zipfile
from collections import defaultdict
from datetime import datetime, timedelta
from itertools import islice
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import pyogrio
import shapely
from pyogrio.errors import DataLayerError, DataSourceError

from ml.errors import InputError
from ml.files import whole_file
from ml.geo.layers.archive import staged
from ml.geo.layers.columns import Table
from ml.geo.layers.features import LINES, Feature, Layer, type_of
from ml.geo.layers.fields import text_of
from ml.geo.layers.ogr_reading import warnings_as_notes

_BATCH = 50_000
_SIBLINGS = {"Point": "_points", "MultiPoint": "_multipoints", "Polygon": "_polygons"}
_SIBLINGS["MultiPolygon"] = _SIBLINGS["Polygon"]
_FIXED_DATE = {"OGR_CURRENT_DATE": "2000-01-01T00:00:00.000Z"}


def write_ogr(layer: Layer, path: Path, source: Path | None) -> list[str]:
    """A zip file holds a Shapefile. The same layer always gives the same bytes."""
    blobs = [name for name, dtype in layer.schema.types if dtype == "bytes"]
    notes = [f"The binary field {name} was written as hexadecimal text." for name in blobs]
    pyogrio.set_gdal_config_options(_FIXED_DATE)
    suffix = path.suffix.lower()
    try:
        with whole_file(path) as target, tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            with warnings_as_notes(notes):
                if suffix == ".gpkg":
                    shutil.move(_package(layer, folder, source), target)
                else:
                    notes += _shapefiles(layer, folder)
            if suffix == ".shp":
                for part in folder.iterdir():
                    shutil.move(part, target.with_name(part.name.replace("roads", path.stem, 1)))
            elif suffix == ".zip":
                _zip(folder, target)
    except (DataSourceError, DataLayerError, shapely.errors.ShapelyError) as error:
        raise InputError(f"{path.name}: cannot be written: {error}") from error
    return notes


def _package(layer: Layer, folder: Path, source: Path | None) -> Path:
    """The source's other layers stay: only the roads are written anew."""
    path = folder / "roads.gpkg"
    if source and source.suffix.lower() == ".gpkg":
        (path,) = staged(source, folder)
    table = Table(layer)
    options = {"FID": "fid", "GEOMETRY_NAME": "geom", **layer.schema.columns}
    options = {option: table.unused(name) for option, name in options.items()}
    if layer.schema.columns:
        table.number_in(options["FID"])
    name = layer.schema.name or "roads"
    size = None if layer.schema.columns else _BATCH
    _write(layer, table, size, path, driver="GPKG", layer=name, layer_options=options)
    return path


def _shapefiles(layer: Layer, folder: Path) -> list[str]:
    """A Shapefile holds one type of geometry, so points and polygons go into files beside it."""
    groups = defaultdict(list)
    for feature in layer.features:
        kind = type_of(feature)
        groups["" if kind in (*LINES, None) else _SIBLINGS.get(str(kind))].append(feature)
    notes = []
    if lost := groups.pop(None, []):
        notes.append(f"A Shapefile cannot hold geometry collections; {len(lost):,} were left out.")
    for ending, features in groups.items():
        part = Layer(features, layer.schema)
        options = {"DBF_DATE_LAST_UPDATE": "2000-01-01"}
        _write(part, Table(part), None, folder / f"roads{ending}.shp", layer_options=options)
        if ending:
            notes.append(f"The {ending[1:]} are in a Shapefile whose name ends in {ending}.")
    return notes


def _zip(folder: Path, target: Path) -> None:
    with zipfile.ZipFile(target, "w") as archive:
        for part in sorted(folder.iterdir()):
            member = zipfile.ZipInfo(part.name.replace("roads", target.stem, 1))
            archive.writestr(member, part.read_bytes(), zipfile.ZIP_DEFLATED)


def _write(layer_: Layer, table: Table, size: int | None, path: Path, **options: Any) -> None:
    """So many features at a time, or else all at once."""
    features, options = iter(layer_.features), options | {"crs": layer_.schema.crs}
    _write_batch(list(islice(features, size)), table, path, **options)
    while batch := list(islice(features, size)):
        _write_batch(batch, table, path, append=True, **options)


def _write_batch(features: list[Feature], table: Table, path: Path, **options: Any) -> None:
    shapes = [
        shapely.geometry.shape(f["geometry"]) if f.get("geometry") else None for f in features
    ]
    arrays, blanks, zones = [], [], {}
    for name, cells in table.cells(features).items():
        rows, values, dtype = list(cells), list(cells.values()), table.types[name]
        arrays.append(_spread(_array(dtype, values), rows, len(features)))
        blanks.append(~_spread(np.ones(len(rows), bool), rows, len(features)))
        if dtype == "datetime64[ms]":
            zones[name] = _spread(np.array([*map(_zone, values)], int), rows, len(features))
    pyogrio.raw.write(
        path,
        shapely.to_wkb(np.array(shapes, object)),
        arrays,
        list(table.types),
        blanks,
        geometry_type=table.geometry_type,
        gdal_tz_offsets=zones,
        **options,
    )


def _spread(values: np.ndarray, rows: list[int], size: int) -> np.ndarray:
    column = np.full(size, None) if values.dtype == object else np.zeros(size, values.dtype)
    column[rows] = values
    return column


def _array(dtype: str, values: list[Any]) -> np.ndarray:
    if dtype.startswith("datetime"):
        times = [value and datetime.fromisoformat(value).replace(tzinfo=None) for value in values]
        return np.array(times, dtype)
    if dtype in ("object", "bytes"):
        return np.array([*map(_text, values)], object)
    return np.array([value or 0 for value in values], dtype)


def _text(value: Any) -> str:
    return msgspec.json.encode(value).decode() if isinstance(value, bool) else text_of(value)


def _zone(time: str | None) -> int:
    """GDAL's code for a time zone: 0 is unknown, 100 is UTC, and a step is a quarter of an hour."""
    offset = datetime.fromisoformat(time).utcoffset() if time else None
    return 0 if offset is None else 100 + offset // timedelta(minutes=15)
