"""Changing which model serves a kind. Each change returns the job that rescores open findings."""

from django.utils import timezone

from webapp.errors import Conflict
from webapp.jobs.models import Job
from webapp.learning.kind import LearningKind
from webapp.learning.models import Version, name_of
from webapp.mapdata.changesets import writing

DEFAULT_SHARE = 0.1


def promote(kind: LearningKind, version: Version, force: bool = False) -> Job:
    with writing(kind.project):
        _check_candidate(kind, version)
        former = kind.current()
        if (objection := objection_to(version, former)) and not force:
            raise Conflict(f"{version.name} is not shown to be better. {objection}", "not_better")
        kind.project.promotions.create(kind=kind.name, version=version)
        return _take_over(kind, former)


def objection_to(version: Version, current: Version | None) -> str:
    result = version.comparison
    if not result or result["against"] != name_of(current):
        return f"It has not been compared with the current model, {name_of(current)}."
    return "" if result["better"] else result["reason"]


def roll_back(kind: LearningKind) -> Job:
    """Return to the model before the latest promotion."""
    with writing(kind.project):
        latest = kind.project.promotions.filter(kind=kind.name).order_by("id").last()
        if latest is None:
            raise Conflict("The shipped model is in use, so there is nothing to roll back.")
        latest.delete()
        return _take_over(kind, latest.version)


def previous_name(kind: LearningKind) -> str | None:
    """The model that a rollback would return to."""
    promotions = kind.project.promotions.filter(kind=kind.name).select_related("version")
    latest = [promotion.version for promotion in promotions.order_by("-id")[:2]]
    return name_of([*latest, None][1]) if latest else None


def start_trial(kind: LearningKind, version: Version, share: float = DEFAULT_SHARE) -> Job:
    with writing(kind.project):
        _check_candidate(kind, version)
        if kind.trial():
            raise Conflict("An A/B test is running. End it first.")
        if not kind.can_judge(version, kind.current()):
            raise Conflict("An A/B test needs two models that can be compared.")
        kind.project.trials.create(
            kind=kind.name, candidate=version, baseline=kind.current(), share=share
        )
        return kind.rescore()


def end_trial(kind: LearningKind) -> Job:
    with writing(kind.project):
        if not _end_trial(kind):
            raise Conflict("No A/B test is running.")
        return kind.rescore()


def _take_over(kind: LearningKind, former: Version | None) -> Job:
    _end_trial(kind)
    kind.replaced(former)
    return kind.rescore()


def _end_trial(kind: LearningKind) -> bool:
    running = kind.project.trials.filter(kind=kind.name, ended=None)
    return bool(running.update(ended=timezone.now()))


def _check_candidate(kind: LearningKind, version: Version) -> None:
    version.refresh_from_db()
    if version.card is None:
        raise Conflict(f"{version.name} is not ready.")
    if version == kind.current():
        raise Conflict(f"{version.name} is the current model already.")
