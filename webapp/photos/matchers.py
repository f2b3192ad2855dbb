"""The matcher and the text recogniser that a project reads its photos with."""

from functools import lru_cache
from pathlib import Path
from typing import Any

from rest_framework import serializers

from ml.errors import InputError
from ml.places.records import Matcher
from webapp.errors import Conflict
from webapp.evidence.importer import Importer
from webapp.evidence.models import Upload
from webapp.evidence.services import ready
from webapp.fields import IdField, validated
from webapp.jobs.runner import Run
from webapp.mapdata.models import Project
from webapp.photos.models import KIND
from webapp.review.kind import kind_of

MAX_MODEL_BYTES = 2**29


class _SettingsSerializer(serializers.Serializer):
    recogniser = IdField(allow_null=True)


def checked_settings(project: Project, changes: Any) -> dict[str, Any]:
    changes = validated(_SettingsSerializer, changes)
    if changes["recogniser"] and not _recogniser(project, changes["recogniser"]):
        raise InputError("For the recogniser, choose an .onnx file uploaded to this project.")
    return changes


def matcher_of(project: Project) -> Matcher:
    kind = kind_of(project, KIND)
    recogniser = _recogniser(project, kind.settings["recogniser"])
    return _loaded(kind.lineup.current, recogniser.path if recogniser else None)


class RecogniserImporter(Importer):
    label = "A text recogniser"
    hint = "For photos of signs in another script"
    endings = (".onnx",)
    needs_map = False
    is_source = False

    def check(self) -> None:
        super().check()
        if self.upload.size > MAX_MODEL_BYTES:
            raise InputError(f"{self.upload.name}: is larger than {MAX_MODEL_BYTES >> 20} MB")

    def read(self, run: Run) -> None:
        """Loading it proves that it fits."""
        from ml.places.models import load_matcher

        load_matcher("default", self.upload.path)
        self.upload.notes = ["Choose it under “Places and photos” on this page."]

    def remove(self) -> None:
        self.project.refresh_from_db(fields=["settings"])
        if kind_of(self.project, KIND).settings["recogniser"] == self.upload.pk:
            raise Conflict("The project reads its photos with this file. Choose another first.")


def _recogniser(project: Project, upload_id: int | None) -> Upload | None:
    return ready(project, "recogniser").filter(pk=upload_id).first() if upload_id else None


@lru_cache(maxsize=3)
def _loaded(weights: Path | None, recogniser: Path | None) -> Matcher:
    from ml.places.models import load_matcher

    return load_matcher(weights or "default", recogniser)
