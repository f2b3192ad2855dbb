"""Small groups of roads that nothing leads to."""

from dataclasses import dataclass

import numpy as np
import shapely

from ml.arrays import grouped
from ml.geo.projection import Floats
from ml.graph import classes
from ml.graph.network import Ints
from ml.roads.locate.survey import Survey

SMALL_M = 500
NEAR_M = 150
"""Farther than this from every other road, an island is more likely a stray part of the extract."""


@dataclass(frozen=True)
class Island:
    edges: Ints
    length_m: float
    node: int
    """Its node that is nearest to the other roads."""
    edge: int
    """The nearest edge of those."""
    shore: Floats
    """The nearest point of that edge."""


def find_islands(survey: Survey, explained: Ints) -> list[Island]:
    """Those that touch no other highway or ferry, and hold none of the `explained` nodes."""
    network, map_ = survey.network, survey.network.map
    component = network.component[network.tail[::2]]
    small = network.component_length[network.tail[::2]] < SMALL_M
    excused = network.component[[*np.flatnonzero(network.cut_off), *explained]]
    foreign = component[~network.own]
    chosen = np.flatnonzero(small & ~np.isin(component, [*excused, *foreign]))
    islands = []
    for edges in (chosen[rows] for rows in grouped(component[chosen])):
        nodes = np.unique(network.corners[edges])
        own_ways = {network.way_ids[way] for way in network.way[edges]}
        touching = {
            way for id_ in network.ids[nodes].tolist() for way in map_.ways_at(id_)
        } - own_ways
        if any(
            "highway" in map_.ways[way].tags or classes.leads_on(map_.ways[way].tags)
            for way in touching
        ):
            continue
        points = shapely.points(network.xy[nodes])
        node, edge = network.lines.query(points, "dwithin", NEAR_M)
        level = network.level[network.leaving(nodes, 1)[:, 0] // 2]
        node, edge = (
            index[~small[edge] & (network.level[edge] == level[node])] for index in (node, edge)
        )
        if len(edge):
            links = shapely.shortest_line(points[node], network.lines.geometries[edge])
            best = shapely.length(links).argmin()
            shore = shapely.get_coordinates(links[best])[1]
            islands.append(
                Island(edges, network.length[edges].sum(), nodes[node[best]], edge[best], shore)
            )
    return islands
