"""Suspected faults as other tools write them: GeoJSON, MapRoulette tasks and JOSM's validator."""

import hashlib
import unicodedata
from collections import ChainMap
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import shapely

from ml.errors import InputError
from ml.geo.crs import DEGREES, Projection
from ml.geo.layers.features import Layer
from ml.geo.layers.geojson import read_geojson_records
from ml.geo.markup import elements
from ml.geo.positions import check_degrees
from ml.geo.projection import Floats, Plane

MAX_BYTES = 100 * 2**20
MAX_REPORTS = 50_000
REACH_M = 100
"""No more of a long line or a large area than this far from its middle counts as the place."""

_IDS = ("id", "@id", "osmid", "osm_id")
_TITLES = ("message", "title", "fault", "error", "issue", "problem", "kind", "type", "name")
_TEXTS = ("description", "reason", "instruction", "note", "comment", "details")
_TITLE_LENGTH, _TEXT_LENGTH = 200, 1000

Feature = dict[str, Any]


@dataclass(frozen=True)
class Report:
    id: str
    title: str
    text: str
    points: Floats
    """The place, and then any more points that show how far it reaches. Empty, if it has none."""
    linkage: bool
    """False where it is known to be about something other than how roads connect."""

    @property
    def identity(self) -> str:
        """The same in every file that has it. An id alone could be that of another file's entry."""
        place = np.round(self.points[:1] * 1e5).astype(int).tolist()
        return hashlib.blake2b(
            f"{self.id} {self.title} {place}".encode(), digest_size=16
        ).hexdigest()


def read_reports(path: Path) -> list[Report]:
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path.name}: a file of findings may have {MAX_BYTES >> 20} MB at most")
    reports = []
    for report in _from_xml(path) if path.suffix.lower() == ".xml" else _from_geojson(path):
        reports.append(report)
        if len(reports) > MAX_REPORTS:
            raise InputError(f"{path.name}: a file may hold {MAX_REPORTS:,} findings at most")
    return reports


def _from_geojson(path: Path) -> Iterator[Report]:
    """Line by line, each record is one fault. In a plain collection, each feature is."""
    records, by_line = read_geojson_records(path)
    for layer in records:
        projection = _projection(layer, path)
        task = by_line or "cooperativeWork" in (layer.schema.members or {})
        for features in [layer.features] if task else [[each] for each in layer.features]:
            yield _report(features, layer.schema.members or {} if task else {}, projection, path)


def _projection(layer: Layer, path: Path) -> Projection | None:
    if layer.schema.crs is None:
        raise InputError(f"{path.name}: its coordinate system is unknown; save it as {DEGREES}")
    return None if layer.schema.crs == DEGREES else Projection(layer.schema.crs, path.name)


def _report(
    features: list[Feature], task: dict[str, Any], projection: Projection | None, path: Path
) -> Report:
    facts = [{k.lower(): v for k, v in (f.get("properties") or {}).items()} for f in features]
    named = ({"id": each["id"]} for each in (task, *features[:1]) if "id" in each)
    said = dict(ChainMap(*named, *facts))
    # JOSM adds the very segments at fault as ways with negative ids, which differ between runs.
    ids = [_first(each, ("@id",)) for each in facts]
    stressed = [feature for feature, id_ in zip(features[1:], ids[1:], strict=True) if "/-" in id_]
    said["@id"] = " ".join(ids[:1] + [id_ for id_ in ids[1:] if "/-" not in id_])
    lines = [line for each in stressed or features for line in _lines(each.get("geometry"))]
    lines = [projection.degrees(line) for line in lines] if projection else lines
    for line in lines:
        check_degrees(line, lambda _: path.name)
    title, text = _first(said, _TITLES)[:_TITLE_LENGTH], _first(said, _TEXTS)[:_TEXT_LENGTH]
    faulty = [
        (id_, "highway" in own) for id_, own in zip(ids, facts, strict=True) if "/-" not in id_
    ]
    linkage = "severityinteger" not in said or _is_linkage(faulty)
    return Report(_first(said, _IDS), title, text, _place(lines), linkage)


def _is_linkage(faulty: list[tuple[str, bool]]) -> bool:
    """Whether an error of JOSM's is between roads or nodes. Its message may be in any language."""
    return len(faulty) > 1 and all(road or id_.startswith("node") for id_, road in faulty)


def _first(said: dict[str, Any], names: tuple[str, ...]) -> str:
    values = (said.get(name) for name in names)
    texts = (_plain(value) for value in values if isinstance(value, str | int | float))
    return next(filter(None, texts), "")


def _plain(value: object) -> str:
    if isinstance(value, float) and value.is_integer():  # a GIS writes the id 12 as 12.0
        value = int(value)
    return " ".join(unicodedata.normalize("NFC", str(value)).replace("\0", " ").split())


def _lines(geometry: dict[str, Any] | None) -> Iterator[Floats]:
    """Each point, line and ring as rows of x and y. Heights are dropped."""
    if not geometry:
        return
    if geometry["type"] == "GeometryCollection":
        yield from (line for part in geometry["geometries"] for line in _lines(part))
        return
    runs = geometry["coordinates"]
    match geometry["type"]:
        case "Point":
            runs = [[runs]] if runs else []
        case "MultiPoint" | "LineString":
            runs = [runs]
        case "MultiPolygon":
            runs = [ring for polygon in runs for ring in polygon]
    yield from (np.array([position[:2] for position in run], float) for run in runs if run)


def _place(lines: list[Floats]) -> Floats:
    """A point if there is one, else where two lines come closest, else the middle of the one."""
    if not lines:
        return np.empty((0, 2))
    if points := [line for line in lines if len(line) == 1]:
        return points[0]
    plane = Plane(*lines[0][0])
    shapes = [shapely.LineString(plane.metres(line)) for line in lines[:2]]
    shape = shapely.shortest_line(*shapes) if len(shapes) > 1 else shapes[0]
    middle = shape.centroid if shape.is_closed else shape.interpolate(0.5, normalized=True)
    xy = shapely.get_coordinates([shape if middle.is_empty else middle, shape])
    return plane.degrees(np.clip(xy, xy[0] - REACH_M, xy[0] + REACH_M))


def _from_xml(path: Path) -> Iterator[Report]:
    """What JOSM saves from its layer of validation errors."""
    kind, titles = "a layer of validation errors that JOSM has saved", {}
    for name, entry in elements(path, ["analysers"], kind, [], ["class", "error"]):
        if name == "class":
            titles[entry.get("id")] = _stated(entry, "classtext", "title")
        elif name == "error":
            faulty = [
                (f"{each.tag}/{each.get('id')}", each.find("tag[@k='highway']") is not None)
                for each in entry.iterchildren("node", "way", "relation")
            ]
            ids, place = " ".join(id_ for id_, _ in faulty), _location(entry, path)
            title = titles.get(entry.get("class"), "")[:_TITLE_LENGTH]
            text = _stated(entry, "text", "value")[:_TEXT_LENGTH]
            yield Report(ids, title, "" if text == "null" else text, place, _is_linkage(faulty))


def _stated(element: Any, child: str, name: str) -> str:
    return _plain(next((each.get(name, "") for each in element.iterchildren(child)), ""))


def _location(entry: Any, path: Path) -> Floats:
    texts = [_stated(entry, "location", name) for name in ("lon", "lat")]
    place = f"{path.name}, line {entry.sourceline}"
    try:
        point = np.asarray_chkfinite([texts] if any(texts) else [], float).reshape(-1, 2)
    except ValueError as error:
        raise InputError(f"{place}: the location is no number") from error
    check_degrees(point, lambda _: place)
    return point
