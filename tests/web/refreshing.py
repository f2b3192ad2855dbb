"""What the tests of refreshes share."""

import pytest

from ml.graph.edits import AddNode, AddWay, SetTags
from tests.web.conftest import stored_map
from tests.web.streets import LANE, at, on, point, sketch, streets
from tests.web.world import World
from webapp.upstream.consistency import disagreements

RENAME = SetTags("way", 2, {"name": "High Street"})


@pytest.fixture
def world(tmp_path):
    return World(streets(), tmp_path)


@pytest.fixture
def refresh(admin, mapper):
    def refresh(path, **options):
        upload = admin.load(path, "refresh", **options)
        assert list(disagreements(admin.project)) == []
        return upload

    return refresh


def accept(mapper, sort, proposal=0):
    shown = mapper.finding(sort)
    return mapper.decide(shown, proposal=shown["proposals"][proposal]["id"])


def join_the_bend(mapper):
    """An edit that uses the node which the gap's second proposal has made."""
    bend = at(0, 5, node=min(stored_map(mapper.project).nodes))
    mapper.decide(mapper.finding("undershoot"), correction=sketch(on(8), bend))


def clash_of(mapper):
    (listed,) = mapper.get("clashes")["results"]
    return mapper.get(f"clashes/{listed['id']}")


def settle(mapper, keep, expect=None):
    mapper.post(f"clashes/{clash_of(mapper)['id']}", expect, keep=keep)
    assert list(disagreements(mapper.project)) == []


def new_road(y):
    nodes = [AddNode(name, *point(x, y)) for name, x in (("a", -100), ("b", 100))]
    return *nodes, AddWay("road", ("a", "b", 5), LANE)
