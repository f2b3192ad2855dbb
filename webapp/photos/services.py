"""Moving and deleting photos, and having them matched."""

from typing import Any

from django.db.models import QuerySet

from webapp.errors import Conflict
from webapp.files import remove_on_commit
from webapp.jobs import services as jobs
from webapp.jobs.models import ACTIVE, JobState, Queue
from webapp.mapdata.changesets import writing
from webapp.mapdata.models import Project
from webapp.photos import archive
from webapp.photos.models import Photo, Stage
from webapp.review import recording
from webapp.review.models import Finding, State

DECIDED = (State.ACCEPTED, State.REJECTED, State.FIXED)
_NOWHERE = {"lon": None, "lat": None, "heading": None, "located_by": ""}

Position = tuple[float, float]


def place_photo(photo: Photo, position: Position, heading: float | None = None) -> None:
    """Match it again, as taken at a pin."""
    with writing(photo.project):
        if photo.signs.filter(finding__state__in=DECIDED).exists():
            raise Conflict("This photo has been reviewed, so it can no longer be moved.")
        drop_signs(photo)
        pinned = located(position, heading, "pin")
        _wait_again(photo.project, present(photo.project).filter(pk=photo.pk), **pinned)
    photo.refresh_from_db()


def match_again(project: Project) -> int:
    """Match the photos without a verdict again, as after a change of model. Returns how many."""
    with writing(project):
        jobs.cancel(project.jobs.filter(task="match"))  # one under way holds the former model
        undecided = present(project).filter(stage__in=[Stage.MATCHED, Stage.FAILED, Stage.UNPLACED])
        return _wait_again(project, undecided.exclude(signs__finding__state__in=DECIDED))


def delete_photo(photo: Photo) -> None:
    """Its files, signs and vectors go. Edits that mappers have made from it stay."""
    with writing(photo.project):
        if photo.signs.filter(picture__isnull=False).exists():
            archive.shrunk(photo.project)
        drop_signs(photo)
        row = Photo.objects.filter(pk=photo.pk)
        row.update(name="", digest=None, size=0, taken=None, message="", **_NOWHERE)
        row.filter(stage=Stage.WAITING).update(stage=Stage.FAILED)
        remove_on_commit(photo.folder)


def drop_signs(photo: Photo) -> None:
    recording.close_all(Finding.objects.filter(sign__photo=photo))
    photo.signs.all().delete()


def present(project: Project) -> QuerySet[Photo]:
    """Its photos that have not been deleted."""
    return project.photos.filter(digest__isnull=False)


def start_matching(project: Project) -> None:
    """One waiting job serves any number of photos. Call it inside `writing`."""
    waiting = project.jobs.filter(task="match", state=JobState.QUEUED)
    if not waiting.select_for_update()[:1]:  # so that it starts only once it can see the photo
        jobs.start(project, "match", Queue.PHOTOS)


def resume_matching() -> None:
    """A job that fails, as when Milvus is down, leaves its photos waiting."""
    waiting = Photo.objects.filter(stage=Stage.WAITING).values("project")
    for project in Project.objects.filter(pk__in=waiting):
        with writing(project):
            if not project.jobs.filter(task="match", state__in=ACTIVE).exists():
                start_matching(project)


def _wait_again(project: Project, photos: QuerySet[Photo], **fields: Any) -> int:
    count = photos.update(stage=Stage.WAITING, message="", tries=0, **fields)
    start_matching(project)
    return count


def located(position: Position, heading: float | None, by: str) -> dict[str, Any]:
    return {"lon": position[0], "lat": position[1], "heading": heading, "located_by": by}
