"""A drawing of a road mend, made by a model or in the editor, and the edits that carry it out."""

from collections.abc import Iterable, Iterator
from difflib import SequenceMatcher
from typing import Annotated

import numpy as np
from msgspec import Meta, Struct
from msgspec.structs import astuple

from ml.errors import EditRefused
from ml.geo.projection import Plane
from ml.geo.vectors import foot, norm
from ml.graph.edits import (
    AddNode,
    AddWay,
    ChangeWay,
    DeleteNode,
    DeleteWay,
    Edit,
    MoveNode,
    Ref,
)
from ml.graph.elements import DECIMALS, Key, Node, Tags
from ml.graph.map import Map
from ml.graph.tagging import reversed_tags
from ml.graph.validity import MAX_WAY_NODES

ON_WAY_M = 1.0
"""A vertex that claims to be on a way may lie this far from it."""

Position = tuple[float, float]


class Vertex(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """A point of a stroke. New vertices at one position become one node."""

    lon: Annotated[float, Meta(ge=-180, le=180)]
    lat: Annotated[float, Meta(ge=-90, le=90)]
    node: int | None = None
    """The existing node that this is. It moves here if it is elsewhere."""
    ways: Annotated[tuple[int, ...], Meta(max_length=10)] = ()
    """Existing ways that pass here and gain this node, which makes a junction."""

    @classmethod
    def of(cls, map_: Map, id_: int, ways: Iterable[int] = ()) -> "Vertex":
        """An existing node where it is, joined to those of the ways that lack it."""
        node, own = map_.nodes[id_], map_.ways_at(id_)
        return cls(node.lon, node.lat, int(id_), tuple(way for way in ways if way not in own))


class Stroke(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """A piece of road, drawn in its direction of travel. A lone vertex only joins or moves."""

    vertices: Annotated[tuple[Vertex, ...], Meta(min_length=1, max_length=MAX_WAY_NODES)]
    tags: Tags = {}


class Sketch(Struct, frozen=True, forbid_unknown_fields=True):
    strokes: Annotated[tuple[Stroke, ...], Meta(max_length=100)] = ()
    erased_nodes: Annotated[tuple[int, ...], Meta(max_length=MAX_WAY_NODES)] = ()
    """Nodes to take out of their ways, such as the tip of an overshoot."""
    erased_ways: Annotated[tuple[int, ...], Meta(max_length=100)] = ()
    """Ways to delete, with the nodes that served only them."""

    @classmethod
    def joined(cls, parts: Iterable["Sketch"]) -> "Sketch":
        return cls(*(sum(fields, ()) for fields in zip(*map(astuple, parts), strict=True)))

    def named(self) -> set[Key]:
        """The existing elements that it names. `sketch_edits` needs these ways' nodes too."""
        vertices = [vertex for stroke in self.strokes for vertex in stroke.vertices]
        nodes = [*self.erased_nodes, *(v.node for v in vertices if v.node is not None)]
        ways = [*self.erased_ways, *(way for vertex in vertices for way in vertex.ways)]
        return {("node", id_) for id_ in nodes} | {("way", id_) for id_ in ways}


def sketch_edits(map_: Map, sketch: Sketch) -> list[Edit]:
    """The edits that put exactly this drawing on the map.

    A stroke that leaves a dead end with that road's own tags lengthens the road. Any other stroke
    becomes a new way.
    """
    for type_, id_ in sorted(sketch.named()):
        if map_.get((type_, id_)) is None:
            raise EditRefused(f"{type_.capitalize()} {id_} is not in the map.")
    pen = _Pen(map_, set(sketch.erased_nodes), set(sketch.erased_ways))
    lines = [(pen.place(stroke), stroke.tags) for stroke in sketch.strokes]
    for nodes, tags in lines:
        if len(nodes) > 1:
            pen.draw(nodes, tags)
    for node in sketch.erased_nodes:
        pen.erase(node)
    return list(pen.edits())


class _Pen:
    """Works out each way's new list of nodes, then writes the differences as edits."""

    def __init__(self, map_: Map, erased_nodes: set[int], erased_ways: set[int]) -> None:
        self.map = map_
        self.erased_nodes, self.erased_ways = erased_nodes, erased_ways
        self.positions: dict[Ref, Position] = {}
        self.new_nodes: dict[Position, str] = {}
        self.new_ways: list[AddWay] = []
        self.ways: dict[int, list[Ref]] = {}

    def place(self, stroke: Stroke) -> list[Ref]:
        nodes: list[Ref] = []
        for vertex in stroke.vertices:
            position = (round(vertex.lon, DECIMALS), round(vertex.lat, DECIMALS))
            node: Ref | None = vertex.node
            if node is None:
                node = self.new_nodes.setdefault(position, f"n{len(self.new_nodes) + 1}")
            self.positions[node] = position
            for way_id in vertex.ways:
                self._insert(node, way_id)
            if nodes[-1:] != [node]:
                nodes.append(node)
        return nodes

    def draw(self, nodes: list[Ref], tags: Tags) -> None:
        if not tags:
            raise EditRefused("A new road needs tags, such as highway=residential.")
        backwards = reversed_tags(tags)
        if not (
            self._lengthen(nodes, tags, backwards) or self._lengthen(nodes[::-1], backwards, tags)
        ):
            self.new_ways.append(AddWay(f"w{len(self.new_ways) + 1}", tuple(nodes), tags))

    def erase(self, node: int) -> None:
        if any(node in way.nodes for way in self.new_ways):  # a new road hangs on it
            self.erased_nodes.discard(node)
            return
        self.positions.pop(node, None)
        for way_id in self.map.ways_at(node):
            self.ways[way_id] = [other for other in self._way(way_id) if other != node]

    def edits(self) -> Iterator[Edit]:
        for node, position in self.positions.items():
            if isinstance(node, str):
                yield AddNode(node, *position)
            elif position != self._stored_position(node):
                yield MoveNode(node, *position)
        yield from self.new_ways
        for way_id, new in self.ways.items():
            if way_id not in self.erased_ways:
                yield from _splices(way_id, self.map.ways[way_id].nodes, new)
        yield from map(DeleteWay, sorted(self.erased_ways))
        loose = {node for way_id in self.erased_ways for node in self.map.ways[way_id].nodes}
        yield from map(DeleteNode, sorted(filter(self._is_spare, loose | self.erased_nodes)))

    def _way(self, way_id: int) -> list[Ref]:
        return self.ways.setdefault(way_id, list(self.map.ways[way_id].nodes))

    def _stored_position(self, node: Ref) -> Position:
        stored = self.map.nodes.get(node) if isinstance(node, int) else None
        if stored is None:
            return np.nan, np.nan
        return round(stored.lon, DECIMALS), round(stored.lat, DECIMALS)

    def _insert(self, node: Ref, way_id: int) -> None:
        nodes = self._way(way_id)
        points = [self.positions.get(other) or self._stored_position(other) for other in nodes]
        if self.positions[node] in points and node in nodes:
            return
        xy = Plane(*self.positions[node]).metres(points)
        apart = norm(foot(np.zeros(2), xy[:-1], xy[1:]))
        if not (apart <= ON_WAY_M).any():
            raise EditRefused(f"Way {way_id} does not pass where the drawing joins it.")
        nodes.insert(int(np.nanargmin(apart)) + 1, node)

    def _lengthen(self, nodes: list[Ref], tags: Tags, backwards: Tags) -> bool:
        """Add the stroke to the road that ends at its first node, if it is more of the same."""
        start = nodes[0]
        if isinstance(start, str) or len(self.map.ways_at(start)) != 1:
            return False
        (way_id,) = self.map.ways_at(start)
        way, own = self._way(way_id), self.map.ways[way_id].tags
        if (
            way_id in self.erased_ways
            or not self.erased_nodes.isdisjoint(nodes[1:])
            or self.map.relations_of(("node", start))
            or way.count(start) > 1
            or len(way) + len(nodes) > MAX_WAY_NODES
        ):
            return False
        if way[-1] == start and own == tags:
            way += nodes[1:]
        elif way[0] == start and own == backwards:
            way[:0] = nodes[:0:-1]
        else:
            return False
        return True

    def _is_spare(self, id_: int) -> bool:
        """Whether a node that has lost its ways says nothing by itself."""
        node = self.map.nodes.get(id_)
        used = id_ not in self.erased_nodes and set(self.map.ways_at(id_)) - self.erased_ways
        held = id_ in self.positions or self.map.relations_of(("node", id_))
        return node is not None and not (used or held) and (not node.tags or self._has_twin(node))

    def _has_twin(self, node: Node) -> bool:
        """Whether the drawing keeps another node at the same spot that has all of its tags."""
        plane = Plane(node.lon, node.lat)
        return any(
            node.tags.items() <= self.map.nodes[other].tags.items()
            and norm(plane.metres(position)) <= ON_WAY_M
            for other, position in self.positions.items()
            if isinstance(other, int)
        )


def _splices(way_id: int, old: tuple[int, ...], new: list[Ref]) -> Iterator[ChangeWay]:
    if list(old) == new:
        return
    if len(set(old[1:])) < len(old) - 1:  # a short run could match in two places
        yield ChangeWay(way_id, old, tuple(new))
        return
    for group in SequenceMatcher[Ref](None, old, new, autojunk=False).get_grouped_opcodes(1):
        (_, old_start, _, new_start, _), (_, _, old_end, _, new_end) = group[0], group[-1]
        yield ChangeWay(way_id, old[old_start:old_end], tuple(new[new_start:new_end]))
