"""Deleting a project. It is gone at once, and a large one's rows follow in short steps."""

from contextlib import suppress
from typing import Any

from django.db.models import QuerySet

from webapp.evidence.services import delete_project
from webapp.jobs.services import cancel
from webapp.mapdata.changesets import writing
from webapp.mapdata.models import Project
from webapp.photos.archive import start_reconciling

_BATCH = 250
"""On SQLite, every reviewer waits while one is deleted."""


def delete(project: Project) -> None:
    with writing(project):
        Project.objects.filter(pk=project.pk).update(deleted=True)
        cancel(project.jobs.all())
        if project.pictures.exists():
            start_reconciling(project)  # which drops its vectors
        for starting_jobs in (project.schedules, project.autopilots):
            starting_jobs.all().delete()
        if not any(rows[_BATCH:].exists() for rows in _bulky(project)):
            delete_project(project)


def purge_deleted() -> None:
    for project in Project._base_manager.filter(deleted=True):
        with suppress(Project.DoesNotExist):  # another process has been quicker
            for rows in _bulky(project):
                while ids := set(rows.values_list("id", flat=True)[:_BATCH]):
                    with writing(project):
                        rows.model.objects.filter(id__among=ids).delete()
            delete_project(project)


def _bulky(project: Project) -> list[QuerySet[Any]]:
    """Findings go first, and take along the decisions that keep the changesets."""
    names = ("findings", "changesets", "jobs", "approaches", "pictures", "photos")
    return [getattr(project, name).order_by() for name in names]
