"""Findings for the roads that the evidence has and the map lacks."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import shapely

from ml.errors import EditRefused
from ml.findings import Finding
from ml.geo.projection import Floats
from ml.geo.vectors import mileage
from ml.graph.network import Network
from ml.graph.sketch import Sketch
from ml.roads.evidence.alignment import distances
from ml.roads.evidence.extent import Extent
from ml.roads.evidence.joining import Joiner
from ml.roads.evidence.uncovered import SAME_ROAD_M, arms_at, ends_of, uncovered, width_at
from ml.roads.findings import finding_at
from ml.roads.locate.reasons import Account, metres
from ml.roads.mend.proposals import proposal_of
from ml.runtime.calibration import chance

_MOST_LINES = 100
_CLEAR_M = 15
"""What never gets this far from the map is a verge, or the other side of a wide road."""
TRUST = np.array([0.6, 1.62, 0.7, -0.28, 1.72, 1.87, -0.66, -2.33])
"""The weights of `Road.scores`, as `python -m benchmarks evidence` fits them."""
_IN_A_LAYER = {True: 0.85, False: 0.4}
"""Someone drew a layer's lines, so all that is in doubt is how they join the map."""


@dataclass(frozen=True)
class Road:
    finding: Finding
    length_m: float
    joins: int
    dead_ends: list[int]
    """The map's dead ends that it goes on from."""
    scores: list[float]


def missing_roads(network: Network, seen: Network, extent: Extent, name: str) -> Iterator[Road]:
    joiner, with_paths = Joiner(network, seen), Network(network.map, "paths", network.plane)
    for group in uncovered(network, seen, extent):
        lines = _nearest_first(group, network)[:_MOST_LINES]
        points, arms = np.concatenate(lines), arms_at(group)
        if (distances(with_paths, points, SAME_ROAD_M) < SAME_ROAD_M - 2).mean() > 0.7:
            continue  # the map has it, as a path
        strokes = tuple(joiner.stroke(line, arms) for line in lines)
        joins = [v for stroke in strokes for v in stroke.vertices if v.node is not None or v.ways]
        dead_ends = [v.node for v in joins if v.node and v.node in network.dead_ends]
        clearance = distances(network, points, _CLEAR_M)
        if clearance.max() < _CLEAR_M and not (dead_ends and len(joins) > 1):
            continue
        length = float(sum(mileage(line)[-1] for line in lines))
        full = max(width_at(seen, points) - 0.75, 0) * 4
        size = np.log(min(length, 300) / 50 + 0.3)
        scores = [
            size,
            full,
            size * full,
            len(joins) > 0,
            len(joins) > 1,
            min(len(dead_ends), 2),
            (clearance < _CLEAR_M).mean(),
        ]
        confidence = (
            chance(np.array([scores]), TRUST)[0]
            if "mask" in seen.map.meta
            else _IN_A_LAYER[bool(joins)]
        )
        reason = reason_for(f"{name} shows", length, len(joins))
        told = Account("missing_road", "Missing road", reason, round(min(length / 1000, 1), 3))
        with suppress(EditRefused):
            proposal = proposal_of(network.map, Sketch(strokes), f"Follow {name}", confidence)
            middle = max(lines, key=len)[max(map(len, lines)) // 2]
            # Marked on the evidence itself, so that another shift or cell gives the same finding.
            marks = seen.xy[seen.tail[2 * seen.lines.nearest(shapely.Point(middle))]]
            yield Road(
                finding_at(seen, told, middle, marks, confidence, [proposal]),
                length,
                len(joins),
                dead_ends,
                scores,
            )


def reason_for(witness: str, length_m: float, joins: int) -> str:
    joined = (
        f"meets the map in {joins} {'place' if joins == 1 else 'places'}"
        if joins
        else "does not reach the map's roads"
    )
    return f"{witness} {metres(length_m)} of road that the map lacks. It {joined}."


def _nearest_first(lines: list[Floats], network: Network) -> list[Floats]:
    """In an order that grows out from the map, so that the first so many hang together."""
    if len(lines) <= _MOST_LINES:
        return lines
    start = int(distances(network, np.array([line[0] for line in lines]), 100).argmin())
    ordered, reached = {start: lines[start]}, set(ends_of(lines[start]))
    while len(ordered) < _MOST_LINES:
        ordered |= {
            at: line for at, line in enumerate(lines) if not reached.isdisjoint(ends_of(line))
        }
        reached = set(arms_at(list(ordered.values())))
    return list(ordered.values())
