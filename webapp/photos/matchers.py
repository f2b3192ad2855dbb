"""The models that a project matches its photos with."""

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
from webapp.review.kind import kinds_of

MAX_MODEL_BYTES = 2**29
DEFAULT_SETTINGS = {"matcher": "default", "weights": None, "recogniser": None}
_MATCHERS = ["default", "dumapper-1", "dumapper-1-star"]
_SUFFIXES = {"weights": ".safetensors", "recogniser": ".onnx"}
"""The settings that name an upload."""


class _SettingsSerializer(serializers.Serializer):
    matcher = serializers.ChoiceField(_MATCHERS, required=False)
    weights = IdField(required=False, allow_null=True)
    recogniser = IdField(required=False, allow_null=True)


def checked_settings(project: Project, changes: Any) -> dict[str, Any]:
    changes = validated(_SettingsSerializer, changes)
    for name, suffix in _SUFFIXES.items():
        if changes.get(name) and not _uploaded(project, name, changes[name]):
            raise InputError(f"For the {name}, choose a {suffix} file uploaded to this project.")
    return changes


def matcher_of(project: Project) -> Matcher:
    """Uploaded weights go before a matcher's name."""
    kind = kinds_of(project)[KIND]
    weights, recogniser = (_uploaded(project, name, kind.settings[name]) for name in _SUFFIXES)
    model = weights.path if weights else kind.lineup.current or kind.settings["matcher"]
    return _loaded(str(model), recogniser.path if recogniser else None)


class ModelImporter(Importer):
    """A text recogniser, or a matcher that `mapmend places train` has made."""

    label = "A model for photos"
    endings = (".onnx", ".safetensors")
    needs_map = False
    is_source = False

    def check(self) -> None:
        if Path(self.upload.name).suffix.lower() not in _SUFFIXES.values():
            raise InputError(f"{self.upload.name}: is not an .onnx or .safetensors file")
        if self.upload.size > MAX_MODEL_BYTES:
            raise InputError(f"{self.upload.name}: is larger than {MAX_MODEL_BYTES >> 20} MB")

    def read(self, run: Run) -> None:
        """Loading it proves that it fits."""
        from ml.places.models import load_matcher

        if self.upload.path.suffix.lower() == _SUFFIXES["weights"]:
            load_matcher(str(self.upload.path))
        else:
            load_matcher("default", self.upload.path)
        self.upload.notes = ["Choose it under “Places and photos” on this page."]

    def remove(self) -> None:
        self.project.refresh_from_db(fields=["settings"])
        chosen = kinds_of(self.project)[KIND].settings
        if any(chosen[name] == self.upload.pk for name in _SUFFIXES):
            raise Conflict("The project matches its photos with this file. Choose another first.")


def _uploaded(project: Project, setting: str, upload_id: int | None) -> Upload | None:
    uploads = ready(project, "recogniser").filter(name__iendswith=_SUFFIXES[setting])
    return uploads.filter(pk=upload_id).first() if upload_id else None


@lru_cache(maxsize=3)
def _loaded(model: str, recogniser: Path | None) -> Matcher:
    from ml.places.models import load_matcher

    return load_matcher(model, recogniser)
