"""Photos from upload to verdict, through the real matcher."""
# ruff: noqa: F811

import io
from importlib.util import find_spec
from pathlib import Path
from xml.etree import ElementTree

import pytest
from django.conf import settings
from PIL import Image

from ml.places.rendering import Shop
from tests.photos import street
from tests.photos.street import DAY, front, high_street, photo
from tests.web.conftest import stored_map
from tests.web.contributing import Contributor, blank, correct, finding_of, mapper, tags_of, worker  # noqa: F401
from tests.web.streets import PLANE, point
from webapp.jobs.runner import work_off
from webapp.photos.models import Photo, Picture


def test_case_20_a_sideways_photo_is_matched_outlined_and_served_upright(worker, mapper):
    sent = worker.matched(photo("Golden Acorn", x=street.BAKERY, sideways=True))
    assert (sent["stage"], sent["width"], sent["height"]) == ("matched", 960, 720)
    assert [sign["match"] for sign in sent["signs"]] == ["Golden Acorn is still there"]
    (sign,) = finding_of(mapper, sent)["evidence"]["signs"]
    (left, top), _, (right, bottom), _ = front("Golden Acorn")[1][0]
    x, y = (sum(axis) / 4 for axis in zip(*sign["outline"], strict=True))
    assert left < x < right and top < y < bottom
    served = Image.open(io.BytesIO(worker.raw(f"photos/{sent['id']}/large.jpg").content))
    assert served.size == (960, 720) and not served.getexif()
    assert all(b"Secret" not in file.read_bytes() for file in Photo.objects.get().folder.iterdir())


def test_case_21_a_photo_without_a_position_is_kept_until_it_is_placed(worker):
    sent = worker.matched(photo("Magpie Books"))
    assert (sent["stage"], sent["lon"], sent["signs"]) == ("unplaced", None, [])
    assert worker.raw(f"photos/{sent['id']}/small.jpg").status_code == 200
    for x, match in ((street.BOOKS + 500, "is not on the map"), (street.BOOKS, "is still there")):
        worker.send("patch", f"photos/{sent['id']}", {"position": point(x, -4)})
        work_off(worker.project)
        (sign,) = worker.get(f"photos/{sent['id']}")["signs"]
        assert sign["match"].endswith(match)
    assert worker.project.findings.filter(state="open").count() == 1


@pytest.mark.parametrize("version", [2, None])
def test_case_15_a_renamed_shop_is_exported_with_its_version_or_not_at_all(
    project, admin, saved, version
):
    admin.load(saved(high_street(version), "map.osm"))
    mapper = Contributor(project, "mapper")
    finding = finding_of(mapper, mapper.matched(photo("Golden Acorn", x=street.BAKERY)))
    correct(mapper, finding, action="rename", place="node/101", name="Cook's <Fish> & Chips")
    admin.post("sources", source="photos", usable=True)
    if version is None:
        with pytest.raises(AssertionError, match="version"):
            mapper.export("osmchange")
        return
    (node,) = ElementTree.parse(mapper.export("osmchange")).findall("modify/node")
    assert (node.get("id"), node.get("version")) == ("101", "2")
    assert node.find("tag[@k='name']").get("v") == "Cook's <Fish> & Chips"


def test_confirming_dates_the_place_and_archives_its_sign_until_it_is_undone(worker, mapper, admin):
    shop = Shop("Golden Acorn", phone="202-555-0147")
    sent = worker.matched(photo(shop, x=street.BAKERY))
    finding = finding_of(mapper, sent)
    plain, detailed = (proposal["detail"] for proposal in finding["proposals"][:2])
    assert plain["details"] == {} and "0147" in detailed["details"]["phone"]
    decision = mapper.decide(finding)
    assert tags_of(worker.project, 101) == street.SHOPS[101][1] | {"check_date": DAY}
    (seen,) = worker.get("photos")["results"]
    assert (seen["stage"], seen["signs"][0]["outcome"]) == ("accepted", "Confirmed Golden Acorn")
    assert Picture.objects.get().place == "node/101"
    worker.send("patch", f"photos/{sent['id']}", {"position": point(0, 0)}, expect=409)

    again = finding_of(mapper, worker.matched(photo(shop, x=street.BAKERY, seed=2)))
    (picture,) = again["evidence"]["places"][0]["pictures"]
    assert mapper.raw(f"pictures/{picture}/sign.jpg")["Content-Type"] == "image/jpeg"
    assert not (settings.DATA_FOLDER / "index.db").exists()  # which is the worker's alone
    mapper.decide(again, "reject")
    assert admin.get("contributors") == [
        {
            "username": worker.user.username,
            "photos": 2,
            "accepted": 1,
            "rejected": 1,
            "acceptance": 0.5,
        }
    ]

    mapper.undo(decision)
    assert not Picture.objects.exists()
    assert worker.get(f"photos/{sent['id']}")["stage"] == "matched"


def test_one_photo_shows_several_shops_which_may_be_areas(worker, mapper):
    sent = worker.matched(photo("Harbour Hotel", "Willow Market", x=street.HOTEL + 30))
    findings = [finding_of(mapper, sent, number) for number in range(2)]
    assert {f["proposals"][0]["detail"]["place"] for f in findings} == {"way/110", "relation/120"}
    for finding in findings:
        assert len(finding["evidence"]["signs"]) == 2
        assert finding["proposals"][0]["preview"]["retagged"][0]["tags"]["check_date"] == DAY
        mapper.decide(finding)
    assert tags_of(worker.project, 120, "relation")["check_date"] == DAY


def test_a_new_shop_is_added_once_however_many_photos_show_it(worker, mapper):
    sent = [worker.matched(photo("Heron Cycles", x=100, seed=seed)) for seed in (1, 2)]
    first, second = (finding_of(mapper, each) for each in sent)
    assert first["sort"] == second["sort"] == "new_place"
    mapper.decide(first)
    node = stored_map(worker.project).nodes[-1]
    assert node.tags["name"].title() == "Heron Cycles" and node.tags["check_date"] == DAY
    assert PLANE.metres([node.lon, node.lat]) == pytest.approx([100, 8], abs=3)

    assert "on the map here already" in mapper.decide(second, expect=400)["detail"]
    work_off(worker.project)
    second = finding_of(mapper, sent[1])
    assert (second["sort"], second["proposals"][0]["detail"]["place"]) == ("known_place", "node/-1")
    mapper.decide(second)
    assert Picture.objects.filter(place="node/-1").count() == 2


def test_a_replacement_retires_the_former_shops_signs(worker, mapper):
    old = photo("Twin Star Video", x=street.VIDEO, taken="2020:01:01 10:00:00")
    mapper.decide(finding_of(mapper, worker.matched(old)))
    finding = finding_of(mapper, worker.matched(photo("Otter Pizza", x=street.VIDEO)))
    assert finding["sort"] == "replaced_place"
    decision = mapper.decide(finding)
    tags = tags_of(worker.project, 102)
    assert tags.pop("name").title() == "Otter Pizza"
    assert tags == {"amenity": "restaurant", "wheelchair": "yes", "check_date": DAY}
    assert Picture.objects.get(retired_by=None).sign.finding_id == finding["id"]
    mapper.undo(decision)
    assert Picture.objects.get().retired_by is None


def test_a_photo_with_no_sign_closes_nothing_unless_a_mapper_says_so(worker, mapper):
    finding = finding_of(mapper, worker.matched(blank(at=point(street.BAKERY, -4), heading=0)))
    assert (finding["sort"], finding["proposals"]) == ("unread_sign", [])
    for wrong in ({"action": "rename"}, {"place": "node/9999"}, {"place": "x"}, {"day": "soon"}):
        correct(mapper, finding, 400, **{"action": "close", "place": "node/101"} | wrong)
    correct(mapper, finding, action="close", place="node/101")
    assert {"disused:shop", "disused:amenity"} <= tags_of(worker.project, 101).keys()
    assert not Picture.objects.exists()


def test_a_project_names_its_recogniser(worker, admin, tmp_path):
    (tmp_path / "thai.onnx").write_bytes(b"not a network")
    failed = admin.load(tmp_path / "thai.onnx", "recogniser")
    assert failed["job"]["message"].startswith("thai.onnx")
    admin.send("patch", "", {"settings": {"places": {"recogniser": failed["id"]}}}, expect=400)

    shipped = next(Path(find_spec("rapidocr").origin).parent.rglob("*rec*.onnx"))
    upload = admin.load(shipped, "recogniser")
    admin.send("patch", "", {"settings": {"places": {"recogniser": upload["id"]}}})
    admin.send("delete", f"uploads/{upload['id']}", expect=409)
    (sign,) = worker.matched(photo("Magpie Books", x=street.BOOKS))["signs"]
    assert sign["match"] == "Magpie Books is still there"
