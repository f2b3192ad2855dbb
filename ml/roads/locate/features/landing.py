"""The road that a snap lands on, or the two roads that cross."""

import numpy as np

from ml.geo.projection import Floats
from ml.geo.vectors import foot, norm, turn
from ml.graph.network import Ints, Network
from ml.roads.locate.candidates import CROSSING, Candidates
from ml.roads.locate.ends import Ends
from ml.roads.locate.features.columns import equal, pick, spread
from ml.runtime.trees import Table


def landing(network: Network, ends: Ends, candidates: Candidates) -> Table:
    hub, end = candidates.hub, candidates.ends[:, 0]
    crossing = candidates.sort == CROSSING
    own = np.where(crossing, 2 * candidates.edges[:, 1], np.append(ends.half_edge, 0)[end] ^ 1)
    arrival = np.where(crossing[:, None], network.direction[own], pick(ends.heading, end))
    arms = candidates.road_arms(network)
    turns = abs(turn(arrival[:, None], pick(network.direction, arms)))
    onward = arms[np.arange(len(arms)), np.nan_to_num(turns, nan=999).argmin(axis=1)]
    far, tip = pick(network.xy[network.head], arms), pick(ends.xy, end)[:, None]
    corners = pick(network.xy[network.corners], candidates.edges)
    return {
        "tip_to_road_m": np.fmin.reduce(norm(foot(tip, hub[:, None], far) - tip), axis=1),
        **_node(network, candidates, arms, far),
        **_road(network, own, arms, onward),
        **spread({"road_turn": turns, "to_node_m": norm(corners - hub[:, None, None]).min(axis=2)}),
    }


def _node(network: Network, candidates: Candidates, arms: Ints, far: Floats) -> Table:
    """A node that the road's shape does not need, and that nothing else uses, was a junction."""
    map_, hub, node = network.map, candidates.hub, candidates.node
    ids, ways = network.ids[node].tolist(), pick(network.way, arms // 2)
    table = {
        "degree": network.degree[node],
        "node_bulge_m": norm(foot(hub, far[:, 0], far[:, 1]) - hub),
        "node_bend": abs(turn(hub - far[:, 0], far[:, 1] - hub)),
        "node_splits_way": np.fmax.reduce(ways, axis=1) > np.fmin.reduce(ways, axis=1),
        "node_shared": np.array([len(map_.ways_at(id_)) for id_ in ids]),
        "node_tagged": np.array([bool(map_.nodes[id_].tags) for id_ in ids]),
    }
    return {
        **{name: np.where(node >= 0, values, np.nan) for name, values in table.items()},
        "node_spacing_m": np.fmin.reduce(norm(far - hub[:, None]), axis=1),
        "node_reach_m": np.fmax.reduce(norm(far - hub[:, None]), axis=1),
    }


def _road(network: Network, own: Ints, arms: Ints, onward: Ints) -> Table:
    """The road landed on, against the arriving one. `onward` is its arm most nearly ahead."""
    edge, street = onward // 2, network.street[own // 2]
    same_street = equal(pick(network.street, arms // 2), street[:, None])
    return {
        "road_rank": pick(network.rank, edge),
        "road_rank_step": pick(network.rank, edge) - network.rank[own // 2],
        "road_one_way": abs(pick(network.flow, onward)),
        "road_flow_step": pick(network.flow, onward) - network.flow[own],
        "road_same_street": equal(pick(network.street, edge), street),
        "any_same_street": np.fmax.reduce(same_street, axis=1),
        "road_same_tags": pick(network.tagging, edge) == network.tagging[own // 2],
        "road_way_ends": (pick(network.way, edge) == pick(network.way, arms // 2).T).sum(0) == 1,
        "road_off_ground": pick(network.level, edge) != 0,
        "road_stretch_m": pick(network.stretch_length, edge).clip(max=800),
        "road_component_m": pick(network.component_length[network.tail], onward).clip(max=1000),
    }
