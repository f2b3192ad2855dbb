"""Links that might be missing, as arrays with a row for each."""

from dataclasses import dataclass

import numpy as np

from ml.arrays import Columns
from ml.geo.projection import Floats
from ml.geo.vectors import norm
from ml.graph.network import Ints, Network
from ml.roads.locate.ends import Ends

GAP, JUNCTION, SNAP, CROSSING = range(4)

ARM_M = 60
"""The longest way from an end to the junction or road that it should reach."""
OVERSHOOT_M = 10
SAME_NODE_M = 0.75
"""A join this close to a node uses that node."""


@dataclass(frozen=True)
class Candidates(Columns):
    sort: Ints
    ends: Ints
    """Up to four indices into `Ends`, padded with -1."""
    hub: Floats
    """Where the roads would meet."""
    edges: Ints
    """The edge that a snap lands on, or the two that cross, padded with -1."""
    node: Ints
    """The existing node at the hub, or -1."""

    @classmethod
    def of(
        cls, sort: int, ends: Ints, hub: Floats, edges: Ints | None = None, node: Ints | None = None
    ) -> "Candidates":
        """Of one sort. What is left out is padded."""

        def padded(values: Ints | None, width: int) -> Ints:
            table = np.full((len(hub), width), -1)
            if values is not None:
                table[:, : values.shape[1]] = values
            return table

        nodes = np.full(len(hub), -1) if node is None else node
        return cls(np.full(len(hub), sort), padded(ends, 4), hub, padded(edges, 2), nodes)

    def goals(self, ends: Ends) -> Floats:
        """Where each of its ends must get to: across a gap, the other end; otherwise the hub."""
        across = ends.xy[self.ends[:, [1, 0, 2, 3]]] if len(ends) else self.hub[:, None]
        return np.where(
            (self.sort == GAP)[:, None, None], across, np.repeat(self.hub[:, None], 4, 1)
        )

    def road_arms(self, network: Network) -> Ints:
        """The half-edges that leave the hub along the road that is already there, or -1."""
        edge, at_node = self.edges[:, :1], (self.node >= 0) & (self.sort == SNAP)
        along_edge = np.where((edge >= 0) & (np.arange(4) < 2), 2 * edge + np.arange(4), -1)
        return np.where(at_node[:, None], network.leaving(self.node), along_edge)


def node_at(network: Network, nodes: Ints, points: Floats) -> Ints:
    """Of each point's row of nodes, the one that it is as good as on, or -1."""
    apart = norm(network.xy[nodes] - points[:, None])
    nearest = nodes[np.arange(len(nodes)), apart.argmin(axis=1)]
    return np.where(apart.min(axis=1) <= SAME_NODE_M, nearest, -1)
