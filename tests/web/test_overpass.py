import threading
from types import SimpleNamespace

import pytest
from filelock import FileLock

from ml.errors import InputError
from ml.geo import overpass
from ml.geo.osm import read_osm
from ml.graph.edits import DeleteWay, SetTags
from ml.graph.elements import Box
from ml.runtime.progress import silent
from tests.web.conftest import stored_map
from tests.web.overpass import error_page, overpass_server, taken
from tests.web.streets import point, streets
from tests.web.world import World
from webapp.jobs.runner import run_job
from webapp.jobs.services import cancel
from webapp.upstream import downloads

BOX = [*point(-300, -250), *point(450, 250)]


@pytest.fixture
def server(settings):
    with overpass_server(streets()) as server:
        settings.OVERPASS_URL = server.url
        yield server


@pytest.fixture
def waited(monkeypatch):
    seconds = []
    monkeypatch.setattr(overpass, "time", SimpleNamespace(sleep=seconds.append))
    return seconds


def fetch(server, tmp_path):
    overpass.Server(server.url, silent).download(Box(*BOX), tmp_path / "reply.osm")
    return read_osm(tmp_path / "reply.osm")


def download(admin, **body):
    """The download's job, once what it brought has been read."""
    run_job(id_ := admin.post("overpass", **body)["id"])
    for job in admin.project.jobs.filter(task="import"):
        run_job(job.pk)
    cancel(admin.project.jobs.all())
    admin.project.refresh_from_db()
    return admin.get(f"jobs/{id_}")


def test_a_box_becomes_the_map_and_the_same_request_refreshes_it(project, admin, server, tmp_path):
    assert download(admin, box=BOX)["state"] == "done"
    assert stored_map(project) == streets()
    assert project.map.versioned and project.map.bounds == pytest.approx(BOX, abs=2e-7)
    assert admin.get("uploads")[0]["licence"] == "ODbL"
    ((path, agent, _),) = server.asked
    assert path == "/api/interpreter" and agent.startswith("mapmend/")

    World(server.map, tmp_path).edit(SetTags("way", 2, {"lanes": "2"}), DeleteWay(3))
    admin.post("overpass", 409, box=BOX)
    download(admin)
    assert stored_map(project) == server.map
    assert server.asked[0] == server.asked[1]


def test_without_a_server_it_says_how_to_set_one(admin):
    assert not admin.get("overpass")["configured"]
    assert "MAPMEND_OVERPASS_URL" in admin.post("overpass", 409, box=BOX)["detail"]


def test_boxes_that_overpass_should_not_get_are_refused(admin, server):
    for box, cause in [
        ([11, 48, 12, 49], "500 km² at most"),
        ([179.99, 0, -179.99, 0.01], "180th meridian"),
        ([11, 48, 11, 48.1], "no area"),
        (None, "Give the box"),
    ]:
        assert cause in admin.post("overpass", 400, **({"box": box} if box else {}))["detail"]
    admin.post("overpass", box=BOX)
    assert "under way" in admin.post("overpass", 409, box=BOX)["detail"]
    assert server.asked == []


def test_a_partial_reply_leaves_the_map_alone(project, admin, server):
    download(admin, box=BOX)
    server.mishaps = [remark("runtime error: Query timed out in &quot;print&quot; at line 1.")]
    assert "ran out of time" in download(admin)["message"]
    assert stored_map(project) == streets() and len(admin.get("uploads")) == 1


def test_one_query_is_sent_at_a_time(admin, server, settings):
    other, steps = FileLock(settings.DATA_FOLDER / "overpass.lock"), []

    def watch(step, _):
        steps.append(step)
        if len(steps) == 2:
            assert server.asked == []
            other.release()

    other.acquire()
    run_job(admin.post("overpass", box=BOX)["id"], watch)
    assert steps[:2] == ["Waiting for another download"] * 2 and len(server.asked) == 1


def test_a_days_allowance_holds_on_a_shared_server(admin, server, monkeypatch):
    monkeypatch.setattr(downloads, "MAX_DAILY_BYTES", 100)
    download(admin, box=BOX)
    assert "Try tomorrow" in download(admin)["message"]
    server.statuses = ["Rate limit: 0\n"]
    assert download(admin)["state"] == "done"


def test_it_waits_for_a_slot_and_for_a_busy_server(server, waited, tmp_path):
    server.statuses = [taken(7), taken(40)]
    server.mishaps = [
        lambda _: (429, error_page("runtime error: rate_limited.")),
        lambda _: (504, b"", {"Retry-After": "33"}),
        lambda _: (200, error_page("The server is probably too busy to handle your request.")),
        lambda _: (200, error_page("Dispatcher_Client::request_read_and_idx::duplicate_query")),
    ]
    assert fetch(server, tmp_path) == streets()
    assert sum(waited) == 7 + 40 + 33 + 60 + 120


@pytest.mark.parametrize(("headers", "tries"), [({}, 5), ({"Retry-After": "3600"}, 1)])
def test_it_gives_up_on_a_server_that_stays_busy(server, waited, tmp_path, headers, tries):
    server.mishaps = [lambda _: (429, b"", headers)] * 9
    with pytest.raises(InputError, match="too busy"):
        fetch(server, tmp_path)
    assert len(server.asked) == tries and sum(waited) <= overpass.MAX_WAIT_S


def remark(text):
    return lambda xml: (200, xml.split(b"<way")[0] + f"<remark> {text} </remark></osm>".encode())


@pytest.mark.parametrize(
    ("mishap", "cause"),
    [
        (remark("runtime error: Query run out of memory using about 512 MB."), "out of memory"),
        (remark("runtime error: Tag &lt;x&gt; is new."), "says: runtime error: Tag <x> is new."),
        (lambda xml: (200, xml.split(b"<way")[0]), "broke off"),
        (lambda xml: (200, xml[:500], {"Content-Length": len(xml)}), "broke off"),
        (lambda _: (200, b""), "broke off"),
        (lambda _: (200, b"<html>Welcome</html>"), "did not send OpenStreetMap data"),
        (lambda _: (400, error_page("line 1: parse error")), "parse error"),
        (lambda _: (406, b"<html>Not Acceptable</html>"), "shut this machine out"),
        (lambda _: (302, b"", {"Location": "/elsewhere"}), "status 302"),
        (lambda xml: (200, xml * 1000), "sends over 1 MB"),
    ],
)
def test_each_bad_reply_has_its_message(server, tmp_path, monkeypatch, mishap, cause):
    monkeypatch.setattr(overpass, "MAX_REPLY_BYTES", 2**20)
    server.mishaps = [mishap]
    with pytest.raises(InputError, match=cause):
        fetch(server, tmp_path)


def test_a_silent_server_times_out(server, tmp_path, monkeypatch):
    monkeypatch.setattr(overpass, "QUERY_S", 0.1)
    monkeypatch.setattr(overpass, "_PATIENCE_S", 0)
    given_up = threading.Event()
    server.mishaps = [lambda xml: given_up.wait(60) and (200, xml)]
    with pytest.raises(InputError, match="did not answer in time"):
        fetch(server, tmp_path)
    given_up.set()
