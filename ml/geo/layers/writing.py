"""A map as a layer. Features that were read from a layer and not edited go out as they came."""

import math
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path
from typing import IO, Any, cast

import msgspec
import numpy as np
import shapely
from msgspec.structs import replace

from ml.geo.crs import DEGREES, Projection
from ml.geo.layers.attributes import Attributes
from ml.geo.layers.features import (
    Coordinates,
    Feature,
    Layer,
    Schema,
    is_geojson,
    properties_of,
    shape_of,
)
from ml.geo.layers.geojson import write_geojson
from ml.geo.layers.noding import Position
from ml.geo.layers.reading import to_positions
from ml.graph.elements import Element, Key, Node, Tags, Way
from ml.graph.map import Map

_AREAS = ("building", "landuse", "leisure", "amenity", "water", "area")


Shaped = tuple[Key, Element, Coordinates]
"""With a way's points, which are not numbers where the map lacks its nodes."""


def write_layer(map_: Map, path: Path, source: Path | None) -> list[str]:
    if "layer" not in map_.meta:
        return write_tagged(_shaped(map_), path)
    schema = msgspec.convert(map_.meta["layer"], Schema)
    projection = Projection(schema.crs or DEGREES, path.name)
    features = _Restorer(map_, schema, projection).features()
    if is_geojson(path) and schema.members is None and schema.crs not in (None, DEGREES):
        features = [_in_degrees(feature, projection) for feature in features]
    return _write(Layer(features, replace(schema, crs=schema.crs or DEGREES)), path, source)


def write_tagged(elements: Iterable[Shaped], path: Path) -> list[str]:
    """A map that was never a layer. Its features wait on disk, so it may be of any size."""
    relations = 0
    with tempfile.TemporaryFile() as file:
        for key, element, points in elements:
            relations += key[0] == "relation"
            if feature := _feature(key, element, points):
                file.write(msgspec.json.encode(feature) + b"\n")
        notes = _write(Layer(cast(Any, _Spooled(file)), Schema(crs=DEGREES)), path, None)
    return [f"A layer has no relations; {relations:,} were left out."] * bool(relations) + notes


class _Spooled:
    """Features that can be read again and again, which is all that the writers ask of a list."""

    def __init__(self, file: IO[bytes]) -> None:
        self.file = file

    def __iter__(self) -> Iterator[Feature]:
        self.file.seek(0)
        return map(msgspec.json.decode, self.file)


def _write(layer: Layer, path: Path, source: Path | None) -> list[str]:
    if is_geojson(path):
        write_geojson(layer, path)
        return []
    from ml.geo.layers.ogr_writing import write_ogr

    return write_ogr(layer, path, source)


def _in_degrees(feature: Feature, projection: Projection) -> Feature:
    """GeoJSON is in degrees, by RFC 7946."""
    if not feature.get("geometry"):
        return feature
    shape = shapely.transform(
        shapely.geometry.shape(feature["geometry"]),
        lambda points: np.column_stack([projection.degrees(points[:, :2]), points[:, 2:]]),
        include_z=None,
    )
    return {**feature, "geometry": shapely.geometry.mapping(shape)}


def _shaped(map_: Map) -> Iterator[Shaped]:
    for key, element in map_.elements():
        nodes = map(map_.nodes.get, element.nodes if isinstance(element, Way) else ())
        yield key, element, [[n.lon, n.lat] if n else [math.nan] * 2 for n in nodes]


def _feature(key: Key, element: Element, points: Coordinates) -> Feature | None:
    """For a way or a tagged node. A way that lacks some of its nodes keeps the runs between."""
    geometry: dict[str, Any]
    if isinstance(element, Node) and element.tags:
        geometry = {"type": "Point", "coordinates": [element.lon, element.lat]}
    elif points and (runs := _runs(points)):
        geometry = _lines(runs, len(runs) > 1)
        if len(runs) == 1 and len(runs[0]) > 3 and _is_area(element.tags, runs[0]):
            geometry = {"type": "Polygon", "coordinates": runs}
    else:
        return None
    id_ = f"{key[0]}/{key[1]}"
    return {"type": "Feature", "id": id_, "properties": element.tags, "geometry": geometry}


def _is_area(tags: Tags, points: Coordinates) -> bool:
    tagged = any(tags.get(key, "no") != "no" for key in _AREAS) or tags.get("natural") == "water"
    return tagged and points[0] == points[-1]


def _runs(points: Coordinates) -> list[Coordinates]:
    runs = (list(run) for lost, run in groupby(points, lambda p: math.isnan(p[0])) if not lost)
    return [run for run in runs if len(run) > 1]


def _lines(parts: list[Coordinates], multiple: bool) -> dict[str, object]:
    if multiple:
        return {"type": "MultiLineString", "coordinates": parts}
    return {"type": "LineString", "coordinates": parts[0]}


class _Restorer:
    """Puts a layer's features together again from the elements that carry them."""

    def __init__(self, map_: Map, schema: Schema, projection: Projection) -> None:
        self.map = map_
        self.schema = schema
        self.projection = projection
        self.attributes = Attributes(map_, schema)

    def features(self) -> list[Feature]:
        """In the file's order, then the new roads."""
        kept, lines, new = dict(self.schema.bare), defaultdict(list), []
        for _, element in self.map.elements():
            meta = element.meta or {}
            if "part" in meta and isinstance(element, Node | Way):
                lines[meta["index"]].append(element)
            elif "feature" in meta:
                kept[meta["index"]] = meta["feature"]
            elif not meta and isinstance(element, Way):
                new.append(element)
        kept |= {index: self._line(parts) for index, parts in lines.items()}
        return [kept[index] for index in sorted(kept)] + [self._new(way) for way in new]

    def _line(self, parts: list[Node | Way]) -> Feature:
        parts.sort(key=lambda part: (part.meta or {})["part"])
        meta = parts[0].meta or {}
        feature = dict(meta["feature"])
        feature["geometry"] = _lines(list(map(self._points, parts)), meta["type"] != "LineString")
        for way in (part for part in parts if isinstance(part, Way)):
            if (properties := self.attributes.of_existing(way)) != properties_of(meta["feature"]):
                feature["properties"] = properties
        return feature

    def _new(self, way: Way) -> Feature:
        properties, turned = self.attributes.of_new(way)
        points = self._points(way)[:: -1 if turned else 1]
        multiple = (self.schema.geometry_type or "").startswith("Multi")
        return {"type": "Feature", "properties": properties, "geometry": _lines([points], multiple)}

    def _points(self, part: Node | Way) -> Coordinates:
        meta = part.meta or {}
        nodes = [part] if isinstance(part, Node) else [self.map.nodes[id_] for id_ in part.nodes]
        if meta.get("shape") == shape_of(nodes):
            return list(meta["points"])
        positions = [(node.lon, node.lat) for node in nodes]
        known = self._known_round(part) if isinstance(part, Way) else {}
        placed = self.projection.native(positions).tolist()
        points = [known.get(position, own) for position, own in zip(positions, placed, strict=True)]
        return _with_heights(points, len(meta["points"][0]) > 2 if "points" in meta else not meta)

    def _known_round(self, way: Way) -> dict[Position, list[float]]:
        """The file's own coordinates of the way's nodes, so that joined lines meet exactly."""
        ids = sorted({id_ for node in way.nodes for id_ in self.map.ways_at(node)})
        known: dict[Position, list[float]] = {}
        for other in (*(self.map.ways[id_] for id_ in ids), way):
            if points := (other.meta or {}).get("points"):
                lon_lat = self.projection.degrees([point[:2] for point in points])
                known.update(zip(to_positions(lon_lat), points, strict=True))
        return known


def _with_heights(points: Coordinates, wanted: bool) -> Coordinates:
    """New vertices take the height between their neighbours', where those have one."""
    known = [at for at, point in enumerate(points) if len(point) > 2]
    if not (wanted and known):
        return [point[:2] for point in points]
    steps = np.linalg.norm(np.diff([point[:2] for point in points], axis=0), axis=1)
    along = np.concatenate([[0], steps.cumsum()])
    heights = np.interp(along, along[known], [points[at][2] for at in known]).tolist()
    return [[*point[:2], height] for point, height in zip(points, heights, strict=True)]
