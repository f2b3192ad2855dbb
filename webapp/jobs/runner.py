"""Running one job: claiming it, reporting on it, and recording how it ended.

A task is a function of a `Run` and the job's arguments, which returns the job's result. It may be
run again from its start at any point, after a crash.
"""

import gc
import logging
import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from django.conf import settings
from django.db import connection, transaction
from django.utils import timezone
from django.utils.module_loading import import_string

from ml.errors import InputError
from ml.runtime.progress import Progress, silent
from webapp.errors import DISK_FULL, is_disk_full
from webapp.jobs import services
from webapp.jobs.celery import TASK, app
from webapp.jobs.models import ACTIVE, Job, JobState, Queue
from webapp.jobs.outages import OUTAGES, patiently
from webapp.jobs.waking import wake
from webapp.mapdata import changesets
from webapp.mapdata.models import Project

log = logging.getLogger(__name__)

_REPORT_S = 0.25
YOUNG_OBJECTS = 100_000
"""A map is millions of objects without cycles. Python would spend a tenth of a run walking them."""


class Cancelled(Exception):
    """The job has been cancelled, or given to another worker."""


class Run:
    """A task's view of its job."""

    def __init__(self, job: Job, watch: Progress) -> None:
        self.job = job
        self.row = Job.objects.filter(pk=job.pk, state=JobState.RUNNING, worker=job.worker)
        self._watch = watch
        self._at = ("Starting", 0.0)
        self._lost = False

    @property
    def project(self) -> Project:
        assert self.job.project
        return self.job.project

    def progress(self, step: str, done: float) -> None:
        """Cheap enough for any loop. Raises `Cancelled`."""
        if self._lost:
            raise Cancelled
        self._at = (step, float(done))
        self._watch(step, done)

    def finish(self, result: Any = None) -> None:
        """Inside a transaction, this makes its writes and the job's success one step."""
        if not services.end(self.row, JobState.DONE, step="", progress=1, result=result):
            raise Cancelled

    @contextmanager
    def writing(self) -> Iterator[None]:
        """A transaction on the project, which a job that has been cancelled does not get."""
        with changesets.writing(self.project):
            if not self.row.exists():
                raise Cancelled
            yield

    def split(self, task: str, step: str, arguments: list[dict[str, Any]]) -> None:
        """Hand the work to other jobs. This one is done when they all are."""
        with transaction.atomic():
            if not self.row.update(worker="", step=step, progress=0):
                raise Cancelled
            for part in arguments:
                services.start(self.project, task, Queue.BULK, parent=self.job, arguments=part)

    @contextmanager
    def reporting(self) -> Iterator[None]:
        """Write progress and signs of life from a thread, which has a connection of its own."""
        ended = threading.Event()
        thread = threading.Thread(target=self._report, args=[ended], daemon=True)
        thread.start()
        try:
            yield
        finally:
            ended.set()
            thread.join()

    def _report(self, ended: threading.Event) -> None:
        written, due = None, 0.0
        while not self._lost and not ended.wait(_REPORT_S):
            try:
                if (at := self._at) == written and time.monotonic() < due:
                    continue
                self._lost = not self.row.update(step=at[0], progress=at[1], heard=timezone.now())
                written, due = at, time.monotonic() + services.HEARTBEAT.total_seconds()
                if self.job.parent_id:
                    services.settle(self.job.parent_id)
            except OUTAGES:
                connection.close()
        connection.close()


@app.task(name=TASK)
def _celery_task(job_id: int) -> None:
    run_job(job_id)


def run_job(job_id: int, watch: Progress = silent) -> None:
    """Run a job, unless somebody else has or does."""
    row, me = Job.objects.filter(pk=job_id), services.worker_name(os.getpid())
    claim = {"state": JobState.RUNNING, "worker": me, "heard": timezone.now()}
    if not patiently(lambda: row.filter(state=JobState.QUEUED).update(**claim)):
        return
    gc.set_threshold(YOUNG_OBJECTS)
    run = Run(patiently(row.select_related("project__map").get), watch)
    try:
        with run.reporting():
            run.finish(import_string(settings.JOB_TASKS[run.job.task])(run, **run.job.arguments))
    except Cancelled:
        pass
    except OUTAGES as error:
        log.warning("Job %s will start again. The database failed it: %s", job_id, error)
        patiently(lambda: services.worker_died(me))
    except Exception as error:
        message = _explained(error)
        fail = partial(
            services.end, run.row, JobState.FAILED, message=message or _unexpected(error)
        )
        if patiently(fail) and not message:
            log.exception("Job %s (%s) failed.", job_id, run.job.task)
    if run.job.parent_id:
        patiently(partial(services.settle, run.job.parent_id))
    if run.job.title or run.job.parent_id:
        wake(run.job.project_id)


def _explained(error: Exception) -> str | None:
    if isinstance(error, InputError):
        return str(error).replace("\0", " ")
    return DISK_FULL if is_disk_full(error) else None


def _unexpected(error: Exception) -> str:
    return f"An unexpected {type(error).__name__} stopped it. The server's log has more."


def work_off(project: Project, watch: Progress = silent) -> None:
    """Return when the project has no job left, running here whatever no worker has taken."""
    active = project.jobs.filter(state__in=ACTIVE).order_by("id")
    while latest := active.last():
        if waiting := active.filter(state=JobState.QUEUED).first():
            run_job(waiting.pk, watch)
        else:
            watch(latest.step, latest.progress)
            time.sleep(_REPORT_S)
            services.sweep()
