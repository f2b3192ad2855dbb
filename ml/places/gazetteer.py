"""Tables of places: CSV, GeoJSON and OpenStreetMap."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any
from unicodedata import normalize

import numpy as np

from ml.errors import InputError
from ml.geo.positions import check_degrees
from ml.geo.projection import Floats, Plane
from ml.graph.elements import Element, Node, Way
from ml.places.records import Place
from ml.tables.layout import MAX_ROWS
from ml.tables.names import column_name, file_beside

if TYPE_CHECKING:
    from ml.graph.map import Map

KINDS = ("shop", "amenity", "craft", "office", "tourism", "leisure", "healthcare", "club")
MOST_REACH_M = 500.0
MOST_NAMES, LONGEST_NAME = 200, 255
_NAME_KEYS = ("name", "brand", "alt_name", "short_name", "official_name", "int_name", "loc_name")
_TRANSLATION = re.compile(r"(name|brand|alt_name):[a-z]{2,3}([-_][A-Za-z0-9]+)*")
_OWN_COLUMNS = ("id", "lat", "lon", "photos")


def read_places(path: Path, most: int = MAX_ROWS) -> list[Place]:
    """Archived photos are named relative to the file. A table may have `most` rows."""
    suffix = path.suffix.lower()
    if suffix in (".osm", ".pbf", ".gz", ".bz2"):
        from ml.geo.osm import read_osm

        places = places_in(read_osm(path))
    else:
        reader = _features if suffix in (".geojson", ".json") else _rows
        places = _distinct(reader(path, most))
    if not places:
        raise InputError(f"{path}: holds no places with a name")
    return places


def names_of(tags: Mapping[str, str]) -> tuple[str, ...]:
    """Every name that a sign might show, the usual one first."""
    keys = [*filter(tags.__contains__, _NAME_KEYS), *sorted(filter(_TRANSLATION.fullmatch, tags))]
    names = (name.strip()[:LONGEST_NAME] for key in keys for name in tags[key].split(";"))
    return tuple(dict.fromkeys(filter(None, names)))[:MOST_NAMES]


def is_place(tags: Mapping[str, str]) -> bool:
    """Whether these are the tags of a named business or institution that is still open."""
    has_kind = any(tags.get(key, "no") != "no" for key in KINDS)
    return has_kind and tags.get("shop") != "vacant" and bool(names_of(tags))


def places_in(map_: "Map", wanted: Callable[[dict[str, str]], bool] = is_place) -> list[Place]:
    """Points and areas, with ids such as "node/1"."""
    return [
        _place(f"{type_}/{id_}", element.tags, points)
        for (type_, id_), element in map_.elements()
        if element.tags and wanted(element.tags) and (points := _points(map_, element))
    ]


def _points(map_: "Map", element: Element | None) -> list[tuple[float, float]]:
    if element is None:
        return []
    if isinstance(element, Node):
        return [(element.lon, element.lat)]
    if isinstance(element, Way):
        keys: list[Any] = [("node", node) for node in element.nodes]
    else:
        keys = [(member.type, member.id) for member in element.members if member.type != "relation"]
    return [point for key in keys for point in _points(map_, map_.get(key))]


def _place(id_: str, tags: dict[str, str], points: Any) -> Place:
    (lon, lat), reach = points[0], 0.0
    if len(points) > 1:
        plane = Plane.around(points)
        xy = plane.metres(points)
        middle = (xy.min(axis=0) + xy.max(axis=0)) / 2
        lon, lat = plane.degrees(middle)
        reach = min(float(np.hypot(*(xy - middle).T).max()), MOST_REACH_M)
    return Place(id_, names_of(tags), float(lon), float(lat), reach, tags=tags)


def _listed(id_: str, cells: dict[str, str], points: Any, path: Path) -> Place:
    """Tags are spelled as a map has them: on one line, and with composed accents."""
    said = {key: " ".join(normalize("NFC", value).split()) for key, value in cells.items()}
    tags = {key: value for key, value in said.items() if value and key not in _OWN_COLUMNS}
    names = filter(None, map(str.strip, cells.get("photos", "").split(";")))
    photos = tuple(file_beside(path, name) for name in names)
    return replace(_place(id_, tags, points), photos=photos)


def _rows(path: Path, most: int) -> Iterator[tuple[str, Place]]:
    from ml.tables.rows import read_table

    table = read_table(path, ["id", "name", "lat", "lon"], most)
    own = {table.index(role) for role in ("id", "name", "lat", "lon", "north_south", "east_west")}
    others = [name for at, name in enumerate(table.layout.header) if name and at not in own]
    columns = {name: table.texts(name, optional=True) for name in ("name", *others)}
    for row, (id_, point) in enumerate(zip(table.ids("id"), table.positions(), strict=True)):
        cells = {name: column[row] for name, column in columns.items()}
        yield table.place(row), _listed(id_, cells, [point], path)


def _features(path: Path, most: int) -> Iterator[tuple[str, Place]]:
    from ml.geo.crs import DEGREES, Projection
    from ml.geo.layers.features import MAX_BYTES, parts_of, properties_of
    from ml.geo.layers.geojson import read_geojson

    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path}: is larger than {MAX_BYTES >> 30} GB")
    layer = read_geojson(path)
    if len(layer.features) > most:
        raise InputError(f"{path}: has over {most:,} features; split it")
    projection = Projection(layer.schema.crs or DEGREES, path.name)
    for number, feature in enumerate(layer.features, 1):
        where = f"{path}: feature {number}"
        cells = {column_name(key): _text(value) for key, value in properties_of(feature).items()}
        points = [point[:2] for part in parts_of(feature.get("geometry")) for point in part]
        id_ = cells.get("id") or _text(feature.get("id")) or cells.get("@id") or str(number)
        yield where, _listed(id_, cells, _checked(projection.degrees(points), where), path)


def _checked(lon_lat: Floats, where: str) -> Floats:
    if not len(lon_lat):
        raise InputError(f"{where}: has no position")
    check_degrees(lon_lat, lambda _: where)
    return lon_lat


def _text(value: Any) -> str:
    if isinstance(value, list):
        return ";".join(map(_text, value))
    if isinstance(value, float) and value.is_integer():  # a GIS writes the id 12 as 12.0
        value = int(value)
    return "" if value is None or isinstance(value, dict) else str(value).strip()


def _distinct(listed: Iterable[tuple[str, Place]]) -> list[Place]:
    """Without repeated rows, and without those that have neither a name nor a photo."""
    places: dict[str, Place] = {}
    for where, place in listed:
        if places.setdefault(place.id, place) != place:
            raise InputError(f"{where}: another place has the id {place.id!r} too")
    return [place for place in places.values() if place.names or place.photos]
