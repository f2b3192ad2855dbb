"""What every kind of check hands to the review pipeline."""

import hashlib
from collections.abc import Iterable
from typing import Any

import numpy as np
from msgspec import Struct, json

from ml.graph.edits import Edit, basis
from ml.graph.elements import DECIMALS
from ml.graph.map import Map


class Proposal(Struct, frozen=True, kw_only=True):
    """One way to put a finding right."""

    label: str
    """A few words that tell it from its alternatives, such as "Join with a curve"."""
    confidence: float
    """The chance that the fault is real and that this edit is the right one."""
    edits: list[Edit]
    basis: str
    """`ml.graph.edits.basis` of the edits, on the map that they were made for."""
    detail: dict[str, Any]
    """What the kind's editor starts from, as JSON values. For roads it is a `Sketch`."""

    @classmethod
    def of(
        cls, map_: Map, edits: list[Edit], label: str, confidence: float, detail: object
    ) -> "Proposal":
        """For these edits of this map. `detail` is anything that msgspec can write as JSON."""
        return cls(
            label=label,
            confidence=confidence,
            edits=edits,
            basis=basis(map_, edits),
            detail=json.decode(json.encode(detail)),
        )


class Finding(Struct, frozen=True, kw_only=True):
    """A place that looks wrong."""

    kind: str
    """The sort of fault, such as "gap" or "near_miss"."""
    lon: float
    lat: float
    title: str
    reason: str
    confidence: float
    """The chance that the fault is real."""
    fingerprint: str
    """Made from what and where it is, so that a second run gives the same."""
    proposals: list[Proposal]
    """The likeliest first. Empty where no valid mend was found."""
    network: str = "roads"
    """Whose network it is on: "roads", or "paths" for footways and cycleways."""
    effect: float = 0.0
    """How much the fault matters, from 0 to 1."""
    sources: tuple[str, ...] = ()
    """The caller's names for the evidence, beyond the map itself, that it rests on."""


def surest_first(findings: Iterable[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda finding: (-finding.confidence, finding.fingerprint))


def fingerprint(what: str, lon_lat: np.ndarray) -> str:
    """The same for the same thing at the same points, whatever their ids or order."""
    points = sorted(np.round(lon_lat.reshape(-1, 2) * 10**DECIMALS).astype(int).tolist())
    return hashlib.blake2b(f"{what} {points}".encode(), digest_size=10).hexdigest()
