"""Refreshes from files that are older, smaller, larger or of another place."""
# ruff: noqa: F811

import pytest

from ml.graph.edits import AddNode, AddWay, ChangeWay, DeleteNode, DeleteWay, SetTags
from ml.graph.elements import Box, Member, Node, Relation, Way
from ml.graph.map import Map
from tests.web.conftest import stored_map
from tests.web.refreshing import RENAME, accept, new_road, refresh, world  # noqa: F401
from tests.web.streets import LANE, MAIN, point, streets
from webapp.jobs.runner import run_job
from webapp.mapdata.models import Layer


def test_an_older_extract_is_refused(project, world, refresh):
    old = world.extract()
    world.edit(RENAME)
    refresh(world.diff())
    message = refresh(old, missing="delete")["job"]["message"]
    assert "older than the map" in message and "way 2 has version 2 in the file and 3" in message
    assert stored_map(project) == world.map


@pytest.mark.parametrize("edit", [AddWay("link", (3, 4), MAIN), DeleteWay(3)])
def test_an_older_extract_with_the_same_versions_is_doubted(project, world, refresh, edit):
    old = world.extract()
    world.edit(edit)
    refresh(world.extract())
    assert "may be older" in refresh(old)["job"]["message"]
    assert stored_map(project) == world.map


def test_an_older_osmchange_is_left_out(project, world, refresh):
    world.edit(RENAME)
    first = world.diff()
    world.edit(SetTags("way", 2, {"name": "Low Street"}))
    refresh(world.diff())
    assert "newer version: 1" in refresh(first)["notes"][1]
    assert stored_map(project) == world.map


@pytest.mark.parametrize(("answer", "left"), [("keep", [1, 2, 3, 4]), ("delete", [1, 2])])
def test_a_smaller_extract_asks_first(project, admin, world, refresh, answer, left):
    world.edit(RENAME)
    upload = refresh(world.extract(keep=lambda key: key not in (("way", 3), ("way", 4))))
    assert "lacks 2 of the map's 4 ways" in upload["job"]["message"]
    assert upload["details"] == {"question": "missing"} and stored_map(project) == streets()
    admin.send("patch", f"uploads/{upload['id']}", {"options": {"missing": answer}})
    run_job(admin.get("uploads")[0]["job"]["id"])
    assert list(stored_map(project).ways) == left
    assert stored_map(project).ways[2] == world.map.ways[2]


def test_an_extract_deletes_only_within_its_bounds(project, world, refresh):
    east = Box(*point(150, -50), *point(500, 300))
    world.edit(RENAME, DeleteWay(4), DeleteNode(9))
    inside = {("way", 2), *(("node", id_) for id_ in (4, 5, 6, 10))}
    refresh(world.extract(keep=inside.__contains__, bounds=east))
    assert stored_map(project) == world.map


def test_changes_elsewhere_stay_out(project, world, refresh):
    world.edit(*new_road(90))
    expected = Map.of(world.map.elements())
    far = [AddNode(name, *point(x, 9000)) for name, x in (("a", 0), ("b", 50))]
    world.edit(*far, AddWay("far", ("a", "b"), LANE))
    refresh(world.diff())
    assert stored_map(project) == expected


def test_an_element_that_is_restored_and_deleted_again_stays_deleted(
    project, world, refresh, tmp_path
):
    world.edit(DeleteWay(3))
    refresh(world.diff())
    (twice := tmp_path / "twice.osc").write_text(
        '<osmChange version="0.6"><modify><way id="3" version="4"><nd ref="7"/><nd ref="8"/></way>'
        '</modify><delete><way id="3" version="5"/></delete></osmChange>'
    )
    assert refresh(twice)["notes"] == ["Nothing has changed."]


def test_a_node_that_a_way_still_uses_stays(project, world, refresh):
    world.edit(ChangeWay(2, (5,), ()))
    world.diff()
    world.edit(DeleteNode(5))
    refresh(world.diff())
    assert stored_map(project) == streets()


def test_files_that_are_no_state_of_openstreetmap_are_refused(
    project, admin, mapper, saved, refresh, tmp_path
):
    accept(mapper, "near_miss")
    before = stored_map(project)
    other = Map({50: Node(1, 1, version=1)}, {50: Way((50,), tags=MAIN, version=1)})
    (cut := tmp_path / "cut.osc").write_text("<osmChange version='0.6'><modify><node id='1'")
    for path, cause in {
        mapper.export("osmchange"): "upload them first",
        saved(before, "mended.osm"): "but not its version",
        saved(streets(version=None), "bare.osm"): "has no version",
        saved(other, "other.osm"): "another area",
        cut: "cut short",
    }.items():
        assert cause in refresh(path)["job"]["message"]
    assert stored_map(project) == before
    admin.upload(cut.rename(tmp_path / "a.geojson"), "refresh", 400)
    admin.upload(saved(streets()), "refresh")
    assert "under way" in admin.upload(saved(streets()), "refresh", 409)["detail"]


def test_a_larger_extract_does_not_grow_a_map_that_claims_no_area(project, world, refresh):
    Layer.objects.update(bounds=None)
    world.map.bounds = None
    world.edit(*new_road(90))
    expected = dict(world.map.ways)
    far = [AddNode(name, *point(x, 9000)) for name, x in (("a", 0), ("b", 50))]
    world.edit(*far, AddWay("far", ("a", "b"), LANE))
    refresh(world.extract())
    assert stored_map(project).ways == expected


def test_a_long_route_in_common_does_not_make_it_the_same_area(project, world, refresh, saved):
    route = {7: Relation((Member("way", 1, ""),), tags={"type": "route"}, version=1)}
    refresh(saved(Map(world.map.nodes, world.map.ways, route, world.map.bounds), "route.osm"))
    assert stored_map(project).relations == route
    other = Map({50: Node(1, 1, version=1)}, {50: Way((50,), tags=MAIN, version=1)}, route)
    assert "another area" in refresh(saved(other, "other.osm"), missing="delete")["job"]["message"]
