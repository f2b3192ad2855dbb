"""The database, the broker, the Milvus server and the disk."""

import shutil
from collections.abc import Iterator

from django.conf import settings
from django.db import DatabaseError, connection
from django.db.migrations.executor import MigrationExecutor

from ml.places.milvus import is_milvus_failure
from webapp.jobs.celery import broker_answers
from webapp.photos import mirrors
from webapp.upkeep.doctor.fault import RESTORE, Fault
from webapp.upkeep.plugins import require_plugins

_ROOM_MB = 100


def database_faults() -> Iterator[Fault]:
    try:
        executor = MigrationExecutor(connection)
    except DatabaseError as error:
        advice = "Start it, or correct MAPMEND_DATABASE_URL. If its file is damaged: " + RESTORE
        yield Fault(f"It cannot be read: {str(error).splitlines()[0]}", advice)
        return
    require_plugins(executor.loader.applied_migrations, settings.DATA_FOLDER)
    graph = executor.loader.graph
    if set(executor.loader.applied_migrations) - set(graph.nodes):
        yield Fault("A newer version of mapmend has used it.", "Upgrade this one.")
    elif executor.migration_plan(graph.leaf_nodes()):
        yield Fault("It is empty, or as an older version left it.", "Run `mapmend serve`.")


def broker_faults() -> Iterator[Fault]:
    if not broker_answers():
        yield Fault("Redis does not answer.", "Start it, or correct MAPMEND_REDIS_URL.")


def milvus_faults() -> Iterator[Fault]:
    try:
        if mirrors.on_a_server():
            mirrors.client().list_collections(timeout=10)
    except Exception as error:
        if not is_milvus_failure(error):
            raise
        advice = "Start it, or correct MAPMEND_MILVUS_URL and MAPMEND_MILVUS_TOKEN."
        yield Fault("Milvus does not answer.", advice)


def storage_faults() -> Iterator[Fault]:
    if (free := shutil.disk_usage(settings.DATA_FOLDER).free >> 20) < _ROOM_MB:
        yield Fault(f"The data folder's disk has {free} MB free.", "Make room on it.")
    if connection.vendor == "sqlite":
        try:
            with connection.cursor() as cursor:
                (verdict,) = cursor.execute("PRAGMA quick_check(1)").fetchone()
        except DatabaseError as error:
            verdict = str(error)
        if verdict != "ok":
            yield Fault(f"The database's file is damaged: {verdict}", RESTORE)
