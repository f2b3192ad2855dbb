"""A reviewer of roads who has the sound map."""

from collections.abc import Sequence
from typing import Any

import msgspec
import numpy as np
import shapely
from scipy.spatial import KDTree

from benchmarks.learning.course import REJECT, Json, accept
from ml.geo.projection import Floats
from ml.graph.map import Map
from ml.graph.network import Network
from ml.graph.sketch import Sketch, Stroke, Vertex
from ml.roads.mend.examples import TOLERANCE_M
from ml.roads.tuning.reviews import tips_of

_TIP_WITHIN_M, _CROSSING_WITHIN_M, _ON_ROAD_M = 12, 5, 0.9


class Faults:
    """Each fault is given as the lines that it lost, in degrees, from its centre outwards."""

    def __init__(self, sound: Map, broken: Map, lost: Sequence[Sequence[Any]]) -> None:
        self.sound, self.centres = Network(sound), np.array([lines[0][0] for lines in lost])
        self.broken = network = Network(broken, plane=self.sound.plane)
        self.lost = [[network.plane.metres(line) for line in lines] for lines in lost]
        ends = np.flatnonzero(network.degree == 1)
        apart, _ = KDTree(self.sound.xy[self.sound.degree == 1]).query(network.xy[ends])
        ends = ends[apart > 0.05]
        shapes = shapely.STRtree([shapely.MultiPoint(np.vstack(lines)) for lines in self.lost])
        tips, owners = shapes.query_nearest(shapely.points(network.xy[ends]), _TIP_WITHIN_M)
        self.owner = dict(zip(network.ids[ends[tips]].tolist(), owners.tolist(), strict=True))
        """The fault that left each dead end."""
        self.ends = frozenset(network.ids[network.degree == 1].tolist())

    def decide(self, finding: Json) -> Json:
        """Accept the first proposal that is right, else draw the truth, or reject a false alarm."""
        proposals = finding["proposals"]
        faults = (self.fault_in(proposal["detail"]) for proposal in proposals)
        if (fault := next((each for each in faults if each is not None), None)) is None:
            return REJECT
        right = (accept(p) for p in proposals if self.mends(p["detail"], fault))
        return next(right, None) or accept(proposals[0], msgspec.to_builtins(self.drawing(fault)))

    def fault_in(self, detail: Json) -> int | None:
        """The fault whose ends a drawing takes up, or whose crossing it joins."""
        sketch = msgspec.convert(detail, Sketch)
        if tips := tips_of(sketch, self.ends):
            return next((self.owner[tip] for tip in sorted(tips) if tip in self.owner), None)
        metres, first = self.broken.plane.metres, sketch.strokes[0].vertices[0]
        apart = np.linalg.norm(metres(self.centres) - metres((first.lon, first.lat)), axis=1)
        return int(apart.argmin()) if apart.min() <= _CROSSING_WITHIN_M else None

    def mends(self, detail: Json, fault: int | None) -> bool:
        """It takes up the fault's ends and no others, and nine tenths lie within 3 m both ways."""
        sketch = msgspec.convert(detail, Sketch)
        if fault is None or self.fault_in(detail) != fault:
            return False
        kept = (
            [v for v in s.vertices if v.node not in sketch.erased_nodes] for s in sketch.strokes
        )
        drawn = [self.broken.plane.metres([(v.lon, v.lat) for v in line]) for line in kept if line]
        on_truth = _near(_points(drawn), self.sound.lines)
        lost = _points(self.lost[fault])
        restored = _near(lost, self.broken.lines) | _near(lost, shapely.STRtree(_points(drawn)))
        whole = tips_of(sketch, self.ends) == self._tips(fault)
        return whole and min(on_truth.mean(), restored.mean()) >= 0.9

    def _tips(self, fault: int) -> set[int]:
        return {tip for tip, owner in self.owner.items() if owner == fault}

    def drawing(self, fault: int) -> Sketch:
        """Each end is led back along its lost line to the centre, where it joins what is there."""
        network, tips, lines = self.broken, self._tips(fault), self.lost[fault]
        edges = network.lines.query(shapely.Point(lines[0][0]), "dwithin", _ON_ROAD_M)
        ways = {network.way_ids[way] for way in network.way[edges]}
        ways -= {way for tip in tips for way in network.map.ways_at(tip)}
        lon, lat = self.centres[fault].tolist()
        hub, strokes = Vertex(lon, lat, None, tuple(sorted(ways))), []
        for tip in sorted(tips):
            node, way = network.map.nodes[tip], network.map.ways[network.map.ways_at(tip)[0]]
            xy = network.plane.metres((node.lon, node.lat))
            line = min(lines, key=lambda line: float(np.linalg.norm(line[-1] - xy)))
            between = (Vertex(*point) for point in network.plane.degrees(line[-2:0:-1]).tolist())
            vertices = (Vertex(node.lon, node.lat, tip), *between, hub)
            strokes.append(Stroke(vertices[:: 1 if way.nodes[-1] == tip else -1], way.tags))
        return Sketch(tuple(strokes) or (Stroke((hub,)),))


def _points(lines: Sequence[Floats]) -> np.ndarray:
    """Along each line, half a metre apart at most."""
    steps = (
        np.linspace(start, end, int(2 * np.linalg.norm(end - start)) + 2)
        for line in lines
        for start, end in zip(line, [*line[1:], line[-1]], strict=True)
    )
    return shapely.points(np.vstack(list(steps)))


def _near(points: np.ndarray, others: shapely.STRtree) -> np.ndarray:
    return np.isin(np.arange(len(points)), others.query(points, "dwithin", TOLERANCE_M)[0])
