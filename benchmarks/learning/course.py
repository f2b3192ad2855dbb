"""What the parts of the learning benchmark share: reviewing, retraining and promoting by API."""

import math
import time
import uuid
from collections.abc import Callable, Iterator
from itertools import chain, cycle
from pathlib import Path
from typing import Any

from benchmarks.installation import Installation, checked
from ml.geo.osm import write_osm
from ml.graph.elements import Box
from ml.graph.map import Map

MOST_DECISIONS = 300
_BAND, _REVIEWED = 0.05, 0.03
"""In degrees of longitude: of each band, the western part is reviewed and the rest never is."""

Json = dict[str, Any]
Reviewer = Callable[[Json], Json]
"""From a finding, as the page gets it, to the fields of a decision."""
REJECT: Json = {"verdict": "reject"}


def is_reviewed(lon: float) -> bool:
    return lon % _BAND < _REVIEWED


def accept(proposal: Json, correction: Json | None = None) -> Json:
    return {"verdict": "accept", "proposal": proposal["id"], "correction": correction}


class Course:
    """One kind of finding in a new project."""

    def __init__(self, site: Installation, kind: str, map_: Map, scratch: Path) -> None:
        write_osm(map_.elements(), path := scratch / f"{uuid.uuid4()}.osm.pbf", map_.bounds)
        self.admin, self.kind = site.admin, kind
        self.project = site.admin.create_project(kind, path)
        self.api = f"/api/projects/{self.project}"
        lons = [node.lon for node in map_.nodes.values()]
        bands = range(math.floor(min(lons) / _BAND), math.ceil(max(lons) / _BAND))
        self._strips = [Box(n * _BAND, -90, n * _BAND + _REVIEWED, 90) for n in bands]

    def ask(self, method: str, path: str, body: Any = None, **query: Any) -> Any:
        return checked(self.admin.request(method, f"{self.api}/{path}", body, params=query))

    def settle(self) -> None:
        for job in self.admin.wait(self.project, 1800, pause=0.5):
            if job["state"] == "failed":
                raise RuntimeError(f"{job['title']}: {job['message']}")

    def open_findings(self, **filters: Any) -> Iterator[Json]:
        """In brief."""
        filters |= {"kind": self.kind, "state": "open", "limit": 500}
        count = self.ask("GET", "findings", **filters)["count"]
        pages = (self.ask("GET", "findings", offset=n, **filters) for n in range(0, count, 500))
        return chain.from_iterable(page["results"] for page in pages)

    def unreviewed(self, **filters: Any) -> list[Json]:
        """The open findings of the areas that are never reviewed, with their proposals."""
        briefs = (f for f in self.open_findings(**filters) if not is_reviewed(f["lon"]))
        return [self.ask("GET", f"findings/{brief['id']}") for brief in briefs]

    def decide_next(self, reviewer: Reviewer, **filters: Any) -> Json | None:
        """The decision on what the queue serves, if anything. A refused one becomes a skip."""
        if not (finding := self.ask("POST", "next", kind=self.kind, **filters)["finding"]):
            return None
        path = f"{self.api}/findings/{finding['id']}/decisions"
        for said in (reviewer(finding), {"verdict": "skip"}):
            if (reply := self.admin.post(path, said | {"request_id": str(uuid.uuid4())})).ok:
                break
        return checked(reply)

    def review(self, reviewer: Reviewer, most: int = MOST_DECISIONS) -> list[Json]:
        """Take a finding from each reviewed strip in turn, until all or `most` are done."""
        decisions: list[Json] = []
        empty = 0
        for strip in cycle(self._strips):
            made = self.decide_next(reviewer, bbox=",".join(f"{side:.6f}" for side in strip))
            decisions += [made] if made else []
            empty = 0 if made else empty + 1
            if len(decisions) == most or empty == 2 * len(self._strips):
                break
            if empty == len(self._strips):
                self.settle()
        self.settle()
        return decisions

    def retrain(self) -> Json:
        """Retrain, and promote without force. The time takes in freezing and comparing."""
        began = time.monotonic()
        model = self.ask("POST", f"learning/{self.kind}/retrain", {})
        self.settle()
        minutes = (time.monotonic() - began) / 60
        reply = self.admin.post(f"{self.api}/models/{model['id']}/promote", {})
        if not reply.ok and reply.json().get("code") != "not_better":
            checked(reply)
        self.settle()
        return {
            "retrain_minutes": round(minutes, 2),
            "promoted": reply.ok,
            "comparison": self.ask("GET", f"models/{model['id']}")["comparison"]["reason"],
        }

    def learn(self, reviewer: Reviewer, errors: Callable[[], tuple[int, int]]) -> Json:
        """`errors` counts them in the areas that are never reviewed, and says out of how many."""
        before, cases = errors()
        self.decisions = self.review(reviewer)
        figures = self.retrain()
        return {
            "error_before": round(before / cases, 3),
            "error_after": round(errors()[0] / cases, 3),
            "cases": cases,
            "decisions": len(self.decisions),
            **figures,
        }
