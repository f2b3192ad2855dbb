"""Putting invented faults into a copy of a map."""

from collections import defaultdict
from dataclasses import dataclass, replace
from itertools import pairwise

import msgspec
import numpy as np

from ml.geo.nearness import near
from ml.geo.projection import Floats
from ml.geo.vectors import foot, norm, points_along
from ml.graph.classes import NetworkName
from ml.graph.elements import Node, Tags
from ml.graph.map import Map
from ml.graph.network import Network
from ml.roads.faults import Faults, invent

_ROOM_M = (50, 170)


@dataclass(frozen=True)
class Fault:
    kind: str
    lon: float
    lat: float
    ends: frozenset[int]
    """The ids of the dead ends that it leaves."""
    lost: list[Floats]
    """The roads that it removes, in degrees, from its centre outwards."""


def break_map(
    map_: Map, rng: np.random.Generator, per_km: float = 0.5, name: NetworkName = "roads"
) -> tuple[Map, list[Fault]]:
    """A broken copy of the map, and its faults."""
    network = Network(map_, name)
    wanted = round(per_km * network.own_km)
    if not wanted:
        return replace(map_), []
    faults = invent(network, 2 * wanted + 20, rng)
    faults = faults[_spread_out(network, faults, rng)[:wanted]]
    breaker = _Breaker(network, faults, rng)
    made = [breaker.make(index) for index in range(len(faults))]
    return breaker.finish(), made


def _spread_out(network: Network, faults: Faults, rng: np.random.Generator) -> np.ndarray:
    """Faults that spare each other's roads. Most lie well apart, and some are close neighbours."""
    room = rng.choice(_ROOM_M, len(faults), p=[0.25, 0.75])
    neighbours = defaultdict(list)
    for one, other in near(faults.centre, faults.centre, room).T.tolist():
        neighbours[one].append(other)
    reached = (np.arange(faults.walk.shape[2]) <= faults.edges_lost[..., None]) & faults.present[
        ..., None
    ]
    nodes = network.head[faults.walk]
    kept: set[int] = set()
    touched: set[int] = set()
    for index in range(len(faults)):
        own = {*nodes[index][reached[index]].tolist(), network.tail[faults.walk[index, 0, 0]]}
        if kept.isdisjoint(neighbours[index]) and touched.isdisjoint(own):
            kept.add(index)
            touched |= own
    return np.array(sorted(kept), int)


class _Breaker:
    """Cuts edges one fault at a time, then strings what is left of each way into new ways."""

    def __init__(self, network: Network, faults: Faults, rng: np.random.Generator) -> None:
        self.network, self.faults, self.rng = network, faults, rng
        source = network.map
        self.map = Map(
            dict(source.nodes),
            dict(source.ways),
            dict(source.relations),
            source.bounds,
            source.meta,
        )
        self.next_id = max([0, *source.nodes, *source.ways]) + 1
        self.edges_lost = faults.edges_lost
        self.cut_at = points_along(faults.line, faults.cut[..., None])
        self.remains: dict[int, dict[int, list[tuple[int, int]]]] = defaultdict(dict)
        """What is left of each cut edge, by way and position."""
        self.dissolved: set[int] = set()

    def make(self, index: int) -> Fault:
        faults, network = self.faults, self.network
        kind, arms = str(faults.kind[index]), np.flatnonzero(faults.loose[index]).tolist()
        if kind == "unjoined_crossing":
            twin = self._new_node(
                faults.centre[index] + self.rng.normal(0, self.rng.choice([0, 0.4]), 2)
            )
            ends = [twin, twin]
            self._maybe_dissolve(twin, faults.line[index, arms, :2], 0.6)
        else:
            ends = [self._new_node(faults.end[index, arm]) for arm in arms]
        lost = [self._cut_arm(index, arm, end) for arm, end in zip(arms, ends, strict=True)]
        staying = faults.line[index, faults.present[index] & ~faults.loose[index], :2]
        if len(staying) == 2:
            self._maybe_dissolve(int(network.ids[faults.node[index]]), staying, 0.6)
        lon, lat = network.plane.degrees(faults.centre[index]).tolist()
        return Fault(kind, lon, lat, frozenset(() if kind == "unjoined_crossing" else ends), lost)

    def finish(self) -> Map:
        source = self.network.map
        self.dissolved = {id_ for id_ in self.dissolved if len(source.ways_at(id_)) <= 2}
        touched = {way for node in self.dissolved for way in source.ways_at(node)} | set(
            self.remains
        )
        for way_id in sorted(touched):
            way = self.map.ways.pop(way_id)
            for number, nodes in enumerate(self._pieces(way_id, way.nodes)):
                tags = self._worn(way.tags) if way_id in self.remains else way.tags
                id_ = self._new_id() if number else way_id
                self.map.ways[id_] = msgspec.structs.replace(way, nodes=tuple(nodes), tags=tags)
        used = {node for way in self.map.ways.values() for node in way.nodes}
        for id_ in {node for way in touched for node in source.ways[way].nodes} | self.dissolved:
            if id_ not in used and id_ in self.map.nodes and not self.map.nodes[id_].tags:
                del self.map.nodes[id_]
        return self.map

    def _cut_arm(self, index: int, arm: int, end: int) -> Floats:
        network, count = self.network, self.edges_lost[index, arm]
        for half_edge in self.faults.walk[index, arm, : count + 1]:
            edge = half_edge // 2
            pieces = self.remains[network.way_id(edge)].setdefault(network.place[edge], [])
        kept = int(network.ids[network.head[half_edge]])
        if half_edge % 2:
            pieces.insert(0, (kept, end))
        else:
            pieces.append((end, kept))
        line = self.faults.line[index, arm, : count + 1]
        return network.plane.degrees(np.concatenate([line, self.cut_at[index, arm]]))

    def _maybe_dissolve(self, node: int, arms: Floats, chance: float) -> None:
        """A former junction often leaves no vertex behind, if the road is straight there."""
        centre = arms[0, 0]
        if self.rng.random() < chance and norm(foot(centre, *arms[:, 1]) - centre) < 1.2:
            self.dissolved.add(node)

    def _pieces(self, way_id: int, nodes: tuple[int, ...]) -> list[list[int]]:
        pieces: list[list[int]] = []
        remains = self.remains.get(way_id, {})
        for place, edge in enumerate(pairwise(nodes)):
            for start, end in remains.get(place, [edge]):
                if not pieces or pieces[-1][-1] != start:
                    pieces.append([start])
                pieces[-1].append(end)
        return [[p[0], *(n for n in p[1:-1] if n not in self.dissolved), p[-1]] for p in pieces]

    def _worn(self, tags: Tags) -> Tags:
        """A broken road is often a carelessly tagged one."""
        chance = self.rng.random()
        if chance < 0.08:
            return {
                key: tags[key]
                for key in ("highway", "oneway", "junction", "layer", "bridge", "tunnel")
                if key in tags
            }
        return {key: value for key, value in tags.items() if key != "name" or chance > 0.3}

    def _new_node(self, xy: Floats) -> int:
        id_ = self._new_id()
        self.map.nodes[id_] = Node(*self.network.position(xy), version=1)
        return id_

    def _new_id(self) -> int:
        self.next_id += 1
        return self.next_id - 1
