"""One retraining of the road models. Each part is kept as it is finished."""

from functools import partial

from msgspec.structs import replace

from ml.graph.classes import NetworkName
from ml.learning.districts import by_district
from ml.learning.lessons import Lesson
from ml.roads.extracted.judge import MODEL, Judge
from ml.roads.options import Options
from ml.roads.parts import BUNDLE, bundled, parts_of
from ml.roads.tuning.finder import tuned_finder
from ml.roads.tuning.masks import tuned_judge
from ml.roads.tuning.reviews import District, Review
from ml.runtime.cards import retrained_card
from ml.runtime.journal import Arrays, Journal
from ml.runtime.progress import Watch, portion
from ml.runtime.weights import Weights

_BREAKING_SHARE, _CURVES_SHARE = 0.3, 0.3
_MOST_CURVE_MINUTES = 0.4


def retrain(lesson: Lesson, reviews: list[Review]) -> None:
    _Retraining(lesson, reviews).run()


class _Retraining:
    def __init__(self, lesson: Lesson, reviews: list[Review]) -> None:
        self.lesson, self.options = lesson, Options.using(lesson.start)
        self.reviews = reviews
        self.districts = by_district(self.reviews, lesson.folder)
        self.is_mask = "mask" in District.load(next(iter(self.districts))).map.meta
        self.start = self.options.weights(MODEL if self.is_mask else "finder")
        self.card = retrained_card(self.start.card, lesson.seed)
        self.curves_file = lesson.output.with_name(f"{lesson.output.name}.curves")

    def run(self) -> None:
        lesson = self.lesson
        parent = Weights.load(lesson.start) if lesson.start else self.start
        parts, sources = parts_of(parent), dict.fromkeys([*self.card.data, *parent.card.data])
        card = replace(self.card, model=BUNDLE, data=list(sources))
        with Journal(lesson.output, card) as journal:
            if self.is_mask:
                parts[MODEL] = Weights(self.card, journal.once(MODEL, self._judge))
            else:
                parts["finder"] = Weights(self.card, self.start.tensors | self._finder(journal))
                journal.save()
                parts["curves"] = self._curves()
            journal.finish(bundled(card, parts))
        self.curves_file.unlink(missing_ok=True)

    def _judge(self) -> Arrays:
        return tuned_judge(Judge.of(self.start), self.districts, self.lesson.progress, self._watch)

    def _finder(self, journal: Journal) -> Arrays:
        names = sorted({review.network for review in self.reviews}, reverse=True)

        def trees(name: NetworkName) -> Arrays:
            start = 0.55 * names.index(name) / len(names)
            return tuned_finder(
                self.options.finder(name),
                name,
                self.districts,
                seconds=60 * _BREAKING_SHARE * self.lesson.minutes / len(names),
                seed=self.lesson.seed,
                progress=portion(self.lesson.progress, start, start + 0.55 / len(names)),
                watch=lambda what: self._watch(f"{what} of {name}"),
            )

        return {
            f"{name}.{stage}": tensor
            for name in names
            for stage, tensor in journal.once(name, partial(trees, name)).items()
        }

    def _curves(self) -> Weights:
        from ml.roads.tuning.curves import tuned_curves

        if self.curves_file.exists():
            return Weights.load(self.curves_file)
        lesson, start = self.lesson, self.options.weights("curves")
        minutes = min(_CURVES_SHARE * lesson.minutes, _MOST_CURVE_MINUTES)
        card = replace(retrained_card(start.card, lesson.seed), minutes=minutes)
        progress, watch = portion(lesson.progress, 0.55, 1), self._watch("shapes")
        return tuned_curves(start, self.districts, card, self.curves_file, progress, watch)

    def _watch(self, what: str) -> Watch:
        return partial(self.lesson.curve, f"Loss on {what}")
