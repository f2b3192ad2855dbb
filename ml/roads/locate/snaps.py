"""The places on other roads that each loose end might have been joined to."""

from collections.abc import Iterator

import numpy as np
import shapely

from ml.arrays import places_in_group
from ml.geo.projection import Floats
from ml.geo.vectors import dot, foot, norm, points_along, ray_hits, turn, unit
from ml.graph.network import Ints, Network
from ml.roads.locate.candidates import ARM_M, OVERSHOOT_M, SNAP, Candidates, node_at
from ml.roads.locate.ends import Ends


def find_snaps(network: Network, ends: Ends) -> Candidates:
    """For each end: the nodes ahead of it, and the roads that it points at, nears or has passed."""
    reach = shapely.points(ends.xy + ends.heading * (ARM_M / 2 - 6))
    end, edge = network.lines.query(reach, "dwithin", ARM_M / 2 + 6)
    behind = network.follow(ends.half_edge, 6) // 2
    own = network.stretch[edge] == network.stretch[ends.edge[end]]
    own &= (behind[end] == edge[:, None]).any(axis=1)
    end, edge = end[~own], edge[~own]
    corners = network.corners[edge]

    found = [_nodes_ahead(network, ends, end, corners), *_points_on(ends, end, network.xy[corners])]
    row, hub = map(np.concatenate, zip(*found, strict=True))
    node = node_at(network, corners[row], hub)
    hub = np.where(node[:, None] >= 0, network.xy[node], hub)
    _, once = np.unique(np.column_stack([end[row], node, hub.round()]), axis=0, return_index=True)
    made = Candidates.of(SNAP, end[row, None], hub, edge[row, None], node)[once]
    return made[_can_land(network, ends, made)]


def _nodes_ahead(network: Network, ends: Ends, end: Ints, corners: Ints) -> tuple[Ints, Floats]:
    """Of these pairs of an end and an edge: the rows with its likeliest nodes, and those nodes."""
    _, once = np.unique(end[:, None] * len(network.ids) + corners, return_index=True)
    row, node = once // 2, corners.ravel()[once]
    leg = network.xy[node] - ends.xy[end[row]]
    metres, off = norm(leg), abs(turn(ends.heading[end[row]], leg))
    cost = np.where(metres < 9, 2 * metres, np.where(off < 75, off + 0.7 * metres, np.inf))
    chosen = _least(end[row], cost - 8 * (network.degree[node] > 2), 6, 105)
    return row[chosen], network.xy[node[chosen]]


def _points_on(ends: Ends, end: Ints, segments: Floats) -> Iterator[tuple[Ints, Floats]]:
    """Likewise for points between the nodes, found in several ways."""
    tip, heading, start, stop = ends.xy[end], ends.heading[end], segments[:, 0], segments[:, 1]
    beside = foot(tip, start, stop)
    square_on = (beside != start).any(axis=1) & (beside != stop).any(axis=1)
    square_on &= dot(unit(beside - tip), heading) > 0.6
    apart = norm(beside - tip)
    nearest = _least(end, apart, 2, 14) | _least(end, np.where(square_on, apart, np.inf), 1, 45)
    yield np.flatnonzero(nearest), beside[nearest]

    second, course = (values[end] for values in ends.rays["inner"])
    back = points_along(ends.trail, np.array([OVERSHOOT_M]))[end, 0]
    squaring = unit(heading + unit(beside - tip))
    for origin, direction, count, most in (
        (tip, heading, 2, ARM_M),
        (second + course * dot(tip - second, course)[:, None], course, 1, ARM_M),
        (tip, squaring, 1, ARM_M),
        (tip, unit(back - tip), 2, OVERSHOOT_M),
    ):
        metres = ray_hits(origin, direction, start, stop)
        row = np.flatnonzero(_least(end, metres, count, most) & (norm(origin - tip) < 5))
        yield row, origin[row] + metres[row, None] * direction[row]


def _can_land(network: Network, ends: Ends, snaps: Candidates) -> np.ndarray:
    """An end joins no other dead end this way, and nothing that is at another height."""
    level = network.level[ends.edge[snaps.ends[:, 0]]]
    arms = network.leaving(snaps.node)
    at_node = ((network.level[arms // 2] == level[:, None]) & (arms >= 0)).any(axis=1)
    at_node &= network.degree[snaps.node] > 1
    return np.where(snaps.node >= 0, at_node, network.level[snaps.edges[:, 0]] == level)


def _least(group: Ints, cost: Floats, count: int, most: float) -> np.ndarray:
    return (places_in_group(group, cost) < count) & (cost <= most)
