"""Rows kept as arrays, and groups of rows without a loop."""

from collections.abc import Iterable
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np


@dataclass(frozen=True)
class Columns:
    """A dataclass whose fields all have one row for each item."""

    @classmethod
    def joined(cls, parts: Iterable[Self]) -> Self:
        return cls(*map(np.concatenate, zip(*(part._columns() for part in parts), strict=True)))

    def __len__(self) -> int:
        return len(self._columns()[0])

    def __getitem__(self, chosen: Any) -> Self:
        return type(self)(*(column[chosen] for column in self._columns()))

    def _columns(self) -> list[Any]:
        return [getattr(self, field.name) for field in fields(self)]


def grouped(labels: np.ndarray) -> list[np.ndarray]:
    """The rows that share each label, in order of label."""
    order = np.argsort(labels, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(labels[order])) + 1) if len(order) else []


def places_in_group(group: np.ndarray, cost: np.ndarray) -> np.ndarray:
    """Each row's place within its group, from 0 for the cheapest."""
    order = np.lexsort((cost, group))
    places = np.empty(len(group), int)
    places[order] = np.arange(len(group)) - np.searchsorted(group[order], group[order])
    return places


def spans(starts: np.ndarray | int, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """So many numbers up from each start, end to end: the row that each is from, and itself."""
    row = np.repeat(np.arange(len(counts)), counts)
    return row, (starts + counts - counts.cumsum())[row] + np.arange(len(row))
