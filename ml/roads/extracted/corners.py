"""Corners as loose ends. Where a break lies right beside a junction, no stub is left to show it."""

import numpy as np
import shapely

from ml.geo.nearness import near
from ml.geo.vectors import dot, foot, heading, norm, unit
from ml.graph.network import Ints, Network
from ml.roads.locate.ends import Ends

REACH_M = 30
_BEND = np.cos(np.radians(45))
_AHEAD = 0.75


class EndsAndCorners(Ends):
    """The dead ends, then each road that arrives at a sharp bend or at the top of a T."""

    def __init__(self, network: Network) -> None:
        self.dead = Ends(network)
        back = np.flatnonzero((network.degree[network.tail] > 1) & ~network.cut_off[network.tail])
        arrivals = np.full((len(network.tail) + 1, 2), np.nan)
        arrivals[back] = heading(network.trail(network.xy[network.tail[back]], back, 6))
        others = arrivals[network.leaving(network.tail[back])]
        goes_on = (-dot(others, arrivals[back, None]) > _BEND).any(axis=1)
        self._place(network, np.concatenate([self.dead.half_edge, back[~goes_on]]))

    def landings(self, network: Network) -> tuple[Ints, Ints, np.ndarray]:
        """The corners with a road close ahead, each one's nearest such edge, and the point."""
        first = len(self.dead)
        end, edge = network.lines.query(shapely.points(self.xy[first:]), "dwithin", REACH_M)
        end = end + first
        hub = foot(self.xy[end], *network.xy[network.corners[edge].T])
        step = hub - self.xy[end]
        ahead = np.flatnonzero((dot(unit(step), self.heading[end]) > _AHEAD) & (norm(step) > 3.5))
        ahead = ahead[np.argsort(norm(step[ahead]), kind="stable")]
        nearest = ahead[np.unique(end[ahead], return_index=True)[1]]
        return end[nearest], edge[nearest], hub[nearest]

    def claims(self, used: Ints) -> Ints:
        """What each end competes for. A used corner counts as the first used end near it."""
        one, other = used[near(self.xy[used], self.xy[used], REACH_M)]
        claims = np.arange(len(self))
        np.minimum.at(claims, one[one >= len(self.dead)], other[one >= len(self.dead)])
        return claims
