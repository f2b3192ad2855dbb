"""Taking uploads in, and clearing away what is no longer used."""

import shutil
from collections.abc import Collection
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.files import File
from django.db.models import Q, QuerySet

from ml.errors import InputError
from webapp.errors import Conflict
from webapp.evidence.importer import EvidenceImporter, importer_of
from webapp.evidence.models import Purpose, Upload
from webapp.files import remove_on_commit
from webapp.jobs import services as jobs
from webapp.jobs.models import ACTIVE, Job, Queue
from webapp.jobs.runner import Run
from webapp.mapdata.changesets import writing
from webapp.mapdata.loading import BATCH
from webapp.mapdata.models import Feature, Layer, Placement, Project, RelationMember

MAX_NAME_BYTES = 200
_QUICK_WAYS = 5000


def add_upload(project: Project, file: File, purpose: str, options: Any, **fields: Any) -> Upload:
    """Keep the file, and start the job that reads it."""
    name = Path(file.name or "").name
    if len(name.encode()) > MAX_NAME_BYTES:
        raise InputError(f"{name[:40]}...: the file's name is too long")
    upload = Upload(
        project=project, purpose=purpose, name=name, size=file.size, options=options, **fields
    )
    _check(upload)
    upload.file.save(name, file, save=False)
    try:
        with writing(project):
            _start_import(upload)
    except BaseException:
        shutil.rmtree(upload.path.parent)
        raise
    return upload


def read_again(upload: Upload, options: Any) -> None:
    """Try a file whose import has failed with other options."""
    with writing(upload.project):
        upload.refresh_from_db()
        if upload.ready or (upload.job and upload.job.state in ACTIVE):
            raise Conflict("Only a file whose import has failed can be read again.")
        Job.objects.filter(upload=upload).delete()
        upload.options, upload.details = options, {}
        _start_import(upload)


def ready(project: Project, purpose: str) -> QuerySet[Upload]:
    return project.uploads.filter(purpose=purpose, ready=True).order_by("id")


def delete_upload(upload: Upload) -> None:
    with writing(upload.project):
        upload.refresh_from_db()
        Job.objects.filter(upload=upload).delete()  # which stops it; its message may quote the file
        importer = importer_of(upload)
        if upload.ready or importer.gradual:
            importer.remove()
        remove_on_commit(upload.path.parent)
        upload.delete()


def start_deleting(upload: Upload, user: Any) -> Job | None:
    """Delete it now or, if a large map's findings rest on it, in the job that is returned."""
    layer = upload.project.map
    is_evidence = upload.ready and isinstance(importer_of(upload), EvidenceImporter)
    if is_evidence and layer and layer.ways > _QUICK_WAYS:
        fields = {"title": "Delete a file", "user": user, "arguments": {"upload": upload.pk}}
        return jobs.start(upload.project, "discard", Queue.INTERACTIVE, **fields)
    delete_upload(upload)
    return None


def discard(run: Run, upload: int) -> None:
    run.progress("Removing what was made from it", 0)
    with run.writing():
        for doomed in run.project.uploads.filter(pk=upload):
            delete_upload(doomed)
        run.finish()


def delete_project(project: Project) -> None:
    """Its features go later, with `purge_unused_layers`."""
    with writing(project):
        remove_on_commit(settings.MEDIA_ROOT / str(project.pk))
        remove_on_commit(settings.EXPORT_ROOT / str(project.pk))
        project.delete()


def forget_exports(project: Project, formats: Collection[str]) -> None:
    """Stop and remove the exports in these formats."""
    for job in project.jobs.filter(task="export"):
        if job.arguments["format_"] in formats:
            remove_on_commit(settings.EXPORT_ROOT / str(project.pk) / str(job.pk))
            job.delete()


def purge_unused_layers() -> None:
    """Delete what failed imports and deleted uploads left, in batches that hold nobody up."""
    used = Q(upload__ready=True) | Q(upload__job__state__in=ACTIVE)
    for layer in Layer.objects.exclude(pk__in=Layer.objects.filter(used)):
        for model in (Feature, Placement, RelationMember):
            rows = model.objects.filter(layer=layer)
            while ids := list(rows.values_list("id", flat=True)[:BATCH]):
                model.objects.filter(id__among=ids).delete()
        layer.delete()


def _start_import(upload: Upload) -> None:
    _check(upload)
    fields = {"title": f"Import {upload.name}", "user": upload.user}
    upload.job = jobs.start(upload.project, "import", Queue.BULK, **fields)
    upload.save()


def _check(upload: Upload) -> None:
    importer = importer_of(upload)
    importer.check()
    if importer.needs_map and not ready(upload.project, Purpose.MAP).exists():
        if upload.project.uploads.filter(purpose=Purpose.MAP, job__state__in=ACTIVE).exists():
            raise Conflict("The map is still being imported. Send this file when that has ended.")
        raise Conflict(f"Import the project's map before its {upload.purpose}.")
