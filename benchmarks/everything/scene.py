"""A project in the installation, and the rows that its commands and requests need.

The server has no workers, so no job takes the processor while a request is timed.
"""

import io
import secrets
import time
import uuid
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from django.db.models import Q
from PIL import Image

from benchmarks.everything.inputs import CENTRE, CITY, SEED, Inputs, walk
from benchmarks.installation import Client, Installation, checked
from webapp.accounts.models import User
from webapp.accounts.services import create_link
from webapp.jobs.models import ACTIVE, Job
from webapp.jobs.runner import run_job
from webapp.jobs.services import cancel
from webapp.mapdata.models import Project

BACKGROUND = {"type": "xyz", "name": "Aerial", "url": "https://tiles.example/{z}/{x}/{y}"}
_DECISIONS = 24
_FIRST_TOWNS = "kind=roads&bbox=-30.016,44.991,-29.952,45.026"
"""Four of them. The time that retraining takes grows with the area that was reviewed."""
_WORK = """
from webapp.jobs.runner import run_job
while job := Job.objects.filter(state="queued").order_by("id").first():
    run_job(job.pk)
"""


class Scene:
    def __init__(self, site: Installation, name: str, inputs: Inputs) -> None:
        self.site, self.name, self.inputs, self.admin = site, name, inputs, site.admin
        self.owner: Any = User.objects.get(username=site.admin.username)
        self.busiest = CITY if inputs.city else CENTRE
        self.rng = np.random.default_rng(SEED)

    @cached_property
    def project(self) -> Any:
        return Project.objects.get(name=self.name)

    def ask(self, method: str, path: str, json: Any = None, **more: Any) -> Any:
        """A path is relative to the project, unless it starts with a slash."""
        path = path if path[0] == "/" else f"/api/projects/{self.project.pk}/{path}"
        return checked(self.admin.request(method, path, json, **more))

    def post(self, path: str, **json: Any) -> Any:
        return self.ask("POST", path, json)

    def send(self, path: str, file: Path, **fields: str) -> Any:
        return self.ask("POST", path, data=fields, files={"file": (file.name, file.read_bytes())})

    def furnish(self) -> None:
        """One row of each sort, made as a user would make it."""
        for number in range(_DECISIONS):
            self.decide("reject" if number % 3 == 0 else "accept", _FIRST_TOWNS)
        self.site.add_member(self.project.pk, "mapper")
        self.post("invitations", role="mapper")
        self.post("backgrounds", **BACKGROUND)
        self.post("areas", box=[0, 5, 1, 6])
        self.post(f"findings/{self.discussed}/comments", text="Is this a gate?")
        self.post("exports", format="josm")
        self.post("/api/routes", line=walk(self.rng, 500))
        self.send("/api/routes/files", self.inputs.raster, kind="sheet")
        for row in self.inputs.photos.read_text().split()[1:4]:
            name, _, position = row.partition(",")
            self.send("photos", self.inputs.folder / name, position=position)
        self.site.shell(_WORK)
        self.decide("accept", "kind=places")
        self.post("archive")
        self.site.shell(_WORK)

    def settle(self) -> Iterator[tuple[str, float]]:
        """Run the jobs that somebody waits for, with their times, and cancel the others."""
        for job in Job.objects.filter(state="queued", queue="interactive").order_by("id"):
            began = time.perf_counter()
            run_job(job.pk)
            yield job.task, time.perf_counter() - began
        self.idle()
        User.objects.update(is_superuser=Q(pk=self.owner.pk))

    def idle(self, result: Any = None) -> Any:
        cancel(Job.objects.filter(state__in=ACTIVE))
        return result

    def finding(self, query: str = "kind=roads") -> dict[str, Any]:
        """The next that has a proposal."""
        held: list[int] = []
        while not (found := self.post(f"next?{query}", held=held)["finding"])["proposals"]:
            held.append(found["id"])
        return self.idle(found)

    def verdict(self, verdict: str, query: str = "kind=roads") -> tuple[int, dict[str, Any]]:
        finding, said = self.finding(query), {"request_id": str(uuid.uuid4()), "verdict": verdict}
        return finding["id"], said | {"proposal": finding["proposals"][0]["id"]}

    def decide(self, verdict: str, query: str = "kind=roads") -> int:
        finding, said = self.verdict(verdict, query)
        return self.idle(self.post(f"findings/{finding}/decisions", **said)["id"])

    @cached_property
    def discussed(self) -> int:
        return self.project.findings.filter(state="rejected").earliest("id").pk

    def first(self, rows: str, **filters: Any) -> int:
        return getattr(self.project, rows).filter(**filters).earliest("id").pk

    def last(self, rows: str, **filters: Any) -> int:
        return getattr(self.project, rows).filter(**filters).latest("id").pk

    @property
    def model(self) -> int:
        """The retrained one, neither promoted nor in a test."""
        self.project.promotions.all().delete()
        self.project.trials.filter(ended=None).delete()
        return self.first("versions")

    @property
    def model_name(self) -> str:
        return f"roads-{self.model}"

    @property
    def weights(self) -> Path:
        return self.project.versions.earliest("id").path

    def promote(self) -> None:
        self.idle(self.post(f"models/{self.model}/promote", force=True))

    @property
    def promoted_name(self) -> str:
        """The project's, once it has a model to roll back."""
        self.promote()
        return self.name

    @property
    def cancelled_training(self) -> str:
        return self.idle(self.post("learning/roads/retrain", minutes=0.02)["name"])

    @property
    def backup(self) -> Path:
        if not (path := self.inputs.folder / "backup.zip").exists():
            self.site.command("backup", path)
        return path

    @cached_property
    def exported(self) -> int:
        run_job(job := self.post("exports", format="controls_csv")["id"])
        return job

    def unread_upload(self) -> int:
        return self.idle(self.send("uploads", self.inputs.places, purpose="places")["id"])

    def stranger(self) -> Client:
        """Somebody who is not signed in."""
        person = Client(self.site.url, secrets.token_hex(6), secrets.token_urlsafe())
        person.browser.get(f"{self.site.url}/sign-in/")
        return person

    def link(self, first_admin: bool = False) -> str:
        """The secret of a one-time link. `settle` gives the installation its admin back."""
        User.objects.filter(pk=self.owner.pk).update(is_superuser=not first_admin)
        return create_link(None if first_admin else self.owner).split("/")[2]

    def photo(self) -> dict[str, Any]:
        """The form for a new one, as large as a phone's."""
        taken = io.BytesIO(self._phone_photo + secrets.token_bytes())
        return {
            "files": {"file": ("shop.jpg", taken)},
            "data": {"position": "{},{}".format(*CENTRE)},
        }

    @cached_property
    def _phone_photo(self) -> bytes:
        side = self.inputs.pixels // 8
        noise = Image.fromarray(self.rng.integers(0, 256, (2 * side, 2 * side, 3), np.uint8))
        noise.resize((6 * side, 4 * side)).save(file := io.BytesIO(), "JPEG", quality=92)
        return file.getvalue()

    def view(self, zoom: int) -> dict[str, Any]:
        """A window of 1400 × 900 px on the busiest place."""
        half = np.array([700, 320]) * 360 / 256 / 2**zoom
        return {
            "bbox": ",".join(map(str, [*self.busiest - half, *self.busiest + half])),
            "zoom": zoom,
        }
