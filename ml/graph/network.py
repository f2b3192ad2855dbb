"""The roads of a map as arrays, in metres.

Each edge is a straight piece between two nodes. Edge `e` has two half-edges, one for each
direction: `2 * e` follows its way's node order, and `2 * e + 1` runs against it.
"""

from collections.abc import Callable
from functools import cached_property

import numpy as np
import shapely
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from ml.geo.projection import Floats, Plane
from ml.geo.vectors import dot, norm, unit
from ml.graph import classes
from ml.graph.classes import NetworkName
from ml.graph.elements import DECIMALS, Tags
from ml.graph.map import Map
from ml.graph.tagging import flow

Ints = NDArray[np.int64]
_STRAIGHT_ON = np.cos(np.radians(50))


class Network:
    """The roads, or for "paths" the roads and paths together."""

    def __init__(self, map_: Map, name: NetworkName = "roads", plane: Plane | None = None) -> None:
        self.map, self.name = map_, name
        wanted = ("roads", name)
        self.way_ids = sorted(
            i for i, w in map_.ways.items() if classes.network_of(w.tags) in wanted
        )
        self.tags = [map_.ways[id_].tags for id_ in self.way_ids]
        refs, owner, lon_lat = way_points(map_, self.way_ids)
        known = ~np.isnan(lon_lat[:, 0])
        same_way = owner[1:] == owner[:-1]
        starts = np.flatnonzero(same_way & known[1:] & known[:-1] & (refs[1:] != refs[:-1]))
        both = np.stack([starts, starts + 1], axis=1).ravel()
        self.ids, first, self.tail = np.unique(refs[both], return_index=True, return_inverse=True)
        self.head = self.tail.reshape(-1, 2)[:, ::-1].ravel()
        self.corners = self.tail.reshape(-1, 2)
        """Each edge's two nodes."""
        self.way = owner[starts]
        """Each edge's index into `way_ids` and `tags`."""
        self.place = starts - np.searchsorted(owner, self.way)
        """Each edge's position in its way."""
        self.plane = plane or Plane.around(lon_lat[known] if known.any() else [0, 0])
        self.xy = self.plane.metres(lon_lat[both[first]])
        severed = np.flatnonzero(same_way & (known[1:] != known[:-1]))
        self.cut_off = np.isin(self.ids, [*refs[severed], *refs[severed + 1]]) | self._at_edge()
        """The nodes where the extract ends, and the road may not."""

        step = self.xy[self.head] - self.xy[self.tail]
        self.length, self.direction = norm(step[::2]), unit(step)
        self.degree = np.bincount(self.tail, minlength=len(self.ids))
        self._by_tail = np.argsort(self.tail, kind="stable")
        self._first = np.cumsum(self.degree) - self.degree

    def per_edge(self, value: Callable[[Tags], float]) -> Floats:
        return np.array([value(tags) for tags in self.tags], float)[self.way]

    def way_id(self, edge: int) -> int:
        return self.way_ids[self.way[edge]]

    def tags_of(self, edge: int) -> Tags:
        return self.tags[self.way[edge]]

    def position(self, xy: Floats) -> tuple[float, float]:
        """A point's longitude and latitude, as a node would store them."""
        lon, lat = self.plane.degrees(xy).round(DECIMALS).tolist()
        return lon, lat

    def leaving(self, nodes: Ints, most: int = 4) -> Ints:
        """The half-edges that leave each node, padded with -1."""
        slots = np.arange(most)
        index = np.minimum(self._first[nodes, None] + slots, len(self.tail) - 1)
        return np.where(slots < self.degree[nodes, None], self._by_tail[index], -1)

    def follow(self, half_edges: Ints, steps: int) -> Ints:
        """Each half-edge and those that lead straight on from it. The last one repeats."""
        walked = [half_edges]
        for _ in range(steps - 1):
            walked.append(self.onward[walked[-1]])
        return np.stack(walked, axis=-1)

    def trail(self, start: Floats, half_edges: Ints, steps: int) -> Floats:
        """The line from each start to its half-edge's head, and straight on from there."""
        heads = self.xy[self.head[self.follow(half_edges, steps)]]
        return np.concatenate([start[..., None, :], heads], axis=-2)

    @cached_property
    def onward(self) -> Ints:
        """The half-edge that continues each one, or itself at a dead end or the top of a T."""
        own = np.arange(len(self.tail))
        options = self.leaving(self.head, 5)
        straightness = dot(self.direction[options], self.direction[:, None])
        straightness[(options < 0) | (options == (own ^ 1)[:, None])] = -2
        goes_on = (self.degree[self.head] == 2) | (straightness.max(axis=1) > _STRAIGHT_ON)
        return np.where(goes_on, options[own, straightness.argmax(axis=1)], own)

    @cached_property
    def stretch(self) -> Ints:
        """A number for each edge, shared along a road from one junction or end to the next."""
        pairs = self.leaving(np.flatnonzero(self.degree == 2), 2) // 2
        return components(pairs[:, 0], pairs[:, 1], len(self.length))

    @cached_property
    def stretch_length(self) -> Floats:
        return np.bincount(self.stretch, self.length).astype(float)[self.stretch]

    @cached_property
    def component(self) -> Ints:
        """A number for each node, shared by all that can be reached from it."""
        return components(self.tail, self.head, len(self.ids))

    @cached_property
    def component_length(self) -> Floats:
        of_edge = self.component[self.tail[::2]]
        return np.bincount(of_edge, self.length).astype(float)[self.component]

    @cached_property
    def dead_ends(self) -> frozenset[int]:
        """The ids of their nodes."""
        return frozenset(self.ids[self.degree == 1].tolist())

    @cached_property
    def lines(self) -> shapely.STRtree:
        """The edges, for spatial queries."""
        return shapely.STRtree(shapely.linestrings(self.xy[self.corners]))

    @cached_property
    def rank(self) -> Floats:
        return self.per_edge(classes.rank)

    @cached_property
    def level(self) -> Floats:
        return self.per_edge(classes.level)

    @cached_property
    def own(self) -> NDArray[np.bool_]:
        """The edges whose faults are looked for."""
        return self.per_edge(lambda tags: classes.network_of(tags) == self.name) > 0

    @property
    def own_km(self) -> float:
        return float(self.length[self.own].sum() / 1000)

    @cached_property
    def flow(self) -> Floats:
        """For each half-edge: 1 if it is one-way this way, -1 if the other way, else 0."""
        return np.outer(self.per_edge(flow), [1, -1]).ravel()

    @cached_property
    def street(self) -> Floats:
        """A number for each edge's name, or NaN where it has none."""
        names: dict[str | None, float] = {None: np.nan}
        return self.per_edge(lambda t: names.setdefault(t.get("name") or t.get("ref"), len(names)))

    @cached_property
    def tagging(self) -> Floats:
        """A number for each edge's tags, names apart."""
        seen: dict[frozenset[tuple[str, str]], int] = {}
        return self.per_edge(
            lambda tags: seen.setdefault(
                frozenset(i for i in tags.items() if "name" not in i[0]), len(seen)
            )
        )

    def _at_edge(self, within_m: float = 15) -> NDArray[np.bool_]:
        box = self.map.bounds
        if box is None:
            return np.zeros(len(self.ids), bool)
        reach = within_m * np.array([[1, 0], [-1, 0], [0, 1], [0, -1]])
        return ~box.holds(*self.plane.degrees(self.xy[:, None] + reach).T).all(axis=0)


def way_points(map_: Map, way_ids: list[int]) -> tuple[Ints, Ints, Floats]:
    """The ways' nodes end to end: their ids, their way's index, and degrees (NaN if missing)."""
    lists = [map_.ways[id_].nodes for id_ in way_ids]
    refs = [ref for nodes in lists for ref in nodes]
    nodes = list(map(map_.nodes.get, refs))
    lon = [node.lon if node else np.nan for node in nodes]
    lat = [node.lat if node else np.nan for node in nodes]
    owner = np.repeat(np.arange(len(lists)), [len(nodes) for nodes in lists])
    return np.array(refs, np.int64), owner, np.array([lon, lat], float).T


def components(first: Ints, second: Ints, size: int) -> Ints:
    """A number for each of so many things, shared by all that these pairs join."""
    links = csr_array((np.ones(len(first), bool), (first, second)), shape=(size, size))
    return connected_components(links, directed=False)[1]
