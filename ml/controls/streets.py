"""The streets of a map as links, and the junctions that they approach.

A link is one direction of a street, from one junction or dead end to the next. Service roads and
tracks are left out, so a driveway makes no junction.
"""

from functools import cached_property

import numpy as np

from ml.geo.projection import Floats, wrap
from ml.geo.vectors import norm, turn, unit
from ml.graph import classes
from ml.graph.elements import Box, Tags
from ml.graph.map import Map
from ml.graph.network import Ints, Network, components, way_points

INNER_M = 30
"""Forks that a shorter link joins may be nodes of one junction."""
_STAGGERED_M = 16
_WIDEST_M = 60
_BEARING_BASE_M = 15


def is_street(tags: Tags) -> bool:
    return classes.network_of(tags) == "roads" and tags["highway"] not in ("service", "track")


class Streets:
    """Arrays with a row for each link, but for `link_of` and `offset`, which are by half-edge."""

    def __init__(self, map_: Map) -> None:
        ways = {id_: way for id_, way in map_.ways.items() if is_street(way.tags)}
        self.map, self.network = map_, (network := Network(Map(map_.nodes, ways)))
        fork = _forks(network)
        last, to_end = _chain_ends(network, fork)
        self.last = np.flatnonzero(fork[network.head])
        """The half-edge by which each link arrives."""
        self.link_of = np.searchsorted(self.last, last)
        self.reverse = self.link_of[self.last ^ 1]
        self.length = to_end[self.last[self.reverse] ^ 1]
        self.offset = self.length[self.link_of] - to_end
        """How far along its link each half-edge starts."""
        self.head = network.head[self.last]
        self.tail = self.head[self.reverse]
        self.rank = network.rank[self.last // 2]
        self.oneway = network.flow[self.last] != 0
        self.legal = network.flow[self.last] >= 0
        self.is_approach = self.legal & (network.degree[self.head] > 2)

        self._start = np.cumsum(self.length + 1) - self.length - 1
        along = self._start[self.link_of] + self.offset
        self._in_order = np.argsort(along, kind="stable")
        self._along = along[self._in_order]

    def __len__(self) -> int:
        return len(self.last)

    def half_edge_at(self, links: Ints, metres: Floats) -> Ints:
        along = self._start[links] + np.clip(metres, 0, self.length[links]) + 1e-6
        return self._in_order[np.searchsorted(self._along, along) - 1]

    def point_at(self, links: Ints, metres: Floats) -> Floats:
        """The point this far along each link. Beyond its ends, the link goes straight on."""
        half, network = self.half_edge_at(links, metres), self.network
        beyond = (metres - self.offset[half])[..., None]
        return network.xy[network.tail[half]] + beyond * network.direction[half]

    def half_edges(self, link: int) -> Ints:
        start = self._start[link]
        first, last = np.searchsorted(self._along, [start - 0.5, start + self.length[link] + 0.5])
        return self._in_order[first:last]

    def tags(self, link: int) -> Tags:
        return self.network.tags_of(self.last[link] // 2)

    def turn(self, links: Ints, onto: Ints) -> Floats:
        """Degrees to the left from each link onto the next."""
        return turn(self.heading[links], -self.heading[self.reverse[onto]])

    def last_metres(self, links: Ints, before: Floats) -> Floats:
        """For each link, the longitudes and latitudes at these distances before its head."""
        along = np.maximum(self.length[links, None] - before, 0)
        return self.network.plane.degrees(self.point_at(links[:, None], along))

    @cached_property
    def heading(self) -> Floats:
        """The direction of travel on arrival."""
        before = self.point_at(np.arange(len(self)), np.maximum(self.length - _BEARING_BASE_M, 0))
        return unit(self.network.xy[self.head] - before)

    @cached_property
    def bearing(self) -> Floats:
        plane, end = self.network.plane, self.network.xy[self.head]
        north = unit(plane.metres(plane.degrees(end) + np.array([0, 1e-5])) - end)
        return np.degrees(np.arctan2(*self.heading.T) - np.arctan2(*north.T)) % 360

    @cached_property
    def junction(self) -> Ints:
        """A number for the junction at each link's head, shared by all of that junction's nodes."""
        degree, xy = self.network.degree, self.network.xy
        divided = np.bincount(self.head, self.oneway, len(xy)) >= 2
        ring = self.network.per_edge(lambda tags: "junction" in tags)[self.last // 2] > 0
        close = (degree[self.head] > 2) & (degree[self.tail] > 2) & ~ring
        reach = np.where(divided[self.head] & divided[self.tail], INNER_M, _STAGGERED_M)
        group = self._joined(close & (self.length < reach))
        middle = np.stack([np.bincount(group, axis) / np.bincount(group) for axis in xy.T], 1)
        sprawls = np.isin(group, group[norm(xy - middle[group]) > _WIDEST_M / 2])
        reach = np.where(sprawls[self.head], _STAGGERED_M, reach)
        return self._joined(close & (self.length < reach))[self.head]

    @cached_property
    def inner(self) -> np.ndarray:
        return (self.junction == self.junction[self.reverse]) & (self.length < _WIDEST_M)

    @cached_property
    def exits(self) -> Ints:
        """The links that leave each link's head, padded with -1."""
        half = self.network.leaving(self.head, 6)
        return np.where(half < 0, -1, self.link_of[half])

    @cached_property
    def onward(self) -> Ints:
        """The link that leads straight on from each, or -1."""
        half = self.network.onward[self.last]
        return np.where(half == self.last, -1, self.link_of[half])

    @cached_property
    def arms(self) -> dict[int, list[int]]:
        """The approaches from outside to each junction."""
        arms: dict[int, list[int]] = {}
        for link in np.flatnonzero(self.is_approach & ~self.inner).tolist():
            arms.setdefault(int(self.junction[link]), []).append(link)
        return arms

    def find(self, node: int, bearing: float, within_deg: float = 30) -> int | None:
        """The approach that arrives at the node with this id, nearest to this bearing."""
        ids = self.network.ids
        index = np.searchsorted(ids, [node])
        if index[0] == len(ids) or ids[index[0]] != node:
            return None
        half = self.network.leaving(index, 12)[0]
        links = self.link_of[half[half >= 0] ^ 1]
        off = np.where(self.is_approach[links], angle_between(self.bearing[links], bearing), 360)
        return int(links[off.argmin()]) if off.min() <= within_deg else None

    def _joined(self, links: np.ndarray) -> Ints:
        return components(self.head[links], self.tail[links], len(self.network.ids))


def extent(map_: Map) -> Box | None:
    """The box round a map's streets with a little margin, if it has any."""
    points = way_points(map_, [id_ for id_, way in map_.ways.items() if is_street(way.tags)])[2]
    lon, lat = points[~np.isnan(points[:, 0])].T
    if not len(lon):
        return None
    east = wrap(lon - lon[0])
    west_and_east = wrap(lon[0] + np.array([east.min() - 1e-3, east.max() + 1e-3]))
    return Box(west_and_east[0], lat.min() - 1e-3, west_and_east[1], lat.max() + 1e-3)


def angle_between(first: Floats, second: Floats | float) -> Floats:
    return np.abs((first - second + 180) % 360 - 180)


def _forks(network: Network) -> np.ndarray:
    """The nodes at which links end. A ring that meets nothing gets one too."""
    fork = network.degree != 2
    if len(fork):
        _, first = np.unique(network.component, return_index=True)
        fork[first[np.bincount(network.component, fork) == 0]] = True
    return fork


def _chain_ends(network: Network, fork: np.ndarray) -> tuple[Ints, Floats]:
    """Each half-edge's last before a fork, and the distance from its own tail to that fork."""
    own, length = np.arange(len(network.head)), np.repeat(network.length, 2)
    ends = fork[network.head]
    last, between = np.where(ends, own, network.onward), np.where(ends, 0, length)
    while not ends[last].all():
        last, between = last[last], between + between[last]
    return last, between + length[last]
