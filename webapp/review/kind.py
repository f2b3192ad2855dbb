"""What the review pipeline needs of a kind. Each part and plugin may name `KINDS`."""

from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

import msgspec
from django.conf import settings
from django.utils.module_loading import import_string
from rest_framework import serializers

from ml import findings
from ml.errors import InputError
from ml.graph.edits import Edit, SetTags
from ml.graph.elements import Box
from ml.runtime.progress import Progress
from webapp.jobs.runner import Run
from webapp.mapdata.changesets import map_of
from webapp.mapdata.models import Layer, Project
from webapp.review.lineup import Lineup
from webapp.review.models import Decision, Finding


class Download(NamedTuple):
    """An export of a kind's own, beside those of edits and findings that every kind has."""

    hint: str
    formats: dict[str, tuple[str, str]]
    """The label and the ending of each, by its name in the API."""
    refusal: Callable[[Project], str | None]
    write: Callable[[Project, Path], list[str]]
    """Returns notes for whoever asked for the file."""


class Source(NamedTuple):
    """Evidence that an admin must mark as usable before edits on it go to OpenStreetMap."""

    name: str
    type: str
    licence: str = ""
    credit: str = ""
    """What a changeset's public `source` tag says of it. A file's name may be private."""
    origin: str = ""
    """The addresses or uploads that a background's name stands for."""


class Kind:
    """One kind of finding, in one project. It needs a label and `locate`; the rest has defaults."""

    label: ClassVar[str]
    sorts: ClassVar[tuple[str, ...]] = ()
    """The sorts of fault that it can find."""
    same_fault_m: ClassVar[float] = 0
    """A fault that a second look puts this near to an earlier one is the same fault.

    With 0, only fingerprints count.
    """
    Correction: ClassVar[Any] = SetTags
    """The msgspec type of a proposal's `detail`, and of what a reviewer makes of that."""
    switches: ClassVar[dict[str, str]] = {}
    """The label of each setting that an admin can turn on."""
    download: ClassVar[Download | None] = None
    script: ClassVar[str] = ""
    styles: ClassVar[str] = ""
    """The static paths of its view and of that view's style sheet."""
    data_template: ClassVar[str] = ""
    """Its section of the Data page."""

    def __init__(self, project: Project, name: str) -> None:
        self.project = project
        self.name = name
        off = dict.fromkeys(self.switches, False)
        self.settings: dict[str, Any] = off | project.settings.get(name, {})

    @staticmethod
    def warm_up() -> None:
        """Load in a worker, ahead of time, what the first job would otherwise wait for."""

    def checked_settings(self, changes: Any) -> dict[str, Any]:
        """The settings with these changes, or an error that names the wrong one."""
        if not isinstance(changes, dict) or changes.keys() - self.switches.keys():
            known = ", ".join(self.switches) or "none"
            raise InputError(f"The settings for {self.name} are: {known}.")
        on_or_off = serializers.DictField(child=serializers.BooleanField())
        return self.settings | on_or_off.run_validation(changes)

    def sources(self) -> dict[str, Source]:
        """The evidence at hand that is no upload, by the words in its findings' `sources`."""
        return {}

    def forget(self, upload: Any) -> None:
        """Remove what it has made from an upload, in the transaction that deletes the upload."""

    @cached_property
    def lineup(self) -> Lineup:
        """The weights to use. They stay the same for as long as this object lives."""
        return Lineup()

    def layers(self) -> list[Layer]:
        """What `locate` loads. A run is cut into blocks by their size; with none, it is idle."""
        return [map_of(self.project)]

    def prepare(self, box: Box, run: Run) -> None:
        """Work out and store what `locate` needs. A run calls it; a second look does not."""

    def locate(self, box: Box, progress: Progress) -> list[findings.Finding]:
        """The faults in the box. Those that it returns from further out are not relied on."""
        return []

    def propose(self, boxes: list[Box]) -> list[findings.Finding | None]:
        """The likeliest fault in each box where a person or a file says that there is one."""
        return [None] * len(boxes)

    def settled(self, finding: Finding, decision: Decision | None) -> None:
        """Called in the transaction that gives a finding its verdict, or (None) takes it back."""

    def evidence(self, finding: Finding) -> Any:
        """What the kind's panel shows beside the proposals, as JSON. It runs in the web process."""
        return None

    def edits(self, correction: Any) -> list[Edit]:
        """The edits for a `Correction`. It runs in the web process."""
        return [correction]

    def corrected(self, correction: Any) -> list[Edit]:
        try:
            checked = msgspec.convert(correction, self.Correction)
        except msgspec.ValidationError as error:
            raise InputError(f"The correction is not one of {self.name}: {error}.") from error
        return self.edits(checked)


def kind_classes() -> dict[str, type[Kind]]:
    return {name: import_string(path) for name, path in settings.KINDS.items()}


def kinds_of(project: Project) -> dict[str, Kind]:
    return {name: kind(project, name) for name, kind in kind_classes().items()}


def kind_of(project: Project, name: str) -> Kind:
    """Findings outlive a plugin that is removed, and can still be reviewed and undone."""
    kind = import_string(settings.KINDS[name]) if name in settings.KINDS else Kind
    return kind(project, name)
