"""Where a new road meets others on its way, so that it leaves no unjoined crossing."""

from collections.abc import Iterator

import numpy as np
import shapely

from ml.geo.vectors import norm
from ml.graph.network import Ints, Network
from ml.graph.sketch import Vertex

_PICK_UP_M = 1.5
"""A new road takes in the nodes of other roads and paths that lie this close to it."""


def joins_along(
    highways: Network, line: shapely.LineString, level: float
) -> Iterator[tuple[float, Vertex]]:
    """Each with its distance along the line."""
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
