"""The links that a traced map might lack, and the course that each would take."""

import numpy as np
import shapely

from ml.geo.projection import Floats
from ml.geo.vectors import dot, norm, unit
from ml.graph.network import Ints, Network
from ml.roads.extracted.corners import EndsAndCorners
from ml.roads.locate.candidates import ARM_M, CROSSING, GAP, SNAP, Candidates
from ml.roads.locate.ends import Ends
from ml.roads.locate.search import find_candidates
from ml.roads.mend.shapes import cubic

FAR_M = 110
"""Trees hide longer stretches of a side road than mappers ever leave out."""
_BESIDE_M = 7
_SHARES = np.linspace(0, 1, 9)


def find_links(network: Network, ends: EndsAndCorners) -> Candidates:
    """A mask has no bridges, so no link passes over a road: it would have to stop there."""
    parts = (
        find_candidates(network, ends.dead),
        _snaps(*_far_landings(network, ends.dead)),
        _snaps(*ends.landings(network)),
    )
    links = Candidates.joined(parts)
    links = links[links.sort != CROSSING]
    present = links.ends >= 0
    inner = courses(links, ends)[present]
    inner[:, [0, -1]] += 0.5 * (inner[:, [1, -2]] - inner[:, [0, -1]])
    blocked = np.nonzero(present)[0][
        network.lines.query(shapely.linestrings(inner), "intersects")[0]
    ]
    links = links[~np.isin(np.arange(len(links)), blocked)]
    return links[~_passes_the_tip(links, network, ends)]


def courses(links: Candidates, ends: Ends) -> Floats:
    """For each end of each link, a cubic that leaves along its road. Short ones are straight."""
    tips, goals, heading = ends.xy[links.ends], links.goals(ends), ends.heading[links.ends]
    length, chord = norm(goals - tips), unit(goals - tips)
    trust = np.clip(length / 15 - 0.5, 0, 1) * np.maximum(dot(chord, heading), 0)
    second = tips + unit(chord + trust[..., None] * (heading - chord)) * length[..., None] / 3
    return cubic(tips, second, goals, links.sort == GAP, _SHARES)


def _passes_the_tip(links: Candidates, network: Network, ends: EndsAndCorners) -> np.ndarray:
    """Snaps that run beside the end of the road that they land on. Joining that end is enough."""
    lines = shapely.linestrings(courses(links, ends)[:, 0])
    link, end = shapely.STRtree(shapely.points(ends.dead.xy)).query(lines, "dwithin", _BESIDE_M)
    same_road = network.stretch[ends.edge[end]] == network.stretch[links.edges[link, 0]]
    passing = link[same_road & (end != links.ends[link, 0])]
    return np.isin(np.arange(len(links)), passing) & (links.sort == SNAP)


def _far_landings(network: Network, ends: Ends) -> tuple[Ints, Ints, Floats]:
    """Where each end points at a road beyond the reach of `find_candidates`."""
    rays = shapely.linestrings(ends.xy[:, None] + ends.heading[:, None] * [[ARM_M], [FAR_M]])
    hits = network.lines.query(rays, "intersects")
    end, edge = hits[:, network.stretch_length[ends.edge[hits[0]]] > ARM_M]  # a stub aims badly
    hub = shapely.get_coordinates(
        shapely.centroid(shapely.intersection(rays[end], network.lines.geometries[edge]))
    )
    return end, edge, hub


def _snaps(end: Ints, edge: Ints, hub: Floats) -> Candidates:
    return Candidates.of(SNAP, end[:, None], hub, edge[:, None])
