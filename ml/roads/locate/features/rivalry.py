"""How a candidate stands against the others that want its ends."""

import numpy as np

from ml.geo.projection import Floats
from ml.graph.network import Ints
from ml.roads.locate.candidates import GAP, JUNCTION, SNAP, Candidates
from ml.roads.locate.features.columns import spread
from ml.runtime.trees import Table


def rivalry(candidates: Candidates, score: Floats) -> Table:
    table = {
        f"rival_{name}": best_rival(candidates.ends, np.where(candidates.sort == sort, score, 0))
        for name, sort in (("gap", GAP), ("junction", JUNCTION), ("snap", SNAP))
    }
    table["lead"] = score[:, None] - np.max(list(table.values()), axis=0)
    return {"score": score, **spread(table)}


def best_rival(ends: Ints, score: Floats) -> Floats:
    """For each end of each link, the best score of the other links that want it."""
    best, second = np.zeros((2, ends.max(initial=0) + 2))  # the last slot takes the padding
    np.maximum.at(best, ends, score[:, None])
    leads = best[ends] == score[:, None]
    np.maximum.at(second, ends, np.where(leads, 0, score[:, None]))
    return np.where(ends < 0, np.nan, np.where(leads, second[ends], best[ends]))
