"""What the trees know of each candidate link and each piece. NaN stands for "does not apply"."""

from dataclasses import dataclass

import numpy as np
import shapely
from scipy.spatial import KDTree

from ml.geo.masks.tracing import EDGE_M, TIP_M
from ml.geo.nearness import distances_to, near
from ml.geo.projection import Floats
from ml.geo.vectors import dot, doubled, left, points_along, turn
from ml.graph.network import Ints, Network
from ml.roads.extracted.survey import ON_LINK_M, MaskSurvey
from ml.roads.locate.candidates import SNAP
from ml.roads.locate.features.alignment import aims, likeness
from ml.roads.locate.features.between import detours
from ml.roads.locate.features.columns import by_arm, pick, spread
from ml.roads.locate.features.landing import landing
from ml.runtime.trees import Table, rows_of

LARGE_M = 1500
"""Lengths are cut off here, so that a part of a map is judged as the whole would be."""
_AROUND_M = 600
_TWIN_M = 50
_OF_LANDING = ("degree", "tip_to_road", "road_turn", "road_stretch")
"""Where a traced road has its vertices says nothing, unlike a mapped one."""


@dataclass(frozen=True)
class Measures:
    """Arrays alone, so that those of many maps can be put end to end."""

    links: Table
    pieces: Table
    link_ends: Ints
    """Each link's loose ends, padded with -1."""
    link_pieces: Ints
    """The pieces that each link joins, padded with -1."""


def measure(survey: MaskSurvey) -> Measures:
    network, ends, links = survey.network, survey.ends, survey.candidates
    pieces = _pieces(survey)
    joined = pick(survey.piece_at[ends.node], links.ends, -1).astype(int)
    snaps = links.sort == SNAP
    joined[snaps, 1] = survey.piece_at[network.tail[2 * links.edges[snaps, 0]]]
    smallest = np.nan_to_num(pick(pieces["metres"], joined), nan=np.inf).argmin(axis=1)
    lesser = rows_of(pieces, joined[np.arange(len(joined)), smallest])
    arms = {name: pick(values, links.ends) for name, values in _tips(survey).items()}
    table = {
        "sort": links.sort,
        "arms": (links.ends >= 0).sum(axis=1),
        **spread(arms | aims(ends, links) | _along(survey)),
        **likeness(network, ends, links),
        **{
            name: own
            for name, own in landing(network, ends, links).items()
            if name.startswith(_OF_LANDING)
        },
        **_around(survey, links.hub),
        **_twin(survey),
        **detours(network, ends, links),
        **spread({"component_m": pick(pieces["metres"], joined)}),
        **{f"lesser_{name}": values for name, values in lesser.items() if "around" not in name},
        "joins_pieces": ((joined != joined[:, :1]) & (joined >= 0)).any(axis=1),
        "road_width": pick(_of_ways(network, "width") / survey.usual_width, links.edges[:, 0]),
    }
    return Measures(table, pieces, survey.claims[links.ends], joined)


def _tips(survey: MaskSurvey) -> Table:
    """Widths are relative to the mask's usual one, so that they hold at any resolution."""
    network, ends = survey.network, survey.ends
    metas = [network.map.nodes[id_].meta or {} for id_ in network.ids[ends.node].tolist()]
    unknown = [np.nan] * (len(TIP_M) - 1)
    widths, chances = (
        np.reshape([meta.get(key, unknown) for meta in metas], (-1, len(unknown)))
        for key in ("widths", "probabilities")
    )
    back = points_along(ends.trail, np.array([6.0, 20, 45]))
    neighbours = near(ends.xy, ends.xy[network.degree[ends.node] == 1], 80)[0]
    return {
        **{f"width_{at}": own / survey.usual_width for at, own in enumerate(widths.T)},
        **{f"probability_{at}": own for at, own in enumerate(chances.T)},
        "degree": network.degree[ends.node],
        "taper": widths[:, 0] / widths[:, 2],
        "width": _of_ways(network, "width")[ends.edge] / survey.usual_width,
        "spread": _of_ways(network, "spread")[ends.edge] / survey.usual_width,
        "probability": _of_ways(network, "probability")[ends.edge],
        "edge_m": np.array([meta.get("edge", EDGE_M) for meta in metas], float),
        "stretch_m": np.minimum(network.stretch_length[ends.edge], LARGE_M / 2),
        "hook": abs(turn(back[:, 0] - ends.xy, back[:, 1] - back[:, 0])),
        "bend": abs(turn(back[:, 1] - back[:, 0], back[:, 2] - back[:, 1])),
        "ends_near": np.bincount(neighbours, minlength=len(ends)),
    }


def _twin(survey: MaskSurvey) -> Table:
    """A road beside the one landed on makes it a carriageway, which few roads join."""
    network, links = survey.network, survey.candidates
    along = network.direction[2 * links.edges[:, 0]]
    across = left(along)[:, None] * [[_TWIN_M], [-_TWIN_M]]
    link, edge = network.lines.query(shapely.linestrings(links.hub[:, None] + across), "intersects")
    apart = shapely.distance(shapely.points(links.hub[link]), network.lines.geometries[edge])
    beside = (abs(dot(network.direction[2 * edge], along[link])) > 0.97) & (apart > 5)
    nearest = np.full(len(links), float(_TWIN_M))
    np.minimum.at(nearest, link[beside], apart[beside])
    return {"twin_m": np.where(links.sort == SNAP, nearest, np.nan)}


def _around(survey: MaskSurvey, xy: Floats) -> Table:
    """How ragged the mask is nearby. In a clean one, a dead end is more often a real one."""
    whole = survey.whole
    middles = whole.xy[whole.corners].mean(axis=1)
    loose = np.bincount(survey.piece, whole.length)[survey.piece] < LARGE_M / 4
    thin = _of_ways(whole, "width") < 0.6 * survey.usual_width
    tips = (whole.degree[whole.tail] == 1).reshape(-1, 2).sum(axis=1) * ~survey.is_crumb[
        survey.piece
    ]
    columns = [
        whole.length,
        tips,
        survey.is_crumb[survey.piece],
        loose * whole.length,
        thin * whole.length,
    ]
    close = KDTree(xy).sparse_distance_matrix(KDTree(middles), _AROUND_M, output_type="coo_matrix")
    road, *sums = (close.tocsr().astype(bool) @ np.column_stack(columns)).T
    names = ("tips_around", "crumbs_around", "loose_around", "thin_around")
    return {"road_around_m": road} | {
        name: own / (road + 500) for name, own in zip(names, sums, strict=True)
    }


def _along(survey: MaskSurvey) -> Table:
    """The crumbs that lie on each leg, and how clear of other roads it runs."""
    present = survey.candidates.ends >= 0
    legs = shapely.linestrings(survey.courses[present])
    leg, edge = survey.whole.lines.query(legs, "dwithin", ON_LINK_M)
    crumbs = np.bincount(leg, survey.is_crumb[survey.piece[edge]], len(legs))
    passed = np.unique(
        np.column_stack([leg, survey.piece[edge]])[~survey.is_crumb[survey.piece[edge]]], axis=0
    )
    middles = shapely.points(survey.courses[present][:, 4])
    clearance = distances_to(survey.network.lines, middles)
    measured = {
        "crumbs": crumbs,
        "pieces_passed": np.bincount(passed[:, 0], minlength=len(legs)),
        "crumb_spacing_m": shapely.length(legs) / (crumbs + 1),
        "clearance": clearance / np.maximum(shapely.length(legs) / 2, 0.1),
    }
    return by_arm(present, measured)


def _pieces(survey: MaskSurvey) -> Table:
    whole, piece = survey.whole, survey.piece
    metres = np.bincount(piece, whole.length)
    small = metres < LARGE_M

    def mean(values: Floats) -> Floats:
        return np.bincount(piece, values * whole.length) / np.maximum(metres, 1e-6)

    def count(nodes: np.ndarray) -> np.ndarray:
        return np.bincount(whole.component, nodes)

    at_edge = [
        (whole.map.nodes[id_].meta or {}).get("edge", EDGE_M) < 8 for id_ in whole.ids.tolist()
    ]
    is_large = metres[piece] > LARGE_M / 4
    ashore = np.full(len(metres), 200.0)
    mainland, lines = shapely.STRtree(whole.lines.geometries[is_large]), whole.lines.geometries
    np.minimum.at(ashore, piece[~is_large], distances_to(mainland, lines[~is_large], 200))
    table = {
        "width": mean(_of_ways(whole, "width")) / survey.usual_width,
        "spread": mean(_of_ways(whole, "spread")) / survey.usual_width,
        "probability": mean(_of_ways(whole, "probability")),
        "tips": count(whole.degree == 1),
        "junctions": count(whole.degree > 2),
        "at_edge": count(np.array(at_edge)),
        "straightness": np.hypot(*map(mean, doubled(whole.direction[::2]).T)),
        "ashore_m": ashore,
        **_around(survey, whole.xy[np.unique(whole.component, return_index=True)[1]]),
    }
    return {"metres": np.minimum(metres, LARGE_M)} | {
        name: np.where(small, values, np.nan) for name, values in table.items()
    }


def _of_ways(network: Network, key: str) -> Floats:
    """For each edge. A road that a mend has added has no measures."""
    metas = [network.map.ways[id_].meta or {} for id_ in network.way_ids]
    return np.array([meta.get(key, np.nan) for meta in metas], float)[network.way]
