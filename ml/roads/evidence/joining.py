"""Drawing the lines of a missing road so that they share nodes with the map."""

import numpy as np
import shapely

from ml.geo.projection import Floats
from ml.geo.vectors import dot, foot, heading, norm, unit
from ml.graph.elements import Tags
from ml.graph.network import Network
from ml.graph.sketch import Stroke, Vertex
from ml.graph.tagging import flow
from ml.roads.evidence.uncovered import SAME_ROAD_M, STEP_M, Point, ends_of

_REACH_M = 20
_SAME_NODE_M = 3
_SIMPLIFY_M = 1.0
_MOTORWAY_RANK = 8.5
_TAKEN_FROM_EVIDENCE = ("highway", "name", "layer", "bridge", "tunnel")


class Joiner:
    def __init__(self, network: Network, seen: Network) -> None:
        self.network, self.seen = network, seen

    def stroke(self, line: Floats, arms: dict[Point, int]) -> Stroke:
        """A road that goes on from a dead end takes that road's tags and direction."""
        corners = shapely.get_coordinates(shapely.simplify(shapely.linestrings(line), _SIMPLIFY_M))
        vertices = [Vertex(*self.network.position(corner)) for corner in corners]
        for end, trail in zip(ends_of(line), (line, line[::-1]), strict=True):
            if arms[end] == 1 and (join := self._join(trail)):
                vertices = [join, *vertices]
            vertices.reverse()
        for ordered in (vertices, vertices[::-1]):
            if ordered[0].node in self.network.dead_ends:
                node = np.searchsorted(self.network.ids, [ordered[0].node or 0])
                back = self.network.leaving(node, 1)[0, 0]
                tags = self.network.tags_of(back // 2)
                if not self.network.level[back // 2]:
                    return Stroke(tuple(ordered if back % 2 else ordered[::-1]), tags)
        return Stroke(tuple(vertices), self._seen_tags(line))

    def _join(self, trail: Floats) -> Vertex | None:
        """Where a line's first point meets the map: a dead end, or the road ahead or beside."""
        network, tip, ahead = self.network, trail[0], heading(trail)
        edges = np.sort(network.lines.query(shapely.Point(tip), "dwithin", _REACH_M))
        if self.seen.level[self._seen_edge(tip)]:
            return None
        corners = network.corners[edges]
        dead = corners[network.degree[corners] == 1]
        facing = dead[
            (dot(unit(network.xy[dead] - tip), ahead) > 0.7)
            & (norm(network.xy[dead] - tip) < _REACH_M)
        ]
        if len(facing):
            return self._node(facing[norm(network.xy[facing] - tip).argmin()])
        edges = edges[(network.level[edges] == 0) & (network.rank[edges] <= _MOTORWAY_RANK)]
        corners = network.corners[edges]
        probes = tip + np.arange(0, _REACH_M, 0.5)[:, None, None] * ahead
        feet = foot(probes, network.xy[corners[:, 0]], network.xy[corners[:, 1]])
        misses = norm(feet - probes)
        hits = np.argwhere(misses < 0.5)
        if len(hits):
            step, edge = hits[0]
        elif misses[0].min(initial=np.inf) <= SAME_ROAD_M + STEP_M:
            step, edge = 0, misses[0].argmin()
        else:
            return None
        apart = norm(network.xy[corners[edge]] - feet[step, edge])
        if apart.min() <= _SAME_NODE_M:
            return self._node(corners[edge, apart.argmin()])
        return Vertex(*network.position(feet[step, edge]), None, (network.way_id(edges[edge]),))

    def _seen_tags(self, line: Floats) -> Tags:
        start, stop = line[(len(line) - 1) // 2 :][:2]
        edge = self._seen_edge((start + stop) / 2)
        theirs = self.seen.tags_of(edge)
        tags = {key: theirs[key] for key in _TAKEN_FROM_EVIDENCE if key in theirs}
        direction = flow(theirs) * dot(stop - start, self.seen.direction[2 * edge])
        return tags | ({"oneway": "yes" if direction > 0 else "-1"} if direction else {})

    def _seen_edge(self, point: Floats) -> int:
        return int(self.seen.lines.nearest(shapely.Point(point)))

    def _node(self, index: int) -> Vertex:
        return Vertex.of(self.network.map, self.network.ids[index])
