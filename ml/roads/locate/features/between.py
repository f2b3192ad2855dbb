"""What is in the way of a link, and how far it is round without it."""

import numpy as np
import shapely

from ml.geo.nearness import distances_to
from ml.geo.vectors import norm, unit
from ml.graph.network import Network
from ml.roads.locate.candidates import CROSSING, SNAP, Candidates
from ml.roads.locate.detours import LONGEST_M, road_distances
from ml.roads.locate.ends import Ends
from ml.roads.locate.features.columns import by_arm, spread
from ml.roads.locate.surroundings import SORTS, Surroundings
from ml.runtime.trees import Table


def obstacles(
    network: Network, ends: Ends, surroundings: Surroundings, candidates: Candidates
) -> Table:
    present = candidates.ends >= 0
    tips, goals = ends.xy[candidates.ends[present]], candidates.goals(ends)[present]
    inset = unit(goals - tips) * np.minimum(norm(goals - tips) / 3, 1)[:, None]
    legs = shapely.linestrings(np.stack([tips + inset, goals - inset], axis=1))
    leg, edge = network.lines.query(legs, "intersects")
    level = network.level[ends.edge[candidates.ends[present]]]
    heading = ends.heading[candidates.ends[present]]
    knee = tips + heading * norm(goals - tips)[:, None] / 2
    bent = shapely.linestrings(np.stack([tips + inset, knee, goals - inset], axis=1))
    at_level = network.level[edge] == level[leg]
    crossed_rank = np.zeros(len(legs))
    np.maximum.at(crossed_rank, leg, network.rank[edge] * at_level)
    measured = {
        "crossed_rank": crossed_rank,
        "bent_through_building": surroundings.count("building", bent),
        **{f"through_{sort}": surroundings.count(sort, legs) for sort in SORTS},
        "through_road": np.bincount(leg, at_level, len(legs)),
        "under_road": np.bincount(leg, ~at_level, len(legs)),
        "barred": surroundings.barred(legs),
        "loose_paths": surroundings.count("loose", legs, 2),
        "building_clearance": surroundings.distance("building", legs, 25),
        "beside_road": distances_to(network.lines, shapely.points((tips + goals) / 2))
        / np.maximum(norm(goals - tips) / 2, 0.1),
    }
    return spread(by_arm(present, measured))


def detours(network: Network, ends: Ends, candidates: Candidates) -> Table:
    """The way round from the first end to each other arm, or between two roads that cross."""
    hub, crossing = candidates.hub, candidates.sort == CROSSING
    corners = network.corners[candidates.edges]
    tips = np.append(ends.node, -1)[candidates.ends]
    on_road = (crossing | (candidates.sort == SNAP))[:, None]
    sources = np.where(crossing, corners[:, 1, 0], tips[:, 0])
    targets = np.where(on_road, corners[:, 0, [0, 1, 1]], tips[:, 1:])
    row, column = np.nonzero(targets >= 0)
    metres = np.full(targets.shape, np.nan)
    metres[row, column] = road_distances(network, sources[row], targets[row, column])
    to_hub = np.fmin.reduce(metres + norm(network.xy[targets] - hub[:, None]), axis=1)
    to_hub += crossing * norm(network.xy[sources] - hub)
    metres = np.minimum(np.where(on_road, to_hub[:, None], metres), LONGEST_M)
    goals = np.where(on_road[..., None], hub[:, None], network.xy[targets])
    direct = norm(goals - network.xy[sources, None]) * ~crossing[:, None]
    return spread({"detour_m": metres, "detour_ratio": metres / (direct + 5)})
