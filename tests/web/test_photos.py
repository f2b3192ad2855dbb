"""Photos from upload to verdict, through the real matcher and Milvus Lite."""

import io
import json
import zipfile
from importlib.util import find_spec
from pathlib import Path
from xml.etree import ElementTree

import pytest
from django.conf import settings
from django.db import connection
from django.test.utils import CaptureQueriesContext
from PIL import Image

from ml.places.rendering import Shop, sign_photo
from tests.photos import street
from tests.photos.camera import saved as jpeg
from tests.photos.street import DAY, front, high_street, named, photo
from tests.web.conftest import Person, stored_map
from tests.web.streets import PLANE, point
from webapp.jobs.models import Job
from webapp.jobs.runner import run_job, work_off
from webapp.photos import archive, index, mirrors, services
from webapp.photos.matchers import matcher_of
from webapp.photos.models import Photo, Picture

HERE = "{},{}".format(*point(street.BAKERY, -4))


class Contributor(Person):
    def offer(self, file, expect=None, **fields):
        return self.send("post", "photos", {"file": file, **fields}, expect, format="multipart")

    def matched(self, file, **fields):
        sent = self.offer(file, **fields)
        work_off(self.project)
        return self.get(f"photos/{sent['id']}")

    def raw(self, path):
        return self.client.get(f"/api/projects/{self.project.pk}/{path}")


@pytest.fixture
def worker(project, admin, saved):
    admin.load(saved(high_street()))
    return Contributor(project, "crowdworker")


@pytest.fixture
def mapper(project, worker):
    return Contributor(project, "mapper")


@pytest.fixture
def as_photos_worker(monkeypatch, settings, tmp_path):
    """This process opens the installation's index. Returns a function that runs its jobs."""
    monkeypatch.setattr(index, "owns_index", lambda: True)
    settings.MILVUS_URL = str(tmp_path / "index.db")
    mirrors.close()

    def run_index_jobs():
        while job := Job.objects.filter(task="index", state="queued").first():
            run_job(job.pk)
            assert Job.objects.get(pk=job.pk).state == "done"

    yield run_index_jobs
    mirrors.close(discard=True)


def finding_of(mapper, sent, number=0):
    return mapper.get(f"findings/{sent['signs'][number]['finding']}")


def correct(mapper, finding, expect=None, **said):
    return mapper.decide(finding, expect=expect, correction={"day": DAY} | said)


def tags_of(project, id_, type_="node"):
    return stored_map(project).get((type_, id_)).tags


def blank(number=0, **exif):
    return named(jpeg(Image.new("RGB", (64 + number, 48), "grey"), **exif))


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


def test_a_photo_outside_the_map_proposes_nothing(worker):
    sent = worker.matched(blank(at=(2.35, 48.85)))
    assert sent["stage"] == "unplaced" and "outside" in sent["message"]


@pytest.mark.parametrize(
    ("exif", "fields", "source"),
    [
        ({"at": point(0, 0)}, {"camera": True}, "exif"),
        ({}, {"camera": True}, "browser"),
        ({"taken": "2025:03:04 09:59:00"}, {}, "browser"),
        ({"taken": "2025:03:04 08:00:00"}, {"camera": True}, ""),
        ({}, {}, ""),
        ({}, {"position": HERE}, "pin"),
    ],
)
def test_the_browsers_position_counts_only_for_a_photo_just_taken(worker, exif, fields, source):
    sent = worker.offer(blank(**exif), here=HERE, picked="2025-03-04T10:00:00+02:00", **fields)
    assert (sent["located_by"], sent["lon"] is not None) == (source, bool(source))


def test_a_photo_counts_once_and_only_its_contributor_and_mappers_see_it(worker, mapper, admin):
    sent, other = worker.matched(blank()), Contributor(worker.project, "crowdworker")
    assert worker.offer(blank(), 200)["id"] == sent["id"]
    other.offer(blank(), 409)
    assert Photo.objects.count() == len(list(Photo.objects.get().folder.parent.iterdir())) == 1
    path = f"photos/{sent['id']}"
    assert other.get("photos")["results"] == mapper.get("photos")["results"] == []
    assert [who.raw(f"{path}/large.jpg").status_code for who in (other, mapper)] == [404, 200]
    for method in ("get", "patch", "delete"):
        other.send(method, path, expect=404)
    mapper.send("delete", path, expect=404)
    admin.send("delete", path)


def test_bad_files_are_refused_or_fail_alone(worker):
    refusal = worker.offer(named(b"<svg/>", "a.jpg"), 400)["detail"]
    assert refusal == "a.jpg: is not a JPEG, PNG, WebP or HEIC photo."
    cut = worker.offer(named(photo("Magpie Books").getvalue()[:9000], "cut.jpg"))
    killer = worker.offer(blank(1))
    Photo.objects.filter(pk=killer["id"]).update(tries=3)
    assert worker.matched(blank())["stage"] == "unplaced"
    assert "cut.jpg: cannot be read" in worker.get(f"photos/{cut['id']}")["message"]
    assert worker.get("photos")["stages"] == {"failed": 2, "unplaced": 1}


def test_an_account_has_a_rate_and_a_room(worker, settings):
    settings.PHOTO_STORAGE_BYTES = 3 * len(blank().getvalue()) // 2
    first = worker.offer(blank())
    assert worker.offer(blank(1), 409)["code"] == "storage_full"
    worker.send("delete", f"photos/{first['id']}")
    second = worker.offer(blank(1), 201)
    settings.PHOTOS_PER_HOUR = 2
    worker.offer(blank(1), 200)
    worker.send("delete", f"photos/{second['id']}")
    assert "2 photos an hour" in worker.offer(blank(2), 429)["detail"]


def test_many_photos_share_a_job_and_their_list_makes_no_query_for_each(worker):
    for number in range(14):
        worker.offer(blank(number))
    assert Job.objects.filter(task="match").count() == 1
    Job.objects.filter(task="match").update(state="failed")
    services.resume_matching()
    work_off(worker.project)
    counts = []
    for limit in (14, 1):
        with CaptureQueriesContext(connection) as queries:
            assert worker.get("photos", limit=limit)["stages"] == {"unplaced": 14}
        counts.append(len(queries))
    assert counts[0] == counts[1]


def test_the_places_nearby_come_longest_unchecked_first(worker):
    def listed():
        return [place["name"] for place in worker.get("places", near=HERE)]

    checked = ["Twin Star Video", "Magpie Books"]
    assert listed() == ["Golden Acorn", "Гавань", "Willow Market", *checked]
    worker.matched(photo("Golden Acorn", x=street.BAKERY))
    assert listed() == ["Гавань", "Willow Market", *checked]


def test_deleting_a_photo_takes_its_files_and_vectors(worker, mapper, admin, as_photos_worker):
    project = worker.project
    sent = [worker.matched(photo("Magpie Books", x=street.BOOKS, seed=n)) for n in (1, 2)]
    decision = mapper.decide(finding_of(mapper, sent[0]))
    key = Picture.objects.get().pk
    assert admin.post("matches") == {"photos": 1}
    assert admin.finish(admin.post("archive"))["result"] == {"places": 1}
    mirror = mirrors.opened(project.pk, matcher_of(project))
    assert mirror.differences() == (set(), set()) and mirror.keys == {key}

    for each in sent:
        worker.send("delete", f"photos/{each['id']}")
    assert mirror.differences() == (set(), {key})
    as_photos_worker()
    assert mirrors.client().list_collections() == []
    assert not list((settings.MEDIA_ROOT / str(project.pk)).rglob("*.[jz][pi][gp]"))
    assert not project.signs.exists() and not project.findings.filter(state="open").exists()
    assert tags_of(project, 103)["check_date"] == DAY
    assert admin.get("contributors")[0]["accepted"] == 1
    assert mapper.undo(decision)["state"] == "gone"


def places_zip(folder, photos="signs/a.jpg"):
    rows = ["ID;Name;Lat;Lon;Photos"]
    for id_, name, x, files in (
        ("a", "肯德基", 100, photos),
        ("b", "magpie books", street.BOOKS, ""),
    ):
        lon, lat = point(x, 10)
        rows.append(f"{id_};{name};{lat};{lon};{files}")
    with zipfile.ZipFile(folder / "places.zip", "w") as file:
        file.writestr("town/places.csv", "\r\n".join(rows))
        picture = Image.fromarray(sign_photo(Shop("Lucky Dragon"), 5, wear=0))
        file.writestr("town/signs/a.jpg", jpeg(picture))
    return folder / "places.zip"


def test_a_files_places_are_matched_by_their_archived_photos(
    worker, mapper, admin, tmp_path, as_photos_worker
):
    project = worker.project
    upload = admin.load(places_zip(tmp_path), "places")
    assert upload["notes"] == ["New places: 1. On the map already: 1. Archived photos: 1."]
    assert tags_of(project, -1) == {"name": "肯德基", "ref": "a", "shop": "yes"}
    as_photos_worker()
    made = Picture.objects.get()

    Picture.objects.update(version="older", vector=b"of another space")
    mirrors.close()
    for file in (tmp_path / "index.db").rglob("*.json"):
        file.write_text("{cut")
    sent = worker.matched(photo("Lucky Dragon", x=100))
    assert sent["stage"] == "waiting"  # the damaged index has been discarded
    services.resume_matching()
    work_off(project)
    assert worker.get(f"photos/{sent['id']}")["signs"][0]["match"] == "肯德基 is still there"
    assert Picture.objects.get().version == made.version

    admin.finish(admin.post("archive"))
    with zipfile.ZipFile(archive.zip_of(project)) as packed:
        (feature,) = json.loads(packed.read("places.geojson"))["features"]
        assert packed.read(feature["properties"]["photos"]) == made.path.read_bytes()
    again = admin.load(archive.zip_of(project), "places")
    assert again["notes"][0].startswith("New places: 0. On the map already: 1.")

    for each in (again, upload):
        admin.send("delete", f"uploads/{each['id']}")
    work_off(project)
    assert -1 not in stored_map(project).nodes and not Picture.objects.exists()
    assert worker.get(f"photos/{sent['id']}")["signs"][0]["match"].endswith("not on the map")


def test_a_deleted_projects_index_is_dropped(worker, admin, tmp_path, as_photos_worker):
    admin.load(places_zip(tmp_path), "places")
    as_photos_worker()
    assert len(mirrors.client().list_collections()) == 1
    admin.send("delete", "")
    as_photos_worker()
    assert mirrors.client().list_collections() == []


def test_a_file_of_places_opens_no_photo_outside_its_zip(worker, admin, tmp_path):
    (tmp_path / "private.jpg").write_bytes(blank().getvalue())
    upload = admin.load(places_zip(tmp_path, tmp_path / "private.jpg"), "places")
    assert "private.jpg of place a is not with it" in upload["job"]["message"]
    assert not Picture.objects.exists() and -1 not in stored_map(worker.project).nodes


def test_a_project_names_its_recogniser_and_its_matcher(worker, admin, tmp_path):
    (tmp_path / "thai.onnx").write_bytes(b"not a network")
    failed = admin.load(tmp_path / "thai.onnx", "recogniser")
    assert failed["job"]["message"].startswith("thai.onnx")
    admin.send("patch", "", {"settings": {"places": {"recogniser": failed["id"]}}}, expect=400)

    shipped = next(Path(find_spec("rapidocr").origin).parent.rglob("*rec*.onnx"))
    upload = admin.load(shipped, "recogniser")
    chosen = {"recogniser": upload["id"], "matcher": "dumapper-1"}
    admin.send("patch", "", {"settings": {"places": chosen}})
    admin.send("delete", f"uploads/{upload['id']}", expect=409)
    (sign,) = worker.matched(photo("Magpie Books", x=street.BOOKS))["signs"]
    assert sign["match"] == "Magpie Books is still there"
    assert worker.project.findings.get().model == "dumapper-1"


def test_places_off_the_map_stay_out_and_swapped_ones_are_named(worker, admin, tmp_path):
    (lon, lat), path = point(0, 30), tmp_path / "places.csv"
    path.write_text(f"id,name,lat,lon\n1,Swapped,{lon},{lat}\n")
    assert "are swapped" in admin.load(path, "places")["job"]["message"]
    path.write_text(f"id,name,lat,lon\n1,Here,{lat},{lon}\n2,Far,{lat + 1},{lon}\n")
    added, left_out = admin.load(path, "places")["notes"]
    assert added.startswith("New places: 1.") and left_out.endswith("outside the map: 1.")
