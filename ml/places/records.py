"""What the models of places are given, and what they answer. Light to import."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

import numpy as np
from msgspec import Struct

RADIUS_M = 150.0
"""How far from the camera a place may be."""

Outline = tuple[tuple[float, float], ...]
"""Four corners, clockwise from the top left, as shares of the upright photo's width and height."""


@dataclass(frozen=True, slots=True)
class Place:
    id: str
    names: tuple[str, ...]
    """The usual name first, then any brand, other name or translation."""
    lon: float
    lat: float
    reach_m: float = 0.0
    """How far an area extends from its position."""
    photos: tuple[Path, ...] = ()
    """Archived pictures of its sign, where a file names some."""
    tags: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Shot:
    image: np.ndarray
    """Upright RGB bytes, as rows, columns and channels."""
    lon: float
    lat: float
    heading: float | None = None
    """Degrees clockwise from north."""


class Candidate(Struct, frozen=True):
    place_id: str
    confidence: float
    features: tuple[float, ...] = ()
    """What the default model's scorer saw, so that another can rank without the photo."""


class Sign(Struct, frozen=True):
    outline: Outline
    text: str
    """The name as it was read. Empty where nothing could be."""
    candidates: tuple[Candidate, ...]
    """The likeliest first. Their confidences and `new` add up to 1 at most."""
    new: float
    """The chance that the sign belongs to no place in the table."""
    vector: tuple[float, ...] = ()
    """Its picture, for the archive. Quick matching leaves it out where it was not needed."""
    details: dict[str, str] = {}
    """`phone`, `website` and `opening_hours` as OpenStreetMap writes them, where they were read."""

    @property
    def is_new(self) -> bool:
        return not self.candidates or self.new > 0.5


Search = Callable[[np.ndarray, Sequence[str] | None], dict[str, float]]
"""From a vector and the ids of the places to look among (None for all) to the highest cosine
of each place that has archived pictures. Given None, the nearest few dozen are enough."""


class Matcher(Protocol):
    version: str
    """Names the space of its vectors. Those of different versions must never be compared."""
    dimension: int

    def embed(self, shot: Shot) -> np.ndarray:
        """The unit vector under which to archive a picture of one sign."""

    def match(
        self, shot: Shot, places: Sequence[Place], search: Search | None, thorough: bool = False
    ) -> list[Sign]:
        """The photo's signs, the main one first. `places` holds at least those in `RADIUS_M`.

        A quick match stops reading once it is sure, and gives exactly one sign. A thorough one
        reads everything, and gives each shop's sign with its vector and details, or none at all.
        """
