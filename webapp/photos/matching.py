"""The job that makes photos' copies, reads their signs and records a finding for each."""

import shutil
import uuid
from collections.abc import Sequence
from pathlib import Path

import msgspec
import numpy as np
from django.db.models import F, QuerySet, Window
from django.db.models.functions import RowNumber
from PIL import Image

from ml.errors import InputError
from ml.places import records
from ml.places.milvus import is_milvus_failure
from ml.places.photos import as_jpeg, open_photo
from ml.places.pictures import cut_out
from ml.places.tagging import is_closed
from webapp.jobs.runner import Run
from webapp.mapdata.cells import cells_of
from webapp.mapdata.extent import mapped_area
from webapp.mapdata.models import Project
from webapp.mapdata.rows import pack
from webapp.photos import services
from webapp.photos.findings import camera_of, findings_of
from webapp.photos.index import Archive, archive_of
from webapp.photos.matchers import matcher_of
from webapp.photos.models import KIND, Photo, Sign, Stage, stored_as
from webapp.photos.places import in_sight, places_near
from webapp.review import recording
from webapp.review.kind import kinds_of
from webapp.review.models import Finding

SIZES = {"large": 2000, "small": 320}
"""The longer side of each copy. A phone's 4,032 pixels decode straight to a little over 2,000."""
_BATCH = 12
_MOST_TRIES = 3
_MOST_SIGNS = 8
_EDGE_M = 200
_NO_SIGN = records.Sign(((0, 0), (1, 0), (1, 1), (0, 1)), "", (), 0)
"""A mapper looks at such a photo too, since it may show that a shop has closed."""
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
        picture = _upright(photo)
        if photo.lon is None:
            row.update(stage=Stage.UNPLACED)
        elif signs := _signs(photo, np.asarray(picture), matcher, archive):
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


def _upright(photo: Photo) -> Image.Image:
    """The first time, this replaces the file that was sent with copies that have no metadata."""
    made = photo.width is not None
    picture = open_photo(
        photo.copy("large") if made else photo.original, SIZES["large"], photo.name
    )
    if not made:
        size = sum(photo.copy(n).write_bytes(as_jpeg(picture, side)) for n, side in SIZES.items())
        photo.width, photo.height = picture.size
        row = services.present(photo.project).filter(pk=photo.pk)
        row.update(width=photo.width, height=photo.height, size=size)
    photo.original.unlink(missing_ok=True)
    return picture


def _signs(
    photo: Photo, image: np.ndarray, matcher: records.Matcher, archive: Archive
) -> list[Sign]:
    """None where the map knows nothing, since every shop there would seem new."""
    camera = camera_of(photo)
    nearby = places_near(photo.project, in_sight(camera[:2]))
    if not nearby and not mapped_area(photo.project, _EDGE_M).holds(*camera[:2]):
        return []
    places = [place for place in nearby.values() if not is_closed(place.tags)]
    search = archive.search_near(*camera[:2])
    read = matcher.match(records.Shot(image, *camera[:3]), places, search, thorough=True)
    signs = []
    for record in read[:_MOST_SIGNS] or [_NO_SIGN]:
        lon, lat = camera.spot(record.outline)
        signs.append(
            Sign(
                project=photo.project,
                photo=photo,
                lon=lon,
                lat=lat,
                cell=int(cells_of([lon, lat])),
                packed=pack(msgspec.structs.replace(record, vector=())),
                place="" if record.is_new else record.candidates[0].place_id,
                file=stored_as(_cut(photo, image, record)) if read else "",
                vector=np.asarray(record.vector, "<f4").tobytes(),
                version=matcher.version if record.vector else "",
            )
        )
    return signs


def _cut(photo: Photo, image: np.ndarray, record: records.Sign) -> Path:
    path = photo.copy(f"sign-{uuid.uuid5(photo.folder_name, str(record.outline)).hex}")
    path.write_bytes(as_jpeg(Image.fromarray(cut_out(image, record.outline)), 640, quality=92))
    return path


def _record(run: Run, photo: Photo, row: QuerySet[Photo], signs: Sequence[Sign]) -> None:
    kind = kinds_of(run.project)[KIND]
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
