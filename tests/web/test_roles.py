"""Every address and WebSocket, tried by everyone."""

import re

import pytest
from django.test import Client
from django.urls import URLResolver, get_resolver

from tests.web.access import API, sockets
from tests.web.access.table import LEAST_NEEDED, TRIES, address, every_sort_of_row
from tests.web.conftest import Person
from tests.web.streets import streets
from webapp.accounts.models import User
from webapp.accounts.tokens import create_token
from webapp.mapdata.models import Project
from webapp.projects import deleting
from webapp.site import asgi

VISITORS = ["anyone", "signed in", "crowdworker", "mapper", "admin", "installation's admin"]
"""In rising order. The one who is only signed in is an admin of another project."""
EVERYWHERE = {"bbox": "10.99,47.99,11.01,48.01", "zoom": 17, "near": "11,48"}


def routes(entries, prefix="", method="ANY"):
    for entry in entries:
        route = prefix + re.sub(r"<\w+:", "<", str(entry.pattern))
        if isinstance(entry, URLResolver):
            yield from routes(entry.url_patterns, route)
        elif view := getattr(entry.callback, "cls", None):
            yield route, set(view().allowed_methods) - {"HEAD", "OPTIONS"}
        else:
            yield route, {method}


def test_every_route_and_socket_is_listed():
    served = [*routes(get_resolver().url_patterns), *routes(asgi.sockets, method="SOCKET")]
    assert dict(served) == {route: set(methods) for route, methods in LEAST_NEEDED.items()}


def user_for(visitor, project):
    if visitor == "installation's admin":
        return User.objects.create_superuser("root")
    if visitor == "signed in":
        return Person(Project.objects.create(name="Other"), "admin").user
    return None if visitor == "anyone" else Person(project, visitor).user


def status_of(client, method, url, headers):
    """A socket has only one way to refuse, which counts as 0."""
    if method == "SOCKET":
        browser = {"cookie": sockets.cookie_of(client), "origin": f"http://{sockets.HOST}"}
        return 101 if sockets.first_message(url, **headers or browser) else 0
    reply = client.generic("GET" if method == "ANY" else method, url, headers=headers)
    return 401 if reply.get("Location", "").startswith("/sign-in/?next=") else reply.status_code


def is_right(status, visitor, route, method):
    if VISITORS.index(visitor) >= VISITORS.index(LEAST_NEEDED[route][method]):
        names_a_row = "<" in route.replace("<project_id>", "")
        return status in range(1, 500) and status not in (401, 403, 404 * (not names_a_row))
    if method == "SOCKET":
        return status == 0
    if visitor == "signed in" and "project_id" in route:
        return status == 404
    return status == (401 if visitor == "anyone" else 403)


@pytest.mark.parametrize("visitor", VISITORS)
def test_each_visitor_gets_only_what_their_role_allows(project, mapper, visitor):
    user, browser, wrong = user_for(visitor, project), Client(), {}
    secret = create_token(user, "Script")[1] if user else "mapmend_made_up"
    if user:
        browser.force_login(user)
    for route, method in TRIES:
        ways = {"cookie": (browser, {})}
        if method != "ANY" and (route, method) != (API, "DELETE"):
            ways["token"] = (Client(), {"authorization": f"Bearer {secret}"})
        for way, (client, headers) in ways.items():
            status = status_of(client, method, address(route, project.pk), headers)
            if not is_right(status, visitor, route, method):
                wrong[method, route, way] = status
    assert wrong == {}


@pytest.mark.parametrize("origin", ["http://localhost:8001", "http://other.example", "null", None])
def test_a_socket_takes_a_cookie_from_no_other_origin(project, admin, client, origin):
    client.force_login(admin.user)
    path, cookie = f"/ws/projects/{project.pk}", sockets.cookie_of(client)
    assert sockets.first_message(path, cookie=cookie, origin=f"https://{sockets.HOST}")
    assert not sockets.first_message(path, cookie=cookie, **{"origin": origin} if origin else {})
    assert not sockets.first_message("/ws/other", cookie=cookie, origin=f"http://{sockets.HOST}")


def all_that_is_shown(user, project_id, ids):
    client, shown = Client(), []
    client.force_login(user)
    for route, method in TRIES:
        url = address(route, project_id, ids)
        if method == "SOCKET":
            token = f"Bearer {create_token(user, 'Script')[1]}"
            shown.append(sockets.first_message(url, authorization=token) or "")
        elif method in ("GET", "ANY") and route != "api/schema":
            shown.append(client.get(url, EVERYWHERE).getvalue().decode("latin-1"))
    return " ".join(shown)


def test_nothing_of_a_project_shows_through_another_or_to_too_low_a_role(
    project, admin, mapper, saved, tmp_path
):
    ids = every_sort_of_row(admin, mapper, tmp_path)
    outsider = Person(Project.objects.create(name="Other"), "admin")
    outsider.load(saved(streets(), "other.osm.pbf"))
    for route, method in TRIES:
        if "<pk>" in route:
            if method == "GET":
                own = admin.client.get(address(route, project.pk, ids))
                assert own.status_code != 404, route
            outsider.send(method.lower(), address(route, outsider.project.pk, ids), expect=404)
    assert [listed["name"] for listed in outsider.get("/api/projects")] == ["Other"]

    of_mappers = {"Planted.", "Why?", "tiles.example", mapper.user.username}
    of_admins = {"map.osm.pbf", "Admin's own"}
    for person, expected in (
        (admin, of_mappers | of_admins),
        (Person(project, "mapper"), of_mappers),
        (Person(project, "crowdworker"), set()),
        (outsider, set()),
    ):
        shown = all_that_is_shown(person.user, person.project.pk, ids)
        assert {word for word in of_mappers | of_admins if word in shown} == expected


def test_a_deleted_project_is_out_of_reach_while_its_rows_wait(
    project, admin, mapper, tmp_path, monkeypatch
):
    monkeypatch.setattr(deleting, "_BATCH", 1)
    ids, root = every_sort_of_row(admin, mapper, tmp_path), Client()
    root.force_login(User.objects.create_superuser("root"))
    admin.send("delete", "")
    assert project.findings.exists()
    own = [(route, method) for route, method in TRIES if "project_id" in route]
    answers = {
        status_of(root, method, address(route, project.pk, ids), {}) for route, method in own
    }
    assert answers == {0, 404}
    again = root.post("/api/projects", {"name": project.name}, "application/json").json()
    deleting.purge_deleted()
    assert [each.pk for each in Project._base_manager.all()] == [again["id"]]


def test_a_mapper_cancels_only_their_own_jobs(admin, mapper):
    mapper.post(f"jobs/{admin.post('runs')['id']}/cancel", 403)
    own = mapper.post("exports", format="osm")
    assert mapper.post(f"jobs/{own['id']}/cancel")["state"] == "cancelled"
