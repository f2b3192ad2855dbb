"""Making, comparing and deleting a project's own models."""

import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.files import File
from django.db.models import Q

from ml.errors import InputError
from ml.files import whole_file
from webapp.accounts.models import User
from webapp.errors import Conflict
from webapp.files import remove_on_commit
from webapp.jobs import services as jobs
from webapp.jobs.models import ACTIVE, Queue
from webapp.learning.kind import LearningKind, learning_kinds
from webapp.learning.labels import labels_of, new_labels, schedule_of
from webapp.learning.models import Schedule, Version
from webapp.mapdata.changesets import writing


def retrain(
    kind: LearningKind,
    user: User | None = None,
    minutes: float | None = None,
    left_out: Sequence[str] | None = None,
) -> Version:
    """Start training a candidate from the current model. The schedule has the defaults."""
    schedule = schedule_of(kind)
    left_out = schedule.left_out if left_out is None else _checked_reviewers(kind, left_out)
    with writing(kind.project):
        _check_idle(kind)
        if not labels_of(kind, left_out).exists():
            raise Conflict(f"Accept or reject some findings of {kind.name} first.", "no_labels")
        current = kind.current()
        version = kind.project.versions.create(
            kind=kind.name,
            parent=current if kind.can_judge(current) else None,
            training_set=kind.project.training_sets.create(kind=kind.name, left_out=left_out),
            minutes=minutes or schedule.minutes,
        )
        return _start(version, "retrain", f"Train {version.name}", user)


def change_schedule(kind: LearningKind, **changes: Any) -> None:
    if "left_out" in changes:
        changes["left_out"] = _checked_reviewers(kind, changes["left_out"])
    with writing(kind.project):
        kind.project.schedules.update_or_create(kind=kind.name, defaults=changes)


def retrain_where_due() -> None:
    due = Schedule.objects.filter(kind__in=settings.KINDS).exclude(every=None)
    for schedule in due.select_related("project"):
        kind = learning_kinds(schedule.project)[schedule.kind]
        if not _is_training(kind) and new_labels(kind, schedule.left_out) >= (schedule.every or 1):
            retrain(kind)


def resume(kind: LearningKind, version: Version, user: User | None = None) -> Version:
    with writing(kind.project):
        version.refresh_from_db()
        if version.card or not version.training_set:
            raise Conflict("Only a training that was cancelled or has failed can be resumed.")
        _check_idle(kind)
        return _start(version, "retrain", f"Train {version.name}", user)


def import_model(kind: LearningKind, file: File, user: User | None = None) -> Version:
    """Keep the file, and start the job that checks it and compares it."""
    version = kind.project.versions.create(
        kind=kind.name, imported_from=Path(file.name or "").name[:255]
    )
    try:
        with whole_file(version.path) as scratch, scratch.open("wb") as copy:
            shutil.copyfileobj(file, copy)
    except BaseException:
        delete(version)
        raise
    return compare(kind, version, user)


def add_paper_model(kind: LearningKind, name: str, user: User | None = None) -> Version:
    """Its job makes its file, and goes on as with an imported one."""
    if name not in kind.paper_models:
        shipped = ", ".join(kind.paper_models) or "none"
        raise InputError(f"The papers' models that are shipped for {kind.name} are: {shipped}.")
    with writing(kind.project):
        return compare(kind, kind.project.versions.create(kind=kind.name, imported_from=name), user)


def compare(kind: LearningKind, version: Version, user: User | None = None) -> Version:
    with writing(kind.project):
        version.refresh_from_db()
        if version.job and version.job.state in ACTIVE:
            raise Conflict(f"A job is still working on {version.name}.")
        if not version.card and version.training_set:
            raise Conflict(f"{version.name} has not finished training.")
        if version == kind.current():
            raise Conflict(f"{version.name} is the current model.")
        return _start(version, "compare", f"Compare {version.name}", user)


def delete(version: Version) -> None:
    project = version.project
    with writing(project):
        tests = project.trials.filter(Q(candidate=version) | Q(baseline=version))
        if tests.exists() or project.promotions.filter(version=version).exists():
            raise Conflict("It is in use, can be rolled back to, or has been in an A/B test.")
        if project.versions.filter(parent=version, card__isnull=True).exists():
            raise Conflict("An unfinished training starts from it. Delete that first.")
        jobs.cancel(project.jobs.filter(arguments__version=version.pk))
        remove_on_commit(version.path.parent)
        if version.training_set:  # its row stays, to say when a retraining last began
            remove_on_commit(version.training_set.folder)
            version.training_set.labels.all().delete()
        version.delete()


def _checked_reviewers(kind: LearningKind, usernames: Sequence[str]) -> list[str]:
    """A misspelt name would let in the very decisions that were meant to stay out."""
    project = kind.project
    for name in usernames:
        member = project.members.filter(user__username=name)
        if not member.exists() and not project.decisions.filter(username=name).exists():
            raise InputError(f"Nobody called {name} reviews in this project.")
    return sorted(set(usernames))


def _is_training(kind: LearningKind) -> bool:
    versions = kind.project.versions.filter(kind=kind.name)
    return versions.filter(job__task="retrain", job__state__in=ACTIVE).exists()


def _check_idle(kind: LearningKind) -> None:
    if _is_training(kind):
        raise Conflict(f"A model for {kind.name} is being trained already.")


def _start(version: Version, task: str, title: str, user: User | None) -> Version:
    fields = {"title": title, "user": user, "arguments": {"version": version.pk}}
    version.job = jobs.start(version.project, task, Queue.TRAINING, **fields)
    version.save(update_fields=["job"])
    return version
