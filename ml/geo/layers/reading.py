"""A layer as nodes and ways. Each element carries the feature that it came from.

An element's `meta` has the feature's place in the file (`index`) and the `feature` itself. A line
leaves its geometry out and has its `part` and `type`, and, where its nodes do not tell them
exactly, its own `points` with the `shape` of its nodes when it was read.
"""

from collections.abc import Iterator
from itertools import count, groupby
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import numpy as np
from msgspec.structs import replace

from ml.errors import InputError
from ml.geo.crs import DEGREES, Projection
from ml.geo.layers.features import (
    LINES,
    MAX_BYTES,
    Coordinates,
    Layer,
    is_geojson,
    parts_of,
    properties_of,
    shape_of,
    type_of,
)
from ml.geo.layers.fields import assign_roles, level_of, line_tags, plain_tags
from ml.geo.layers.geojson import read_geojson
from ml.geo.layers.noding import Position, share_nodes
from ml.geo.positions import check_degrees
from ml.geo.projection import Floats, wrap
from ml.geo.source import MapSource, ReadOptions
from ml.graph.elements import DECIMALS, Node, Way
from ml.graph.map import Map
from ml.runtime.progress import Progress


class _Part(NamedTuple):
    feature: int
    number: int
    points: Coordinates
    positions: list[Position]


def open_layer(path: Path, options: ReadOptions, progress: Progress) -> MapSource:
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path.name}: a layer may have {MAX_BYTES >> 30} GB; cut it into areas")
    if is_geojson(path):
        layer = read_geojson(path)
    else:
        from ml.geo.layers.ogr_reading import read_ogr

        layer = read_ogr(path, options.layer)
    if not any(type_of(feature) in LINES for feature in layer.features):
        kinds = sorted({type_of(feature) or "empty" for feature in layer.features})
        held = f"only {' and '.join(kinds)} features" if kinds else "no features"
        raise InputError(f"{path.name}: the map has no roads: it holds {held}, and roads are lines")
    progress("Joining the lines", 0.4)
    assign_roles(layer, options, path)
    layer.schema.crs = options.crs or layer.schema.crs
    if layer.schema.crs is None:
        layer.notes.append("The file names no coordinate system; it was read as degrees (WGS 84).")
    map_ = _graph(layer, list(_parts(layer, path)))
    meta = {"layer": msgspec.to_builtins(layer.schema)}
    return MapSource("layer", map_.elements(), meta=meta, notes=layer.notes)


def to_positions(lon_lat: Floats) -> list[Position]:
    """Where the nodes of these points lie."""
    wrapped = np.column_stack([wrap(lon_lat[:, 0]), lon_lat[:, 1]])
    return [(lon, lat) for lon, lat in wrapped.round(DECIMALS).tolist()]


def _parts(layer: Layer, path: Path) -> Iterator[_Part]:
    parts = []
    for index, feature in enumerate(layer.features):
        own = parts_of(feature.get("geometry"))
        parts += [(index, number, points) for number, points in enumerate(own)]
        if not own:
            layer.schema.bare.append((index, feature))
    xy = np.array([point[:2] for *_, points in parts for point in points], float).reshape(-1, 2)
    lon_lat = Projection(layer.schema.crs or DEGREES, path.name).degrees(xy)
    lon = lon_lat[:, 0]
    lon[abs(lon) <= 360] = wrap(lon[abs(lon) <= 360])  # layers of the Pacific go on past 180°

    def place_of(at: int) -> str:
        return f"{path.name}: feature {[n for n, _, points in parts for _ in points][at] + 1}"

    if (unknown := np.isnan(lon_lat).any(axis=1)).any():
        raise InputError(f"{place_of(int(unknown.argmax()))}: a coordinate is not a number")
    check_degrees(lon_lat, place_of, "give its CRS, such as EPSG:27700")
    positions = iter(to_positions(lon_lat))
    for index, number, points in parts:
        distinct = [position for position, _ in groupby(next(positions) for _ in points)]
        yield _Part(index, number, points, distinct)


def _graph(layer: Layer, parts: list[_Part]) -> Map:
    """Ids are negative, so that no export takes them for OpenStreetMap's."""
    map_, lines, others = Map(), list[_Part](), list[_Part]()
    for part in parts:
        is_line = type_of(layer.features[part.feature]) in LINES
        (lines if is_line and len(part.positions) > 1 else others).append(part)
    tags = [line_tags(properties_of(layer.features[part.feature]), layer.schema) for part in lines]
    roads = [at for at, own in enumerate(tags) if "highway" in own]
    positions, ways = share_nodes(
        [lines[at].positions for at in roads], [level_of(tags[at]) for at in roads]
    )
    map_.nodes = {-1 - index: Node(*position) for index, position in enumerate(positions)}
    on_roads = {position: -1 - index for index, position in enumerate(positions)}
    shared = {at: tuple(-1 - index for index in way) for at, way in zip(roads, ways, strict=True)}
    for at, part in enumerate(lines):
        nodes = shared.get(at) or _own_nodes(map_, part)
        meta = _line_meta(layer, part, [map_.nodes[node] for node in nodes])
        map_.ways[-1 - at] = Way(nodes, tags=tags[at], meta=meta)
    if unclassed := len(lines) - len(roads):
        layer.notes.append(f"{unclassed:,} lines are not roads by their attributes; they are kept.")
    for part in others:
        _add_other(map_, layer, part, on_roads)
    return map_


def _own_nodes(map_: Map, part: _Part) -> tuple[int, ...]:
    ids = dict(zip(dict.fromkeys(part.positions), count(-1 - len(map_.nodes), -1), strict=False))
    map_.nodes.update({id_: Node(*position) for position, id_ in ids.items()})
    return tuple(ids[position] for position in part.positions)


def _line_meta(layer: Layer, part: _Part, nodes: list[Node]) -> dict[str, Any]:
    feature = layer.features[part.feature]
    meta: dict[str, Any] = {
        "index": part.feature,
        "part": part.number,
        "type": type_of(feature),
        "feature": {**feature, "geometry": None},
    }
    points = list(map(list, part.points))
    if points != [[node.lon, node.lat] for node in nodes]:
        meta |= {"points": points, "shape": shape_of(nodes)}
    return meta


def _add_other(map_: Map, layer: Layer, part: _Part, on_roads: dict[Position, int]) -> None:
    """A point, an outline or a line of no length. A point on a road, such as a gate, tags it."""
    feature = layer.features[part.feature]
    tags = plain_tags(properties_of(feature))
    meta: dict[str, Any] = {"index": part.feature}
    if type_of(feature) in LINES:
        meta, tags = _line_meta(layer, part, [Node(*part.positions[0])]), {}
    elif part.number == 0:
        meta["feature"] = feature
    if len(part.positions) > 1:
        area = {"area": "yes"} if "highway" in tags else {}
        map_.ways[-1 - len(map_.ways)] = Way(_own_nodes(map_, part), tags=tags | area, meta=meta)
    else:
        on_road = on_roads.pop(part.positions[0], None) if tags else None
        node = on_road or _own_nodes(map_, part)[0]
        map_.nodes[node] = replace(map_.nodes[node], tags=tags, meta=meta)
