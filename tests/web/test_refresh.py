"""A refresh from start to end, and when it is interrupted."""
# ruff: noqa: F811

from itertools import count

import pytest
from msgspec.structs import replace

from ml.geo.osm import read_osm
from ml.graph.edits import ChangeWay, DeleteNode, DeleteWay, MoveNode, SetTags
from tests.web.conftest import stored_map
from tests.web.refreshing import (  # noqa: F401
    RENAME,
    accept,
    clash_of,
    join_the_bend,
    new_road,
    refresh,
    settle,
    world,
)
from tests.web.streets import point, streets
from tests.web.world import World, as_in_osm
from webapp.jobs.models import Job
from webapp.jobs.runner import run_job
from webapp.jobs.services import worker_died
from webapp.upstream.refresh import importer, steps


@pytest.mark.parametrize("ending", [".osm", ".osm.pbf", ".osc", ".osc.gz"])
def test_a_refresh_brings_the_changes_and_keeps_the_decisions(
    project, mapper, world, refresh, ending
):
    rejected = mapper.decide(mapper.finding("near_miss"), "reject")
    accepted = accept(mapper, "gap", 1)
    world.edit(RENAME, MoveNode(1, *point(-400, 900)), DeleteWay(3), DeleteNode(7), *new_road(90))
    upload = refresh(world.diff(ending) if "osc" in ending else world.extract(ending))
    assert upload["notes"] == ["Features: 3 added, 2 changed, 2 deleted."]
    assert mapper.get("")["map"]["ways"] == 4
    far = mapper.get("map", bbox=",".join(map(str, point(-410, 890) + point(-390, 910))), zoom=17)
    assert [way["id"] for way in far["ways"]] == [1]
    assert len(stored_map(project).ways) == 5
    mapper.undo(accepted)
    mapper.undo(rejected)
    assert stored_map(project) == world.map


def test_the_same_file_again_changes_nothing(project, mapper, world, refresh):
    accept(mapper, "near_miss")
    world.edit(SetTags("way", 1, {"lanes": "2"}), DeleteWay(3))
    diff = world.diff()
    refresh(diff)
    before = stored_map(project)
    for path in (diff, world.extract()):
        assert refresh(path)["notes"] == ["Nothing has changed."]
    assert stored_map(project) == before


class Killed(BaseException):
    pass


def interrupt(monkeypatch, step, action):
    """Makes each step one entry, and does `action` before one of them."""
    merge, calls = importer.merge, count()

    def interrupted(*arguments):
        if next(calls) == step:
            action()
        return merge(*arguments)

    monkeypatch.setattr(steps, "MAX_ENTRIES", 1)
    monkeypatch.setattr(importer, "merge", interrupted)


@pytest.mark.parametrize("step", [0, 3, 4, 6])
def test_a_refresh_that_is_killed_goes_on(project, admin, mapper, world, monkeypatch, step):
    def die():
        raise Killed

    accept(mapper, "gap", 1)
    world.upload(mapper.export("osmchange"))
    world.edit(RENAME, DeleteWay(4), DeleteNode(9), *new_road(90))
    interrupt(monkeypatch, step, die)
    job = admin.upload(world.extract(), "refresh")["job"]
    with pytest.raises(Killed):
        run_job(job["id"])
    halfway = stored_map(project)
    assert all(node in halfway.nodes for way in halfway.ways.values() for node in way.nodes)
    worker_died(Job.objects.get(pk=job["id"]).worker)
    run_job(job["id"])
    assert as_in_osm(project) == world.map
    assert admin.get("uploads")[0]["details"] == {
        "added": 5, "changed": 1, "deleted": 2, "returned": 1,
    }  # fmt: skip


def test_a_decision_during_a_refresh_is_not_lost(project, mapper, world, refresh, monkeypatch):
    world.edit(SetTags("node", 1, {"noexit": "yes"}), RENAME)
    interrupt(monkeypatch, 0, lambda: accept(mapper, "near_miss"))
    refresh(world.diff())
    settle(mapper, "ours")
    way = stored_map(project).ways[2]
    assert (way.nodes, way.tags["name"]) == ((4, 5, 10, 6), "High Street")


def test_only_changed_places_are_examined_and_fixed_faults_close(project, admin, saved, tmp_path):
    wide = streets()
    for id_, node in streets().nodes.items():
        wide.nodes[100 + id_] = replace(node, lon=round(node.lon + 0.1, 7))
    for id_, way in streets().ways.items():
        wide.ways[100 + id_] = replace(way, nodes=tuple(100 + node for node in way.nodes))
    admin.load(path := saved(wide), examine=True)
    near = project.findings.filter(lon__lt=11.001).values_list("state", flat=True)
    far = project.findings.filter(lon__gt=11.05).values_list("id", "state", "revised")
    before = set(far.all())
    assert before and set(near.all()) == {"open"}
    world = World(read_osm(path), tmp_path)
    world.edit(ChangeWay(1, (3,), (3, 4)), ChangeWay(3, (8,), (8, 4)))
    admin.load(world.diff(), "refresh", examine=True)
    assert set(near.all()) == {"gone"}
    assert set(far.all()) == before
