"""What a refresh does to our own edits: they come back, stay ours, or clash."""
# ruff: noqa: F811

import pytest

from ml.geo.osm import osm_versions
from ml.graph.edits import AddNode, ChangeWay, MoveNode, SetTags
from tests.web.conftest import stored_map
from tests.web.refreshing import RENAME, accept, clash_of, join_the_bend, refresh, settle, world  # noqa: F401
from tests.web.streets import MAIN, point
from tests.web.world import as_in_osm
from webapp.jobs.runner import work_off
from webapp.mapdata.models import Feature


@pytest.mark.parametrize("form", ["diff", "extract"])
def test_exported_edits_come_back_with_real_ids(project, mapper, world, refresh, form):
    decisions = [accept(mapper, "gap", 1), accept(mapper, "near_miss")]
    keys = [key for key, _ in stored_map(project).elements()]
    world.upload(mapper.export("osmchange"))
    assert refresh(getattr(world, form)())["details"]["returned"] == 2
    assert [key for key, _ in stored_map(project).elements()] == keys
    assert as_in_osm(project) == world.map
    ours = Feature.objects.filter(key__lt=0).values_list("osm_id", "base_version")
    assert sorted(ours) == [(900_000, 1), (900_001, 1)]
    assert "in OpenStreetMap now" in mapper.undo(decisions[0], 409)["detail"]

    join_the_bend(mapper)
    ((_, _, way),) = osm_versions(later := mapper.export("osmchange"))
    assert 900_000 in way.nodes
    world.upload(later)
    world.edit(MoveNode(900_000, *point(0, 7)))
    assert refresh(getattr(world, form)())["details"]["returned"] == 1
    assert as_in_osm(project) == world.map


def test_an_edit_that_others_have_built_on_is_recognised(project, mapper, world, refresh):
    accept(mapper, "gap", 1)
    world.upload(mapper.export("osmchange"))
    bend = AddNode("bend", *point(-10, 4))
    world.edit(bend, ChangeWay(900_001, (3,), (3, "bend")), SetTags("way", 900_001, MAIN))
    assert refresh(world.extract())["details"]["returned"] == 1
    assert as_in_osm(project) == world.map


def test_an_edit_stays_ours_at_the_new_version(project, mapper, world, refresh):
    accept(mapper, "near_miss")
    world.edit(RENAME)
    world.edit(SetTags("way", 2, MAIN))
    assert "clashes" not in refresh(world.diff())["details"]
    world.upload(mapper.export("osmchange"))
    assert world.map.ways[2].version == 5


def test_keeping_ours_keeps_their_change_too(project, mapper, world, refresh):
    decision = accept(mapper, "near_miss")
    world.edit(RENAME)
    assert refresh(world.diff())["details"]["clashes"] == 1
    assert stored_map(project) == world.map
    clash = clash_of(mapper)
    assert clash["theirs"]["changes"][0]["what"] == ["name=High Street (was Main Street)"]
    assert [change["what"] for change in clash["ours"]["changes"]] in (
        [["Moved 8.0 m"], ["Gains 1 node"]],
        [["Gains 1 node"], ["Moved 8.0 m"]],
    )
    settle(mapper, "ours")
    mapper.post(f"clashes/{clash['id']}", 409, keep="theirs")
    way = stored_map(project).ways[2]
    assert (way.nodes, way.tags["name"], way.version) == ((4, 5, 10, 6), "High Street", 3)
    assert {key: e for key, _, e in osm_versions(mapper.export("osmchange"))}["way", 2] == way
    mapper.undo(decision)
    assert stored_map(project) == world.map


def test_their_mend_of_the_same_gap_makes_no_twin(project, mapper, world, refresh):
    accept(mapper, "gap")
    world.edit(ChangeWay(1, (3,), (3, 4)))
    refresh(world.diff())
    assert "already runs" in clash_of(mapper)["refusal"]
    assert clash_of(mapper)["theirs"]["preview"]["added"]
    settle(mapper, "ours", 409)
    settle(mapper, "theirs")
    work_off(project)
    assert stored_map(project) == world.map
    assert mapper.get("findings", sort="gap", state="open")["count"] == 0


def test_an_edit_that_rests_on_a_clash_waits_behind_it(project, mapper, world, refresh):
    accept(mapper, "gap", 1)
    join_the_bend(mapper)
    before = stored_map(project)
    world.edit(MoveNode(3, *point(-22, 1)))
    refresh(world.diff())
    assert stored_map(project) == world.map
    first, second = mapper.get("clashes")["results"]
    assert mapper.get(f"clashes/{second['id']}")["refusal"]
    for clash in (first, second):
        mapper.post(f"clashes/{clash['id']}", keep="ours")
    assert stored_map(project).ways == before.ways


def test_a_clash_closes_once_the_edit_is_uploaded_anyway(project, mapper, world, refresh):
    accept(mapper, "gap", 1)
    exported = mapper.export("osmchange")
    world.edit(MoveNode(3, *point(-22, 1)))
    refresh(world.diff())
    assert clash_of(mapper)["exported"]
    world.upload(exported)
    refresh(world.diff())
    assert mapper.get("clashes")["count"] == 0
    assert as_in_osm(project) == world.map


def test_an_exported_edit_that_is_kept_does_not_go_out_twice(project, mapper, world, refresh):
    accept(mapper, "gap", 1)
    exported = mapper.export("osmchange")
    world.edit(MoveNode(3, *point(-22, 1)))
    refresh(world.diff())
    settle(mapper, "ours")
    assert mapper.get("handover")["ready"]["edits"] == 0
    world.upload(exported)
    refresh(world.diff())
    assert as_in_osm(project) == world.map
