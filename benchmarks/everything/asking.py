"""Timing each request on the real server, and each page in a real browser."""

import re
import time
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import requests
from django.db import connection
from django.test import Client as InProcess
from django.test.utils import CaptureQueriesContext
from django.urls import URLResolver, get_resolver
from playwright.sync_api import Browser
from websockets.sync.client import connect

from benchmarks.browser import window
from benchmarks.everything.calls import HASHING, ONCE, READING, WRITING, Call
from benchmarks.everything.record import Record
from benchmarks.everything.scene import Scene
from webapp.site.asgi import sockets

CALLS = READING | WRITING | HASHING | ONCE
_ROUNDS = 3
_USABLE_MS = """async () => {
  const observer = new PerformanceObserver(() => {});
  observer.observe({ type: "longtask", buffered: true });
  const ours = ({ name }) => !name.startsWith("http") || name.startsWith(location.origin);
  const work = [...observer.takeRecords(), ...performance.getEntries().filter(ours)];
  return Math.max(...work.map((entry) => entry.startTime + entry.duration));
}"""


def served() -> set[str]:
    """Each method and address. A page that is no part of the API counts as a GET."""
    return {*_routes(get_resolver().url_patterns, "GET"), *_routes(sockets, "SOCKET")}


def untimed() -> list[str]:
    return sorted(served() - {name.partition(" (")[0] for name in CALLS})


def _routes(entries: Any, usual: str, prefix: str = "") -> Iterator[str]:
    for entry in entries:
        address = prefix + re.sub(r"<\w+:", "<", str(entry.pattern))
        if isinstance(entry, URLResolver):
            yield from _routes(entry.url_patterns, usual, address)
        elif view := getattr(entry.callback, "cls", None):
            methods = set(view().allowed_methods) - {"HEAD", "OPTIONS"}
            yield from (f"{method} {address}" for method in methods)
        else:
            yield f"{'POST' if address == 'sign-out/' else usual} {address}"


class Asker:
    def __init__(self, record: Record, scene: Scene, browser: Browser) -> None:
        self.record, self.scene, self.browser = record, scene, browser
        self.jobs: dict[str, list[float]] = defaultdict(list)

    def time_all(self) -> None:
        size, addresses = self.scene.name, {route.partition(" ")[2] for route in served()}
        for name in CALLS:
            if _parsed(name)[1] in addresses:
                with self.record.trying(size, short(name)):
                    self._time(size, name)
        for task, rounds in self.jobs.items():
            self.record.add("job", size, task, rounds)

    def _time(self, size: str, name: str) -> None:
        sort = "password" if name in HASHING else "request"
        if self.record.wants(sort, size, short(name)):
            rounds = [self._round(name) for _ in range(1 if name in ONCE | HASHING else _ROUNDS)]
            self.record.add(sort, size, short(name), rounds, self._queries(name))
        if _is_page(name) and self.record.wants("page", size, short(name)):
            self.record.add("page", size, short(name), [self._open(name)])

    def _round(self, name: str) -> float:
        method, path, call = self._prepared(name)
        seconds = self._listen(path) if method == "SOCKET" else self._send(method, path, call)
        self._settle()
        return seconds

    def _send(self, method: str, path: str, call: Call) -> float:
        """Until the reply's head has come. The body of an upload counts, on loopback."""
        person = call.person or self.scene.admin
        body = (
            {"json": call.json, "data": call.data, "files": call.files} if method != "GET" else {}
        )
        headers = {"X-CSRFToken": person.csrf_token()}
        reply = person.browser.request(
            method, person.url + path, call.params, headers=headers, allow_redirects=False, **body
        )
        refused_form = method == "POST" and "html" in _type_of(reply) and not reply.is_redirect
        if not reply.ok or refused_form or "next=" in reply.headers.get("Location", ""):
            raise RuntimeError(f"{method} {path}: {reply.status_code} {reply.text[:2000]}")
        return reply.elapsed.total_seconds()

    def _listen(self, path: str) -> float:
        admin, began = self.scene.admin, time.perf_counter()
        headers = {"Authorization": str(admin.script.headers["Authorization"])}
        url = admin.url.replace("http", "ws") + path
        with connect(url, additional_headers=headers, proxy=None) as line:
            line.recv(60)
            return time.perf_counter() - began

    def _queries(self, name: str) -> int | None:
        """The same request once more, in this process."""
        if not name.startswith("GET api/") or name == "GET api/schema":
            return None
        _, path, call = self._prepared(name)
        token = {"Authorization": str(self.scene.admin.script.headers["Authorization"])}
        with CaptureQueriesContext(connection) as queries:
            InProcess(HTTP_HOST="127.0.0.1").get(path, call.params, headers=token)
        return len(queries)

    def _open(self, name: str) -> float:
        """With an empty cache, until the last of its replies has come and been drawn."""
        _, path, call = self._prepared(name)
        with window(self.browser, call.person or self.scene.admin) as context:
            page = context.new_page()
            page.goto(path, wait_until="networkidle", timeout=120_000)
            seconds = page.evaluate(_USABLE_MS) / 1000
        self._settle()
        return seconds

    def _prepared(self, name: str) -> tuple[str, str, Call]:
        (method, address), call = _parsed(name), CALLS[name](self.scene)
        parts = {"project_id": self.scene.project.pk, "kind": "roads", "pk": call.pk} | call.parts
        return method, "/" + re.sub(r"<(\w+)>", lambda part: str(parts[part[1]]), address), call

    def _settle(self) -> None:
        for task, seconds in self.scene.settle():
            self.jobs[task].append(seconds)


def short(name: str) -> str:
    method, _, rest = name.partition(" ")
    return f"{method} /{rest.replace('<project_id>', 'P')}"


def _parsed(name: str) -> tuple[str, str]:
    method, _, rest = name.partition(" ")
    return method, rest.partition(" (")[0]


def _is_page(name: str) -> bool:
    method, address = _parsed(name)
    return method == "GET" and (address.endswith("/") or address in ("", "api/docs"))


def _type_of(reply: requests.Response) -> str:
    return reply.headers.get("Content-Type", "")
