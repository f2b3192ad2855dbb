from collections.abc import Iterator, Sequence
from pathlib import Path

import msgspec

from ml.controls.matching import Matcher
from ml.controls.passes import find_passes
from ml.controls.streets import Streets
from ml.controls.tuning import TUNING
from ml.controls.tuning.reviews import District, Review
from ml.learning.lessons import Example
from ml.runtime.progress import Progress
from webapp.evidence.traces import drives_in
from webapp.kinds.controls import DRIVES_MARGIN_M
from webapp.learning.examples import TunedLearner, details, districts, example
from webapp.mapdata import parts
from webapp.mapdata.changesets import map_of
from webapp.review.models import Decision


class ControlsLearner(TunedLearner):
    tuning = TUNING

    def freeze(
        self, decisions: Sequence[Decision], folder: Path, progress: Progress
    ) -> Iterator[Example]:
        """Decisions whose traces have been deleted teach nothing."""
        said = details(decisions)
        for name, box, own in districts(self.project, decisions, DRIVES_MARGIN_M, progress):
            streets = Streets(parts.roads(map_of(self.project), box))
            passes, _ = find_passes(Matcher(streets), drives_in(self.project, box))
            district = District(streets, passes)
            reviews = ((d, msgspec.convert(said[d.pk] | {"district": name}, Review)) for d in own)
            if driven := [
                example(d, review) for d, review in reviews if district.is_driven(review)
            ]:
                district.save(folder / name)
                yield from driven
