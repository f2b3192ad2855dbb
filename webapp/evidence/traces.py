"""A project's GPS traces. Their points lie only in each upload's folder, and go with it."""

import hashlib
import shutil
from dataclasses import replace
from datetime import UTC, date, datetime, time
from pathlib import Path
from typing import Any

import numpy as np
from django.db.models import QuerySet
from rest_framework import serializers

from ml.errors import InputError
from ml.geo.tracks.options import MappingNeeded, TrackOptions
from ml.geo.tracks.points import Tracks
from ml.geo.tracks.repeats import repeated
from ml.graph.elements import Box
from ml.runtime.progress import portion
from webapp.evidence.importer import EvidenceImporter
from webapp.evidence.models import Purpose, Upload
from webapp.evidence.services import ready
from webapp.fields import validated
from webapp.jobs.runner import Run
from webapp.mapdata.cells import box_round
from webapp.mapdata.changesets import map_of
from webapp.mapdata.models import Project

_DAY_S = 86_400
_ENDINGS = (
    ".csv",
    ".tsv",
    ".parquet",
    ".gpx",
    ".fit",
    ".tcx",
    ".kml",
    ".nmea",
    ".geojson",
    ".json",
)


class _WindowSerializer(serializers.Serializer):
    since = serializers.DateField(required=False, allow_null=True)
    until = serializers.DateField(required=False, allow_null=True)


def traces_of(project: Project) -> QuerySet[Upload]:
    return ready(project, Purpose.TRACES)


def window_of(project: Project) -> dict[str, str | None]:
    """The first and the last day whose points count, in UTC. None sets no limit."""
    return {"since": None, "until": None} | project.settings.get("traces", {})


def checked_window(project: Project, changes: Any) -> dict[str, str | None]:
    days = validated(_WindowSerializer, changes)
    window = window_of(project) | {name: day and day.isoformat() for name, day in days.items()}
    if (window["until"] or "9999") < (window["since"] or ""):
        raise InputError("The time window ends before it begins.")
    files = [upload.details for upload in traces_of(project)]
    if files and not any(_meets(window, file) for file in files):
        first, last = min(f["first_day"] for f in files), max(f["last_day"] for f in files)
        raise InputError(f"No traces lie in that time window. They run from {first} to {last}.")
    return window


def drives_in(project: Project, box: Box) -> Tracks:
    """What was driven in the box and the time window. A trip that was sent twice is there once."""
    window = window_of(project)
    start, end = _midnight(window["since"]), _midnight(window["until"], _DAY_S)
    parts = [
        _clipped(Tracks.load(_drives_file(upload)).between(start, end), box)
        for upload in files_in(project, window)
    ]
    drives = Tracks.joined(parts)
    return drives.select(~repeated(drives)) if len(parts) > 1 and len(drives) else drives


class TracesImporter(EvidenceImporter):
    label = "GPS traces"
    hint = "Show signs, signals and roads. Only admins see the points."
    endings = (*_ENDINGS, *(f"{ending}.gz" for ending in _ENDINGS), ".kmz", ".zip")
    Options = TrackOptions

    def check(self) -> None:
        """Loggers name their files as they like, so it is for the reader to refuse one."""

    def read(self, run: Run) -> None:
        _read_traces(self.upload, self.options, run)


def _read_traces(upload: Upload, options: TrackOptions, run: Run) -> None:
    """Clean the file's points once, and keep the drives beside it."""
    try:
        drives = _cleaned(upload, options, run)
        drives.save(_drives_file(upload))
    except MappingNeeded as need:
        asked = {name: getattr(need, name) for name in ("cause", "missing", "columns", "rows")}
        Upload.objects.filter(pk=upload.pk).update(details={"mapping": asked})
        raise InputError(f"{need.file}: {need.cause}") from need
    finally:
        if not Upload.objects.filter(pk=upload.pk).exists():  # it was deleted while being read
            shutil.rmtree(upload.path.parent, ignore_errors=True)
    with upload.path.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    upload.details = {
        "digest": digest,
        "points": len(drives),
        "drives": drives.trips,
        "first_day": _day(drives.time.min()),
        "last_day": _day(drives.time.max()),
    }
    upload.notes = [*drives.notes, *_repeats(upload, drives)]


def _cleaned(upload: Upload, options: TrackOptions, run: Run) -> Tracks:
    from ml.geo.tracks.reading import read_drives

    layer = map_of(run.project)
    if not layer.placed:
        raise InputError(f"{upload.name}: cannot be laid over a map that has no georeference")
    bounds = Box(*layer.extent) if layer.extent else None
    progress = portion(run.progress, 0, 0.9)
    drives = read_drives([upload.path], options, bounds=bounds, progress=progress)
    if not len(drives):
        raise InputError(f"{upload.name}: holds no driving. {drives.notes[-1]}")
    return drives


def _repeats(upload: Upload, drives: Tracks) -> list[str]:
    if same := traces_of(upload.project).filter(details__digest=upload.details["digest"]).first():
        return [f"This is the same file as {same.name}, so it counts once."]
    days = {"since": upload.details["first_day"], "until": upload.details["last_day"]}
    box = box_round(np.column_stack([drives.lon, drives.lat]), 1)
    notes = []
    for other in files_in(upload.project, days):
        both = Tracks.joined([_clipped(Tracks.load(_drives_file(other)), box), drives])
        if shared := int(repeated(both).sum()):
            notes.append(f"Points that {other.name} has too, and that count once: {shared:,}.")
    return notes


def files_in(project: Project, window: dict[str, str | None]) -> list[Upload]:
    """Of a file that was sent twice, the later reading counts."""
    files = {upload.details["digest"]: upload for upload in traces_of(project)}
    return [upload for upload in files.values() if _meets(window, upload.details)]


def _drives_file(upload: Upload) -> Path:
    return upload.path.with_name(f"{upload.path.name}.drives")


def _clipped(drives: Tracks, box: Box) -> Tracks:
    """A drive that leaves the box and comes back becomes two."""
    inside = box.holds(drives.lon, drives.lat)
    starts = (np.diff(drives.trip, prepend=-1) != 0) | ~np.roll(inside, 1)
    return replace(drives, trip=np.cumsum(starts & inside, dtype=np.int32) - 1).select(inside)


def _meets(window: dict[str, str | None], details: dict[str, Any]) -> bool:
    first, last = details["first_day"], details["last_day"]
    return (window["since"] or first) <= last and first <= (window["until"] or last)


def _midnight(day: str | None, later_s: float = 0) -> float | None:
    if day is None:
        return None
    return datetime.combine(date.fromisoformat(day), time(), UTC).timestamp() + later_s


def _day(unix: float) -> str:
    return str(np.datetime64(int(unix // _DAY_S), "D"))
