import gzip
import subprocess
import sys

import osmium
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ml.errors import InputError
from ml.geo.maps import read_map, write_map
from ml.geo.osm import read_osm, write_osm
from ml.graph.elements import Box, Member, Node, Relation, Way
from ml.graph.map import Map
from ml.routes.scenery import Scenery
from tests.geo.layers import features_in

ENDINGS = ["osm", "osm.pbf", "osm.gz", "osm.bz2"]
UNSORTED = """<?xml version="1.0"?>
<osm version="0.6" generator="JOSM">
  <way id="-5"><nd ref="-1"/><nd ref="2"/><nd ref="99"/><tag k="highway" v="track"/></way>
  <way id="6" version="1" action="delete"><nd ref="-1"/><nd ref="2"/></way>
  <node id="2" version="3" lat="70.001" lon="-179.999"/>
  <node id="-1" lat="70" lon="179.999"><tag k="name" v="Cook's &lt;Fish&gt; &amp; 100%"/></node>
</osm>"""

_text = st.text(
    st.characters(exclude_categories=["Cs", "Cc", "Cn", "Co"]) | st.sampled_from("%,=@ \n\t"),
    max_size=6,
)
_id = st.integers(-9, 9).filter(bool)
_common = {
    "tags": st.dictionaries(_text, _text, max_size=2),
    "version": st.none() | st.integers(1, 9),
}


def _degrees(most):
    return st.integers(-most * 10**7, most * 10**7).map(lambda steps: steps / 10**7)


_member = st.builds(Member, st.sampled_from(["node", "way", "relation"]), _id, _text)
_maps = st.builds(
    Map,
    st.dictionaries(_id, st.builds(Node, _degrees(180), _degrees(90), **_common), max_size=4),
    st.dictionaries(
        _id, st.builds(Way, st.lists(_id, max_size=4).map(tuple), **_common), max_size=3
    ),
    st.dictionaries(
        _id, st.builds(Relation, st.lists(_member, max_size=3).map(tuple), **_common), max_size=2
    ),
)


@settings(max_examples=40, derandomize=True, deadline=None)
@given(_maps, st.sampled_from(ENDINGS))
def test_a_map_survives_writing_and_reading(tmp_path_factory, map_, ending):
    map_.ways[10] = Way((1, 2), tags={"highway": "road"})
    path = tmp_path_factory.mktemp("osm") / f"map.{ending}"
    write_map(map_, path)
    assert list(read_map(path).elements()) == list(map_.elements())


@pytest.fixture
def unsorted(tmp_path):
    (tmp_path / "in.osm").write_text(UNSORTED)
    return read_map(tmp_path / "in.osm")


def test_unsorted_negative_missing_and_deleted_elements(unsorted):
    assert unsorted.ways == {-5: Way((-1, 2, 99), tags={"highway": "track"})}
    assert unsorted.nodes == {
        2: Node(-179.999, 70.001, version=3),
        -1: Node(179.999, 70, tags={"name": "Cook's <Fish> & 100%"}),
    }


def test_as_a_layer_a_way_keeps_the_nodes_that_it_has(unsorted, tmp_path):
    write_map(unsorted, tmp_path / "out.geojson")
    point, way = features_in(tmp_path / "out.geojson")
    assert (point["id"], way["id"]) == ("node/-1", "way/-5")
    assert way["geometry"]["coordinates"] == [[179.999, 70], [-179.999, 70.001]]


@pytest.mark.parametrize("ending", ENDINGS)
def test_a_file_that_is_cut_anywhere_is_refused(unsorted, tmp_path, ending):
    path = tmp_path / f"cut.{ending}"
    write_map(unsorted, path)
    whole = path.read_bytes()
    for size in range(0, len(whole) - 2, len(whole) // 15):
        path.write_bytes(whole[:size])
        with pytest.raises(InputError, match=f"cut.{ending}: "):
            read_map(path)


def test_a_map_without_roads_is_refused(tmp_path):
    (tmp_path / "in.osm").write_text(UNSORTED.replace("highway", "waterway"))
    with pytest.raises(InputError, match="the map has no roads"):
        read_map(tmp_path / "in.osm")


NODE = '<node id="1" version="1" lat="1" lon="2"/>'


@pytest.fixture
def read(tmp_path):
    def read(body, generator="", name="in.osm", packed=bytes):
        xml = f'<osm version="0.6" generator="{generator}">{body}</osm>'
        (tmp_path / name).write_bytes(packed(xml.encode()))
        return read_osm(tmp_path / name)

    return read


@pytest.mark.parametrize(
    "ending", ["<remark> runtime error: Query timed out </remark>", "<error>timed out</error>"]
)
def test_a_reply_that_its_server_gave_up_on_is_refused(read, ending):
    with pytest.raises(InputError, match=r"holds only a part.*timed out"):
        read(NODE + ending, "Overpass API 0.7.62")


@pytest.mark.parametrize("packed", [bytes, gzip.compress])
def test_what_any_editor_has_deleted_is_left_out(read, packed):
    deleted = '<node id="2" version="1" action="delete" lat="1" lon="2"/>'
    assert list(read(NODE + deleted, "Vespucci", "in.osm.gz", packed).nodes) == [1]


def test_a_history_that_does_not_say_so_gives_the_present_state(read):
    later = NODE.replace('version="1" lat="1"', 'version="2" lat="3"')
    gone = NODE.replace('id="1"', 'id="2"') + '<node id="2" version="2" visible="false"/>'
    assert read(NODE + later + gone).nodes == {1: Node(2, 3, version=2)}


def test_a_skeleton_from_overpass_takes_no_tags_away(read):
    sign = '<node id="1" lat="1" lon="2"><tag k="highway" v="stop"/></node>'
    rest = '<way id="1"><nd ref="1"/></way><node id="1" lat="1" lon="2"/>'
    assert read(sign + rest, "Overpass API 0.7.62").nodes[1].tags == {"highway": "stop"}


def test_a_file_of_several_downloads_is_not_taken_for_the_first(read):
    first, second = (f'<bounds minlat="{n}" minlon="0" maxlat="9" maxlon="1"/>' for n in (0, 5))
    assert read(first + first + NODE, "JOSM").bounds == Box(0, 0, 1, 9)
    assert read(first + second + NODE, "JOSM").bounds is None


@pytest.mark.parametrize(("value", "cause"), [("é" * 513, "1,024 bytes"), ("a\0b", "control")])
def test_a_tag_that_libosmium_cannot_write_is_named(tmp_path, value, cause):
    with pytest.raises(InputError, match=f"'note' of node 7 .* {cause}"):
        write_osm([(("node", 7), Node(1, 1, tags={"note": value}))], tmp_path / "out.osm")


AFTER_A_FAILED_WRITER = """
import gc, pathlib, resource, sys
from ml.errors import InputError
from ml.geo.osm import read_osm

resource.setrlimit(resource.RLIMIT_FSIZE, (10, 10))
for name in sys.argv[1:]:
    try:
        read_osm(pathlib.Path(name))
    except InputError as error:
        print(error)
    gc.collect()
"""


def test_the_process_outlives_text_that_is_not_utf8_and_a_full_disk(tmp_path):
    files = {tmp_path / "bad.pbf": b"\xff\xfe", tmp_path / "good.pbf": b"ok"}
    for path, value in files.items():
        with osmium.SimpleWriter(path) as writer:
            source = osmium.io.FileBuffer(b"n1 Ta=%s x1 y1\n" % value, "opl")
            osmium.apply(osmium.io.Reader(source), writer)
    command = [sys.executable, "-B", "-c", AFTER_A_FAILED_WRITER, *files]
    bad, full = subprocess.check_output(command, text=True).splitlines()
    assert "damaged" in bad and full.endswith("Write failed: File too large")


def test_scenery_has_new_ways_and_those_that_come_before_their_nodes(tmp_path):
    corners = [(-1, 1, 1), (2, 1, 2), (-3, 2, 2)]
    nodes = "".join(f'<node id="{id_}" lon="{x}" lat="{y}"/>' for id_, x, y in corners)
    ring = "".join(f'<nd ref="{id_}"/>' for id_ in (-1, 2, -3, -1))
    wood = f'<way id="-1">{ring}<tag k="natural" v="wood"/></way>'
    cut = '<way id="5"><nd ref="2"/><nd ref="1"/><tag k="highway" v="path"/></way>'
    (tmp_path / "in.osm").write_text(f'<osm version="0.6">{wood}{cut}{nodes}</osm>')
    assert Scenery.read(tmp_path / "in.osm").table["kind"].to_pylist() == ["woods"]
