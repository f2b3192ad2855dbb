"""What the learning loop needs of a kind, and what it gives in return."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import ClassVar

from django.utils.module_loading import import_string

from ml.learning.lessons import Example, Judgement, Lesson
from ml.runtime.progress import Progress
from ml.runtime.weights import Weights
from webapp.files import remove_on_commit
from webapp.jobs import services as jobs
from webapp.jobs.models import ACTIVE, Job, Queue
from webapp.learning.models import Trial, Version, name_of, path_of
from webapp.mapdata.models import Project
from webapp.review.kind import Kind, kinds_of
from webapp.review.lineup import Lineup
from webapp.review.models import Decision, State


class Learner(ABC):
    """A kind's side of retraining. It runs only in the worker of the training queue."""

    def __init__(self, kind: "LearningKind") -> None:
        self.kind = kind
        self.project = kind.project

    @abstractmethod
    def freeze(
        self, decisions: Sequence[Decision], folder: Path, progress: Progress
    ) -> Iterable[Example]:
        """The examples for these accepts and rejections, oldest first.

        Whatever else training needs is written into the folder, which starts empty. It must keep
        out of `ml.learning.areas.held_out`.
        """

    @abstractmethod
    def train(self, lesson: Lesson) -> None:
        """Write `lesson.output` within the budget, going on from a checkpoint if there is one."""

    @abstractmethod
    def judge(
        self, examples: Sequence[Example], folder: Path, weights: Path | None
    ) -> list[Judgement]:
        """One for each example, by these weights. None stands for the shipped ones."""

    @abstractmethod
    def check(self, weights: Path) -> None:
        """Raise `InputError` unless this kind can run the weights that an admin is importing."""

    def paper_model(self, name: str) -> Weights:
        """The weights of one of its kind's `paper_models`."""
        return Weights.shipped(name)


class LearningKind(Kind):
    """A kind whose model can be retrained, imported, tested and promoted."""

    learner_path: ClassVar[str]
    """The dotted path of its `Learner`, which only the training worker imports."""
    paper_models: ClassVar[tuple[str, ...]] = ()
    """The names of the shipped models beside the default. They are added as imported ones are."""
    judged_model: ClassVar[str] = ""
    """What a model's card must say for it to be judged and retrained. Empty allows any.

    Others need evidence that no training set keeps, such as pixels or GPS fixes.
    """

    def learner(self) -> Learner:
        return import_string(self.learner_path)(self)

    @cached_property
    def lineup(self) -> Lineup:
        if trial := self.trial():
            arms = (path_of(trial.baseline), trial.candidate.path)
            return Lineup(trial.name, *arms, trial.share, trial.secret)
        current = self.current()
        return Lineup(name_of(current), path_of(current))

    def current(self) -> Version | None:
        promotions = self.project.promotions.filter(kind=self.name).select_related("version")
        latest = promotions.order_by("id").last()
        return latest.version if latest else None

    def can_judge(self, *versions: Version | None) -> bool:
        named = {version.card["model"] for version in versions if version and version.card}
        return not self.judged_model or named <= {self.judged_model}

    def trial(self) -> Trial | None:
        running = self.project.trials.filter(kind=self.name, ended=None)
        return running.select_related("candidate", "baseline").first()

    def replaced(self, former: Version | None) -> None:
        """Called in the transaction in which another model takes this one's place."""

    def rescore(self) -> Job:
        """Have the open findings made again. Called in the transaction that changes the lineup."""
        drawn = self.project.findings.filter(kind=self.name, state=State.OPEN, box__isnull=False)
        if ids := list(drawn.values_list("id", flat=True)):
            jobs.start(self.project, "remake", Queue.BULK, arguments={"ids": ids})
        if self.project.jobs.filter(task="run", state__in=ACTIVE).exists():
            return jobs.start_run(self.project)
        fields = {"title": f"Rescore the open {self.name}", "arguments": {"only": self.name}}
        return jobs.start(self.project, "run", Queue.BULK, **fields)

    def forget_examples(self) -> None:
        """Remove the frozen examples, when evidence that they may hold is deleted."""
        sets = self.project.training_sets.filter(kind=self.name)
        jobs.cancel(Job.objects.filter(pk__in=sets.values("version__job")))
        for training_set in sets:
            remove_on_commit(training_set.folder)


def learning_kinds(project: Project) -> dict[str, LearningKind]:
    kinds = kinds_of(project).items()
    return {name: kind for name, kind in kinds if isinstance(kind, LearningKind)}
