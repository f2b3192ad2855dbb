"""The job that takes waiting photos in turn, and records a finding for each of their signs."""

import shutil
from collections.abc import Sequence

import numpy as np
from django.db.models import F, QuerySet, Window
from django.db.models.functions import RowNumber

from ml.errors import InputError
from ml.places import records
from ml.places.milvus import is_milvus_failure
from webapp.jobs.runner import Run
from webapp.mapdata.models import Project
from webapp.photos import services
from webapp.photos.findings import findings_of
from webapp.photos.index import Archive, archive_of
from webapp.photos.matchers import matcher_of
from webapp.photos.models import KIND, Photo, Sign, Stage
from webapp.photos.reading import signs_in, upright
from webapp.review import recording
from webapp.review.kind import kind_of
from webapp.review.models import Finding

_BATCH = 12
_MOST_TRIES = 3
_OUTSIDE = "Its position lies outside this project's map."


def match_photos(run: Run) -> None:
    """One batch, after which other projects get their turn. Each result shows as it is made."""
    project = run.project
    if photos := list(_in_turn(project)[:_BATCH]):
        matcher = matcher_of(project)
        with archive_of(project, matcher) as archive:
            for done, photo in enumerate(photos):
                run.progress("Matching photos", done / len(photos))
                _attempt(run, photo, matcher, archive)
    with run.writing():
        run.finish()
        if project.photos.filter(stage=Stage.WAITING).exists():
            services.start_matching(project)


def _in_turn(project: Project) -> QuerySet[Photo]:
    """One person's two hundred do not hold up another's one."""
    turn = Window(RowNumber(), partition_by="user", order_by=["tries", "id"])
    return project.photos.filter(stage=Stage.WAITING).annotate(turn=turn).order_by("turn", "id")


def _attempt(run: Run, photo: Photo, matcher: records.Matcher, archive: Archive) -> None:
    """A photo that keeps killing its worker is given up, so that the others get through."""
    row = Photo.objects.filter(pk=photo.pk, stage=Stage.WAITING, lon=photo.lon, lat=photo.lat)
    row = row.filter(heading=photo.heading)
    if not row.update(tries=F("tries") + 1):
        return
    try:
        if photo.tries >= _MOST_TRIES:
            raise InputError("It could not be matched. An admin can have it tried again.")
        picture = upright(photo)
        if photo.lon is None:
            row.update(stage=Stage.UNPLACED)
        elif signs := signs_in(photo, np.asarray(picture), matcher, archive):
            _record(run, photo, row, signs)
        else:
            row.update(stage=Stage.UNPLACED, message=_OUTSIDE)
    except InputError as error:
        row.update(stage=Stage.FAILED, message=str(error))
    except Exception as error:
        if is_milvus_failure(error):
            row.update(tries=photo.tries)  # no fault of the photo's
        if not isinstance(error, FileNotFoundError) or row.exists():
            raise
    if not services.present(run.project).filter(pk=photo.pk).exists():
        shutil.rmtree(photo.folder, ignore_errors=True)  # deleted meanwhile


def _record(run: Run, photo: Photo, row: QuerySet[Photo], signs: Sequence[Sign]) -> None:
    kind = kind_of(run.project, KIND)
    size = sum(file.stat().st_size for file in photo.folder.iterdir())
    with run.writing():
        if not row.update(stage=Stage.MATCHED, size=size):
            return  # moved, deleted or decided meanwhile
        services.drop_signs(photo)
        Sign.objects.bulk_create(signs)
        made = list(findings_of(kind, signs))
        pairs = [(Finding(project=run.project, kind=KIND), new) for _, new in made]
        recording.save(kind, pairs)
        for (sign, _), (finding, _) in zip(made, pairs, strict=True):
            sign.finding = finding
        Sign.objects.bulk_update(signs, ["finding"])
