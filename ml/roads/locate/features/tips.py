"""What each loose end looks like by itself."""

import numpy as np
import shapely

from ml.geo.nearness import near
from ml.geo.vectors import cross, norm, points_along, turn, unit
from ml.graph.network import Network
from ml.roads.locate.ends import TRAIL_STEPS, Ends
from ml.roads.locate.surroundings import Surroundings
from ml.runtime.trees import Table

_SERVICES = {"alley": 1, "parking_aisle": 2, "driveway": 3}
_IDLE_KEYS = {"created_by", "source"}


def of_tips(network: Network, ends: Ends, surroundings: Surroundings) -> Table:
    return _tags(network, ends) | _course(network, ends) | _setting(ends, surroundings)


def _tags(network: Network, ends: Ends) -> Table:
    map_, ids = network.map, network.ids[ends.node].tolist()
    tags = [network.tags[way] for way in network.way[ends.edge]]
    highways = [["highway" in map_.ways[way].tags for way in map_.ways_at(id_)] for id_ in ids]
    behind = network.follow(ends.half_edge, TRAIL_STEPS) // 2
    alike = network.tagging[behind] == network.tagging[behind[:, :1]]
    return {
        "rank": network.rank[ends.edge],
        "service": np.array([_SERVICES.get(t.get("service", ""), 0) for t in tags]),
        "private": np.array([t.get("access") in ("private", "no") for t in tags]),
        "named": ~np.isnan(network.street[ends.edge]),
        "named_behind": (~np.isnan(network.street[behind]) & alike).any(axis=1),
        "rank_behind": network.rank[behind[:, -1]] - network.rank[ends.edge],
        "one_way": abs(network.flow[ends.half_edge]),
        "off_ground": network.level[ends.edge] != 0,
        "tagged_tip": np.array([bool(map_.nodes[id_].tags.keys() - _IDLE_KEYS) for id_ in ids]),
        "paths_at_tip": np.array([ways.count(True) - 1 for ways in highways]),
        "others_at_tip": np.array([ways.count(False) for ways in highways]),
    }


def _course(network: Network, ends: Ends) -> Table:
    steps = np.diff(ends.trail[:, :4], axis=1)
    close, far = points_along(ends.trail, np.array([20.0, 40.0])).transpose(1, 0, 2)
    stretch = network.stretch[ends.edge]
    tips_on_edge = (network.degree[network.tail] == 1).reshape(-1, 2).sum(axis=1)
    way = network.way[ends.edge]
    walk = network.follow(ends.half_edge, TRAIL_STEPS)
    root = walk[np.arange(len(walk)), (network.degree[network.head[walk]] != 2).argmax(axis=1)]
    return {
        "stretch_m": network.stretch_length[ends.edge].clip(max=800),
        "stretch_tips": np.bincount(network.stretch, tips_on_edge)[stretch],
        "stretch_edges": np.bincount(network.stretch)[stretch].clip(max=30),
        "way_m": np.bincount(network.way, network.length)[way].clip(max=800),
        "beyond_root_m": np.bincount(network.way, network.length)[way].clip(max=800)
        - network.stretch_length[ends.edge].clip(max=800),
        "root_degree": network.degree[network.head[root]],
        "root_goes_on": network.onward[root] != root,
        "component_m": network.component_length[ends.node].clip(max=1000),
        "last_m": norm(steps[:, 0]),
        "second_m": norm(steps[:, 1]),
        "last_share": norm(steps[:, 0]) / (norm(steps).sum(axis=1) + 1e-6),
        "kink": abs(turn(steps[:, 0], steps[:, 1])),
        "kink_m": abs(cross(steps[:, 0], unit(steps[:, 1]))),
        "second_kink": abs(turn(steps[:, 1], steps[:, 2])),
        "bend": abs(turn(close - ends.xy, far - close)),
    }


def _setting(ends: Ends, surroundings: Surroundings) -> Table:
    tips, highways = shapely.points(ends.xy), surroundings.highways
    ids = surroundings.network.ids[ends.node]
    ahead = shapely.linestrings(np.stack([ends.xy, ends.xy + 20 * ends.heading], axis=1))
    neighbours = near(ends.xy, ends.xy, 100)[0]
    return {
        "building_m": surroundings.distance("building", tips, 300),
        "building_ahead": surroundings.count("building", ahead),
        "parking_m": surroundings.distance("parking", tips, 40),
        "path_m": surroundings.distance("path", tips, 300),
        "barrier_m": surroundings.distance("barrier", tips, 40),
        "reachable_m": highways.component_length[np.searchsorted(highways.ids, ids)].clip(max=1000),
        "ends_near": np.bincount(neighbours, minlength=len(tips)),
    }
