from collections.abc import Iterator, Sequence
from pathlib import Path

import msgspec
from msgspec.structs import replace

from ml.learning.lessons import Example
from ml.places.models import as_model, weights_file
from ml.places.tuning import TUNING, Review
from ml.runtime.progress import Progress
from ml.runtime.weights import Weights
from webapp.learning.examples import TunedLearner, details, example
from webapp.mapdata.rows import batches
from webapp.review.models import Decision


class PlacesLearner(TunedLearner):
    tuning = TUNING

    def paper_model(self, name: str) -> Weights:
        return as_model(Weights.load(weights_file(name)[1]), name)

    def freeze(
        self, decisions: Sequence[Decision], folder: Path, progress: Progress
    ) -> Iterator[Example]:
        """An example keeps no pixels and no vector. A deleted photo gives none."""
        said, signs = details(decisions), self.project.signs.defer("vector")
        for done, batch in enumerate(batches(decisions, 500)):
            progress("Freezing the training set", 500 * done / len(decisions))
            own = signs.filter(finding__in=[decision.finding_id for decision in batch])
            seen = {sign.finding_id: replace(sign.record, details={}) for sign in own}
            for decision in (each for each in batch if each.finding_id in seen):
                sign = msgspec.to_builtins(seen[decision.finding_id])
                review = msgspec.convert(said[decision.pk] | {"sign": sign}, Review)
                if review.teaches:
                    yield example(decision, review)
