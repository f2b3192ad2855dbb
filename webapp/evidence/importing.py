"""The job that reads an upload, and the importers of maps, layers and imagery."""

from array import array
from collections.abc import Iterator
from pathlib import Path

import msgspec
from django.db import transaction
from django.db.models import Q

from ml.errors import InputError
from ml.geo.maps import ENDINGS, ReadOptions, check_options, open_map
from ml.graph.elements import Element, Key, Node
from ml.runtime.progress import portion
from webapp.errors import Conflict
from webapp.evidence.importer import EvidenceImporter, Importer, importer_of
from webapp.evidence.models import Purpose, Upload
from webapp.files import called
from webapp.jobs import services as jobs
from webapp.jobs.models import ACTIVE
from webapp.jobs.runner import Run
from webapp.mapdata.changesets import writing
from webapp.mapdata.loading import fill
from webapp.mapdata.models import Layer, Project

_Elements = Iterator[tuple[Key, Element]]


def import_upload(run: Run) -> None:
    """Unless its importer is gradual, nothing of the file shows until the last step."""
    upload = Upload.objects.get(job=run.job)
    importer = importer_of(upload)
    with called(upload.path, upload.name):
        importer.read(run)
    with writing(run.project):
        run.finish()
        upload.ready = True
        upload.save()
        importer.finish()


class _LayerImporter(Importer):
    endings = tuple(ending for endings in ENDINGS.values() for ending in endings)
    Options = ReadOptions

    def check(self) -> None:
        check_options(Path(self.upload.name), self.options)

    def read(self, run: Run) -> None:
        """Each attempt fills a layer of its own, so one that died leaves nothing in the way."""
        source = open_map(self.upload.path, self.options, portion(run.progress, 0, 0.1))
        layer = Layer(format=source.format, meta=source.meta, bounds=source.bounds)
        self.check_layer(layer)
        with transaction.atomic():
            layer.save()
            self.upload.layer = layer
            self.upload.save(update_fields=["layer"])
        fill(layer, self.checked(source.elements), run.progress)
        layer.save()
        self.upload.notes = list(source.notes)

    def check_layer(self, layer: Layer) -> None:
        pass

    def checked(self, elements: _Elements) -> _Elements:
        return elements


class MapImporter(_LayerImporter):
    label = "The map"
    hint = "The roads to mend; one for each project"
    needs_map = False
    is_source = False

    def check(self) -> None:
        super().check()
        standing = Q(ready=True) | Q(job__state__in=ACTIVE)
        if self.project.uploads.filter(standing, purpose=Purpose.MAP).exists():
            raise Conflict("This project has a map already. Create another project for this one.")

    def finish(self) -> None:
        Project.objects.filter(pk=self.project.pk).update(map=self.upload.layer)
        jobs.start_run(self.project, self.upload.user)

    def remove(self) -> None:
        raise Conflict("This is the project's map. Delete the project instead.")


class LayerEvidenceImporter(_LayerImporter, EvidenceImporter):
    label = "Evidence"
    hint = "Supports mends and shows missing roads"

    def read(self, run: Run) -> None:
        # No pixel size could help, so do not ask for one.
        self.options = msgspec.structs.replace(self.options, pixel_size=1)
        super().read(run)

    def check_layer(self, layer: Layer) -> None:
        if not layer.placed:
            cause = "has no georeference, so it cannot be laid over the map"
            raise InputError(f"{self.upload.name}: {cause}")

    def checked(self, elements: _Elements) -> _Elements:
        points = array("d")
        for key, element in elements:
            if isinstance(element, Node):
                points.extend((element.lon, element.lat))
            yield key, element
        self.on_the_map(points, "roads")


class ImageryImporter(Importer):
    label = "A background"
    hint = "Aerial imagery to review over"
    endings = (".tif", ".tiff")
    needs_map = False

    def read(self, run: Run) -> None:
        from ml.geo.imagery import describe_imagery

        self.upload.details = msgspec.to_builtins(describe_imagery(self.upload.path))
