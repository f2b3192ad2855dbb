"""Starting, ending and rescuing jobs. Each change of state is one conditional UPDATE."""

import socket
from collections import Counter
from datetime import datetime, timedelta
from functools import partial
from typing import Any

import psutil
from django.db import transaction
from django.db.models import Avg, F, Q, QuerySet
from django.utils import timezone

from webapp.accounts.access import Role, allows
from webapp.jobs.celery import backlog, send
from webapp.jobs.models import ACTIVE, Job, JobState, Queue
from webapp.jobs.waking import wake
from webapp.mapdata.models import Project

HEARTBEAT = timedelta(seconds=5)
SILENCE = timedelta(seconds=60)
"""A worker that has been silent for this long is taken for dead."""
UNCLAIMED = timedelta(seconds=15)
"""A message that has left an idle queue, and whose job waits this long, is taken for lost."""
MAX_DEATHS = 3


def start(project: Project | None, task: str, queue: Queue, **fields: Any) -> Job:
    """Create a job. It is sent once the transaction round it, if any, has been committed."""
    job = Job.objects.create(project=project, task=task, queue=queue, **fields)
    transaction.on_commit(partial(send, job.pk, queue))
    wake(job.project_id)
    return job


def start_run(project: Project, user: Any = None) -> Job:
    """Look for faults in the whole map. A run that is under way gives way to this one."""
    with transaction.atomic():
        cancel(project.jobs.filter(task="run"))
        return start(project, "run", Queue.BULK, title="Find faults", user=user)


def visible(project: Project) -> QuerySet[Job]:
    """Imports are for admins, since their titles and messages can quote raw traces."""
    titled = project.jobs.exclude(title="")
    return titled if allows(project, Role.ADMIN) else titled.exclude(task="import")


def listed(project: Project) -> QuerySet[Job]:
    return visible(project).order_by("-id")[:20]


def end(jobs: QuerySet[Job], state: JobState, **fields: Any) -> int:
    return jobs.filter(state__in=ACTIVE).update(state=state, finished=timezone.now(), **fields)


def cancel(jobs: QuerySet[Job]) -> None:
    ids = list(jobs.filter(state__in=ACTIVE).values_list("id", flat=True))
    end(Job.objects.filter(Q(id__in=ids) | Q(parent__in=ids)), JobState.CANCELLED)


def settle(parent_id: int) -> None:
    """Bring a job that waits for its parts up to date with them. Their results are added up."""
    parent = Job.objects.filter(pk=parent_id, state=JobState.RUNNING, worker="")
    parts = Job.objects.filter(parent=parent_id)
    if failed := parts.filter(state=JobState.FAILED).first():
        end(parent, JobState.FAILED, message=failed.message)
        cancel(parts)
    elif parts.exclude(state=JobState.DONE).exists():
        parent.update(progress=parts.aggregate(mean=Avg("progress"))["mean"])
    else:
        total: Counter[str] = Counter()
        for result in parts.values_list("result", flat=True):
            total.update(result)
        end(parent, JobState.DONE, progress=1, result=total)


def worker_name(pid: int) -> str:
    return f"{socket.gethostname()}:{pid}"


def worker_stopped(name: str) -> None:
    _send_again(_running().filter(worker=name))


def worker_died(name: str) -> None:
    _rescue(_running().filter(worker=name))


def start_all_again() -> None:
    """For a restored database, whose jobs' workers are no more."""
    _send_again(_running().exclude(worker=""))


def send_waiting(queue: Queue) -> None:
    """A worker may have ended between taking a message and claiming its job."""
    _send_again(Job.objects.filter(state=JobState.QUEUED, queue=queue))


def sweep() -> None:
    """Send again the jobs whose worker fell silent, or whose message may have been lost."""
    now = timezone.now()
    _rescue(_running().exclude(worker="").filter(heard__lt=now - SILENCE))
    for name in _ended_here(now - 2 * HEARTBEAT):
        worker_stopped(name)
    for queue in Queue:
        waiting = Job.objects.filter(state=JobState.QUEUED, queue=queue, heard__lt=now - UNCLAIMED)
        busy = _running().exclude(worker="").filter(queue=queue)
        if waiting.exists() and not busy.exists() and backlog(queue) == 0:
            _send_again(waiting)
    for parent_id in _running().filter(worker="").values_list("id", flat=True):
        settle(parent_id)


def _ended_here(silent_since: datetime) -> set[str]:
    """This machine's workers that went with a killed server. Their jobs need not wait longer."""
    here = _running().filter(worker__startswith=f"{socket.gethostname()}:", heard__lt=silent_since)
    names = set(here.values_list("worker", flat=True))
    return {name for name in names if not psutil.pid_exists(int(name.rpartition(":")[2]))}


def _running() -> QuerySet[Job]:
    return Job.objects.filter(state=JobState.RUNNING)


def _rescue(orphans: QuerySet[Job]) -> None:
    if orphans.exists():
        message = f"It was cut off {MAX_DEATHS} times, perhaps for lack of memory or disk space."
        end(orphans.filter(deaths__gte=MAX_DEATHS - 1), JobState.FAILED, message=message)
        _send_again(orphans, deaths=F("deaths") + 1)


def _send_again(jobs: QuerySet[Job], **fields: Any) -> None:
    fields |= {"state": JobState.QUEUED, "worker": "", "progress": 0, "heard": timezone.now()}
    for job_id, queue in list(jobs.order_by("id").values_list("id", "queue")):
        if jobs.filter(pk=job_id).update(**fields):
            send(job_id, queue)
