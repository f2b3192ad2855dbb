"""The job that writes an export, and the files that it leaves for a day."""

import shutil
import time
from pathlib import Path
from typing import Any

from django.conf import settings
from django.utils.text import slugify

from ml.files import whole_file
from webapp.errors import Refused
from webapp.exports import findings, maproulette
from webapp.exports.batches import make_batch
from webapp.exports.formats import DOWNLOADS, FORMATS, refusal
from webapp.exports.whole_map import source_of, write_whole_map
from webapp.jobs import services as jobs
from webapp.jobs.models import Job, Queue
from webapp.jobs.runner import Run
from webapp.mapdata.models import Project

KEPT_S = 24 * 3600
_FINDINGS_WRITERS = {
    "findings": findings.write_points,
    "findings_csv": findings.write_table,
    "maproulette": maproulette.write_changes,
    "maproulette_tags": maproulette.write_tag_fixes,
}


def start_export(project: Project, format_: str, user: Any = None, filters: Any = None) -> Job:
    if reason := refusal(project, format_):
        raise Refused(reason)
    label, content, _ = FORMATS[format_]
    arguments = {"format_": format_}
    if filters:
        if format_ not in _FINDINGS_WRITERS:
            raise Refused("Only findings and challenges can be filtered.")
        findings.matching(project, filters)  # which refuses wrong ones
        arguments["filters"] = filters
    queue = Queue.INTERACTIVE if content == "edits" else Queue.BULK
    fields = {"title": f"Export {label}", "user": user, "arguments": arguments}
    return jobs.start(project, "export", queue, **fields)


def folder_of(job: Job) -> Path:
    return settings.EXPORT_ROOT / str(job.project_id) / str(job.pk)


def file_name(project: Project, what: str, ending: str) -> str:
    return f"{slugify(project.name) or 'map'}-{what}{ending}"


def forget_old_exports() -> None:
    for folder in settings.EXPORT_ROOT.glob("*/*"):
        if folder.stat().st_mtime < time.time() - KEPT_S:
            shutil.rmtree(folder)


def write_export(run: Run, format_: str, filters: Any = None) -> dict[str, Any]:
    project, (_, content, ending) = run.project, FORMATS[format_]
    if content == "edits":
        return _write_batch(run, format_)
    what = "mended" if content == "map" else format_.removesuffix("_csv").replace("_", "-")
    path = _path(run, what, ending or source_of(project).suffix.lower())
    if content == "map":
        notes = write_whole_map(run, path)
    elif content in DOWNLOADS:
        notes = DOWNLOADS[content].write(project, path)
    else:
        run.progress("Writing the findings", 0.1)
        with whole_file(path) as scratch:
            chosen = findings.matching(project, filters or {})
            notes = _FINDINGS_WRITERS[format_](project, chosen, scratch)
    return _result(run, path, notes)


def _write_batch(run: Run, format_: str) -> dict[str, Any]:
    def deliver(files: dict[str, bytes], number: int | None, notes: list[str]) -> dict[str, Any]:
        path = _path(run, f"batch-{number}" if number else "no-edits", FORMATS[format_].ending)
        with whole_file(path) as scratch:
            scratch.write_bytes(files[format_])
        return _result(run, path, notes) | {"batch": None}

    return make_batch(run, deliver)


def _path(run: Run, what: str, ending: str) -> Path:
    return folder_of(run.job) / file_name(run.project, what, ending)


def _result(run: Run, path: Path, notes: list[str]) -> dict[str, Any]:
    url = f"/api/projects/{run.project.pk}/exports/{run.job.pk}"
    return {"url": url, "name": path.name, "size": path.stat().st_size, "notes": notes}
