import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ml.errors import InputError
from ml.geo.maps import ReadOptions, open_map, read_map, write_map
from ml.geo.projection import Plane
from ml.graph.edits import SetTags, apply
from ml.graph.sketch import Sketch, Stroke, Vertex, sketch_edits
from tests.geo.layers import HOME, features_in, line, save, shared_nodes

FIELDS = ReadOptions(class_field="kind", oneway_field="dir", level_field="z")


def read(tmp_path, features, options=ReadOptions(), **members):  # noqa: B008
    return read_map(save(tmp_path / "in.geojson", features, **members), options)


def written(tmp_path, map_):
    write_map(map_, tmp_path / "out.geojson")
    return features_in(tmp_path / "out.geojson")


def draw(map_, vertices, tags):
    edits = sketch_edits(map_, Sketch((Stroke(tuple(vertices), tags),)))
    map_.commit(apply(map_, edits, map_.unused_ids()))


def at(map_, node):
    return Vertex(map_.nodes[node].lon, map_.nodes[node].lat, node)


@pytest.mark.parametrize("plane", [HOME, Plane(25, 70), Plane(179.9995, -16.8)])
@pytest.mark.parametrize(("short_m", "joins"), [(0, 1), (0.1, 1), (0.3, 0)])
def test_an_end_that_touches_a_line_between_its_vertices_joins_it(tmp_path, plane, short_m, joins):
    features = [
        line((0, 0), (100, 0), plane=plane),
        line((short_m + 50, 40), (50, short_m), plane=plane),
    ]
    map_ = read(tmp_path, features)
    assert len(shared_nodes(map_)) == joins
    assert written(tmp_path, map_) == features


def test_ends_that_differ_by_rounding_are_one_node(tmp_path):
    map_ = read(tmp_path, [line((0, 0), (50, 0)), line((50.04, 0), (90, 0))])
    assert (len(shared_nodes(map_)), [len(way.nodes) for way in map_.ways.values()]) == (1, [2, 2])


def test_an_overpass_shares_no_node_with_the_road_below_but_does_with_its_ramp(tmp_path):
    below = [line((-50, 0), (0, 0), z=0), line((0, 0), (50, 0), z=0)]
    above = [line((0, -20), (0, 0), (0, 20), z=1), line((0, 20), (0, 90), z=0)]
    map_ = read(tmp_path, below + above, ReadOptions(level_field="Z"))
    assert sorted(sorted(map_.ways_at(node)) for node in shared_nodes(map_)) == [[-4, -3], [-2, -1]]


def test_heights_leave_the_graph_and_come_back_in_the_file(tmp_path):
    features = [line((0, 0), (50, 0)), line((90, 0), (150, 0))]
    for feature, height in zip(features, (1400, 1420), strict=True):
        feature["geometry"]["coordinates"] = [
            [*p, height] for p in feature["geometry"]["coordinates"]
        ]
    map_ = read(tmp_path, features)
    ends = (map_.ways[-1].nodes[-1], map_.ways[-2].nodes[0])
    draw(
        map_,
        [at(map_, ends[0]), Vertex(*HOME.degrees((70, 0)).tolist()), at(map_, ends[1])],
        {"highway": "road"},
    )
    first, second = written(tmp_path, map_)
    assert [point[2] for point in first["geometry"]["coordinates"]] == pytest.approx(
        [1400, 1400, 1410, 1420], abs=0.1
    )
    assert first["geometry"]["coordinates"][-1] == second["geometry"]["coordinates"][0]
    assert second == features[1]


@pytest.mark.parametrize(
    ("values", "flows"),
    [
        (["FT", "TF", None], ["yes", "-1", None]),
        (["F", "T", "B"], ["yes", "-1", "no"]),
        (["T", "F"], ["yes", "no"]),
        ([True, False], ["yes", "no"]),
        ([1.0, -1, 0], ["yes", "-1", "no"]),
    ],
)
def test_one_way_is_understood_in_the_usual_spellings(tmp_path, values, flows):
    features = [line((0, y), (50, y), DIR=value) for y, value in enumerate(values)]
    map_ = read(tmp_path, features, ReadOptions(oneway_field="dir"))
    assert [way.tags.get("oneway") for way in map_.ways.values()] == flows


def test_classes_become_highway_tags(tmp_path):
    features = [
        line((0, y), (9, y), kind=kind, NAME="Elm")
        for y, kind in enumerate(("Living Street", "S1400"))
    ]
    tags = [
        way.tags for way in read(tmp_path, features, ReadOptions(class_field="kind")).ways.values()
    ]
    assert tags == [
        {"highway": "living_street", "name": "Elm"},
        {"highway": "road", "kind": "S1400", "name": "Elm"},
    ]


def test_a_river_among_openstreetmap_lines_is_no_road(tmp_path):
    features = [line((0, 0), (9, 0), highway="track"), line((0, 0), (0, 9), waterway="river")]
    source = open_map(save(tmp_path / "in.geojson", features))
    assert [e.tags for (type_, _), e in source.elements if type_ == "way"][1] == {
        "waterway": "river"
    }
    assert "not roads" in source.notes[0]


def test_a_new_road_takes_its_neighbours_attributes_but_not_its_id(tmp_path):
    features = [
        line((0, 0), (50, 0), OBJECTID=1, kind="Local", dir="TF", z=0, speed=30),
        line((90, -50), (90, 50), OBJECTID=2, kind="Arterial", dir="B", z=0, speed=80),
    ]
    map_ = read(tmp_path, features, FIELDS)
    landing = Vertex(*HOME.degrees((90, 0)).tolist(), ways=(-2,))
    draw(
        map_,
        [landing, at(map_, map_.ways[-1].nodes[-1])],
        {"highway": "road", "kind": "Local", "oneway": "yes"},
    )
    old, crossed, new = written(tmp_path, map_)
    assert old == features[0]
    assert new["properties"] == {
        "OBJECTID": None,
        "kind": "Local",
        "dir": "TF",
        "z": 0,
        "speed": 30,
    }
    assert new["geometry"]["coordinates"] == [
        old["geometry"]["coordinates"][1],
        crossed["geometry"]["coordinates"][1],
    ]


def test_a_changed_tag_is_written_as_the_layer_spells_it(tmp_path):
    features = [line((0, y), (9, y), kind="A", dir=flow, z=0) for y, flow in enumerate(("FT", "B"))]
    map_ = read(tmp_path, features, FIELDS)
    map_.commit(apply(map_, [SetTags("way", -2, {"oneway": "yes"})], map_.unused_ids()))
    assert written(tmp_path, map_)[1]["properties"] == {"kind": "A", "dir": "FT", "z": 0}


_values = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats(allow_nan=False, allow_infinity=False)
    | st.text(max_size=5),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=3), inner, max_size=2)
    ),
    max_leaves=3,
)
_point = st.lists(
    st.sampled_from([1, 1.000000123, 1.0000005, 1.001, 1.002]), min_size=2, max_size=3
)
_line = st.lists(_point, min_size=1, max_size=4)
_geometry = st.none() | st.one_of(
    st.fixed_dictionaries({"type": st.just(kind), "coordinates": coordinates})
    for kind, coordinates in {
        "Point": _point,
        "MultiPoint": _line,
        "LineString": _line | st.just([]),
        "MultiLineString": st.lists(_line, max_size=3),
        "MultiPolygon": st.lists(st.lists(_line, max_size=2), max_size=2),
    }.items()
)
_keys = st.sampled_from(["name", "Name", "layer", "oneway", "bridge", "", "a b"])
_feature = st.fixed_dictionaries(
    {
        "type": st.just("Feature"),
        "geometry": _geometry,
        "properties": st.none() | st.dictionaries(_keys, _values, max_size=3),
    },
    optional={"id": st.integers() | st.text(max_size=3), "foreign": _values},
)


@settings(max_examples=80, derandomize=True, deadline=None)
@given(st.lists(_feature, max_size=6))
def test_whatever_is_read_is_written_back_unchanged(tmp_path_factory, features):
    folder = tmp_path_factory.mktemp("layer")
    features = [*features, line((0, 0), (9, 0))]
    map_ = read(folder, features, name="roads")
    map_.meta = json.loads(json.dumps(map_.meta))
    write_map(map_, folder / "out.geojson")
    assert json.loads((folder / "out.geojson").read_bytes()) == json.loads(
        (folder / "in.geojson").read_bytes()
    )


def test_a_declared_crs_is_used_and_kept(tmp_path):
    road = line((0, 0), (9, 0))
    road["geometry"]["coordinates"] = [[500_000, 0], [500_100.5, 0]]
    crs = {"type": "name", "properties": {"name": "urn:ogc:def:crs:EPSG::32632"}}
    map_ = read(tmp_path, [road], crs=crs)
    assert (map_.nodes[-1].lon, map_.nodes[-1].lat) == (9, 0)
    assert written(tmp_path, map_) == [road]
    assert json.loads((tmp_path / "out.geojson").read_bytes())["crs"] == crs


def _road(coordinates):
    geometry = {"type": "LineString", "coordinates": coordinates}
    return json.dumps({"type": "Feature", "properties": {}, "geometry": geometry})


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        (_road([[1, 2], [3, 4]])[:-9], "line 1, column .* cut short"),
        ("<osm/>", "not JSON"),
        ('{"type": "Topology"}', "not a GeoJSON feature collection"),
        ("[" * 100_000, "not a GeoJSON feature collection"),
        (_road([[1, 2], ["3", 4]]), r"coordinates\[1\]\[0\]"),
        (_road([[512_000, 5_400_000], [512_100, 5_400_000]]), "feature 1: .* give its CRS"),
        ('{"type": "FeatureCollection", "features": []}', "no roads: it holds no features"),
        (_road([[1, 2]]).replace("LineString", "MultiPoint"), "only MultiPoint features"),
    ],
    ids=range(9),
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, text, cause):
    (tmp_path / "bad.geojson").write_text(text)
    with pytest.raises(InputError, match=f"bad.geojson: .*{cause}"):
        read_map(tmp_path / "bad.geojson")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (ReadOptions(class_field="type"), "no field is named 'type'. The fields are: kind, z"),
        (ReadOptions(level_field="z"), "a level is a whole number, but z has 'high'"),
        (ReadOptions(crs="EPSG:1"), "no coordinate system"),
    ],
)
def test_a_wrong_option_is_refused(tmp_path, options, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, [line((0, 0), (9, 0), kind="A", z="high")], options)
