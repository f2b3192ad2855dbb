"""One Celery worker, for the queue named in its argument. It ends when its input closes."""

import os
import sys
import threading
import warnings

import django
from celery.exceptions import SecurityWarning
from django.conf import settings
from filelock import FileLock

from ml.places.milvus import is_server


def main(queue: str) -> None:
    threading.Thread(target=_end_with_parent, daemon=True).start()
    django.setup()
    from webapp.jobs.celery import app
    from webapp.jobs.models import Queue
    from webapp.review.kind import kind_classes

    warnings.simplefilter("ignore", SecurityWarning)  # about pickles, which no message holds
    niceness = {Queue.INTERACTIVE: 4, Queue.BULK: 10, Queue.TRAINING: 15}
    os.nice(niceness.get(Queue(queue), 0))  # those who wait go first
    if queue in (Queue.INTERACTIVE, Queue.BULK):
        for kind in kind_classes().values():
            kind.warm_up()
    index = FileLock(settings.DATA_FOLDER / "index.lock")
    if queue == Queue.PHOTOS and not is_server(settings.MILVUS_URL):
        index.acquire(poll_interval=1)  # one process can open Milvus Lite, so a second stands by
    app.Worker(
        queues=[queue],
        pool="solo",
        quiet=True,
        without_gossip=True,
        without_mingle=True,
        without_heartbeat=True,
    ).start()


def _end_with_parent() -> None:
    """Jobs can be run again from the start, so there is nothing to finish first."""
    os.read(sys.stdin.fileno(), 1)
    os._exit(0)


if __name__ == "__main__":
    main(sys.argv[1])
