"""Taking a photo in: once, within its sender's limits, and with its day and position."""

import hashlib
import io
import shutil
from datetime import date, datetime, timedelta
from typing import Any

from django.conf import settings
from django.core.files import File
from django.db.models import Count, Min, Q, Sum
from django.utils import timezone
from rest_framework.exceptions import Throttled

from ml.errors import InputError
from ml.places.photos import Facts, read_facts
from webapp.accounts.models import User
from webapp.errors import Conflict
from webapp.mapdata.changesets import map_of, writing
from webapp.mapdata.models import Project
from webapp.photos.models import Photo
from webapp.photos.services import Position, located, start_matching

MAX_BYTES = 50 * 2**20
_JUST_NOW = timedelta(minutes=3)
_HOUR = timedelta(hours=1)
_FIRST_DAY = date(2000, 1, 2)
"""A camera whose clock was never set says this day or an earlier one."""


def add_photo(project: Project, user: User, file: File, **where: Any) -> tuple[Photo, bool]:
    """The photo, and whether this call added it. `where` is for a photo without a position."""
    map_of(project)
    name = "".join(filter(str.isprintable, file.name or ""))[:255] or "photo"
    if file.size > MAX_BYTES:
        raise InputError(f"{name}: is larger than {MAX_BYTES >> 20} MB.")
    content = file.read()
    facts, digest = read_facts(io.BytesIO(content), name), hashlib.sha256(content).hexdigest()
    if earlier := _sent_before(project, user, digest):
        return earlier, False
    _check_limits(user, file.size)
    photo = Photo(project=project, user=user, name=name, digest=digest, size=file.size)
    vars(photo).update(_position(facts, **where), taken=_day(facts))
    try:
        photo.folder.mkdir(parents=True)
        photo.original.write_bytes(content)
        with writing(project):
            User.objects.select_for_update(no_key=True).only("id").get(pk=user.pk)
            if earlier := _sent_before(project, user, digest):
                return earlier, False
            _check_limits(user, file.size)
            photo.save()
            start_matching(project)
    finally:
        if photo.pk is None:
            shutil.rmtree(photo.folder, ignore_errors=True)
    return photo, True


def _sent_before(project: Project, user: User, digest: str) -> Photo | None:
    earlier = project.photos.filter(digest=digest).first()
    if earlier and earlier.user_id != user.pk:
        raise Conflict("Somebody else has sent this very photo already.")
    return earlier


def _check_limits(user: User, size: int) -> None:
    """They hold for the account, over all of its projects."""
    lately = Q(created__gt=timezone.now() - _HOUR)
    used = Photo.objects.filter(user=user).aggregate(
        stored=Sum("size", default=0),
        sent=Count("created", filter=lately),
        first=Min("created", filter=lately, default=timezone.now()),
    )
    if used["sent"] >= settings.PHOTOS_PER_HOUR:
        wait = (used["first"] + _HOUR - timezone.now()).total_seconds()
        raise Throttled(wait, f"An account may send {settings.PHOTOS_PER_HOUR:,} photos an hour.")
    if used["stored"] + size > settings.PHOTO_STORAGE_BYTES:
        room = f"{settings.PHOTO_STORAGE_BYTES >> 20:,} MB"
        raise Conflict(f"Your photos fill their {room}. Delete some to send more.", "storage_full")


def _position(
    facts: Facts,
    position: Position | None = None,
    here: Position | None = None,
    heading: float | None = None,
    picked: datetime | None = None,
    camera: bool = False,
) -> dict[str, Any]:
    """Phones date a picked file as new, so only its EXIF or the camera button can tell it is."""
    heading = heading if facts.heading is None else facts.heading
    if facts.lon is not None and facts.lat is not None:
        return located((facts.lon, facts.lat), heading, "exif")
    if position:
        return located(position, heading, "pin")
    fresh = camera
    if facts.taken and picked:
        taken = facts.taken.replace(tzinfo=facts.taken.tzinfo or picked.tzinfo)
        fresh = abs(picked - taken) <= _JUST_NOW
    return located(here, heading, "browser") if here and fresh else {"heading": facts.heading}


def _day(facts: Facts) -> date | None:
    tomorrow = timezone.now().date() + timedelta(days=1)
    day = facts.taken and facts.taken.date()
    return day if day and _FIRST_DAY < day <= tomorrow else None
