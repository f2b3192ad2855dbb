"""Keeping the workers alive, and the chores that nobody asks for."""

import logging
import os
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress

from django.conf import settings
from django.db import connection
from django.utils.module_loading import import_string

from webapp.jobs import services as jobs
from webapp.jobs.models import ACTIVE, Job, Queue
from webapp.jobs.outages import OUTAGES

log = logging.getLogger(__name__)

_ON_DEMAND = (Queue.PHOTOS, Queue.TRAINING)
"""Many installations never use these, so their workers start with their first job."""


def tidy() -> None:
    """A chore that fails does not keep the others from running."""
    with ExitStack() as stack:
        for chore in reversed(settings.CHORES):
            stack.callback(import_string(chore))


@contextmanager
def chores_running() -> Iterator[None]:
    with ExitStack() as stack:
        stack.enter_context(_repeating(jobs.sweep, seconds=5))
        stack.enter_context(_repeating(tidy, seconds=30))
        yield


@contextmanager
def workers_running(queues: Sequence[str]) -> Iterator[None]:
    """One process for each item."""
    with ExitStack() as stack:
        for queue in queues:
            worker = _Worker(Queue(queue))
            stack.callback(worker.stop)
            stack.enter_context(_repeating(worker.revive, seconds=0.5))
        yield


class _Worker:
    def __init__(self, queue: Queue) -> None:
        self.queue = queue
        self.process = None if queue in _ON_DEMAND else self._start()

    def revive(self) -> None:
        if self.process is None:
            if Job.objects.filter(queue=self.queue, state__in=ACTIVE).exists():
                self.process = self._start()
        elif self.process.poll() is not None:
            jobs.worker_died(jobs.worker_name(self.process.pid))
            log.warning("The %s worker ended unexpectedly; starting another.", self.queue)
            ended, self.process = self.process, self._start()
            ended.communicate()

    def stop(self) -> None:
        if self.process:
            self.process.kill()
            self.process.communicate()
            with suppress(*OUTAGES):  # the next start, or a sweep, finds its job
                jobs.worker_stopped(jobs.worker_name(self.process.pid))

    def _start(self) -> subprocess.Popen[bytes]:
        jobs.send_waiting(self.queue)
        # These work on small arrays, side by side. More threads would only spin while they wait.
        threads = {} if self.queue in _ON_DEMAND else {"OMP_NUM_THREADS": "1"}
        return subprocess.Popen(
            [sys.executable, "-P", "-m", "webapp.site.worker", self.queue],
            stdin=subprocess.PIPE,
            # Ctrl+C is for the server, which then stops its workers. In a session of their own,
            # Linux would ignore how nice they are.
            process_group=0,
            env={"C_FORCE_ROOT": "1", "CELERY_SKIP_CHECKS": "1", **threads, **os.environ},
        )


@contextmanager
def _repeating(chore: Callable[[], None], seconds: float) -> Iterator[None]:
    ended = threading.Event()

    def repeat() -> None:
        failing = False
        while not ended.wait(seconds):
            try:
                chore()
                failing = False
            except Exception:
                if not failing:
                    log.exception("A chore failed, and will be tried until it succeeds.")
                failing = True
                connection.close()

    threading.Thread(target=repeat, daemon=True).start()
    try:
        yield
    finally:
        ended.set()
