"""What lies between the roads: buildings, barriers, water, railways, car parks and paths."""

from collections import defaultdict

import numpy as np
import shapely

from ml.geo.nearness import distances_to
from ml.geo.projection import Floats
from ml.graph import classes
from ml.graph.network import Network, way_points

SORTS = ("building", "barrier", "water", "railway", "parking", "path")


class Surroundings:
    def __init__(self, network: Network) -> None:
        self.network = network
        map_ = network.map
        self.highways = (
            network if network.name == "paths" else Network(map_, "paths", network.plane)
        )
        """Roads and paths together."""
        way_ids = defaultdict(list)
        for id_, way in map_.ways.items():
            if (sort := classes.obstacle(way.tags)) and (
                sort == "water" or not classes.level(way.tags)
            ):
                way_ids[sort].append(id_)
        self.trees = {sort: self._outlines(way_ids[sort]) for sort in SORTS}
        paths = self.highways.own & (network.name == "roads")
        self.trees["path"] = shapely.STRtree(self.highways.lines.geometries[paths])
        tails = self.highways.tail[np.repeat(paths, 2)]
        self.trees["loose"] = shapely.STRtree(
            shapely.points(self.highways.xy[tails[self.highways.degree[tails] == 1]])
        )
        """Where paths stop dead. A road that has gone missing leaves them along its line."""
        gates = {node for way in way_ids["barrier"] for node in map_.ways[way].nodes}
        self._gates = self._points([n for n in gates if n in map_.nodes and map_.nodes[n].tags])

    def count(self, sort: str, lines: np.ndarray, within_m: float = 0) -> Floats:
        """How many things of this sort each line meets."""
        return _count(self.trees[sort], lines, within_m)

    def distance(self, sort: str, shapes: np.ndarray, most_m: float) -> Floats:
        return distances_to(self.trees[sort], shapes, most_m)

    def barred(self, lines: np.ndarray) -> np.ndarray:
        """Whether each line runs through a fence or wall with no gate nearby."""
        return (self.count("barrier", lines) > 0) & (_count(self._gates, lines, 4) == 0)

    def _outlines(self, way_ids: list[int]) -> shapely.STRtree:
        _, owner, lon_lat = way_points(self.network.map, way_ids)
        known = ~np.isnan(lon_lat[:, 0])
        known &= np.bincount(owner, known)[owner] > 1
        index = np.unique(owner[known], return_inverse=True)[1]
        xy = self.network.plane.metres(lon_lat[known])
        return shapely.STRtree(shapely.linestrings(xy, indices=index) if len(xy) else [])

    def _points(self, ids: list[int]) -> shapely.STRtree:
        nodes = self.network.map.nodes
        lon_lat = np.array([(nodes[id_].lon, nodes[id_].lat) for id_ in ids]).reshape(-1, 2)
        return shapely.STRtree(shapely.points(self.network.plane.metres(lon_lat)))


def _count(tree: shapely.STRtree, lines: np.ndarray, within_m: float) -> Floats:
    hits = tree.query(lines, "dwithin", within_m) if within_m else tree.query(lines, "intersects")
    return np.bincount(hits[0], minlength=len(lines)).astype(float)
