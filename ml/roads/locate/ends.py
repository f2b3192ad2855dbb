"""The dead ends that nothing in the map explains."""

from functools import cached_property

import numpy as np

from ml.geo.projection import Floats
from ml.geo.vectors import heading, points_along, unit
from ml.graph import classes
from ml.graph.network import Ints, Network

TRAIL_STEPS = 14


class Ends:
    def __init__(self, network: Network, *, explained_too: bool = False) -> None:
        nodes = np.flatnonzero((network.degree == 1) & ~network.cut_off)
        inwards = network.leaving(nodes, 1)[:, 0]
        open_ = np.array(
            [not _explained(network, id_) for id_ in network.ids[nodes].tolist()], bool
        )
        chosen = (open_ | explained_too) & network.own[inwards // 2]
        self._place(network, inwards[chosen])

    def _place(self, network: Network, half_edges: Ints) -> None:
        self.half_edge = half_edges
        """The half-edge from each end back into its road."""
        self.node = network.tail[half_edges]
        self.edge = self.half_edge // 2
        self.xy = network.xy[self.node]
        self.trail = network.trail(self.xy, self.half_edge, TRAIL_STEPS)
        self.heading = heading(self.trail)

    def __len__(self) -> int:
        return len(self.node)

    @cached_property
    def rays(self) -> dict[str, tuple[Floats, Floats]]:
        """Ways to continue each road, as a point and a direction. The tip itself may be off."""
        tip, second, third = (self.trail[:, index] for index in range(3))
        near, far = points_along(self.trail, np.array([6.0, 30.0])).transpose(1, 0, 2)
        has_third = (second != third).any(axis=1, keepdims=True)
        return {
            "tip": (tip, unit(tip - second)),
            "near": (tip, self.heading),
            "inner": (second, np.where(has_third, unit(second - third), self.heading)),
            "far": (
                near,
                np.where((near != far).any(axis=1, keepdims=True), unit(near - far), self.heading),
            ),
        }


def _explained(network: Network, node: int) -> bool:
    map_ = network.map
    ways = [map_.ways[way].tags for way in map_.ways_at(node)]
    return classes.ends_on_purpose(map_.nodes[node].tags) or any(
        classes.leads_on(tags) or tags.get("noexit") == "yes" for tags in ways
    )
