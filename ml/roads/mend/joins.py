"""Giving roads a node in common where they meet."""

from collections.abc import Iterator
from itertools import compress

import numpy as np
import shapely
from msgspec.structs import replace

from ml.geo.projection import Plane
from ml.geo.vectors import norm
from ml.graph.map import Map
from ml.graph.network import Ints, Network
from ml.graph.sketch import Sketch, Stroke, Vertex
from ml.roads.locate.candidates import SAME_NODE_M

_PICK_UP_M = 1.5
"""A new road takes in the nodes of other roads and paths that lie this close to it."""


def shared_node(map_: Map, hub: Vertex) -> Sketch:
    """At a crossing. The roads' other nodes there give way, or a road would pass there twice."""
    own = [node for way in hub.ways for node in map_.ways[way].nodes if node in map_.nodes]
    places = [(node.lon, node.lat) for node in map(map_.nodes.__getitem__, own)]
    close = norm(Plane(hub.lon, hub.lat).metres(np.reshape(places, (-1, 2)))) <= SAME_NODE_M
    twins = list(dict.fromkeys([*filter(None, [hub.node]), *compress(own, close)]))
    kept = max(twins, key=lambda node: len(map_.nodes[node].tags), default=None)
    if kept is None or hub.node is None or not _gives_way(map_, hub.node, kept):
        kept = hub.node
    erased = [node for node in twins if node != kept and _gives_way(map_, node, kept)]
    ways = tuple(dict.fromkeys([*hub.ways, *(way for n in erased for way in map_.ways_at(n))]))
    vertex = replace(hub, ways=ways) if kept is None else Vertex.of(map_, kept, ways)
    return Sketch((Stroke((vertex,)),), tuple(erased))


def _gives_way(map_: Map, node: int, kept: int | None) -> bool:
    """A bare node does, and so does a road's own sign or signal that the kept node repeats."""
    tags, staying = map_.nodes[node].tags, {} if kept is None else map_.nodes[kept].tags
    repeated = "highway" in tags and tags.items() <= staying.items()
    return (not tags or repeated) and not map_.relations_of(("node", node))


def joins_along(
    highways: Network, line: shapely.LineString, level: float
) -> Iterator[tuple[float, Vertex]]:
    """Where a new road meets others on its way, each with its distance along the line."""
    edges = highways.lines.query(line, "dwithin", _PICK_UP_M)
    edges = np.sort(edges[highways.level[edges] == level])
    ends = shapely.get_coordinates(line)[[0, -1]]
    edges = edges[(norm(highways.xy[highways.corners[edges], None] - ends) >= 0.01).all((1, 2))]
    taken = [0.0, line.length]
    for point, vertex in _meetings(highways, line, edges) if len(edges) else ():
        metres = line.project(point)
        if all(abs(metres - other) > _PICK_UP_M for other in taken):
            taken.append(metres)
            yield metres, vertex


def _meetings(
    highways: Network, line: shapely.LineString, edges: Ints
) -> Iterator[tuple[shapely.Point, Vertex]]:
    """The loose ends and the nodes of crossed edges that are close, then the other crossings."""
    corners, shapes = highways.corners, highways.lines.geometries
    crossed = edges[shapely.intersects(shapes[edges], line)]
    loose = corners[edges][(highways.degree[corners[edges]] == 1) & highways.own[edges, None]]
    nodes = np.unique([*corners[crossed].ravel(), *loose]).astype(int)
    nodes = nodes[shapely.dwithin(shapely.points(highways.xy[nodes]), line, _PICK_UP_M)]
    for node in nodes:
        yield shapely.Point(highways.xy[node]), Vertex.of(highways.map, highways.ids[node])
    for edge in crossed[~np.isin(corners[crossed], nodes).any(axis=1)]:
        point = shapely.intersection(shapes[edge], line).representative_point()
        yield point, Vertex(*highways.position(point.coords[0]), None, (highways.way_id(edge),))
