"""What passes between the learning loop and a kind's models."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

from msgspec import Struct

from ml.runtime.progress import Progress

Review = TypeVar("Review", bound=Struct)
Curve = Callable[[str, float, float], None]
"""Takes a curve's name, a step and a value. A step that comes again replaces those from it on."""


class Example(Struct, frozen=True):
    """One thing that a reviewer has taught. A decision may give several, or none."""

    decision: int
    data: bytes
    """The input and the target, in the kind's own form. It must not depend on the live map."""


@dataclass(frozen=True, kw_only=True)
class Lesson:
    """One retraining. After a crash the same lesson is given again, with its files as they were."""

    examples: Sequence[Example]
    """None of them lies in a held-out area."""
    folder: Path
    """The training set's own folder, with whatever was frozen into it."""
    start: Path | None
    """The weights to go on from. None stands for the shipped ones."""
    output: Path
    """The one file of `Weights` to write. Checkpoints may be kept beside it."""
    minutes: float
    seed: int
    progress: Progress
    curve: Curve


class Judgement(Struct, frozen=True, kw_only=True):
    """What one model makes of one example."""

    answer: str
    """In a few words, such as "A gap" or "Stop sign"."""
    right: bool
    """Whether the answer is the reviewer's."""
    confidence: float
    """The chance that it gives to its own answer."""
    backing: float
    """The chance that it gives to the proposal that the reviewer saw being right as it stood."""
    lines: list[list[tuple[float, float]]] = []
    """What it would draw on the map, in longitudes and latitudes."""


@dataclass(frozen=True)
class Tuning(Generic[Review]):
    """How a kind's models learn from review."""

    review: type[Review]
    """What the data of an `Example` holds, as MessagePack."""
    retrain: Callable[[Lesson, list[Review]], None]
    judge: Callable[[list[Review], Path, Path | None], list[Judgement]]
    """Takes the training set's folder and the weights too. None stands for the shipped ones."""
    check: Callable[[Path], object]
    """Raises `InputError` unless this version can run the weights that someone has brought."""
