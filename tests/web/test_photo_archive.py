"""The archive of signs, in the database and in Milvus Lite, and files of places."""
# ruff: noqa: F811

import json
import zipfile

import pytest
from django.conf import settings
from PIL import Image

from ml.places.rendering import Shop, sign_photo
from tests.photos import street
from tests.photos.camera import saved as jpeg
from tests.photos.street import DAY, photo
from tests.web.conftest import stored_map
from tests.web.contributing import blank, finding_of, mapper, tags_of, worker  # noqa: F401
from tests.web.streets import point
from webapp.jobs.models import Job
from webapp.jobs.runner import run_job, work_off
from webapp.photos import archive, index, mirrors, services
from webapp.photos.matchers import matcher_of
from webapp.photos.models import Picture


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


def test_places_off_the_map_stay_out_and_swapped_ones_are_named(worker, admin, tmp_path):
    (lon, lat), path = point(0, 30), tmp_path / "places.csv"
    path.write_text(f"id,name,lat,lon\n1,Swapped,{lon},{lat}\n")
    assert "be swapped" in admin.load(path, "places")["job"]["message"]
    path.write_text(f"id,name,lat,lon\n1,Here,{lat},{lon}\n2,Far,{lat + 1},{lon}\n")
    added, left_out = admin.load(path, "places")["notes"]
    assert added.startswith("New places: 1.") and left_out.endswith("outside the map: 1.")
