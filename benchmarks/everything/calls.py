"""A request to every address by every method, in the order in which they are timed.

A key is the method and the address, and then any case in brackets. Its function makes what the
request needs, which is not timed.
"""

import math
import secrets
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from benchmarks.everything.inputs import CENTRE, walk
from benchmarks.everything.scene import BACKGROUND, Scene
from benchmarks.installation import Client

API, PAGE = "api/projects/<project_id>", "projects/<project_id>"


@dataclass
class Call:
    pk: int = 0
    json: Any = None
    params: dict[str, Any] | None = None
    data: dict[str, Any] | None = None
    files: dict[str, Any] | None = None
    parts: dict[str, Any] = field(default_factory=dict)
    """Of the address, beside `pk`."""
    person: Client | None = None
    """In place of the admin."""


def _plain(s: Scene) -> Call:
    return Call()


def _file(path: Path, **fields: str) -> Call:
    return Call(files={"file": (path.name, path.read_bytes())}, data=fields)


def _tile(pk: int, zoom: int) -> Call:
    lon, lat = CENTRE[0] + 0.005, math.radians(CENTRE[1] + 0.005)
    x, y = (lon / 360 + 0.5) * 2**zoom, (0.5 - math.asinh(math.tan(lat)) / math.tau) * 2**zoom
    return Call(pk, parts={"z": zoom, "x": int(x), "y": int(y)})


def _new_account(s: Scene, secret: str) -> Call:
    person = s.stranger()
    form = dict.fromkeys(("password1", "password2"), person.password)
    return Call(parts={"secret": secret}, data=form | {"username": person.username}, person=person)


def _invited(s: Scene) -> Call:
    return _new_account(s, s.post("invitations", role="mapper")["link"].split("/")[-2])


def _reset(s: Scene) -> Call:
    """Django moves the token from the address into the session."""
    person, link = s.stranger(), s.post(f"members/{s.last('members')}/reset")["link"]
    *_, uidb64, token, _ = person.browser.get(link).url.split("/")
    form = dict.fromkeys(("new_password1", "new_password2"), person.password)
    return Call(parts={"uidb64": uidb64, "token": token}, data=form, person=person)


def _signed_in(s: Scene) -> Client:
    person = s.stranger()
    person.browser.get(f"{s.site.url}/enter/{s.link()}/")
    return person


def _correction(s: Scene) -> Call:
    finding = s.finding()
    return Call(finding["id"], {"correction": finding["proposals"][0]["detail"]})


def _box(s: Scene) -> list[float]:
    lon, lat = s.busiest
    return [lon, lat, lon + 0.003, lat + 0.002]


def _promoted(s: Scene) -> Call:
    s.promote()
    return Call()


def _in_trial(s: Scene) -> Call:
    s.post(f"models/{s.model}/trial")
    return s.idle(Call())


def _with_automatic_accept(s: Scene) -> Call:
    s.project.decisions.filter(pk=s.decide("accept")).update(automatic=True)
    return Call()


def _route(s: Scene) -> int:
    return s.idle(s.post("/api/routes", line=walk(s.rng, 2000))["id"])


def _sheet(s: Scene) -> int:
    return s.owner.route_files.filter(ready=True, name=s.inputs.raster.name).latest("id").pk


def _sheet_tile(s: Scene, zooms_out: int) -> Call:
    return _tile(_sheet(s), s.owner.route_files.get(pk=_sheet(s)).details["max_zoom"] - zooms_out)


def _legend(s: Scene) -> Call:
    covers = ("water", "forest", "contours", "roads", "other") * 4
    spots = zip(covers, walk(s.rng, 100)[::5], strict=True)
    return Call(_sheet(s), {"legend": [{"cover": c, "lon": x, "lat": y} for c, (x, y) in spots]})


Table = dict[str, Callable[[Scene], Call]]
_PASSWORDS = ("old_password", "new_password1", "new_password2")
_ZOOMS = {"whole map": 10, "district": 14, "street": 17}
_PLAIN = [
    *("health", "", "account/", "account/password/", "routes/", f"{PAGE}/"),
    *(f"{PAGE}/{tab}/" for tab in ("review", "map", "history", "export", "photos", "models")),
    *(f"{PAGE}/{tab}/" for tab in ("data", "settings", "clashes")),
    *(f"api/{path}" for path in ("docs", "schema", "me", "tokens", "projects")),
    *(f"api/routes{path}" for path in ("", "/trees", "/status", "/files")),
    API,
    *(f"{API}/{path}" for path in ("members", "invitations", "backgrounds", "uploads", "jobs")),
    *(f"{API}/{path}" for path in ("findings", "counts", "areas", "authors", "decisions")),
    *(f"{API}/{path}" for path in ("exports", "handover", "batches", "overpass", "clashes")),
    *(f"{API}/{path}" for path in ("photos", "contributors", "archive", "models", "learning")),
    *(f"{API}/learning/<kind>{path}" for path in ("", "/progress")),
]
READING: Table = {
    **{f"GET {address}": _plain for address in _PLAIN},
    **{
        f"GET {API}/{path} ({case})": lambda s, zoom=zoom: Call(params=s.view(zoom))
        for path in ("map", "clusters", "changes", "coverage")
        for case, zoom in _ZOOMS.items()
    },
    **{
        f"GET {API}/{path} (500, far down)": lambda s: Call(params={"limit": 500, "offset": 10**4})
        for path in ("findings", "decisions")
    },
    "SOCKET ws/projects/<project_id>": _plain,
    "GET sign-in/": lambda s: Call(person=s.stranger()),
    "GET setup/<secret>/": lambda s: _new_account(s, s.link(first_admin=True)),
    "GET enter/<secret>/": lambda s: Call(parts={"secret": s.link()}, person=s.stranger()),
    "GET join/<secret>/": _invited,
    "GET reset/<uidb64>/<token>/": _reset,
    f"GET {PAGE}/review/<finding_id>/": lambda s: Call(parts={"finding_id": s.finding()["id"]}),
    f"GET {API}/findings/<pk> (roads)": lambda s: Call(s.finding()["id"]),
    f"GET {API}/findings/<pk> (controls)": lambda s: Call(s.first("findings", kind="controls")),
    f"GET {API}/findings/<pk> (places)": lambda s: Call(s.first("findings", kind="places")),
    f"GET {API}/findings/<pk> (discussed)": lambda s: Call(s.discussed),
    f"GET {API}/findings/<pk>/josm": lambda s: Call(s.finding()["id"]),
    f"GET {API}/decisions/<pk>": lambda s: Call(s.first("decisions", verdict="accept")),
    f"GET {API}/clashes/<pk>": lambda s: Call(s.last("clashes")),
    f"GET {API}/jobs/<pk>": lambda s: Call(s.first("jobs")),
    f"GET {API}/exports/<pk>": lambda s: Call(s.exported),
    f"GET {API}/batches/<pk>/edits.osc": lambda s: Call(s.last("batches")),
    f"GET {API}/batches/<pk>/edits.osm": lambda s: Call(s.last("batches")),
    "GET signed/<token>/edits.osm": lambda s: Call(
        parts={"token": s.post(f"batches/{s.last('batches')}/josm")["url"].split("/")[-2]}
    ),
    **{
        f"GET {API}/imagery/<pk>/<z>/<x>/<y>.png ({case})": lambda s, zoom=zoom: _tile(
            s.first("uploads", purpose="imagery"), zoom
        )
        for case, zoom in _ZOOMS.items()
        if zoom > 10
    },
    f"GET {API}/photos/<pk>": lambda s: Call(s.first("photos")),
    f"GET {API}/photos/<pk>/large.jpg": lambda s: Call(s.first("photos")),
    f"GET {API}/photos/<pk>/small.jpg": lambda s: Call(s.first("photos")),
    f"GET {API}/pictures/<pk>/sign.jpg": lambda s: Call(s.first("pictures")),
    f"GET {API}/places": lambda s: Call(params={"near": "{},{}".format(*s.busiest)}),
    **{
        f"GET {API}/models/<pk>{path}": lambda s: Call(s.model)
        for path in ("", "/file", "/labels", "/gallery")
    },
    "GET api/routes (tree)": lambda s: Call(params={"model": "tree"}),
    "GET api/routes/<pk>": lambda s: Call(s.owner.routes.latest("id").pk),
    "GET api/routes/<pk> (tree)": lambda s: Call(
        s.owner.routes.latest("id").pk, params={"model": "tree"}
    ),
    "GET api/routes/jobs/<pk>": lambda s: Call(s.owner.route_files.earliest("id").job_id),
    "GET api/routes/files/<pk>/sheet/<z>/<x>/<y>.png": lambda s: _sheet_tile(s, 3),
    "GET api/routes/files/<pk>/classes/<z>/<x>/<y>.png": lambda s: _sheet_tile(s, 3),
}
WRITING: Table = {
    "POST sign-out/": lambda s: Call(person=_signed_in(s)),
    "POST api/tokens": lambda s: Call(json={"name": "Script"}),
    "DELETE api/tokens/<pk>": lambda s: Call(s.post("/api/tokens", name="Script")["id"]),
    "POST api/projects": lambda s: Call(json={"name": secrets.token_hex(8)}),
    f"PATCH {API}": lambda s: Call(json={"name": s.name, "settings": {"roads": {"paths": False}}}),
    f"PATCH {API}/members/<pk>": lambda s: Call(s.last("members"), {"role": "admin"}),
    f"POST {API}/members/<pk>/reset": lambda s: Call(s.last("members")),
    f"DELETE {API}/members/<pk>": lambda s: Call(s.last("members")),
    f"POST {API}/invitations": lambda s: Call(json={"role": "mapper"}),
    f"DELETE {API}/invitations/<pk>": lambda s: Call(s.post("invitations", role="mapper")["id"]),
    f"POST {API}/backgrounds": lambda s: Call(json=BACKGROUND),
    f"DELETE {API}/backgrounds/<pk>": lambda s: Call(s.post("backgrounds", **BACKGROUND)["id"]),
    f"POST {API}/uploads": lambda s: _file(s.inputs.map, purpose="refresh"),
    f"PATCH {API}/uploads/<pk>": lambda s: Call(s.unread_upload(), {"options": {}}),
    f"POST {API}/overpass": lambda s: Call(
        json={"box": _box(s)},
        parts={"project_id": s.post("/api/projects", name=secrets.token_hex(8))["id"]},
    ),
    f"POST {API}/runs": _plain,
    f"POST {API}/jobs/<pk>/cancel": lambda s: Call(s.post("runs")["id"]),
    f"POST {API}/boxes": lambda s: Call(json={"box": _box(s)}),
    f"POST {API}/next": lambda s: Call(json={"near": s.busiest}),
    f"POST {API}/next (in a box)": lambda s: Call(json={}, params={"bbox": s.view(14)["bbox"]}),
    f"POST {API}/findings/<pk>/lock": lambda s: Call(s.finding()["id"]),
    f"DELETE {API}/findings/<pk>/lock": lambda s: Call(s.finding()["id"]),
    f"POST {API}/findings/<pk>/preview": _correction,
    f"POST {API}/findings/<pk>/decisions": lambda s: Call(*s.verdict("accept")),
    f"POST {API}/decisions/<pk>/undo": lambda s: Call(s.decide("accept")),
    f"POST {API}/findings/<pk>/comments": lambda s: Call(s.discussed, {"text": "It is."}),
    f"DELETE {API}/comments/<pk>": lambda s: Call(
        s.post(f"findings/{s.discussed}/comments", text="It is.")["id"]
    ),
    f"POST {API}/areas": lambda s: Call(json={"box": _box(s)}),
    f"DELETE {API}/areas/<pk>": lambda s: Call(s.post("areas", box=_box(s))["id"]),
    f"POST {API}/exports": lambda s: Call(json={"format": "findings"}),
    f"POST {API}/sources": lambda s: Call(json={"source": "photos", "usable": True}),
    f"POST {API}/batches/<pk>/josm": lambda s: Call(s.last("batches")),
    f"POST {API}/photos": lambda s: Call(**s.photo()),
    f"PATCH {API}/photos/<pk>": lambda s: Call(s.last("photos"), {"position": CENTRE}),
    f"DELETE {API}/photos/<pk>": lambda s: Call(s.ask("POST", "photos", **s.photo())["id"]),
    f"POST {API}/archive": _plain,
    f"PATCH {API}/learning/<kind>": lambda s: Call(json={"minutes": 1}),
    f"POST {API}/learning/<kind>/retrain": _plain,
    f"POST {API}/learning/<kind>/paper": lambda s: Call(
        json={"name": "dumapper-2"}, parts={"kind": "places"}
    ),
    f"POST {API}/learning/<kind>/rollback": _promoted,
    f"DELETE {API}/learning/<kind>/trial": _in_trial,
    f"PUT {API}/learning/<kind>/automatic": lambda s: Call(json={"precision": 0.98}),
    f"DELETE {API}/learning/<kind>/automatic": _plain,
    f"POST {API}/models": lambda s: _file(s.weights, kind="roads"),
    f"DELETE {API}/models/<pk>": lambda s: Call(s.send("models", s.weights, kind="roads")["id"]),
    f"POST {API}/models/<pk>/compare": lambda s: Call(s.model),
    f"POST {API}/models/<pk>/resume": lambda s: Call(int(s.cancelled_training.split("-")[1])),
    f"POST {API}/models/<pk>/promote": lambda s: Call(s.model, {"force": True}),
    f"POST {API}/models/<pk>/trial": lambda s: Call(s.model, {}),
    "POST api/routes": lambda s: Call(json={"line": walk(s.rng, 2000)}),
    "PATCH api/routes/<pk>": lambda s: Call(_route(s), {"ratings": {"beauty": 4}}),
    "POST api/routes/<pk>/segments": lambda s: Call(_route(s)),
    "DELETE api/routes/<pk>/segments": lambda s: Call(_route(s)),
    "DELETE api/routes/<pk>": lambda s: Call(_route(s)),
    "POST api/routes/files": lambda s: _file(s.inputs.tracks / "0.gpx", kind="tracks"),
    "PATCH api/routes/files/<pk>": _legend,
    "GET api/routes/files/<pk>/classes/<z>/<x>/<y>.png (own legend)": lambda s: _sheet_tile(s, 3),
    "DELETE api/routes/files/<pk>": lambda s: Call(
        s.send("/api/routes/files", s.inputs.raster, kind="sheet")["id"]
    ),
}
HASHING: Table = {
    "POST sign-in/": lambda s: Call(
        data={"username": s.admin.username, "password": s.admin.password}, person=s.stranger()
    ),
    "POST setup/<secret>/": lambda s: _new_account(s, s.link(first_admin=True)),
    "POST join/<secret>/": _invited,
    "POST reset/<uidb64>/<token>/": _reset,
    "POST account/password/": lambda s: Call(data=dict.fromkeys(_PASSWORDS, s.admin.password)),
    f"POST {API}/members": lambda s: Call(
        json={"username": secrets.token_hex(6), "password": secrets.token_hex(), "role": "mapper"}
    ),
}
"""They hash a password, which is meant to be slow."""
ONCE: Table = {
    f"POST {API}/batches/<pk>/withdraw": lambda s: Call(s.last("batches")),
    f"POST {API}/clashes/<pk>": lambda s: Call(s.last("clashes"), {"keep": "ours"}),
    f"POST {API}/learning/<kind>/automatic/undo": _with_automatic_accept,
    f"POST {API}/decisions/undo": lambda s: Call(
        json={"username": s.project.decisions.exclude(user=s.owner).earliest("id").username}
    ),
    f"POST {API}/matches": _plain,
    f"DELETE {API}/uploads/<pk>": lambda s: Call(s.first("uploads", purpose="traces")),
    f"DELETE {API}": _plain,
}
"""They use up what they work on."""
