"""What the second stage sees: the first stage's opinion of an approach and of those round it."""

import numpy as np

from ml.arrays import spans
from ml.controls.approaches import CONTROLS, SIGNAL
from ml.controls.streets import Streets
from ml.controls.verdicts import say_of
from ml.geo.vectors import dot
from ml.graph.network import Ints
from ml.runtime.trees import Table

_POOLED = ("delayed10@-30_6", "waits@-24_-12", "waits@-12_0", "fast@-24_0", "brief@-30_6")


def context_features(streets: Streets, links: Ints, table: Table, chances: np.ndarray) -> Table:
    """`table` and `chances` have a row for each of `links`."""
    own, other = _same_junction(streets.junction[links])
    facing = np.abs(dot(streets.heading[links[own]], streets.heading[links[other]])) > 0.8
    passes, size = table["passes"], len(links)
    trust = say_of(passes) * np.where(streets.inner[links], 0.3, 1)
    named = dict(zip(CONTROLS, np.log(chances + 1e-3).T - np.log(1.001 - chances).T, strict=True))
    context = dict(named)
    values = named | {name.replace("@", "_"): table[name] for name in _POOLED}
    circles = {"all": own >= 0, "cross": ~facing, "facing": facing & (own != other)}
    for circle, pairs in circles.items():
        row, arm = own[pairs], other[pairs]
        total = np.bincount(row, trust[arm], size)
        for name, column in values.items():
            pooled = np.bincount(row, (trust * column)[arm], size)
            context[f"{circle}_{name}"] = pooled / np.where(total, total, np.nan)
        context[f"{circle}_traffic"] = np.bincount(row, passes[arm], size) / passes
        context[f"{circle}_trust"] = total
        context[f"{circle}_signal_sum"] = np.bincount(row, (trust * named["signal"])[arm], size)
    for name, pick in {"most": np.fmax, "least": np.fmin}.items():
        context[f"{name}_signal"] = extreme = np.full(size, np.nan)
        pick.at(extreme, own, (trust * (chances[:, SIGNAL] - 0.5))[other])

    row_of = np.full(len(streets) + 1, -1)
    row_of[links] = np.arange(size)
    behind = streets.onward[streets.reverse[links]]
    neighbours = {
        "next": streets.onward[links],
        "last": np.where(behind < 0, -1, streets.reverse[behind]),
    }
    for side, link in neighbours.items():
        for name in ("all_signal", "stop"):
            context[f"{side}_{name}"] = np.append(context[name], np.nan)[row_of[link]]
    return context


def _same_junction(junction: Ints) -> tuple[Ints, Ints]:
    """Every ordered pair of rows that share a junction, each with itself too."""
    order = np.argsort(junction, kind="stable")
    first, end = (np.searchsorted(junction[order], junction, side) for side in ("left", "right"))
    own, other = spans(first, end - first)
    return own, order[other]
