"""Gathering the measures of a candidate's arms into columns."""

import numpy as np

from ml.graph.network import Ints
from ml.runtime.trees import Table


def pick(values: np.ndarray, index: Ints, missing: float = np.nan) -> np.ndarray:
    """`values[index]`, with `missing` where the index is -1."""
    return np.concatenate([values, np.full((1, *values.shape[1:]), missing)])[index]


def spread(table: Table) -> Table:
    """The least and the most of each measure over a candidate's arms."""
    return {
        f"{name}_{word}": reduce.reduce(values, axis=1)
        for name, values in table.items()
        for word, reduce in (("least", np.fmin), ("most", np.fmax))
    }


def by_arm(present: np.ndarray, measured: Table) -> Table:
    """Measures of the arms that are present, each put back in its candidate's row."""
    table = {name: np.full(present.shape, np.nan) for name in measured}
    for name, values in measured.items():
        table[name][present] = values
    return table


def equal(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """1 or 0, and NaN where either is."""
    return 1 - np.sign(abs(one - other))
