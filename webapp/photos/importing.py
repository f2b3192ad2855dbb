"""Places from a CSV or GeoJSON file, alone or zipped with pictures of their signs."""

import os
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from itertools import compress
from pathlib import Path

from django.conf import settings

from ml.errors import EditRefused, InputError
from ml.graph.edits import AddNode, DeleteNode, apply
from ml.graph.elements import Tags
from ml.graph.map import Map
from ml.places.gazetteer import is_place
from ml.places.photos import as_jpeg, open_photo
from ml.places.proposals import metres_to
from ml.places.records import Place
from webapp.evidence.importer import Importer
from webapp.jobs import services as jobs
from webapp.jobs.models import Queue
from webapp.jobs.runner import Run
from webapp.mapdata import parts
from webapp.mapdata.cells import box_round, cells_of
from webapp.mapdata.changesets import changes_of, map_of, prepare_nodes, save_edits
from webapp.mapdata.rows import batches
from webapp.photos import archive, services
from webapp.photos.models import Picture, stored_as
from webapp.photos.place_files import TABLES, places_of
from webapp.photos.places import places_near

_ANY_SHOP = {"shop": "yes"}
_SAME_M = 50
_PICTURE_SIDE = 640


class PlacesImporter(Importer):
    """A place that the map has, by name within 50 m, only gains pictures. The others join it."""

    label = "Places"
    hint = "Shops and other places, to match photos with"
    endings = (*TABLES, ".zip")

    def read(self, run: Run) -> None:
        with tempfile.TemporaryDirectory(dir=settings.FILE_UPLOAD_TEMP_DIR) as scratch:
            try:
                listed = places_of(self.upload.path, Path(scratch))
                inside = self.on_the_map([(place.lon, place.lat) for place in listed], "places")
                self._places = list(compress(listed, inside))
                self._files = dict(self._kept_pictures(Path(scratch), run))
            except InputError as error:
                message = str(error).replace(f"{scratch}/", f"{self.upload.name}: ")
                raise InputError(message) from error
        self._ids = dict(self._known(run))
        self._edits = {p.id: self._added(p) for p in self._places if p.id not in self._ids}
        self._save_nodes = prepare_nodes(self.project, [*self._edits.values()], self.upload.user)
        pictures = sum(map(len, self._files.values()))
        self.upload.notes = [
            f"New places: {len(self._edits):,}. On the map already: {len(self._ids):,}. "
            f"Archived photos: {pictures:,}."
        ]
        if outside := inside.count(False):
            self.upload.notes.append(f"Left out, since they lie outside the map: {outside:,}.")

    def finish(self) -> None:
        if self._edits:
            changeset = self._save_nodes()
            added = (f"node/{change.id}" for change in changes_of(changeset))
            self._ids |= dict(zip(self._edits, added, strict=True))
            self.upload.details = {"changeset": changeset.pk}
            self.upload.save(update_fields=["details"])
        Picture.objects.bulk_create(self._pictures(), batch_size=2000)
        if any(self._files.values()):
            archive.start_reconciling(self.project)
        services.match_again(self.project)

    def remove(self) -> None:
        if self.upload.picture_set.exists():
            archive.shrunk(self.project)
        if self.upload.details:
            jobs.start(self.project, "unlist", Queue.BULK, arguments=self.upload.details)

    def _kept_pictures(self, folder: Path, run: Run) -> Iterator[tuple[str, list[Path]]]:
        """Small copies without metadata. Only files of the zip are opened, whatever a row names."""
        for number, place in enumerate(self._places):
            run.progress("Reading the archived photos", 0.7 * number / len(self._places))
            copies = [
                self.upload.path.with_name(f"sign-{number}-{n}") for n in range(len(place.photos))
            ]
            for photo, copy in zip(place.photos, copies, strict=True):
                if not _lies_in(folder, photo):
                    raise InputError(
                        f"{self.upload.name}: the photo {photo.name[:100]} of place {place.id} "
                        "is not with it. Zip the table together with its photos."
                    )
                copy.write_bytes(as_jpeg(open_photo(photo, _PICTURE_SIDE), quality=92))
            yield place.id, copies

    def _known(self, run: Run) -> Iterator[tuple[str, str]]:
        """The file's ids of the places that the map has, each with the map's."""
        cells = defaultdict(list)
        for place in self._places:
            cells[int(cells_of([place.lon, place.lat]))].append(place)
        for done, group in enumerate(cells.values()):
            run.progress("Comparing with the map", 0.7 + 0.3 * done / len(cells))
            box = box_round([(place.lon, place.lat) for place in group], _SAME_M)
            named = defaultdict(list)
            for known in places_near(self.project, box).values():
                for name in known.names:
                    named[name.casefold()].append(known)
            for place in group:
                apart = [
                    (metres_to(known, place.lon, place.lat) - known.reach_m, known.id)
                    for known in named[place.names[0].casefold()]
                ]
                if apart and min(apart)[0] <= _SAME_M:
                    yield place.id, min(apart)[1]

    def _added(self, place: Place) -> AddNode:
        tags: Tags = {"ref": place.id} | place.tags
        edit = AddNode(place.id, place.lon, place.lat, tags if is_place(tags) else tags | _ANY_SHOP)
        try:
            apply(Map(), [edit], iter([-1]))
        except EditRefused as error:
            raise InputError(f"{self.upload.name}: place {place.id}: {error}") from error
        return edit

    def _pictures(self) -> Iterator[Picture]:
        for place in self._places:
            for file in self._files[place.id]:
                yield Picture(
                    project=self.project,
                    upload=self.upload,
                    place=self._ids[place.id],
                    lon=place.lon,
                    lat=place.lat,
                    cell=int(cells_of([place.lon, place.lat])),
                    file=stored_as(file),
                )


def unlist_places(run: Run, changeset: int) -> None:
    """A job: take a deleted file's places off the map, but for those that a mapper has edited."""
    for batch in batches(changes_of(run.project.changesets.get(pk=changeset)), 200):
        with run.writing():
            part = parts.around(map_of(run.project), {("node", change.id) for change in batch})
            untouched = [
                DeleteNode(change.id)
                for change in batch
                if part.nodes.get(change.id) == change.after and not part.ways_at(change.id)
            ]
            if untouched:
                save_edits(run.project, part, untouched, None)
    services.match_again(run.project)


def _lies_in(folder: Path, file: Path) -> bool:
    """A zip leaves no links, so the name alone tells where a file is."""
    inside = Path(os.path.normpath(file)).is_relative_to(folder)
    return inside and os.path.isfile(file)  # noqa: PTH113, which fails on a name that is too long
