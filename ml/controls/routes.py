"""The shortest drive between any two forks that are near each other."""

import numpy as np
from scipy.sparse import csr_array

from ml.arrays import spans
from ml.controls.streets import Streets
from ml.graph.network import Ints

REACH_M = 260
"""The most that the whole links between two fixes may add up to."""


class Routes:
    def __init__(self, streets: Streets) -> None:
        forks, self.head = np.unique(streets.head, return_inverse=True)
        self.head = self.head.astype(np.int32)
        self.tail = self.head[streets.reverse]
        size = len(forks)
        pairs, metres, first = _search(streets, self.head, self.tail, size)
        where = np.divmod(pairs, size)
        # A sparse array reads 0 where it has nothing, so it holds what is left of the reach.
        self._spare = csr_array(((REACH_M + 1 - metres).astype(np.float32), where), (size, size))
        self._first = csr_array((first, where), (size, size))

    def between(self, before: Ints, after: Ints) -> np.ndarray:
        """The metres from one link's head to another's tail, or infinity if out of reach."""
        start, end = np.broadcast_arrays(self.head[before], self.tail[after])
        spare = self._spare[start.ravel(), end.ravel()].reshape(start.shape)
        return np.where(spare > 0, REACH_M + 1 - spare, np.float32(np.inf))

    def next_link(self, before: Ints, after: Ints) -> Ints:
        """The link that follows `before` on the way to `after`."""
        first = self._first[self.head[before], self.tail[after]]
        return np.where(first < 0, after, first)


def _search(streets: Streets, head: Ints, tail: Ints, size: int) -> tuple[Ints, np.ndarray, Ints]:
    """Grow all routes at once, a link at a time, keeping the shortest for each pair of forks."""
    usable = np.flatnonzero(streets.legal & (streets.length < REACH_M))
    usable = usable[np.argsort(tail[usable], kind="stable")]
    begins = np.searchsorted(tail[usable], np.arange(size + 1))
    pairs, metres, first = np.arange(size) * (size + 1), np.zeros(size), np.full(size, -1)
    fresh = np.arange(size)
    while len(fresh):
        end = pairs[fresh] % size
        row, leaving = spans(begins[end], begins[end + 1] - begins[end])
        route, link = fresh[row], usable[leaving]
        near = metres[route] + streets.length[link] < REACH_M
        route, link, known = route[near], link[near], len(pairs)
        pairs = np.append(pairs, pairs[route] // size * size + head[link])
        metres = np.append(metres, metres[route] + streets.length[link])
        first = np.append(first, np.where(first[route] < 0, link, first[route]))
        order = np.lexsort((metres, pairs))
        kept = order[np.diff(pairs[order], prepend=-1) > 0]
        pairs, metres, first = pairs[kept], metres[kept], first[kept]
        fresh = np.flatnonzero(kept >= known)
    return pairs, metres, first
