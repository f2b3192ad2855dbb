"""Maps of any size, from broken copies of real extracts laid side by side."""

import math
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
from msgspec.structs import replace

from ml.geo.osm import read_osm, write_osm
from ml.graph.elements import DECIMALS, Element, Key
from ml.graph.map import Map
from ml.graph.network import Network
from ml.roads.breaking import break_map

EXTRACTS = ["rhein-neckar", "porto", "malta", "bayreuth", "copenhagen"]
ROADS_PER_FAULT = 100
_STEP_DEGREES = 2
_STEP_IDS = 10**10


class Tiles:
    """A road is a way with a `highway` tag. Buildings and all other ways come along."""

    def __init__(self, folder: Path) -> None:
        self._maps = [_broken(read_osm(folder / f"{name}.osm.pbf")) for name in EXTRACTS]

    def write(self, path: Path, roads: int) -> Path:
        write_osm(self._elements(roads), path)
        return path

    def _elements(self, roads: int) -> Iterator[tuple[Key, Element]]:
        """The last round takes the same share of each extract, so every size has the same mix."""
        rounds, copies = roads / sum(map(_roads, self._maps)), count()
        for done in range(math.ceil(rounds)):
            for map_ in self._maps:
                if (share := rounds - done) < 1:
                    map_ = _western_part(map_, math.ceil(share * _roads(map_)))
                # Along its parallel, which keeps every length and angle.
                copy, middle = next(copies), np.median([node.lon for node in map_.nodes.values()])
                yield from shifted(map_, (_STEP_DEGREES * copy - round(middle), 0), copy)


def shifted(map_: Map, by: Any, copy: int) -> Iterator[tuple[Key, Element]]:
    """By degrees east and north. Each copy has positive ids of its own, and no relations."""
    ids, (east, north) = _STEP_IDS * (copy + 1), map(float, by)
    for id_, node in map_.nodes.items():
        lon, lat = round(node.lon + east, DECIMALS), round(node.lat + north, DECIMALS)
        yield ("node", id_ + ids), replace(node, lon=lon, lat=lat)
    for id_, way in map_.ways.items():
        yield ("way", id_ + ids), replace(way, nodes=tuple(node + ids for node in way.nodes))


def _roads(map_: Map) -> int:
    return sum("highway" in way.tags for way in map_.ways.values())


def _broken(map_: Map) -> Map:
    per_km = _roads(map_) / ROADS_PER_FAULT / Network(map_).own_km
    return break_map(map_, np.random.default_rng(0), per_km)[0]


def _western_part(map_: Map, roads: int) -> Map:
    def west(id_: int) -> float:
        return min((map_.nodes[n].lon for n in map_.ways[id_].nodes if n in map_.nodes), default=0)

    ways = {}
    for id_ in sorted(map_.ways, key=west):
        ways[id_] = map_.ways[id_]
        if not (roads := roads - ("highway" in ways[id_].tags)):
            break
    used = {node for way in ways.values() for node in way.nodes}
    return Map({id_: node for id_, node in map_.nodes.items() if id_ in used}, ways, {})
