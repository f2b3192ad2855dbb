"""No upload writes outside its folder, or makes its reader open another file or a URL."""

import json
import sys
from contextlib import suppress

import pytest
import rasterio
from django.conf import settings
from django.test.client import BOUNDARY, MULTIPART_CONTENT
from django.urls import get_resolver
from rasterio.errors import RasterioError

from tests.guards import baits
from tests.guards.outside import watched
from tests.web.conftest import Person
from webapp.accounts.access import UserView
from webapp.jobs.models import Job
from webapp.jobs.runner import run_job
from webapp.mapdata.models import Project
from webapp.routes.models import Source

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs inotify")

DOORS = {
    ("uploads", "map"): baits.maps,
    ("uploads", "evidence"): baits.rasters,
    ("uploads", "traces"): baits.traces,
    ("uploads", "imagery"): baits.rasters,
    ("uploads", "places"): baits.places,
    ("uploads", "recogniser"): baits.recognisers,
    ("uploads", "refresh"): baits.refreshes,
    ("uploads", "findings"): baits.findings,
    ("/api/routes/files", "tracks"): baits.tracks,
    ("/api/routes/files", "sheet"): baits.rasters,
    ("/api/routes/files", "elevation"): baits.rasters,
    ("/api/routes/files", "extract"): baits.osm,
    ("models", "roads"): baits.weights,
    ("models", "controls"): baits.weights,
    ("models", "places"): baits.weights,
    ("photos", ""): baits.photos,
}
"""Each address that takes a file, with the file's purpose or kind."""
TILE = "17/69541/45559.png"


@pytest.fixture
def outside(tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    (folder := tmp_path / "outside").mkdir()
    baits.write_markers(folder)
    with watched(folder) as outside:
        yield outside


def send(person, door, name, content, options):
    """The form is written out here, since Django's client would tidy the file's name."""
    path, sort = door
    fields = {"purpose": sort, "kind": sort, "options": json.dumps(options)}
    parts = [(f'"{field}"', value.encode()) for field, value in fields.items()]
    body = b"".join(
        f"--{BOUNDARY}\r\nContent-Disposition: form-data; name={head}\r\n\r\n".encode()
        + data
        + b"\r\n"
        for head, data in [*parts, (f'"file"; filename="{name}"', content)]
    )
    url = path if path[0] == "/" else f"/api/projects/{person.project.pk}/{path}"
    return person.client.generic("POST", url, body + f"--{BOUNDARY}--".encode(), MULTIPART_CONTENT)


def read(person, door, bait):
    """Upload it, run its job and look at it. Returns all that was said of it."""
    reply = send(person, door, *bait)
    if reply.status_code != 201:
        assert reply.status_code == 400, reply.content
        return reply.json()["detail"]
    job = Job.objects.latest("id")
    run_job(job.pk)
    job.refresh_from_db()
    if job.state == "done" and door[1] in ("imagery", "sheet"):
        own = f"/api/projects/{person.project.pk}/imagery/{{}}/{TILE}"
        url = own if door[1] == "imagery" else f"/api/routes/files/{{}}/sheet/{TILE}"
        assert person.client.get(url.format(reply.json()["id"])).status_code < 300
    Job.objects.filter(state="queued").delete()
    if job.state == "done" and door[1] == "map":
        person.project = Project.objects.create(name=f"After {job.pk}")
        person.project.members.create(user=person.user, role="admin")
    return job.message


def test_every_way_in_is_listed():
    get_resolver().check()  # which imports every view
    takers = {view.__name__ for view in _views(UserView) if hasattr(view, "max_bytes")}
    assert takers == {"Uploads", "Files", "Models", "Photos"}
    assert {sort for _, sort in DOORS} == {
        *settings.IMPORTERS,
        *Source.Kind.values,
        *settings.KINDS,
        "",
    }


def _views(base):
    return [view for child in base.__subclasses__() for view in (child, *_views(child))]


def test_a_careless_reader_is_noticed(outside, tmp_path):
    for target, way in ((outside.folder, "file"), (outside.url, "request")):
        (tmp_path / "a.tif").write_bytes(baits.raster_vrt(f"{target}/marker"))
        with suppress(RasterioError), rasterio.open(tmp_path / "a.tif") as dataset:
            dataset.read()
        assert outside.reached() == {way}


@pytest.mark.filterwarnings("ignore")
def test_no_upload_reaches_another_file_or_a_url(admin, mapper, outside):
    founder, wrong = Person(Project.objects.create(name="Empty"), "admin"), {}
    for door, kinds in DOORS.items():
        for target in (outside.folder, outside.url):
            for bait in kinds(f"{target}/marker"):
                outside.reached()  # making the bait does not count
                said = read(founder if door[1] == "map" else admin, door, bait)
                if ways := outside.reached() | ({said} if "unexpected" in said else set()):
                    wrong[door[1], bait[0]] = ways
    assert not wrong, "\n".join(map(str, wrong.items()))


def test_a_files_name_cannot_lead_out_of_its_folder(admin, mapper, outside):
    climbing = "../" * 20 + f"{outside.folder}/written.tif"
    names = [f"{outside.folder}/written.tif", climbing, climbing.replace("/", "\\"), "..", "?"]
    for door in (("uploads", "imagery"), ("/api/routes/files", "sheet"), ("models", "roads")):
        for name in (*names, ". .", "a\0.tif", "..%2F..%2Fa.tif"):
            reply = send(admin, door, name, b"written", {})
            assert reply.status_code == 201 or reply.json()["code"] == "invalid", name
    assert not outside.reached()
    root = settings.MEDIA_ROOT
    kept = {path.relative_to(root) for path in root.rglob("*") if path.is_file()}
    assert {path.parts[0] for path in kept} == {str(admin.project.pk), "routes"}
    assert len({path.parent for path in kept}) == len(kept)
