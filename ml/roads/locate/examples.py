"""Sound maps broken on purpose, with what each candidate on them is in truth.

A map's own dead ends are the negatives. Faults are put in more densely than they are expected,
to get more of them from each pass, and weighed down again so that the chances come out right.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ml.geo.nearness import near
from ml.geo.projection import Floats, Plane
from ml.geo.vectors import norm
from ml.graph.classes import NetworkName
from ml.graph.map import Map
from ml.graph.network import Ints, Network
from ml.roads.breaking import Fault, break_map
from ml.roads.locate.candidates import CROSSING, SNAP, Candidates
from ml.roads.locate.features.columns import pick
from ml.roads.locate.islands import SMALL_M
from ml.roads.locate.search import find_candidates
from ml.roads.locate.survey import Survey

EXPECTED_PER_KM = 0.6
_BROKEN_PER_KM = (0.8, 2.0)
_ON_TARGET_M = 2.8


@dataclass(frozen=True)
class Example:
    survey: Survey
    candidates: Candidates
    fault: np.ndarray
    match: np.ndarray
    weight: np.ndarray

    @classmethod
    def make(cls, map_: Map, name: NetworkName, rng: np.random.Generator) -> "Example":
        broken, faults = break_map(map_, rng, rng.uniform(*_BROKEN_PER_KM), name)
        stretch = rng.uniform(0.82, 1.2, 2)
        plane = _Stretched(faults[0].lon, faults[0].lat, *stretch) if faults else None
        survey = Survey(network := Network(broken, name, plane))
        candidates = find_candidates(network, survey.ends)
        culprit, match = truth_of(survey, candidates, faults)
        share = min(EXPECTED_PER_KM * network.own_km / max(len(faults), 1), 1)
        # An end on an island is seldom a sound one, whatever the map says.
        stranded = (pick(survey.tips["reachable_m"], candidates.ends) < SMALL_M).any(axis=1)
        weight = np.where(culprit >= 0, share, np.where(stranded, 0.1, 1))
        return cls(survey, candidates, culprit >= 0, match, weight)


def truth_of(
    survey: Survey, candidates: Candidates, faults: list[Fault]
) -> tuple[Ints, np.ndarray]:
    """The fault that each candidate touches (or -1), and whether it is the link that was lost."""
    network = survey.network
    blame = {end: index for index, fault in enumerate(faults) for end in fault.ends}
    of_end = np.array([*(blame.get(id_, -1) for id_ in network.ids[survey.ends.node].tolist()), -1])
    culprits = of_end[candidates.ends]
    culprit = culprits.max(axis=1)
    centres = network.plane.metres([*((fault.lon, fault.lat) for fault in faults), (0, 0)])
    crossings = np.flatnonzero(candidates.sort == CROSSING)
    found, which = near(candidates.hub[crossings], centres[:-1], 4)
    culprit[crossings[found]] = which
    sizes = np.array([*(len(fault.ends) for fault in faults), -1])[culprit]
    arms = (candidates.ends >= 0).sum(axis=1)
    whole = ((culprits == culprit[:, None]).sum(axis=1) == arms) & (arms == sizes)
    on_target = norm(candidates.hub - centres[culprit]) <= _ON_TARGET_M
    return culprit, whole & (on_target | (candidates.sort != SNAP))


@dataclass(frozen=True)
class _Stretched(Plane):
    """A plane that distorts, so that a map's own dead ends look a little different on each pass."""

    east: float
    north: float

    def metres(self, lon_lat: ArrayLike) -> Floats:
        return super().metres(lon_lat) * (self.east, self.north)

    def degrees(self, xy: ArrayLike) -> Floats:
        return super().degrees(np.asarray(xy) / (self.east, self.north))
