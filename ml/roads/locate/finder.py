"""Scoring candidates: a quick sift, then a closer look at those that are left."""

from dataclasses import dataclass

import numpy as np

from ml.geo.projection import Floats
from ml.graph.classes import rank
from ml.roads.locate.candidates import GAP, JUNCTION, Candidates
from ml.roads.locate.features.rivalry import rivalry
from ml.roads.locate.survey import Survey
from ml.runtime.trees import Table, Trees, rows_of
from ml.runtime.weights import Weights

SIFTED_BELOW = 0.002
NEARLY_JOINED_M = 40
"""Roads that are this close by road already are joined well enough."""
_MOTORWAY_LINK, _TRUNK, _TERTIARY = (
    rank({"highway": name}) for name in ("motorway_link", "trunk", "tertiary")
)


@dataclass(frozen=True)
class Scored:
    candidates: Candidates
    fault: Floats
    """The chance that the network is broken at the candidate."""
    match: Floats
    """The chance that it is, and that the candidate is the missing link."""
    table: Table


@dataclass(frozen=True)
class Finder:
    sift: Trees
    fault: Trees
    link: Trees
    """Which link was lost, given that the place is broken."""

    @classmethod
    def of(cls, weights: Weights, network: str) -> "Finder":
        parts = ("sift", "fault", "link")
        return cls(*(Trees.from_tensor(weights.tensors[f"{network}.{part}"]) for part in parts))

    def score(self, survey: Survey, candidates: Candidates, *, keep_all: bool = False) -> Scored:
        kept, table = closer_look(survey, candidates, self.sift, keep_all=keep_all)
        fault = self.fault.chance(table)
        return Scored(candidates[kept], fault, fault * self.link.chance(table), table)


def closer_look(
    survey: Survey, candidates: Candidates, sift: Trees, *, keep_all: bool = False
) -> tuple[np.ndarray, Table]:
    """The candidates that pass the sift and that no rule excuses, and all their features."""
    table = survey.quick(candidates)
    score = sift.chance(table)
    table |= rivalry(candidates, score)
    kept = np.flatnonzero((score >= SIFTED_BELOW) | keep_all)
    table = rows_of(table, kept) | survey.slow(candidates[kept])
    allowed = ~_excused(table) | keep_all
    return kept[allowed], rows_of(table, allowed)


def _excused(table: Table) -> np.ndarray:
    """The links that would invent a route, however much they look like a fault."""
    joined = (table["detour_m_most"] <= NEARLY_JOINED_M) & (table["sort"] != JUNCTION)
    long = table["metres_most"] > 10
    straight = table["ahead_m_least"] > 0.95 * table["metres_least"]
    buildings = np.minimum(table["through_building_most"], table["bent_through_building_most"])
    blocked = (buildings > 1) | (straight & (buildings + long * table["through_road_most"] > 0))

    own, met = table["rank_least"], np.fmax(table["crossed_rank_most"], table["road_rank"])
    onto_motorway = (own < _MOTORWAY_LINK) & (met > _MOTORWAY_LINK)
    onto_ramp = long & (own < _TERTIARY) & (met == _MOTORWAY_LINK)
    off_motorway = long & (own > _MOTORWAY_LINK) & (met > 0) & (met < _TRUNK)
    # Where an extract cuts a dual carriageway, its two halves end side by side.
    u_turn = (table["sort"] == GAP) & (own >= _TERTIARY) & (table["one_way_least"] > 0)
    u_turn &= table["best_opposed"] > 150
    on_motorway = onto_motorway | onto_ramp | off_motorway
    return joined | blocked | on_motorway | (long & u_turn) | (table["barred_most"] > 0)
