"""How far it is by road between places that are close as the crow flies."""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from ml.arrays import grouped
from ml.geo.projection import Floats
from ml.graph.network import Ints, Network

LONGEST_M = 1200.0
_TILE_M = 1500.0
_SOURCES_AT_ONCE = 256


def road_distances(network: Network, sources: Ints, targets: Ints) -> Floats:
    """Metres by road between pairs of nearby nodes, or `LONGEST_M` if it is at least that.

    Each search sees only the roads round its tile, so the time grows in step with the map.
    """
    size = len(network.ids)
    lengths = np.repeat(network.length, 2) + 1e-6
    _, once = np.unique(network.tail * size + network.head, return_index=True)
    graph = csr_array((lengths[once], (network.tail[once], network.head[once])), shape=(size, size))
    by_x = np.argsort(network.xy[:, 0])
    sorted_x = network.xy[by_x, 0]
    distances = np.full(len(sources), LONGEST_M)
    asked = np.flatnonzero(network.component[sources] == network.component[targets])
    tiles = np.floor(network.xy[sources[asked]] / _TILE_M) @ [1, 1j]
    for pairs in (asked[rows] for rows in grouped(tiles)):
        points = network.xy[np.concatenate([sources[pairs], targets[pairs]])]
        low, high = points.min(axis=0) - LONGEST_M / 2, points.max(axis=0) + LONGEST_M / 2
        strip = by_x[slice(*np.searchsorted(sorted_x, [low[0], high[0]]))]
        nodes = np.sort(strip[(network.xy[strip, 1] >= low[1]) & (network.xy[strip, 1] <= high[1])])
        local = graph[nodes][:, nodes]
        starts, row = np.unique(np.searchsorted(nodes, sources[pairs]), return_inverse=True)
        for first in range(0, len(starts), _SOURCES_AT_ONCE):
            reach = dijkstra(
                local, indices=starts[first : first + _SOURCES_AT_ONCE], limit=LONGEST_M
            )
            here = (row >= first) & (row < first + _SOURCES_AT_ONCE)
            distances[pairs[here]] = reach[
                row[here] - first, np.searchsorted(nodes, targets[pairs[here]])
            ]
    return np.minimum(distances, LONGEST_M)
