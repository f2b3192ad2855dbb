"""What a default model would have said of the junctions that the reviewers looked at."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ml.controls.approaches import CONTROLS, SIGNAL
from ml.controls.default.model import DefaultModel
from ml.controls.infer import DEFAULT
from ml.controls.tuning.reviews import District, Review
from ml.controls.verdicts import LEAST_PASSES, say_of
from ml.learning.districts import for_each_review
from ml.learning.lessons import Judgement
from ml.runtime.weights import Weights, shipped_file

_ANSWERS = {"none": "No control", "stop": "Stop sign", "signal": "Signals", "yield": "Yield sign"}


def judge(reviews: Sequence[Review], folder: Path, weights: Path | None) -> list[Judgement]:
    """The reviews must be of junctions that were driven."""
    model = DefaultModel.of(Weights.load(weights or shipped_file(DEFAULT)))
    return for_each_review(
        reviews, folder, lambda path, own: map(_Opinions(District.load(path), model).on, own)
    )


class _Opinions:
    def __init__(self, district: District, model: DefaultModel) -> None:
        self.district, self.streets = district, district.streets
        survey = district.survey(district.passes)
        passes = survey.table["passes"]
        known = (passes >= LEAST_PASSES) & ~self.streets.inner[survey.links]
        links = survey.links[known].tolist()
        self.chances = dict(zip(links, model.chances(survey)[known], strict=True))
        self.say = dict(zip(links, say_of(passes)[known], strict=True))

    def on(self, review: Review) -> Judgement:
        truth, seen = (
            {link: label for link, label in labels.items() if link in self.chances}
            for labels in (self.district.truth(review), self.district.labels_in(review.seen))
        )
        said = self._labels(list(truth))
        return Judgement(
            answer=", ".join(_ANSWERS[CONTROLS[label]] for label in sorted(set(said.values()))),
            right=said == truth,
            confidence=self._chance(said),
            backing=self._chance(seen),
            lines=[self._line(link) for link in said],
        )

    def _labels(self, links: list[int]) -> dict[int, int]:
        """As in a finding, signals govern a whole junction or none of it."""
        arms = self.streets.arms[int(self.streets.junction[links[0]])]
        if self._chance({arm: SIGNAL for arm in arms if arm in self.chances}) >= 0.5:
            return dict.fromkeys(links, SIGNAL)
        signs = np.arange(len(CONTROLS)) != SIGNAL
        return {link: int((self.chances[link] * signs).argmax()) for link in links}

    def _chance(self, labels: dict[int, int]) -> float:
        chances = [self.chances[link][label] for link, label in labels.items()]
        return float(np.average(chances, weights=[self.say[link] for link in labels]))

    def _line(self, link: int) -> list[tuple[float, float]]:
        (points,) = self.streets.last_metres(np.array([link]), np.array([30.0, 15, 0]))
        return [(lon, lat) for lon, lat in points.tolist()]
