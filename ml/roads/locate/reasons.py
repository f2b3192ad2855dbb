"""Saying in words what is wrong."""

from dataclasses import dataclass

import numpy as np

from ml.geo.vectors import norm
from ml.graph.elements import Tags
from ml.graph.network import Network
from ml.roads.locate.candidates import CROSSING, GAP, JUNCTION
from ml.roads.locate.detours import LONGEST_M
from ml.roads.locate.finder import Scored
from ml.roads.locate.islands import Island
from ml.roads.locate.survey import Survey

NEAR_MISS_M = 9
_NOUNS = {"service": "service road", "residential": "residential street", "road": "road"}


@dataclass(frozen=True)
class Account:
    kind: str
    title: str
    reason: str
    effect: float


def account(survey: Survey, scored: Scored, index: int) -> Account:
    network, candidates = survey.network, scored.candidates
    facts = {name: float(scored.table[name][index]) for name in _FACTS}
    edges = [survey.ends.edge[end] for end in candidates.ends[index] if end >= 0]
    edges += [edge for edge in candidates.edges[index] if edge >= 0]
    roads = [network.tags_of(edge) for edge in edges]
    kind, title, what = _describe(int(candidates.sort[index]), roads, facts)
    detour = facts["detour_m_most"]
    cut_off = facts["component_m_least"] < LONGEST_M / 4 and detour >= LONGEST_M
    why = "Without a link, one side cannot be reached at all." if cut_off else way_round(detour)
    effect = network.rank[edges].min() / 9 * np.sqrt(detour / LONGEST_M)
    return Account(kind, title, f"{what} {why}", round(float(effect), 3))


def island_account(network: Network, island: Island) -> Account:
    own, other = (name_of(network.tags_of(e)) for e in (island.edges[0], island.edge))
    apart = metres(float(norm(island.shore - network.xy[island.node])))
    length, effect = metres(island.length_m), float(network.rank[island.edges].max()) / 9
    reason = f"Nothing leads to these {length}. The nearest road, {other}, is {apart} away."
    return Account("island", f"No way to {own}", reason, round(effect, 3))


def name_of(tags: Tags) -> str:
    """A road's name, or else what it is: "a track"."""
    highway = tags["highway"]
    noun = _NOUNS.get(highway, highway.replace("_", " "))
    if noun in ("trunk", "primary", "secondary", "tertiary", "unclassified"):
        noun += " road"
    article = "" if noun == "steps" else "an " if noun[0] in "aeiou" else "a "
    return tags.get("name") or tags.get("ref") or article + noun


def way_round(detour: float) -> str:
    if detour >= LONGEST_M:
        return f"There is no way round under {LONGEST_M / 1000:g} km."
    return f"The way round is {round(detour, -1):.0f} m."


def metres(length: float) -> str:
    return f"{length:.1f} m" if length < 9.95 else f"{length:.0f} m"


_FACTS = (
    "metres_most", "ahead_m_most", "apart_m_most", "best_off_sum", "best_same_street",
    "detour_m_most", "component_m_least",
)  # fmt: skip


def _describe(sort: int, roads: list[Tags], facts: dict[str, float]) -> tuple[str, str, str]:
    names = [name_of(tags) for tags in roads]
    best = [name_of(tags) for tags in sorted(roads, key=lambda tags: "name" not in tags)]
    first, length = names[0][0].upper() + names[0][1:], facts["metres_most"]
    if sort == GAP:
        clauses = [
            "face each other"
            if facts["best_off_sum"] < 50 or length < 3
            else "could meet in a bend"
        ]
        clauses += ["share a name"] * (facts["best_same_street"] == 1)
        apart = f"{metres(length)} apart" if length >= 0.05 else "at the same spot"
        return "gap", f"Gap in {best[0]}", f"Two ends {apart} {' and '.join(clauses)}."
    if sort == JUNCTION:
        title = f"Lost junction of {' and '.join(list(dict.fromkeys(best))[:2])}"
        if len(set(best)) == 1:
            title = f"Lost junction on {best[0]}"
        return (
            "lost_junction",
            title,
            f"{len(roads)} ends within {metres(facts['apart_m_most'])} point at one spot.",
        )
    other = (
        names[1]
        if names[1] != names[0]
        else f"another part of {names[1]}"
        if "name" in roads[1]
        else "another"
    )
    if sort == CROSSING:
        return (
            "unjoined_crossing",
            f"{first} crosses {other} unjoined",
            "They cross at one level and share no node.",
        )
    if length < 0.05:
        return (
            "near_miss",
            f"{first} touches {other} unjoined",
            "It ends on the road but shares no node.",
        )
    if facts["ahead_m_most"] < 0 and length < NEAR_MISS_M + 2:
        return (
            "overshoot",
            f"{first} overshoots {other}",
            f"It runs {metres(length)} past and shares no node.",
        )
    if length < NEAR_MISS_M:
        return (
            "near_miss",
            f"{first} nearly meets {other}",
            f"It ends {metres(length)} from the road, unjoined.",
        )
    return (
        "undershoot",
        f"{first} stops short of {other}",
        f"It heads for the road and ends {metres(length)} before it.",
    )
