"""Every link that might be missing: end to end, ends to a junction, end to road, road over road."""

from collections import defaultdict
from itertools import combinations

import numpy as np

from ml.arrays import places_in_group
from ml.geo.nearness import near, pairs_within
from ml.geo.vectors import dot, meeting_point, norm, ray_hits, turn, unit
from ml.graph.network import Network
from ml.roads.locate.candidates import (
    ARM_M,
    CROSSING,
    GAP,
    JUNCTION,
    OVERSHOOT_M,
    Candidates,
    node_at,
)
from ml.roads.locate.ends import Ends
from ml.roads.locate.snaps import find_snaps

_GAP_M = 120


def find_candidates(network: Network, ends: Ends) -> Candidates:
    parts = [_gaps(ends), _junctions(ends), find_snaps(network, ends), _crossings(network, ends)]
    return Candidates.joined(parts)


def _gaps(ends: Ends) -> Candidates:
    one, other = pairs_within(ends.xy, _GAP_M)
    chord = ends.xy[other] - ends.xy[one]
    off = abs(turn(ends.heading[one], chord)) + abs(turn(ends.heading[other], -chord))
    keep = (off < 230 - norm(chord)) | (norm(chord) < 10)
    cost = norm(chord) + off
    keep &= (places_in_group(one, cost) < 6) | (places_in_group(other, cost) < 6)
    pairs = np.stack([one, other], axis=1)[keep]
    return Candidates.of(GAP, pairs, ends.xy[pairs].mean(axis=1))


def _junctions(ends: Ends) -> Candidates:
    ahead = ends.xy + 20 * ends.heading
    one, other = pairs_within(ahead, 62)
    apart = norm(ahead[one] - ahead[other])
    keep = (places_in_group(one, apart) < 5) & (places_in_group(other, apart) < 5)
    later = defaultdict(list)
    for a, b in sorted(zip(one[keep].tolist(), other[keep].tolist(), strict=True)):
        later[a].append(b)
    groups = [
        (first, *rest, -1)[:4]
        for first, others in later.items()
        for size in (2, 3)
        for rest in combinations(others, size)
        if all(b in later.get(a, ()) for a, b in combinations(rest, 2))
    ]
    members = np.array(groups, int).reshape(-1, 4)
    hub = meeting_point(ends.xy[members], ends.heading[members], members >= 0)
    legs = hub[:, None] - ends.xy[members]
    faces = (norm(legs) < ARM_M + 15) & (
        (dot(unit(legs), ends.heading[members]) > 0) | (norm(legs) < 12)
    )
    return Candidates.of(JUNCTION, members, hub)[(faces | (members < 0)).all(axis=1)]


def _crossings(network: Network, ends: Ends) -> Candidates:
    """Roads that cross or touch at one height, away from any end that merely overshoots."""
    one, other = network.lines.query(network.lines.geometries)
    nodes = network.corners
    keep = (
        (one < other)
        & (network.level[one] == network.level[other])
        & (network.own[one] | network.own[other])
    )
    keep &= (nodes[one, :, None] != nodes[other, None]).all(axis=(1, 2))
    edges = np.stack([one, other], axis=1)[keep]
    start, direction = network.xy[nodes[edges[:, 0], 0]], network.direction[2 * edges[:, 0]]
    metres = ray_hits(start, direction, *network.xy[nodes[edges[:, 1]]].transpose(1, 0, 2))
    meet = metres <= network.length[edges[:, 0]] + 0.02
    edges, hub = edges[meet], start[meet] + metres[meet, None] * direction[meet]

    crossing, end = near(hub, ends.xy, OVERSHOOT_M)
    is_tip = (network.stretch[edges[crossing]] == network.stretch[ends.edge[end], None]).any(axis=1)
    repeats = pairs_within(hub, 1.5)[1]
    node = node_at(network, nodes[edges].reshape(-1, 4), hub)
    hub = np.where(node[:, None] >= 0, network.xy[node], hub)
    made = Candidates.of(CROSSING, np.empty((len(hub), 0), int), hub, edges, node)
    return made[np.delete(np.arange(len(made)), np.concatenate([crossing[is_tip], repeats]))]
