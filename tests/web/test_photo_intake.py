"""Sending photos: their positions, who sees them, and an account's limits."""
# ruff: noqa: F811

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from tests.photos import street
from tests.photos.street import named, photo
from tests.web.contributing import Contributor, blank, mapper, worker  # noqa: F401
from tests.web.streets import point
from webapp.jobs.models import Job
from webapp.jobs.runner import work_off
from webapp.photos import services
from webapp.photos.models import Photo

HERE = "{},{}".format(*point(street.BAKERY, -4))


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
