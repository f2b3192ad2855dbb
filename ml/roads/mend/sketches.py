"""From lines in metres to sketches: shared nodes, few vertices and the neighbours' tags."""

from collections.abc import Sequence

import numpy as np
import shapely

from ml.geo.projection import Floats
from ml.geo.vectors import dot, foot, mileage, norm, unit
from ml.graph.elements import Tags
from ml.graph.sketch import Sketch, Stroke, Vertex
from ml.roads.locate.candidates import CROSSING, GAP, JUNCTION, OVERSHOOT_M, SAME_NODE_M, Candidates
from ml.roads.locate.islands import Island
from ml.roads.locate.survey import Survey
from ml.roads.mend.joins import joins_along, shared_node

SIMPLIFY_M = 0.6
NUDGE_M = 3.0
"""A tip this close to where it should be is moved there, and not lengthened."""
_HOOKED = np.cos(np.radians(120))


class Sketcher:
    def __init__(self, survey: Survey) -> None:
        self.network, self.ends, self.map = survey.network, survey.ends, survey.network.map
        self.highways = survey.surroundings.highways

    def sketch(self, candidates: Candidates, index: int, lines: list[Floats]) -> Sketch:
        """The mend for one candidate, given the line from each of its ends to its goal."""
        sort, ends = candidates.sort[index], candidates.ends[index, : len(lines)].tolist()
        if sort == GAP:
            sketch = self._bridge(ends, lines[0])
        elif sort == JUNCTION:
            sketch = self._junction(ends, lines)
        elif sort == CROSSING:
            return shared_node(self.map, self._hub(candidates, index))
        else:
            sketch = self._snap(ends[0], lines[0], self._hub(candidates, index))
        named = sketch.named()
        hooks = (self._hook(end, line[-1]) for end, line in zip(ends, lines, strict=True))
        erased = tuple(node for node in hooks if node and ("node", node) not in named)
        return Sketch.joined([sketch, Sketch(erased_nodes=erased)])

    def link(self, island: Island) -> Sketch:
        """The shortest road from an island to the others."""
        network = self.network
        start, way = int(network.ids[island.node]), network.way_id(island.edge)
        corners = network.corners[island.edge]
        at_shore = corners[norm(network.xy[corners] - island.shore) <= SAME_NODE_M]
        goal = (
            self._node(network.ids[at_shore[0]])
            if len(at_shore)
            else self._vertex(island.shore, [way])
        )
        tags = network.tags_of(network.leaving(np.array([island.node]))[0, 0] // 2)
        return Sketch((Stroke((self._node(start), goal), {"highway": tags["highway"]}),))

    def _hub(self, candidates: Candidates, index: int) -> Vertex:
        ways = [self.network.way_id(edge) for edge in candidates.edges[index] if edge >= 0]
        if (node := candidates.node[index]) < 0:
            return self._vertex(candidates.hub[index], ways)
        return self._node(self.network.ids[node], ways)

    def _hook(self, end: int, goal: Floats) -> int | None:
        """The node at which a road's last few metres double back. Its mend would cross it."""
        tip, bend, before = self.ends.trail[end, :3]
        course = unit(bend - before)
        doubles_back = dot(unit(tip - bend), course) <= _HOOKED and dot(goal - tip, course) > 0
        if not (doubles_back and norm(tip - bend) <= NUDGE_M):
            return None
        node = int(self.network.ids[self.network.head[self.ends.half_edge[end]]])
        return node if self._tip(end) in self.network.dead_ends and self._is_plain(node) else None

    def _junction(self, ends: list[int], lines: list[Floats]) -> Sketch:
        """Bring the ends to a new node, or to one of themselves if it is as good as there."""
        arms = sorted(zip(ends, lines, strict=True), key=lambda arm: mileage(arm[1])[-1])
        (nearest, shortest), *others = arms
        if mileage(shortest)[-1] > NUDGE_M:
            hub = self._vertex(shortest[-1])
            return Sketch(tuple(self._stroke(end, line, hub) for end, line in arms))
        hub = self._node(self._tip(nearest))
        return Sketch.joined(
            self._snap(end, np.vstack([line[:-1], shortest[0]]), hub) for end, line in others
        )

    def _bridge(self, ends: list[int], line: Floats) -> Sketch:
        """Lengthen the better-described road; on the ground, if one of the two is not."""

        def merit(end: int) -> tuple[bool, bool, int]:
            edge = self.ends.edge[end]
            return self.network.level[edge] == 0, "name" in self._tags(end), len(self._tags(end))

        lead, other = ends
        if merit(other) > merit(lead):
            lead, other, line = other, lead, line[::-1]
        return self._snap(lead, line, self._node(self._tip(other)))

    def _snap(self, end: int, line: Floats, goal: Vertex) -> Sketch:
        """Take an end to its goal: pull it back if it ran past, nudge it if it is near, or draw."""
        passed = self._passed(end, line[-1])
        tip = self._tip(end)
        if passed is None and norm(line[-1] - line[0]) <= NUDGE_M:
            passed = [tip] if self._is_plain(tip) else None
        elif passed is not None and not all(map(self._is_plain, passed)):
            # The stub says something, so keep it and join the roads where they cross.
            own = self.map.ways_at(passed[-1])
            roads = [way for way in own if way in self.network.way_ids]
            return Sketch(
                (Stroke((Vertex(goal.lon, goal.lat, goal.node, (*goal.ways, roads[0])),)),)
            )
        if passed is None:
            return Sketch((self._stroke(end, line, goal),))
        if goal.node is None:
            return Sketch(
                (Stroke((Vertex(goal.lon, goal.lat, tip, goal.ways),)),), tuple(passed[1:])
            )
        return Sketch((self._oriented(end, [self._node(tip), goal]),), tuple(passed))

    def _passed(self, end: int, goal: Floats) -> list[int] | None:
        """The nodes of an end's road that lie beyond its goal, tip first, if any do."""
        trail = self.ends.trail[end]
        along = mileage(trail)
        feet = foot(goal, trail[:-1], trail[1:])
        apart = np.where(along[:-1] < OVERSHOOT_M, norm(feet - goal), np.inf)
        segment = int(apart.argmin())
        metres = along[segment] + norm(feet[segment] - trail[segment])
        if metres < 0.05 or apart[segment] > NUDGE_M:
            return None
        walk = self.network.follow(self.ends.half_edge[end], len(trail) - 1)
        own_way = self.network.way[walk // 2] == self.network.way[walk[0] // 2]
        beyond = own_way & (along[:-1] < metres + SAME_NODE_M)
        return list(dict.fromkeys(self.network.ids[self.network.tail[walk[beyond]]].tolist()))

    def _stroke(self, end: int, line: Floats, goal: Vertex) -> Stroke:
        line = shapely.simplify(shapely.linestrings(line), SIMPLIFY_M)
        corners = shapely.get_coordinates(line)
        joins = list(joins_along(self.highways, line, self.network.level[self.ends.edge[end]]))
        stops = joins + [
            (metres, self._vertex(corner))
            for metres, corner in zip(mileage(corners)[1:-1], corners[1:-1], strict=True)
            if all(abs(metres - join) > 2 for join, _ in joins)
        ]
        between = [vertex for _, vertex in sorted(stops, key=lambda stop: stop[0])]
        return self._oriented(end, [self._node(self._tip(end)), *between, goal])

    def _oriented(self, end: int, vertices: list[Vertex]) -> Stroke:
        """A stroke in the node order of the road that it continues, so its tags still hold."""
        is_first_node = self.ends.half_edge[end] % 2 == 0
        return Stroke(tuple(vertices[::-1] if is_first_node else vertices), self._tags(end))

    def _is_plain(self, node: int) -> bool:
        shared = len(self.map.ways_at(node)) > 1 or self.map.relations_of(("node", node))
        return not (self.map.nodes[node].tags or shared)

    def _tags(self, end: int) -> Tags:
        return self.network.tags_of(self.ends.edge[end])

    def _tip(self, end: int) -> int:
        return int(self.network.ids[self.ends.node[end]])

    def _node(self, id_: int, ways: Sequence[int] = ()) -> Vertex:
        return Vertex.of(self.map, id_, ways)

    def _vertex(self, xy: Floats, ways: Sequence[int] = ()) -> Vertex:
        return Vertex(*self.network.position(xy), None, tuple(ways))
