from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ml.errors import EditRefused
from ml.geo.projection import Plane
from ml.graph.edits import apply, revert
from ml.graph.elements import Node
from ml.graph.map import Map
from ml.places.gazetteer import is_place, names_of
from ml.places.proposals import Camera, Sighting
from ml.places.records import Candidate, Place, Sign
from ml.places.tagging import Verification, differing, edits_for, is_closed

DAY = date(2025, 3, 4)
PLANE = Plane(179.9999, -40.0)
CHECKED = {"check_date": "2025-03-04"}
MIDDLE = ((0.4, 0.2), (0.6, 0.2), (0.6, 0.3), (0.4, 0.3))
CAFE = {"shop": "bakery", "amenity": "cafe", "name": "Acorn", "addr:street": "Main Street"}


def after(tags, action, **said):
    map_ = Map({1: Node(0, 0, tags=tags)})
    edits = edits_for(map_, Verification(action=action, day=DAY, place="node/1", **said))
    map_.commit(apply(map_, edits, map_.unused_ids()))
    return map_.nodes[1].tags


def test_case_22_both_keys_of_a_closed_place_gain_disused():
    closed = after(CAFE | {"phone": "1", "brand:wikidata": "Q1"}, "close", keep=("phone",))
    assert closed == CHECKED | {
        "disused:shop": "bakery",
        "disused:amenity": "cafe",
        "old_name": "Acorn",
        "addr:street": "Main Street",
        "phone": "1",
    }
    assert is_closed(closed) and not is_place(closed)
    with pytest.raises(EditRefused, match="as closed"):
        after(closed, "confirm")


def test_a_replacement_drops_the_former_business_and_keeps_the_premises():
    former = CAFE | {"brand": "A", "name:de": "Eichel", "opening_hours": "24/7", "level": "0"}
    new = after(former, "replace", name="Otter", category="shop=books", keep=("opening_hours",))
    assert new == CHECKED | {
        "shop": "books",
        "name": "Otter",
        "addr:street": "Main Street",
        "opening_hours": "24/7",
        "level": "0",
    }


@pytest.mark.parametrize("closed", [{"shop": "vacant"}, {"disused:amenity": "pub"}])
def test_closed_premises_open_again(closed):
    assert after(closed, "replace", name="Otter") == CHECKED | {"shop": "yes", "name": "Otter"}


@pytest.mark.parametrize(
    ("mapped", "kept"), [("2025-06-01", "2025-06-01"), ("2019", "2025-03-04"), ("no", "2025-03-04")]
)
def test_an_old_photo_does_not_put_the_last_check_back(mapped, kept):
    assert after(CAFE | {"check_date": mapped}, "confirm")["check_date"] == kept


@pytest.mark.parametrize(
    ("key", "read", "mapped", "offered"),
    [
        ("phone", "030 1234567", {"phone": "+49 30 1234567"}, None),
        ("phone", "555-0147", {"contact:phone": "+1 202 555 0110;+1 202 555 0147"}, None),
        ("phone", "555-0147", {"contact:phone": "+1 202 555 0110"}, "contact:phone"),
        ("website", "https://acorn.example", {"website": "http://www.Acorn.example/en/"}, None),
        ("website", "https://acorn.example", {"website": "https://oak.example"}, "website"),
        ("opening_hours", "Mo-Fr 09:00-18:00", {}, "opening_hours"),
    ],
)
def test_a_detail_is_offered_only_if_it_differs(key, read, mapped, offered):
    assert differing({key: read}, mapped) == ({offered: read} if offered else {})


KEYS = ["shop", "amenity", "disused:shop", "name", "brand", "phone", "check_date", "addr:city"]


@settings(derandomize=True, max_examples=150, deadline=None)
@given(
    st.dictionaries(st.sampled_from(KEYS), st.sampled_from(["vacant", "no", "a", "2020-01-01"])),
    st.sampled_from(["confirm", "rename", "replace", "close"]),
)
def test_any_verdict_keeps_the_address_and_can_be_undone(tags, action):
    map_ = Map({1: Node(0, 0, tags=tags)})
    said = Verification(action=action, day=DAY, place="node/1", name="New")
    try:
        changes = apply(map_, edits_for(map_, said), map_.unused_ids())
    except EditRefused:
        assert is_closed(tags)
        return
    map_.commit(changes)
    now = map_.nodes[1].tags
    assert now.get("addr:city") == tags.get("addr:city")
    assert action not in ("close", "replace") or is_place(now) == (action == "replace")
    map_.commit(revert(map_, changes))
    assert map_.nodes[1].tags == tags


def place(id_, name, east, north, **tags):
    tags = {"shop": "yes", "name": name} | tags
    return Place(id_, names_of(tags), *PLANE.degrees([east, north]).tolist(), tags=tags)


def suggested(text, places, heading=0, candidates=(), new=0.95, beside=()):
    camera = Camera(PLANE.lon, PLANE.lat, heading, 4 / 3)
    known = {each.id: each for each in places}
    sighting = Sighting(Sign(MIDDLE, text, candidates, new), camera, DAY, known, frozenset(beside))
    return [(each.said.action, each.said.place) for each in sighting.suggestions()]


def test_a_new_place_is_set_ahead_of_the_camera_and_to_the_side_of_its_sign():
    camera = Camera(PLANE.lon, PLANE.lat, 90, 4 / 3)
    assert PLANE.metres(camera.spot(MIDDLE)) == pytest.approx([12, 0], abs=0.05)
    east, north = PLANE.metres(camera.spot(tuple((x + 0.3, y) for x, y in MIDDLE)))
    assert east == pytest.approx(12, abs=0.05) and -6 < north < -3
    assert camera._replace(heading=None).spot(MIDDLE) == (PLANE.lon, PLANE.lat)


def test_only_a_shop_that_stood_where_the_sign_hangs_is_replaced():
    ahead, add = place("node/1", "Video", 0, 13), ("add", None)
    assert suggested("Otter", [ahead]) == [("replace", "node/1"), add]
    assert suggested("Otter", [ahead], heading=None) == [add, ("replace", "node/1")]
    assert suggested("Otter", [ahead], heading=180) == [add]
    assert suggested("Otter", [ahead], beside=["node/1"]) == [add]
    assert suggested("Otter", [place("node/1", "Video", 0, 13, check_date="2025-05")]) == [add]
    assert suggested("", [ahead]) == []


def test_a_place_added_since_the_match_is_confirmed_and_not_added_again():
    assert suggested("OTTER", [place("node/-1", "Otter", 3, 13)])[0] == ("confirm", "node/-1")


def test_a_known_place_with_another_name_on_its_sign_can_be_renamed():
    known, likely = [place("node/1", "Acorn Bakery", 0, 13)], (Candidate("node/1", 0.9),)
    confirm = ("confirm", "node/1")
    assert suggested("ACORN", known, candidates=likely, new=0.01) == [confirm]
    assert suggested("Oak", known, candidates=likely, new=0.01) == [confirm, ("rename", "node/1")]
