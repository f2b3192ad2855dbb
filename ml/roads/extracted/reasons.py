"""Saying in words what is wrong in a mask."""

import numpy as np

from ml.graph.network import Ints
from ml.roads.extracted.features import LARGE_M, Measures
from ml.roads.locate.candidates import GAP, JUNCTION
from ml.roads.locate.detours import LONGEST_M
from ml.roads.locate.reasons import NEAR_MISS_M, Account, metres, way_round

_THIN = 0.6


def break_account(measures: Measures, link: int) -> Account:
    facts = {name: float(column[link]) for name, column in measures.links.items()}
    length, detour = facts["metres_most"], facts["detour_m_most"]
    if facts["sort"] == GAP:
        kind, title, said = "gap", "Break in a road", f"Two ends are {metres(length)} apart."
    elif facts["sort"] == JUNCTION:
        kind, title, said = (
            "lost_junction",
            "Lost junction",
            f"{facts['arms']:.0f} ends point at one spot.",
        )
    else:
        kind = "near_miss" if length < NEAR_MISS_M else "undershoot"
        title, said = "A road stops short", f"It ends {metres(length)} from another."
    if facts["crumbs_most"]:
        said += " Specks of road lie between."
    if facts["lesser_metres"] < LARGE_M and facts["joins_pieces"]:
        said += f" Without a link, {metres(facts['lesser_metres'])} of road are cut off."
    else:
        said += f" {way_round(detour)}"
    effect = np.sqrt(min(detour / LONGEST_M, facts["lesser_metres"] / LARGE_M))
    return Account(kind, title, said, round(float(effect), 3))


def fragment_account(measures: Measures, pieces: Ints) -> Account:
    length = float(measures.pieces["metres"][pieces].sum())
    what = "A piece" if len(pieces) == 1 else f"{len(pieces)} pieces"
    thin = (measures.pieces["width"][pieces] < _THIN).all()
    said = f"{what} of {metres(length)} that no road leads to{', thinner than roads' * bool(thin)}."
    return Account(
        "false_fragment", "Probably not a road", said, round(min(length / LARGE_M, 1), 3)
    )
