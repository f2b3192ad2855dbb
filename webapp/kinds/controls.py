"""Stop signs, yield signs and signals. Only a run reads traces; all else uses stored approaches."""

from pathlib import Path
from typing import Any, NamedTuple

import msgspec
from django.db.models import QuerySet

from ml.controls import approaches, corrections
from ml.controls.corrections import MARGIN_M, Signposting, correction_edits
from ml.controls.streets import Streets
from ml.errors import EditRefused
from ml.findings import Finding
from ml.graph.edits import Edit
from ml.graph.elements import Box
from ml.graph.map import Map
from ml.runtime.progress import Progress, portion
from webapp.evidence.models import Purpose, Upload
from webapp.evidence.services import forget_exports
from webapp.evidence.traces import drives_in, traces_of
from webapp.jobs.runner import Run
from webapp.kinds.models import Approach, unpacked
from webapp.kinds.sources import credited, dismissed_details, traces_used
from webapp.learning.kind import LearningKind
from webapp.mapdata import parts
from webapp.mapdata.cells import box_round, cells_of, in_box, padded
from webapp.mapdata.changesets import map_of
from webapp.mapdata.models import Layer, Project
from webapp.mapdata.rows import pack
from webapp.review import models, recording
from webapp.review.kind import Download

DRIVES_MARGIN_M = 600
"""A pass is judged from well before its junction, and a junction from its neighbours."""


class _Placed(NamedTuple):
    """An approach at its junction's first node, so that one model serves a whole junction."""

    lon: float
    lat: float
    approach: approaches.Approach


def _unlabelled(project: Project) -> str | None:
    labelled = project.approaches.exists()
    return None if labelled else "No approach has been labelled yet. That takes GPS traces."


def _write_approaches(project: Project, path: Path) -> list[str]:
    from ml.controls.output import write_approaches

    write_approaches(unpacked(project.approaches.all()), path)
    return ["These labels come from the traces alone. Reviewed ones are in the mended map."]


_FORMATS = {"controls": ("GeoJSON points", ".geojson"), "controls_csv": ("CSV table", ".csv")}
_HINT = "A point for each approach, as the traces label it."


class Controls(LearningKind):
    label = "Signs and signals"
    script = "mapmend/kinds/controls.js"
    download = Download(_HINT, _FORMATS, _unlabelled, _write_approaches)
    Correction = corrections.Correction
    learner_path = "webapp.kinds.learners.controls.ControlsLearner"
    judged_model = "controls"
    sorts = ("missing_control", "wrong_control", "removed_control")
    same_fault_m = 0  # the arms of a junction share a place, and the next junction may be close

    @staticmethod
    def warm_up() -> None:
        import ml.controls.findings  # noqa: F401

    def layers(self) -> list[Layer]:
        return [map_of(self.project)] if traces_of(self.project).exists() else []

    def prepare(self, box: Box, run: Run) -> None:
        """Label the approaches. Those just outside are kept too, for junctions on the border."""
        from ml.controls.infer import label_approaches

        run.progress("Loading the traces", 0)
        kept, reach = padded(box, MARGIN_M), padded(box, DRIVES_MARGIN_M)
        part, drives = parts.roads(map_of(self.project), reach), drives_in(self.project, reach)

        def label(weights: Path | None) -> list[_Placed]:
            options = approaches.Options(model=str(weights or "default"))
            found = label_approaches(part, drives, options, portion(run.progress, 0.1, 0.95))
            nodes = (part.nodes[each.junction] for each in found)
            return [_Placed(n.lon, n.lat, each) for n, each in zip(nodes, found, strict=True)]

        labelled = [placed.approach for placed in self.lineup.each(label)]
        rows = [self._row(each) for each in labelled if kept.holds(each.lon, each.lat)]
        with run.writing():
            self._stored(kept).delete()
            Approach.objects.bulk_create(rows, batch_size=500)

    def locate(self, box: Box, progress: Progress) -> list[Finding]:
        from ml.controls.findings import compare

        progress("Comparing the controls with the map", 0.95)
        stored = unpacked(self._stored(padded(box, MARGIN_M)))
        if not stored:
            return []
        found = compare(parts.area(map_of(self.project), padded(box, 2 * MARGIN_M)), stored)
        settled = self._overruled_arms(padded(box, MARGIN_M))
        found = [new for new in found if not _arms(new.proposals[0].detail) <= settled]
        return credited(found, traces_used(self))

    def forget(self, upload: Upload) -> None:
        """Any diagram may hold its passes. The run that follows makes them from what is left."""
        if upload.purpose == Purpose.TRACES:
            self.project.approaches.all().delete()
            recording.close_all(self.project.findings.filter(kind=self.name))
            forget_exports(self.project, _FORMATS)
            self.forget_examples()

    def evidence(self, finding: models.Finding) -> list[dict[str, Any]]:
        """The approaches to the finding's junction, each with what the map has on it now."""
        junction = finding.proposals.latest("id").detail["junction"]
        rows = self.project.approaches.filter(junction=junction)
        streets, shown = Streets(self._roads_round(finding.lon, finding.lat)), []
        diagrams = rows.values_list("packed_evidence", flat=True)
        for approach, diagram in zip(unpacked(rows), diagrams, strict=False):
            link = streets.find(approach.node, approach.bearing)
            if link is not None and not streets.inner[link]:
                seen = msgspec.to_builtins(approach) | {"evidence": msgspec.msgpack.decode(diagram)}
                shown.append(seen | _as_mapped(streets, link))
        return sorted(shown, key=lambda approach: approach["bearing"])

    def edits(self, wanted: corrections.Correction) -> list[Edit]:
        nodes = parts.fetch(map_of(self.project), "node", [arm.node for arm in wanted.arms])
        node = next(iter(nodes.values()), None)
        if node is None:
            raise EditRefused("This junction is not on the map.")
        return correction_edits(self._roads_round(node.lon, node.lat), wanted)

    def _roads_round(self, lon: float, lat: float) -> Map:
        return parts.roads(map_of(self.project), box_round([lon, lat], MARGIN_M))

    def _stored(self, box: Box) -> QuerySet[Approach]:
        return self.project.approaches.filter(in_box(box))

    def _overruled_arms(self, box: Box) -> set[tuple[int, float]]:
        """Where a reviewer has overruled the traces, no later run or traces ask again."""
        findings = self.project.findings.filter(in_box(box), kind=self.name)
        standing = self.project.decisions.standing().filter(finding__in=findings)
        corrections = [
            *standing.values_list("correction", flat=True),
            *dismissed_details(self, box),
        ]
        return {arm for correction in corrections if correction for arm in _arms(correction)}

    def _row(self, approach: approaches.Approach) -> Approach:
        return Approach(
            project=self.project,
            lon=approach.lon,
            lat=approach.lat,
            cell=int(cells_of([approach.lon, approach.lat])),
            junction=approach.junction,
            wanting=approach.passes < approaches.ENOUGH_PASSES and not approach.inner,
            packed=pack(msgspec.structs.replace(approach, evidence=None)),
            packed_evidence=pack(approach.evidence),
        )


def _arms(correction: dict[str, Any]) -> set[tuple[int, float]]:
    return {(arm["node"], arm["bearing"] % 360) for arm in correction["arms"]}


def _as_mapped(streets: Streets, link: int) -> dict[str, Any]:
    posts = Signposting(streets, int(streets.junction[link]))
    signs = [(sign.control, streets.map.nodes[sign.node]) for sign in posts.signs[link]]
    return {
        "mapped": posts.controls[link],
        "signs": [{"control": control, "point": [n.lon, n.lat]} for control, n in signs],
    }
