"""What the app needs to know of each purpose of an upload. Each part may name `IMPORTERS`."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar

import msgspec
import numpy as np
from django.conf import settings
from django.utils.module_loading import import_string

from ml.errors import InputError
from ml.geo.positions import check_overlap
from webapp.evidence.models import Upload
from webapp.jobs import services as jobs
from webapp.jobs.runner import Run
from webapp.mapdata.extent import mapped_area
from webapp.review.kind import kinds_of

_FRINGE_M = 1000


class NoOptions(msgspec.Struct):
    pass


class Importer(ABC):
    """One upload, on its way in or out. The web process imports it too."""

    label: ClassVar[str] = ""
    hint: ClassVar[str] = ""
    endings: ClassVar[tuple[str, ...]] = ()
    """The Data page offers it, in those words, for the files whose names end so."""
    Options: ClassVar[type[msgspec.Struct]] = NoOptions
    needs_map: ClassVar[bool] = True
    gradual: ClassVar[bool] = False
    """Whether `read` writes as it goes, so that `remove` is due even if it never finished."""
    is_source: ClassVar[bool] = True
    """Whether edits may rest on the file, so that an admin must mark it as usable."""

    def __init__(self, upload: Upload) -> None:
        self.upload = upload
        self.project = upload.project
        self.options: Any = _converted(upload.options, self.Options)

    def check(self) -> None:
        """Refuse the file without reading it, in the transaction that starts its job."""
        if not self.upload.name.lower().endswith(self.endings):
            endings = ", ".join(self.endings)
            raise InputError(f"{self.upload.name}: for this purpose, a file ends in {endings}")

    def on_the_map(self, points: Sequence[Any], noun: str) -> list[bool]:
        """Whether each lies on the map or near it. A file in which none does is refused."""
        lon, lat = np.reshape(points, (-1, 2)).T
        area = mapped_area(self.project, _FRINGE_M)
        return check_overlap(lon, lat, area.holds, self.upload.name, noun).tolist()

    @abstractmethod
    def read(self, run: Run) -> None:
        """The slow part, which a crash may repeat. It may set the upload's notes and details."""

    def finish(self) -> None:  # noqa: B027
        """Make what was read count, in the transaction that saves the upload as ready."""

    def remove(self) -> None:  # noqa: B027
        """Take back what it brought, or refuse, in the transaction that deletes a ready upload."""


class EvidenceImporter(Importer):
    """The faults are looked for again when such a file comes or goes."""

    def finish(self) -> None:
        jobs.start_run(self.project, self.upload.user)

    def remove(self) -> None:
        for kind in kinds_of(self.project).values():
            kind.forget(self.upload)
        jobs.start_run(self.project)


class _Absent(Importer):
    """It reads nothing, but lets the file of a plugin that has been removed be deleted."""

    def __init__(self, upload: Upload) -> None:
        self.upload, self.project = upload, upload.project

    def check(self) -> None:
        raise InputError(f"A file's purpose is one of {', '.join(settings.IMPORTERS)}.")

    def read(self, run: Run) -> None:
        self.check()


def importer_classes() -> dict[str, type[Importer]]:
    return {purpose: import_string(path) for purpose, path in settings.IMPORTERS.items()}


def importer_of(upload: Upload) -> Importer:
    path = settings.IMPORTERS.get(upload.purpose)
    return import_string(path)(upload) if path else _Absent(upload)


def _converted(options: Any, shape: type[msgspec.Struct]) -> msgspec.Struct:
    known = shape.__struct_fields__
    if not isinstance(options, dict) or options.keys() - set(known):
        raise InputError(f"The options for reading this file are {', '.join(known) or 'none'}.")
    try:
        return msgspec.convert(options, shape, strict=False)
    except msgspec.ValidationError as error:
        raise InputError(f"The options are wrong: {error}.") from error
