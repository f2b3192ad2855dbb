"""The picture index against the archive in the database."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from pathlib import Path
from typing import Any

from django.conf import settings
from django.db import transaction

from ml.places.milvus import is_milvus_failure, temporary_client
from webapp.mapdata.models import Project
from webapp.photos import mirrors
from webapp.photos.archive import start_reconciling
from webapp.photos.matchers import matcher_of
from webapp.upkeep.doctor.fault import Fault

_ADVICE = "`mapmend doctor --mend` has a worker build it again from the database."


def faults() -> Iterator[Fault]:
    """What the index lacks is no fault: it is added when a photo is matched near it."""
    projects = list(Project.objects.filter(pictures__isnull=False).distinct())
    if not projects:
        return
    with _client() as client:
        for project in projects:
            mend = partial(_rebuild, project)
            try:
                _, extra = mirrors.Mirror(client, project.pk, matcher_of(project)).differences()
            except Exception as error:
                if not is_milvus_failure(error):
                    raise
                yield Fault(f"{project.name}: it cannot be read: {error}", _ADVICE, mend)
                continue
            if extra:
                what = f"{project.name}: it holds {len(extra):,} vectors of deleted pictures."
                yield Fault(what, _ADVICE, mend)


def _client() -> AbstractContextManager[Any]:
    """Of Milvus Lite it reads a copy, since the worker may have the folder open."""
    if mirrors.on_a_server():
        return nullcontext(mirrors.client())
    return temporary_client(copy_of=Path(settings.MILVUS_URL))


@transaction.atomic
def _rebuild(project: Project) -> None:
    start_reconciling(project, rebuild=True)
