from collections.abc import Iterator, Sequence
from pathlib import Path

import msgspec

from ml.learning.lessons import Example
from ml.roads.examine import MARGIN_M
from ml.roads.tuning import TUNING
from ml.roads.tuning.reviews import District, Review
from ml.runtime.progress import Progress
from webapp.learning.examples import TunedLearner, details, districts, example
from webapp.mapdata import parts
from webapp.mapdata.cells import padded
from webapp.mapdata.changesets import changes_of, map_of
from webapp.review.models import Decision

_STREETS_M = 2000
"""The streets this far round the decisions are learnt from too."""
_UNLEARNT = ("island", "missing_road")
"""No model that is retrained finds these."""


class RoadsLearner(TunedLearner):
    tuning = TUNING

    def freeze(
        self, decisions: Sequence[Decision], folder: Path, progress: Progress
    ) -> Iterator[Example]:
        learnt = [decision for decision in decisions if decision.finding.sort not in _UNLEARNT]
        said = details(learnt)
        for name, box, own in districts(self.project, learnt, _STREETS_M, progress):
            part = parts.area(map_of(self.project), padded(box, MARGIN_M))
            mends = [change for d in own if d.changeset for change in changes_of(d.changeset)]
            District.before(part, box, mends).save(folder / name)
            for decision in own:
                place = {key: getattr(decision.finding, key) for key in ("network", "lon", "lat")}
                fields = said[decision.pk] | place | {"district": name}
                yield example(decision, msgspec.convert(fields, Review))
