"""Faults in the road network. The models are imported only by the workers that run them."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from ml.findings import Finding
from ml.graph.edits import Edit
from ml.graph.elements import Box, children
from ml.graph.map import Map
from ml.graph.sketch import Sketch, sketch_edits
from ml.runtime.progress import Progress, portion
from webapp.evidence.models import Purpose
from webapp.evidence.services import ready
from webapp.evidence.traces import drives_in
from webapp.kinds.sources import credited, dismissed_details, traces_used
from webapp.learning.kind import LearningKind
from webapp.mapdata import parts
from webapp.mapdata.cells import box_round, padded
from webapp.mapdata.changesets import map_of
from webapp.mapdata.models import Layer

if TYPE_CHECKING:
    from ml.roads.options import Options


class Roads(LearningKind):
    label = "Roads"
    script = "mapmend/kinds/roads.js"
    switches = {"paths": "Also look for faults on footways and cycleways"}
    Correction = Sketch
    learner_path = "webapp.kinds.learners.roads.RoadsLearner"
    sorts = (
        *("gap", "lost_junction", "near_miss", "undershoot", "overshoot", "unjoined_crossing"),
        *("island", "missing_road", "false_fragment"),
    )
    same_fault_m = 25

    @staticmethod
    def warm_up() -> None:
        from ml.roads.options import Options

        Options().finder("roads")
        Options().mender()

    def layers(self) -> list[Layer]:
        evidence = Layer.objects.filter(upload__in=ready(self.project, Purpose.EVIDENCE))
        return [map_of(self.project), *evidence]

    def locate(self, box: Box, progress: Progress) -> list[Finding]:
        from ml.roads.examine import MARGIN_M, examine

        progress("Loading the map", 0)
        reach = padded(box, MARGIN_M)
        part = parts.area(map_of(self.project), reach)
        if not part.ways:
            return []
        found = self.lineup.each(
            lambda weights: examine(part, self._options(weights), portion(progress, 0.1, 0.6))
        )
        found = self._with_traces(part, reach, found, progress)
        found = self._with_layers(part, reach, found, progress)
        if any(finding.sources for finding in found):
            from ml.roads.evidence.dismissed import without_dismissed

            dismissed = msgspec.convert(dismissed_details(self, reach), list[Sketch])
            found = without_dismissed(found, dismissed)
        return found

    def propose(self, boxes: list[Box]) -> list[Finding | None]:
        from ml.roads.examine import MARGIN_M, propose_in_boxes

        part, lineup = parts.area(map_of(self.project), box_round(boxes, MARGIN_M)), self.lineup
        found = propose_in_boxes(part, boxes, self._options(lineup.current))
        tested = [i for i, f in enumerate(found) if f and lineup.at(f.lon, f.lat) != lineup.current]
        if tested:
            again = propose_in_boxes(
                part, [boxes[i] for i in tested], self._options(lineup.candidate)
            )
            for index, finding in zip(tested, again, strict=True):
                found[index] = finding
        return found

    def edits(self, sketch: Sketch) -> list[Edit]:
        layer = map_of(self.project)
        erased = parts.fetch(layer, "way", sketch.erased_ways).values()
        keys = sketch.named() | {key for way in erased for key in children(way)}
        return sketch_edits(parts.around(layer, keys), sketch)

    def _with_traces(
        self, part: Map, reach: Box, found: list[Finding], progress: Progress
    ) -> list[Finding]:
        if not len(drives := drives_in(self.project, reach)):
            return found
        from ml.roads.evidence.traces import with_traces

        progress("Comparing with the traces", 0.6)
        return credited(with_traces(part, found, drives, area=reach), traces_used(self), found)

    def _with_layers(
        self, part: Map, reach: Box, found: list[Finding], progress: Progress
    ) -> list[Finding]:
        if part.bounds is None and (extent := map_of(self.project).extent):
            part.bounds = Box(*extent)  # beyond the map, no road counts as missing
        for upload in ready(self.project, Purpose.EVIDENCE).select_related("layer"):
            from ml.roads.evidence import with_evidence

            progress(f"Comparing with {upload.name}", 0.9)
            if upload.layer and (evidence := parts.area(upload.layer, reach)).ways:
                shown = with_evidence(part, found, evidence, upload.name, area=reach)
                found = credited(shown, [upload], found)
        return found

    def _options(self, weights: Path | None) -> "Options":
        from ml.roads.options import Options

        return replace(Options.using(weights), paths=self.settings["paths"])
