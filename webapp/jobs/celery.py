"""The Celery application. Its one task is `runner.run_job`."""

import logging
import os
import ssl

from celery import Celery
from django.conf import settings
from kombu.exceptions import OperationalError

log = logging.getLogger(__name__)

TASK = "run_job"
REDIS_TIMEOUTS = {"socket_connect_timeout": 2, "socket_timeout": 3}
"""Longer than the second for which a listener asks Redis to block."""

# These would overrule the settings, and may be meant for another program.
for _name in ("BROKER_URL", "BROKER_READ_URL", "BROKER_WRITE_URL", "RESULT_BACKEND"):
    os.environ.pop(f"CELERY_{_name}", None)

app = Celery("mapmend", include=["webapp.jobs.runner"])
app.conf.update(
    # After it has reconnected, a worker may take no more messages. So it ends, and is replaced.
    broker_connection_retry=False,
    broker_connection_retry_on_startup=True,
    broker_connection_max_retries=None,
    # Redis sends a job again once it has run for an hour, which its claim makes harmless.
    task_acks_late=True,
    task_ignore_result=True,
    task_publish_retry_policy={"max_retries": 1, "interval_start": 0, "interval_step": 0},
    worker_enable_remote_control=False,
    worker_hijack_root_logger=False,
    worker_prefetch_multiplier=1,
)
if settings.REDIS_URL:
    app.conf.update(
        broker_url=settings.REDIS_URL,
        broker_transport_options={
            **REDIS_TIMEOUTS,
            "max_retries": 0,
            "global_keyprefix": f"mapmend-{settings.INSTALLATION}:",
        },
    )
    if settings.REDIS_URL.startswith("rediss:"):  # kombu would trust any certificate
        app.conf.broker_use_ssl = {"ssl_cert_reqs": ssl.CERT_REQUIRED}
else:
    _folders = ("data_folder_in", "data_folder_out", "control_folder")
    app.conf.update(
        broker_url="filesystem://localhost",
        broker_transport="webapp.jobs.broker:Transport",
        broker_transport_options={
            **dict.fromkeys(_folders, str(settings.DATA_FOLDER / "broker")),
            "polling_interval": 0.05,
        },
    )


def send(job_id: int, queue: str) -> None:
    """The job's row is what counts: the sweep sends again a message that could not go."""
    try:
        app.send_task(TASK, [job_id], exchange="", routing_key=queue, queue=queue)
    except (OperationalError, OSError) as error:
        log.warning("Job %s waits for the broker: %s", job_id, error)


def backlog(queue: str) -> int | None:
    """How many messages wait in the queue. None if the broker does not answer."""
    with app.connection_for_write() as broker:
        try:
            with broker.ensure_connection(max_retries=0).channel() as channel:
                return channel.queue_declare(queue).message_count
        except (OperationalError, *broker.connection_errors, *broker.channel_errors):
            return None


def broker_answers() -> bool:
    return backlog("interactive") is not None
