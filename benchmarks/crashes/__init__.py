"""Killing an installation at random while people work, in both sizes, and counting the harm."""

import json
import random
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

from benchmarks.crashes.mishaps import Mishaps, small_disk
from benchmarks.crashes.people import People
from benchmarks.installation import Installation
from benchmarks.services import services_running

KILLS = 100
"""In each size."""
PAUSE_S = (0.3, 4.0)
SETTLE_S = 300

_STATE = """
import json
from django.db.models import Count
decisions = Decision.objects.values_list("id", "request_id", "undone_at")
standing = Decision.objects.standing().values("finding").annotate(n=Count("id"))
print(json.dumps({
    "decisions": [(id_, str(request), bool(undone)) for id_, request, undone in decisions],
    "twice": standing.filter(n__gt=1).count()
        + Changeset.objects.filter(reverts=None, decision=None).count(),
    "photos": list(Photo.objects.values_list("id", "stage")),
    "maps": list(Upload.objects.filter(purpose="map").values_list("project", flat=True)),
    "jobs": list(Job.objects.values_list("task", "state", "message")),
}))
"""


def run(data: Path) -> dict[str, Any]:
    sizes = {"laptop": crash(team=False), "team": crash(team=True)}
    added = ("kills", "lost_decisions", "applied_twice", "stuck_jobs", "lost_uploads")
    totals = {name: sum(size[name] for size in sizes.values()) for name in added}
    return totals | {"doctor_clean": all(size["doctor_clean"] for size in sizes.values())} | sizes


def crash(team: bool, kills: int = KILLS) -> dict[str, Any]:
    with ExitStack() as stack:
        scratch, disk = (Path(stack.enter_context(tempfile.TemporaryDirectory())) for _ in "ab")
        fillable = stack.enter_context(small_disk(disk))
        services = stack.enter_context(services_running(folder=disk)) if team else None
        variables = services.variables if services else {}
        site = stack.enter_context(Installation.serve(disk / "data", workers=1 - team, **variables))
        mishaps = stack.enter_context(closing(Mishaps(site, services)))
        people = People(site.admin, lambda p: [site.add_member(p, "mapper") for _ in "ab"], scratch)
        plan: list[Callable[[], None]] = [mishaps.kill_one] * kills
        plan += [lambda: mishaps.fill(disk)] * 2 * fillable
        plan += [lambda: mishaps.restart("redis"), lambda: mishaps.restart("postgres")] * 3 * team
        _work_through(people, random.sample(plan, len(plan)))
        return _harm(site, people, mishaps.counts)


def _work_through(people: People, plan: list[Callable[[], None]]) -> None:
    def repeat(chore: Callable[[], None]) -> None:
        while not people.stopping.is_set():
            chore()

    chores = people.chores()
    with ThreadPoolExecutor(len(chores)) as pool:
        working = [pool.submit(repeat, chore) for chore in chores]
        try:
            for mishap in plan:
                time.sleep(random.uniform(*PAUSE_S))
                mishap()
        finally:
            people.stopping.set()
    for each in working:
        each.result()


def _harm(site: Installation, people: People, mishaps: Counter[str]) -> dict[str, Any]:
    deadline = time.monotonic() + SETTLE_S
    while _unfinished(state := json.loads(site.shell(_STATE))) and time.monotonic() < deadline:
        time.sleep(10)
    stored = {id_: (request, undone) for id_, request, undone in state["decisions"]}
    promised = {id_: (request, id_ in people.undone) for id_, request in people.decisions.items()}
    doctor = site.command("doctor")
    return {
        "kills": mishaps["server_kills"] + mishaps["worker_kills"],
        "lost_decisions": sum(stored.get(id_) != each for id_, each in promised.items()),
        "applied_twice": state["twice"] + len(stored.keys() - promised.keys()),
        "stuck_jobs": _unfinished(state).total(),
        "stuck": _unfinished(state),
        "lost_uploads": len(people.photos - dict(state["photos"]).keys())
        + len(people.maps - set(state["maps"])),
        "doctor_clean": doctor.returncode == 0,
        **({"doctor": doctor.stdout + doctor.stderr} if doctor.returncode else {}),
        **mishaps,
        "decisions": len(promised),
        "undone": len(people.undone),
        "imports": len(people.maps),
        "photos": Counter(stage for _, stage in state["photos"]),
        "trainings": people.trainings,
        "server_errors": people.server_errors,
        "failed_jobs": Counter(f"{task}: {why}" for task, s, why in state["jobs"] if s == "failed"),
    }


def _unfinished(state: dict[str, Any]) -> Counter[str]:
    jobs = Counter(f"{task} {at}" for task, at, _ in state["jobs"] if at in ("queued", "running"))
    return jobs + Counter("photo" for _, stage in state["photos"] if stage == "waiting")
