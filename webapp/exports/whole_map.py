"""The mended map as one file."""

from collections.abc import Generator
from contextlib import closing
from pathlib import Path
from typing import Any

from django.db.models import Case, F, When
from django.db.models.functions import Abs, Coalesce

from ml.geo.maps import write_map
from ml.geo.osm import is_osm, write_osm
from ml.graph.elements import TYPES, Element, Key
from ml.graph.map import Map
from webapp.evidence.models import Upload
from webapp.exports.identity import stamped
from webapp.jobs.runner import Run
from webapp.mapdata import parts
from webapp.mapdata.changesets import map_of
from webapp.mapdata.models import Project
from webapp.mapdata.rows import unpack_element, unpack_shape


def source_of(project: Project) -> Path:
    """The file that the map was read from."""
    return Upload.objects.get(layer=project.map).path


def write_whole_map(run: Run, path: Path) -> list[str]:
    """Only a map that came from a layer or a mask is held in memory, as it was for its import."""
    from ml.geo.layers.writing import write_tagged

    layer = map_of(run.project)
    with closing(_elements(run)) as elements:  # SQLite cannot record a failure while it reads
        if is_osm(path):
            write_osm((each[:2] for each in elements), path, layer.bounds_box)
            return []
        if layer.format == "osm":
            return write_tagged(((key, it, _points(shape)) for key, it, shape in elements), path)
        map_ = Map.of((each[:2] for each in elements), layer.bounds_box)
    map_.meta = layer.meta
    return write_map(map_, path, source_of(run.project))


def _points(shape: Any) -> list[list[float]]:
    return unpack_shape(shape).tolist() if shape else []


def _elements(run: Run) -> Generator[tuple[Key, Element, Any]]:
    """Under OpenStreetMap's ids, in its order. It is one query, so edits meanwhile do not show."""
    features = parts.features(map_of(run.project))
    total = features.count()
    returned = features.filter(osm_id__isnull=False).exclude(osm_id=F("key"))
    ids = {(type_, key): id_ for type_, key, id_ in returned.values_list("type", "key", "osm_id")}
    ordered = features.alias(known_as=Coalesce("osm_id", "key")).order_by(
        Case(*(When(type=type_, then=at) for at, type_ in enumerate(TYPES))),
        Case(When(known_as__gt=0, then=1), default=0),
        Abs("known_as"),
    )
    rows = ordered.values_list("type", "key", "base_version", "data", "shape").iterator(10_000)
    for number, (type_, key, version, data, shape) in enumerate(rows):
        if number % 5000 == 0:
            run.progress("Writing the map", 0.9 * number / total)
        element = stamped(unpack_element(data), ids, version)
        yield (type_, ids.get((type_, key), key)), element, shape
