"""Places seen in street photos. A job matches each photo once; all else uses its stored signs."""

from typing import Any

from django.db.models import QuerySet

from ml.findings import Finding
from ml.graph.edits import Edit
from ml.graph.elements import Box
from ml.places import scorer
from ml.places.proposals import SORTS, UNREAD
from ml.places.tagging import Verification, edits_for, key_of
from ml.runtime.progress import Progress
from webapp.learning.kind import LearningKind
from webapp.learning.models import Version
from webapp.mapdata import parts
from webapp.mapdata.cells import in_box, padded
from webapp.mapdata.changesets import map_of
from webapp.mapdata.models import Layer, Project
from webapp.photos import matchers, services, verdicts
from webapp.photos.evidence import evidence_of
from webapp.photos.findings import findings_of
from webapp.photos.models import Sign
from webapp.review import models
from webapp.review.kind import Source

_BORDER_M = 5
_PHOTOS = Source("Members' photos", "photos", "As you agreed with those who took them", "survey")


class Places(LearningKind):
    label = "Places"
    script = "mapmend/kinds/places.js"
    styles = "mapmend/styles/places.css"
    data_template = "parts/places.html"
    Correction = Verification
    learner_path = "webapp.kinds.learners.places.PlacesLearner"
    paper_models = ("dumapper-1", "dumapper-1-star", "dumapper-2", "dumapper-2-star")
    judged_model = scorer.MODEL
    sorts = (*SORTS.values(), UNREAD)

    def __init__(self, project: Project, name: str) -> None:
        super().__init__(project, name)
        self.settings = {"recogniser": None} | self.settings

    def checked_settings(self, changes: Any) -> dict[str, Any]:
        return self.settings | matchers.checked_settings(self.project, changes)

    def replaced(self, former: Version | None) -> None:
        """Another default only ranks the stored signs again. Any other matcher reads its own."""
        if not self.can_judge(former, self.current()):
            services.match_again(self.project)

    def sources(self) -> dict[str, Source]:
        return {"photos": _PHOTOS} if self.project.photos.exists() else {}

    def layers(self) -> list[Layer]:
        return [map_of(self.project)] if self._undecided().exists() else []

    def locate(self, box: Box, progress: Progress) -> list[Finding]:
        progress("Comparing the signs with the map", 0)
        signs = self._undecided().filter(in_box(padded(box, _BORDER_M))).defer("vector")
        loaded = signs.select_related("photo").prefetch_related("photo__signs")
        return [finding for _, finding in findings_of(self, list(loaded))]

    def settled(self, finding: models.Finding, decision: models.Decision | None) -> None:
        verdicts.settle(finding, decision)

    def evidence(self, finding: models.Finding) -> dict[str, Any] | None:
        return evidence_of(self.project, finding)

    def edits(self, said: Verification) -> list[Edit]:
        named = [] if said.action == "add" else [key_of(said.place)]
        return edits_for(parts.around(map_of(self.project), named), said)

    def _undecided(self) -> QuerySet[Sign]:
        return self.project.signs.filter(finding__state__in=[models.State.OPEN, models.State.GONE])
