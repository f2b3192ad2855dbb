"""Every reader of a user's text, with a clean file and the values that it must find there."""

import json
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from ml.controls.approaches import CONTROLS
from ml.controls.labels import read_labels
from ml.controls.streets import Streets
from ml.geo.maps import read_map
from ml.geo.reports import read_reports
from ml.geo.tracks.points import Tracks
from ml.geo.tracks.reading import read_tracks
from ml.graph.elements import Node, Way
from ml.graph.map import Map
from ml.places.gazetteer import read_places
from ml.places.queries import read_queries, read_truth
from ml.roads.inpaint.listing import read_holes
from ml.routes.files import read_clicks, read_ratings
from ml.routes.line import read_line
from tests.tracks import written
from webapp.photos.place_files import places_of

POINTS = [(11.50123, 48.10456), (11.50345, 48.10456), (11.50345, 48.10678)]
TIMES = [datetime(2024, 5, 17, 13, 30, 5, tzinfo=UTC) + timedelta(seconds=20 * n) for n in range(3)]
HEIGHTS = [1234.5, 1234.75, 1235.5]


class Id(str):
    """Digits that name something, which a spreadsheet takes for a number."""


class Sample(NamedTuple):
    file: str
    content: Any
    """Text, or a table's rows."""
    read: Callable
    values: Any


def _tracks(path):
    tracks = read_tracks(path)
    columns = (tracks.trip, tracks.time, tracks.lon.round(6), tracks.lat.round(6), tracks.elevation)
    return list(zip(*(column.tolist() for column in columns), strict=True))


def _route(path):
    line, _ = read_line(path)
    return round(line.length), round(line.heights.mean())


def _listed(places):
    return [(place.id, place.names, (place.lon, place.lat), place.tags) for place in places]


def _zipped_places(path):
    archive = written.zipped(path.with_name("upload.zip"), {"a/" + path.name: path.read_bytes()})
    return _listed(places_of(archive, path.with_name("unpacked")))


def _photos(path):
    for name in ("a.jpg", "é b.jpg"):
        Image.new("RGB", (64, 64)).save(path.with_name(name))
    return [
        (query.path.name, (query.lon, query.lat), query.heading) for query in read_queries(path)
    ]


@cache
def crossroads():
    lon, lat = POINTS[0]
    steps = [(0, 0), (-2e-3, 0), (2e-3, 0), (0, -2e-3), (0, 2e-3)]
    nodes = {id_: Node(lon + east, lat + north) for id_, (east, north) in enumerate(steps, 1)}
    tags = {"highway": "residential"}
    return Map(nodes, {1: Way((2, 1, 3), tags=tags), 2: Way((4, 1, 5), tags=tags)})


def _labels(path):
    streets = Streets(crossroads())
    labels = zip(streets.bearing, read_labels(path, streets), strict=True)
    return {round(bearing) % 360: CONTROLS[label] for bearing, label in labels if label >= 0}


def _ratings(path):
    qualities, rated = read_ratings(path, ["007", "123456789012", "Côte"])
    return len(qualities), [sorted((q.lower(), n) for q, n in given.items()) for given in rated]


def _holes(path):
    holes = read_holes(path, [path.with_name(name) for name in ("007.png", "é.png")])
    return {tile.name: [hole for hole, _ in listed] for tile, listed in holes.items()}


def _roads(path):
    map_ = read_map(path)
    nodes = map_.nodes
    return [(w.tags, [(nodes[n].lon, nodes[n].lat) for n in w.nodes]) for w in map_.ways.values()]


def _reports(path):
    return [(report.title, tuple(report.points[0])) for report in read_reports(path)]


def _feature(type_, coordinates, **properties):
    geometry = {"type": type_, "coordinates": coordinates}
    return {"type": "Feature", "properties": properties, "geometry": geometry}


def _collection(*features, indent=1):
    document = {"type": "FeatureCollection", "features": features}
    return json.dumps(document, indent=indent, ensure_ascii=False) + "\n"


_FIXES = [(t, *point, height) for t, point, height in zip(TIMES, POINTS, HEIGHTS, strict=True)]
_DRIVEN = [(0, time.timestamp(), *rest) for time, *rest in _FIXES]
_DRIVE = Tracks.of(
    **dict(zip(("trip", "time", "lon", "lat", "elevation"), np.transpose(_DRIVEN), strict=True))
)
_SHOPS = [("007", "Café, Bar", POINTS[0]), ("123456789012", "Otter", POINTS[1])]
_PLACES = [(id_, (name,), point, {"name": name}) for id_, name, point in _SHOPS]
_PLACES_TABLE = [("id", "name", "lon", "lat"), ("p7", "Café, Bar", *POINTS[0])]
_PLACES_TABLE += [(Id("123456789012"), "Otter", *POINTS[1])]
_PLACES_LISTED = [("p7", *_PLACES[0][1:]), _PLACES[1]]
_FAULTS = [("Écart", POINTS[0]), ("Gap", POINTS[1])]
_TASKS = [_feature("Point", point, title=title) for title, point in _FAULTS]
_STREET = {"highway": "residential", "name": "Allée"}

TABLES = {
    "traces": Sample(
        "fleet.csv",
        [("trip", "time", "lon", "lat", "ele", "note")]
        + [(Id("123456789012"), *fix, "é") for fix in _FIXES],
        _tracks,
        _DRIVEN,
    ),
    "route": Sample(
        "walk.csv", [("lon", "lat", "ele"), *(fix[1:] for fix in _FIXES)], _route, (412, 1235)
    ),
    "places": Sample(
        "places.csv", _PLACES_TABLE, lambda path: _listed(read_places(path)), _PLACES_LISTED
    ),
    "zipped places": Sample("places.csv", _PLACES_TABLE, _zipped_places, _PLACES_LISTED),
    "photos": Sample(
        "photos.csv",
        [
            ("photo", "lon", "lat", "heading"),
            ("a.jpg", *POINTS[0], 9.5),
            ("é b.jpg", *POINTS[1], ""),
        ],
        _photos,
        [("a.jpg", POINTS[0], 9.5), ("é b.jpg", POINTS[1], None)],
    ),
    "truth": Sample(
        "truth.csv",
        [("photo", "place_id"), ("a.jpg", Id("123456789012")), ("é.jpg", ""), ("c.jpg", "p1;p2")],
        lambda path: read_truth(path, ["a.jpg", "é.jpg"]),
        {"a.jpg": {"123456789012"}, "é.jpg": set(), "c.jpg": {"p1", "p2"}},
    ),
    "labels": Sample(
        "labels.csv",
        [("lon", "lat", "bearing", "label"), (*POINTS[0], 90.5, "stop"), (*POINTS[0], 180, "none")],
        _labels,
        {90: "stop", 180: "none"},
    ),
    "ratings": Sample(
        "ratings.csv",
        [
            ("route", "fun", "views"),
            (Id("007"), 2, 3),
            (Id("123456789012"), "", 5),
            ("Côte", 1, ""),
        ],
        _ratings,
        (2, [[("fun", 2), ("views", 3)], [("views", 5)], [("fun", 1)]]),
    ),
    "legend": Sample(
        "legend.csv",
        [("class", "lon", "lat"), ("water", *POINTS[0]), ("forest", *POINTS[1])],
        read_clicks,
        [("water", *POINTS[0]), ("forest", *POINTS[1])],
    ),
    "holes": Sample(
        "holes.csv",
        [
            ("tile", "x", "y", "width", "height"),
            (Id("007"), 1200, 2, 30, 40),
            ("é.png", 0, 0, 9, 8),
        ],
        _holes,
        {"007.png": [(1200, 2, 30, 40)], "é.png": [(0, 0, 9, 8)]},
    ),
}

DOCUMENTS = {
    **{
        name: Sample(name, written.WRITERS[name](_DRIVE), _tracks, _DRIVEN)
        for name in ("a.gpx", "a.tcx", "a.kml", "a.nmea", "line.geojson", "points.geojson")
    },
    "layer": Sample(
        "roads.geojson",
        _collection(_feature("LineString", POINTS, **_STREET)),
        _roads,
        [(_STREET, POINTS)],
    ),
    "osm": Sample(
        "map.osm",
        '<osm version="0.6">\n'
        + "".join(f'<node id="{n}" lon="{x}" lat="{y}"/>\n' for n, (x, y) in enumerate(POINTS, 1))
        + '<way id="1"><nd ref="1"/><nd ref="2"/><nd ref="3"/>\n'
        + '<tag k="highway" v="residential"/><tag k="name" v="Allée"/></way>\n</osm>\n',
        _roads,
        [(_STREET, POINTS)],
    ),
    "places": Sample(
        "places.geojson",
        _collection(*(_feature("Point", at, id=id_, name=name) for id_, name, at in _SHOPS)),
        lambda path: _listed(read_places(path)),
        _PLACES,
    ),
    "findings": Sample("findings.geojson", _collection(*_TASKS), _reports, _FAULTS),
    "tasks": Sample(
        "tasks.geojsonl", "".join(_collection(t, indent=None) for t in _TASKS), _reports, _FAULTS
    ),
    "validator": Sample(
        "errors.xml",
        "<analysers><analyser>\n"
        + "".join(
            f'<class id="{n}"><classtext title="{title}"/></class>\n'
            f'<error class="{n}"><location lon="{lon}" lat="{lat}"/></error>\n'
            for n, (title, (lon, lat)) in enumerate(_FAULTS)
        )
        + "</analyser></analysers>\n",
        _reports,
        _FAULTS,
    ),
}
