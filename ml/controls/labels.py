"""Known controls, to train on and to score against."""

from pathlib import Path

import numpy as np
from scipy.spatial import KDTree

from ml.controls.approaches import CONTROLS
from ml.controls.streets import Streets, angle_between, extent
from ml.errors import InputError
from ml.geo.positions import check_overlap
from ml.graph.network import Ints
from ml.tables.rows import read_table

UNLABELLED = -1
_WITHIN_M, _WITHIN_DEG = 15, 30
_BLOCK_M = 600


def read_labels(path: Path, streets: Streets) -> Ints:
    """A control for each link, from a table like the one that `mapmend controls infer` writes."""
    table = read_table(path, ["lat", "lon", "bearing", "label"])
    table = table.only(label != "unknown" for label in table.words("label", [*CONTROLS, "unknown"]))
    if not len(table):
        raise InputError(f"{path}: holds no known control")
    points, bearings = table.positions(), table.numbers("bearing")
    if box := extent(streets.map):
        check_overlap(points[:, 0], points[:, 1], box.holds, str(path), "labels")
    links, labels = np.flatnonzero(streets.is_approach), np.full(len(streets), UNLABELLED)
    heads = streets.network.xy[streets.head[links]]
    tree = KDTree(heads)
    places = streets.network.plane.metres(points)
    controls = map(CONTROLS.index, table.words("label", CONTROLS))
    for control, xy, bearing in zip(controls, places, bearings, strict=True):
        near = np.array(tree.query_ball_point(xy, _WITHIN_M), int)
        turn = angle_between(streets.bearing[links[near]], bearing)
        if (fits := turn <= _WITHIN_DEG).any():
            cost = np.where(fits, np.hypot(*(heads[near] - xy).T) + turn / 5, np.inf)
            labels[links[near[cost.argmin()]]] = control
    if (found := int((labels != UNLABELLED).sum())) <= len(table) / 2:
        raise InputError(
            f"{path}: only {found} of its {len(table)} labels lie on an approach of the map; "
            "each needs its junction's position and the bearing of travel on arrival"
        )
    return labels


def folds_by_area(streets: Streets, count: int, rng: np.random.Generator) -> Ints:
    """A fold for each link. Blocks of the map stay whole, and so do junctions."""
    _, first, own = np.unique(streets.junction, return_index=True, return_inverse=True)
    cells = streets.network.xy[streets.head[first]] // _BLOCK_M
    blocks, block = np.unique(cells, axis=0, return_inverse=True)
    return (rng.permutation(len(blocks)) % count)[block][own]
