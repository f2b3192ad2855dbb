"""Searching the archive, and the job that keeps its index in line with the database.

One process at a time can open Milvus Lite, so that is left to the worker of the photos queue. A
command that works a project's jobs off by itself fills a temporary index with what lies near.
"""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager

import numpy as np
from django.db.models import QuerySet

from ml.errors import InputError
from ml.places.milvus import is_milvus_failure, temporary_client
from ml.places.records import RADIUS_M, Matcher, Search
from webapp.jobs.celery import app
from webapp.jobs.models import Job, JobState
from webapp.jobs.runner import Run
from webapp.mapdata.cells import box_round, in_box
from webapp.mapdata.models import Project
from webapp.mapdata.rows import batches
from webapp.photos import mirrors
from webapp.photos.archive import start_reconciling
from webapp.photos.matchers import matcher_of
from webapp.photos.mirrors import Mirror
from webapp.photos.models import Picture

_REACH_M = RADIUS_M + 50
_BATCH = 32
_MOST_HITS = 2000


class Archive:
    """A project's pictures, for the length of a job. Milvus is opened only if one is near."""

    def __init__(self, project: Project, matcher: Matcher, stack: ExitStack) -> None:
        self._project, self._matcher, self._stack = project, matcher, stack
        self._temporary: Mirror | None = None

    def search_near(self, lon: float, lat: float) -> Search | None:
        owners = dict(_near(self._project, lon, lat).values_list("id", "place"))
        if not owners:
            return None
        mirror = self._mirror()
        mirror.add(set(owners))

        def search(vector: np.ndarray, ids: Sequence[str] | None) -> dict[str, float]:
            count = min(2 * len(owners), _MOST_HITS)  # retired pictures are among the hits
            (hits,) = mirror.index.search([vector], [lon, lat], _REACH_M, count)
            best = {owners[hit.key]: hit.similarity for hit in hits[::-1] if hit.key in owners}
            return best if ids is None else {id_: best[id_] for id_ in ids if id_ in best}

        return search

    def _mirror(self) -> Mirror:
        if owns_index():
            return mirrors.opened(self._project.pk, self._matcher)
        if self._temporary is None:
            client = self._stack.enter_context(temporary_client())
            self._temporary = Mirror(client, self._project.pk, self._matcher)
        return self._temporary


@contextmanager
def archive_of(project: Project, matcher: Matcher) -> Iterator[Archive]:
    with _afresh_after_failure(), ExitStack() as stack:
        yield Archive(project, matcher, stack)


def owns_index() -> bool:
    return app.current_worker_task is not None or mirrors.on_a_server()


def reconcile(run: Run, project_id: int, rebuild: bool = False) -> dict[str, int]:
    """A job: make the index agree with the database. With no project, only the worker takes it."""
    project = Project.objects.filter(pk=project_id, pictures__isnull=False).first()
    with _afresh_after_failure():
        if project is None or rebuild:
            mirrors.remove(project_id)
        if project is None:
            return {"pictures": 0}
        mirror = mirrors.opened(project_id, matcher_of(project))
        mirror.prune()
        _fill(run, project, mirror)
    return {"pictures": len(mirror.keys)}


def _fill(run: Run, project: Project, mirror: Mirror) -> None:
    """Embedding a large archive takes long, so it gives way to photos and goes on after them."""
    keys = mirror.pictures.order_by("cell").values_list("id", flat=True)
    missing = [key for key in keys if key not in mirror.keys]
    for done, batch in enumerate(batches(missing, _BATCH)):
        run.progress("Indexing the archive", done * _BATCH / len(missing))
        if done and Job.objects.filter(task="match", state=JobState.QUEUED).exists():
            start_reconciling(project)
            return
        mirror.add(set(batch))


@contextmanager
def _afresh_after_failure() -> Iterator[None]:
    """A kill or a full disk can leave Milvus Lite unreadable. It holds nothing of its own."""
    try:
        yield
    except Exception as error:
        if not is_milvus_failure(error):
            raise
        mirrors.close(discard=owns_index())
        raise InputError("Milvus failed, so this will be tried again.") from error


def _near(project: Project, lon: float, lat: float) -> QuerySet[Picture]:
    return project.pictures.filter(in_box(box_round([lon, lat], _REACH_M)), retired_by=None)
