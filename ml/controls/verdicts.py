"""What a model, ours or the paper's, makes of the traces."""

from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from ml.controls.approaches import CONTROLS, Evidence
from ml.controls.streets import Streets
from ml.geo.tracks.points import Tracks
from ml.graph.network import Ints
from ml.runtime.progress import Progress

LEAST_PASSES = 5
"""An approach with fewer is `unknown`."""
SLOWED = 2 / 3
"""A pass has slowed if it falls below this share of the speed at which traffic flows there."""
TOP_SPEED = 20.0
"""The upper edge of the diagrams, in metres a second."""


@dataclass(frozen=True)
class Verdicts:
    """Arrays with a row for each link."""

    passes: Ints
    chances: np.ndarray
    """A column for each of `CONTROLS`. NaN where the data is too thin."""
    slowed: np.ndarray
    waited: np.ndarray
    evidence: dict[int, Evidence] = field(default_factory=dict)

    @classmethod
    def blank(cls, passes: Ints) -> "Verdicts":
        size = len(passes)
        return cls(passes, np.full((size, len(CONTROLS)), np.nan), *np.full((2, size), np.nan))


class Model(Protocol):
    def judge(
        self, streets: Streets, tracks: Tracks, evidence: bool, progress: Progress
    ) -> Verdicts: ...


def say_of(passes: np.ndarray) -> np.ndarray:
    """How much an approach with so many passes counts among its junction's, from 0 to 1."""
    return passes / (passes + 6)


def percent_of_most(picture: np.ndarray) -> list[list[int]]:
    return (100 * picture / max(picture.max(), 1e-12)).round().astype(int).tolist()
