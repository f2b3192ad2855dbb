"""Turning automatic accepts on and off, and saying how they stand. `steering` is their job."""

from typing import Any

from django.conf import settings
from django.db.models import QuerySet

from ml.learning import thresholds
from ml.learning.intervals import lower_bound
from webapp.accounts.models import User
from webapp.jobs import services as jobs
from webapp.jobs.models import ACTIVE, Job, Queue
from webapp.learning import sample
from webapp.learning.kind import LearningKind, learning_kinds
from webapp.learning.models import Autopilot, name_of
from webapp.mapdata.changesets import writing
from webapp.review import undoing
from webapp.review.models import Decision

_State = Autopilot.State


def turn_on(kind: LearningKind, precision: float) -> Job:
    """One that has stopped starts with a new sample. Another precision keeps the sample so far."""
    with writing(kind.project):
        pilot = pilot_of(kind)
        if pilot is None or pilot.state == _State.STOPPED:
            begin(kind, precision)
        elif pilot.precision != precision:
            pilot.precision, pilot.state = precision, _State.SAMPLING
            pilot.save()
            pilot.draws.update(audit=False)
        jobs.cancel(_jobs_of(kind))  # one that is running may have read the verdicts already
        return _start_step(kind, f"Check the automatic accepts of {kind.name}")


def turn_off(kind: LearningKind) -> None:
    with writing(kind.project):
        jobs.cancel(_jobs_of(kind))
        _forget(kind)


def undo_all(kind: LearningKind, user: User | None) -> Job:
    with writing(kind.project):
        turn_off(kind)
        title = f"Undo the automatic accepts of {kind.name}"
        return undoing.start_batch(kind.project, user, _accepts(kind), title)


def status(kind: LearningKind) -> dict[str, Any]:
    shown: dict[str, Any] = {"state": "off", "accepted": _accepts(kind).count()}
    if pilot := pilot_of(kind):
        shown |= {name: getattr(pilot, name) for name in ("state", "precision", "threshold")}
        shown |= {"reason": pilot.reason, "waiting": sample.waiting(pilot).count()}
        shown |= {"sample": _tally(pilot, audit=False), "audit": _tally(pilot, audit=True)}
    return shown


def step_where_due() -> None:
    """Only a decision or another job can have changed what it should do."""
    working = Autopilot.objects.filter(kind__in=settings.KINDS).exclude(state=_State.STOPPED)
    for pilot in working.select_related("project"):
        project = pilot.project
        decided = project.decisions.order_by("id").values_list("created", flat=True).last()
        ended = project.jobs.filter(finished__gt=pilot.looked).exclude(task="autopilot")
        kind, is_due = learning_kinds(project)[pilot.kind], decided and decided > pilot.looked
        if (is_due or ended.exists()) and not _jobs_of(kind).exists():
            _start_step(kind)


def begin(kind: LearningKind, precision: float) -> Autopilot:
    _forget(kind)
    model, lowest = name_of(kind.current()), thresholds.LEVELS[0]
    return kind.project.autopilots.create(
        kind=kind.name, precision=precision, model=model, threshold=lowest
    )


def _forget(kind: LearningKind) -> None:
    if pilot := pilot_of(kind):
        sample.release(pilot.draws.all())
        pilot.delete()


def _start_step(kind: LearningKind, title: str = "") -> Job:
    arguments = {"kind": kind.name}
    return jobs.start(kind.project, "autopilot", Queue.BULK, title=title, arguments=arguments)


def _tally(pilot: Autopilot, audit: bool) -> dict[str, float]:
    right = [result.right for result in sample.results(pilot, audit)]
    low = lower_bound(sum(right), len(right), thresholds.RISK)
    return {"count": len(right), "right": sum(right), "low": low}


def pilot_of(kind: LearningKind) -> Autopilot | None:
    return kind.project.autopilots.filter(kind=kind.name).first()


def _jobs_of(kind: LearningKind) -> QuerySet[Job]:
    return kind.project.jobs.filter(task="autopilot", state__in=ACTIVE, arguments__kind=kind.name)


def _accepts(kind: LearningKind) -> QuerySet[Decision]:
    return kind.project.decisions.standing().filter(automatic=True, finding__kind=kind.name)
