"""Laying evidence over a map. Imagery is often a few metres off."""

import numpy as np
import shapely

from ml.geo.nearness import distances_to
from ml.geo.projection import Floats, Plane
from ml.geo.vectors import dot, foot, left
from ml.graph.map import Map
from ml.graph.network import Network

_REACHES_M = (15, 10, 6, 4, 3)
"""How far each round looks for the road that a point of the evidence belongs to."""
_SAMPLES = 3000
_PARALLEL = 0.9
_STIFFNESS = 5
"""As many matches' worth of belief in no offset, which holds where all roads run one way."""


def aligned(evidence: Map, network: Network) -> Network:
    """The evidence in the network's metres, shifted as a whole to where its roads agree best."""
    seen = Network(evidence, plane=network.plane)
    if not len(seen.length):
        return seen
    steps = np.linspace(
        0, seen.length.sum(), min(_SAMPLES, int(seen.length.sum() / 10)), endpoint=False
    )
    edge = np.searchsorted(seen.length.cumsum(), steps, side="right")
    beyond = (seen.length.cumsum()[edge] - steps)[:, None] * seen.direction[2 * edge]
    points, shift = seen.xy[seen.head[2 * edge]] - beyond, np.zeros(2)
    for reach in _REACHES_M:
        shift += _correction(points + shift, seen.direction[2 * edge], network, reach)
    return Network(evidence, plane=Plane(*network.plane.degrees(-shift)))


def distances(network: Network, points: Floats, most: float) -> Floats:
    """From each point to the nearest road, cut off at `most`."""
    return distances_to(network.lines, shapely.points(points), most)


def _correction(points: Floats, directions: Floats, network: Network, reach: float) -> Floats:
    """The least-squares shift, where each point only says how far it is across its road."""
    point, edge = network.lines.query_nearest(shapely.points(points), reach, all_matches=False)
    along = network.direction[2 * edge]
    parallel = abs(dot(along, directions[point])) > _PARALLEL
    across = left(along[parallel])
    to_road = foot(points[point], *network.xy[network.corners[edge].T]) - points[point]
    firmness = across.T @ across + _STIFFNESS * np.eye(2)
    return np.linalg.solve(firmness, across.T @ dot(across, to_road[parallel])).astype(float)
