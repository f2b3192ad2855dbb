"""GeoJSON, read as the JSON that it is.

GDAL would fetch a `crs` link, and turn nested and mixed properties into text.
"""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from ml.errors import InputError
from ml.files import whole_file
from ml.geo.crs import DEGREES
from ml.geo.layers.features import Layer, Schema

_RECORD = re.compile(r"[^\s\x1e]")
_PARTS = {"geometry", "properties"}
_Position = Annotated[list[float], Meta(min_length=2, max_length=4)]


class _Point(Struct, tag="Point"):
    coordinates: Annotated[list[float], Meta(max_length=4)]

    def __post_init__(self) -> None:
        if len(self.coordinates) == 1:
            raise ValueError("Expected two coordinates")


class _MultiPoint(Struct, tag="MultiPoint"):
    coordinates: list[_Position]


class _LineString(_MultiPoint, tag="LineString"):
    pass


class _MultiLineString(Struct, tag="MultiLineString"):
    coordinates: list[list[_Position]]


class _Polygon(_MultiLineString, tag="Polygon"):
    pass


class _MultiPolygon(Struct, tag="MultiPolygon"):
    coordinates: list[list[list[_Position]]]


_Simple = _Point | _MultiPoint | _LineString | _MultiLineString | _Polygon | _MultiPolygon


class _GeometryCollection(Struct, tag="GeometryCollection"):
    geometries: list[_Simple]


class _Feature(Struct, tag="Feature"):
    geometry: _Simple | _GeometryCollection | None = None
    properties: dict[str, Any] | Annotated[list[None], Meta(max_length=0)] | None = None


class _FeatureCollection(Struct, tag="FeatureCollection"):
    features: list[_Feature]


def read_geojson(path: Path) -> Layer:
    with _explained(path):
        return _layer(json.loads(path.read_bytes(), parse_constant=lambda _: None))


def read_geojson_records(path: Path) -> tuple[list[Layer], bool]:
    """The file's documents, and whether it has them line by line, as in RFC 7464, or only one."""
    decoder, records = json.JSONDecoder(parse_constant=lambda _: None), []
    with _explained(path):
        data = path.read_bytes()
        text, end = data.decode(json.detect_encoding(data)), 0
        while start := _RECORD.search(text, end):
            document, end = decoder.raw_decode(text, start.start())
            records.append(_layer(document))
    if not records:
        raise InputError(f"{path.name}: the file is empty")
    return records, len(records) > 1 or "\x1e" in text


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except json.JSONDecodeError as error:
        if not error.doc.strip():
            raise InputError(f"{path.name}: the file is empty") from error
        raise InputError(
            f"{path.name}: line {error.lineno}, column {error.colno}: "
            f"the file is cut short or is not JSON ({error.msg})"
        ) from error
    except UnicodeError as error:
        raise InputError(f"{path.name}: the text is not UTF-8; save it so ({error})") from error
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path.name}: not a GeoJSON feature collection ({error})") from error


def _layer(document: Any) -> Layer:
    checked = msgspec.convert(document, _FeatureCollection | _Feature)
    msgspec.json.encode(document)  # refuses half of a surrogate pair, which nothing can store
    if isinstance(checked, _Feature):
        document = {"type": "FeatureCollection", "features": [document]}
    features = document.pop("features")
    for feature in (each for each in features if not each.keys() >= _PARTS):
        for key in (key for key in feature if key not in _PARTS and key.strip().lower() in _PARTS):
            raise ValueError(f"{key!r} must be spelled {key.strip().lower()!r}")
    return Layer(features, Schema(crs=_declared_crs(document), members=document))


def write_geojson(layer: Layer, path: Path) -> None:
    """One feature a line."""
    members = {"type": "FeatureCollection", **(layer.schema.members or {}), "features": []}
    with whole_file(path) as target, target.open("wb") as file:
        file.write(msgspec.json.encode(members).removesuffix(b"]}"))
        for index, feature in enumerate(layer.features):
            file.write((b",\n" if index else b"\n") + msgspec.json.encode(feature))
        file.write(b"\n]}\n")


def _declared_crs(document: dict[str, Any]) -> str | None:
    """The 2008 specification's `crs` member counts where it names a code. None is unknown."""
    match document.get("crs"):
        case None:
            return DEGREES
        case {"properties": {"name": str(name)}} if name.endswith("CRS84"):
            return DEGREES
        case {"properties": {"name": str(name)}} if code := re.search(
            r"(EPSG|ESRI).*[:/](\d+)$", name[:200].upper()
        ):
            return f"{code[1]}:{code[2]}"
    return None
