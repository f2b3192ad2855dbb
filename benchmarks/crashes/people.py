"""People who keep working through every outage, and note what the server has promised them."""

import random
import threading
import time
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import requests
from PIL import Image

from benchmarks.installation import Client, checked
from ml.geo.osm import write_osm
from ml.geo.town import generate_town
from ml.places.photos import as_jpeg
from ml.places.rendering import Shop, invent_names, storefront
from ml.roads.breaking import break_map

_ACTIVE = ("queued", "running")


class People:
    def __init__(
        self, admin: Client, reviewers: Callable[[int], list[Client]], folder: Path
    ) -> None:
        town, _ = break_map(generate_town(1), np.random.default_rng(1), 3)
        assert town.bounds
        self._map, self._centre = folder / "town.osm.pbf", np.reshape(town.bounds, (2, 2)).mean(0)
        write_osm(town.elements(), self._map, town.bounds)
        self.admin, project = admin, admin.create_project("Town", self._map)
        self.api, self._reviewers = f"/api/projects/{project}", reviewers(project)
        self.stopping = threading.Event()
        self.decisions: dict[int, str] = {}
        """The request id of each decision that the server said it had saved."""
        self.undone: set[int] = set()
        self.photos: set[int] = set()
        self.maps: set[int] = set()
        """The projects whose map it said it had received."""
        self.trainings = self.server_errors = 0

    def chores(self) -> list[Callable[[], None]]:
        """Each is to be repeated in a thread of its own."""
        reviews = [lambda person=person: self._review(person) for person in self._reviewers]
        return [*reviews, self._import, self._photograph, self._retrain]

    def _review(self, person: Client) -> None:
        finding = checked(self._answered(lambda: person.post(f"{self.api}/next")))["finding"]
        if finding:
            verdict = "accept" if finding["proposals"] and random.random() < 0.7 else "reject"
            request_id = str(uuid.uuid4())
            reply = self._answered(lambda: person.decide(self.api, finding, verdict, request_id))
            if reply.ok:
                self.decisions[reply.json()["id"]] = request_id
        if not finding or random.random() < 0.5:  # so that work never runs out
            self._undo(random.choice([*self.decisions.copy().keys() - self.undone] or [0]))
        self.stopping.wait(0.2)

    def _undo(self, decision: int) -> None:
        reply = self._answered(lambda: self.admin.post(f"{self.api}/decisions/{decision}/undo"))
        if reply.ok:
            self.undone.add(decision)
            lock = f"{self.api}/findings/{reply.json()['id']}/lock"
            self._answered(lambda: self.admin.delete(lock))

    def _import(self) -> None:
        created = self._answered(
            lambda: self.admin.post("/api/projects", {"name": uuid.uuid4().hex})
        )
        project = checked(created)["id"]
        if self._answered(lambda: self.admin.upload(project, self._map)).status_code in (201, 409):
            self.maps.add(project)
        self._wait(f"/api/projects/{project}")
        self.stopping.wait(5)

    def _photograph(self) -> None:
        name = random.choice(invent_names(12, 0))
        picture = storefront([Shop(name)], random.randrange(2**31), (640, 480)).image
        file = ("photo.jpg", as_jpeg(Image.fromarray(picture)))
        lon, lat = self._centre + np.random.default_rng().normal(0, 3e-4, 2)
        sent: dict[str, Any] = {"data": {"position": f"{lon},{lat}"}, "files": {"file": file}}
        reply = self._answered(lambda: self.admin.post(f"{self.api}/photos", **sent))
        self.photos.add(checked(reply)["id"])
        self.stopping.wait(6)

    def _retrain(self) -> None:
        self.stopping.wait(15)
        path = f"{self.api}/learning/roads/retrain"
        self.trainings += self._answered(lambda: self.admin.post(path, {"minutes": 0.1})).ok
        self._wait(self.api)

    def _wait(self, api: str) -> None:
        while not self.stopping.wait(1):
            jobs = checked(self._answered(lambda: self.admin.get(f"{api}/jobs")))
            if not any(job["state"] in _ACTIVE for job in jobs):
                return

    def _answered(self, request: Callable[[], requests.Response]) -> requests.Response:
        """Send it until there is an answer, as the pages do."""
        while True:
            try:
                if (reply := request()).status_code < 500:
                    return reply
                self.server_errors += reply.status_code != 503
            except requests.RequestException:
                pass
            time.sleep(0.3)
