"""Boosted trees that answer yes or no, stored among other weights."""

import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from ml.runtime.progress import Watch


@contextmanager
def _as_if_missing(name: str) -> Iterator[None]:
    sys.modules.setdefault(name, None)  # type: ignore[arg-type]
    try:
        yield
    finally:
        if sys.modules[name] is None:
            del sys.modules[name]


with _as_if_missing("pandas"):  # which LightGBM would load for nothing, in 0.3 s
    import lightgbm

MAX_TEXT_BYTES = 128 * 2**20

Table = dict[str, np.ndarray]
"""One column of numbers for each feature. NaN stands for "does not apply"."""
_DEFAULTS = {
    "objective": "binary",
    "learning_rate": 0.1,
    "feature_fraction": 0.3,
    "min_data_in_leaf": 40,
    "min_sum_hessian_in_leaf": 2,
    "lambda_l2": 10,
    "max_bin": 63,
    "deterministic": True,
    "force_col_wise": True,
    "verbose": -1,
}


class Trees:
    def __init__(self, booster: lightgbm.Booster) -> None:
        self.booster = booster

    @classmethod
    def fit(cls, table: Table, labels: np.ndarray, weights: np.ndarray, **settings: Any) -> "Trees":
        data = _dataset(table, list(table), labels, weights)
        return cls(lightgbm.train(_DEFAULTS | settings, data))

    def continued(
        self, table: Table, labels: np.ndarray, weights: np.ndarray, watch: Watch, **settings: Any
    ) -> "Trees":
        """These trees, and more that put right what these get wrong in the table."""

        def report(state: lightgbm.callback.CallbackEnv) -> None:
            for result in state.evaluation_result_list or ():
                watch(state.iteration - state.begin_iteration, result[2])

        if not len(labels):
            return self
        data = _dataset(table, self.booster.feature_name(), labels, weights)
        more = {"init_model": self.booster, "valid_sets": [data], "callbacks": [report]}
        return Trees(lightgbm.train(_DEFAULTS | settings, data, **more))  # type: ignore[arg-type]

    @classmethod
    def from_tensor(cls, tensor: np.ndarray) -> "Trees":
        unpacker = zlib.decompressobj()
        text = unpacker.decompress(tensor.tobytes(), MAX_TEXT_BYTES)
        if not unpacker.eof:
            raise ValueError(f"the trees are cut short or over {MAX_TEXT_BYTES >> 20} MB")
        return cls(lightgbm.Booster(model_str=text.decode()))

    def tensor(self) -> np.ndarray:
        return np.frombuffer(zlib.compress(self.booster.model_to_string().encode()), np.uint8)

    def chance(self, table: Table) -> np.ndarray:
        rows = matrix(table, self.booster.feature_name())
        return np.asarray(self.booster.predict(rows)) if len(rows) else np.zeros(0)


def rows_of(table: Table, chosen: np.ndarray) -> Table:
    return {name: column[chosen] for name, column in table.items()}


def stacked(tables: list[Table]) -> Table:
    return {name: np.concatenate([table[name] for table in tables]) for name in tables[0]}


def _dataset(
    table: Table, names: list[str], labels: np.ndarray, weights: np.ndarray
) -> lightgbm.Dataset:
    return lightgbm.Dataset(matrix(table, names), labels, weight=weights, feature_name=names)


def matrix(table: Table, names: list[str]) -> np.ndarray:
    return np.array([table[name] for name in names], np.float32).T
