"""Reading one photo: its upright copies, and its signs as rows."""

import uuid
from pathlib import Path

import msgspec
import numpy as np
from PIL import Image

from ml.places import records
from ml.places.photos import as_jpeg, open_photo
from ml.places.pictures import cut_out
from ml.places.tagging import is_closed
from webapp.mapdata.cells import cells_of
from webapp.mapdata.extent import mapped_area
from webapp.mapdata.rows import pack
from webapp.photos import services
from webapp.photos.findings import camera_of
from webapp.photos.index import Archive
from webapp.photos.models import Photo, Sign, stored_as
from webapp.photos.places import in_sight, places_near

SIZES = {"large": 2000, "small": 320}
"""The longer side of each copy. A phone's 4,032 pixels decode straight to a little over 2,000."""
_MOST_SIGNS = 8
_EDGE_M = 200
_NO_SIGN = records.Sign(((0, 0), (1, 0), (1, 1), (0, 1)), "", (), 0)
"""A mapper looks at such a photo too, since it may show that a shop has closed."""


def upright(photo: Photo) -> Image.Image:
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


def signs_in(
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
