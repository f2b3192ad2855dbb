"""A refresh from start to end. After a crash it starts again, and finds less left to do."""

from collections import Counter
from typing import Literal

from msgspec import Struct

from ml.errors import InputError
from ml.geo.libosmium import CHANGE_FORMATS
from ml.geo.maps import ENDINGS
from webapp.errors import Conflict
from webapp.evidence.importer import Importer
from webapp.evidence.models import Purpose
from webapp.jobs import services as jobs
from webapp.jobs.models import ACTIVE, Queue
from webapp.jobs.runner import Run
from webapp.mapdata.changesets import map_of
from webapp.mapdata.models import Layer, Project
from webapp.upstream.models import ChangedCell
from webapp.upstream.refresh.bases import Bases
from webapp.upstream.refresh.comparison import Comparison
from webapp.upstream.refresh.deletions import Absences, spare_used_nodes
from webapp.upstream.refresh.difference import Difference, empty_difference
from webapp.upstream.refresh.merging import merge
from webapp.upstream.refresh.steps import steps

_NOTES = {
    "returned": "Edits of ours that are in OpenStreetMap now: {:,}.",
    "clashes": "Edits of ours that clash, and wait for a person to settle them: {:,}.",
    "older": "Changes left out, since the map has a newer version: {:,}.",
    "beyond": "Features beyond the file's bounds, which stay as they are: {:,}.",
    "kept": "Features that the file lacks, and that stay as you asked: {:,}.",
    "lacking": (
        "Ways with new nodes that neither the file nor the map has: {:,}. They cross the map's "
        "edge, or an earlier osmChange is missing. A whole extract puts that right."
    ),
}


class RefreshOptions(Struct):
    missing: Literal["delete", "keep"] | None = None
    """What becomes of all that a doubtful extract lacks. Without an answer, it is not used."""


class RefreshImporter(Importer):
    label = "A refresh"
    hint = "A newer extract or an osmChange. Decisions stay."
    endings = (*ENDINGS["osm"], *CHANGE_FORMATS)
    Options = RefreshOptions
    gradual = True
    is_source = False

    def check(self) -> None:
        super().check()
        if reason := refusal(self.project):
            raise Conflict(reason)

    def read(self, run: Run) -> None:
        bases = Bases(map_of(run.project))
        with empty_difference() as difference:
            self._file = Comparison(self.upload.path, bases, difference)
            self._file.read(run.progress)
            counts = Counter(older=self._file.older)
            if self._file.whole:
                counts.update(self._find_absences(run))
            spare_used_nodes(bases, difference, run.progress)
            self._merge(run, bases, difference)
        counts.update(self.upload.details)
        self.upload.details, self.upload.notes = dict(+counts), _notes(counts)

    def finish(self) -> None:
        if self._file.whole and self._file.versioned:
            Layer.objects.filter(project=self.project).update(versioned=True)
        self._examine_changes()

    def remove(self) -> None:
        """Its changes stay. If it was stopped halfway, they have not been examined yet."""
        self._examine_changes()

    def _examine_changes(self) -> None:
        if ChangedCell.objects.filter(project=self.project).exists():
            fields = {"title": "Find faults in what changed", "user": self.upload.user}
            jobs.start(self.project, "reexamine", Queue.BULK, **fields)

    def _find_absences(self, run: Run) -> dict[str, int]:
        absences, upload, keep = Absences(self._file), self.upload, self.options.missing == "keep"
        absences.find(run.progress, delete=not keep)
        if self.options.missing is None:
            if doubt := absences.doubt():
                with run.writing():
                    upload.details = {"question": "missing"}
                    upload.save(update_fields=["details"])
                raise InputError(
                    f"{upload.name}: {doubt}. The map is unchanged. To use the file anyway, say "
                    "whether to delete or keep what it lacks (the option missing)."
                )
            upload.options = {"missing": "delete"}  # half a refresh could raise doubts of its own
        return {"beyond": absences.beyond, "kept": absences.counts.total() * keep}

    def _merge(self, run: Run, bases: Bases, difference: Difference) -> None:
        done, total = 0, difference.count()
        for step in steps(run.project, bases, difference):
            run.progress("Changing the map", 0.45 + 0.55 * done / total)
            with run.writing():
                counts = merge(run.project, bases, step) + Counter(self.upload.details)
                self.upload.details = dict(counts)
                self.upload.save(update_fields=["details", "options"])
            done += len(step.entries)


def refusal(project: Project) -> str | None:
    """Why the project's map cannot be refreshed now, or None if it can."""
    if project.map and project.map.format != "osm":
        return "Only a map from OpenStreetMap can be refreshed, since only its features have ids."
    if project.uploads.filter(purpose=Purpose.REFRESH, job__state__in=ACTIVE).exists():
        return "A refresh is under way. Wait for it to end."
    return None


def _notes(counts: Counter[str]) -> list[str]:
    sums = [f"{counts[what]:,} {what}" for what in ("added", "changed", "deleted") if counts[what]]
    first = f"Features: {', '.join(sums)}." if sums else "Nothing has changed."
    return [first, *(note.format(counts[what]) for what, note in _NOTES.items() if counts[what])]
