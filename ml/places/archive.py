"""The pictures that a file of places names, in a temporary Milvus index."""

from collections.abc import Sequence
from concurrent.futures import Executor, Future
from contextlib import ExitStack
from functools import cached_property
from threading import Lock

import numpy as np

from ml.errors import InputError
from ml.places.index import PictureIndex
from ml.places.milvus import temporary_client
from ml.places.models import searches_everywhere
from ml.places.queries import Query, pixels_of
from ml.places.records import RADIUS_M, Matcher, Place, Search, Shot

_NEAREST, _MOST_HITS = 40, 4000


class Archive:
    """A picture is embedded, and Milvus started, only when a photo near it needs the search."""

    def __init__(
        self, places: Sequence[Place], matcher: Matcher, workers: Executor, stack: ExitStack
    ) -> None:
        for place in places:
            if lost := [path for path in place.photos if not path.is_file()]:
                raise InputError(f"{lost[0]}: no such file, but place {place.id} names it")
        self._matcher, self._workers, self._stack = matcher, workers, stack
        self._owners: list[str] = []
        self._indexed: set[str] = set()
        self._lock = Lock()

    def search_among(self, query: Query, places: Sequence[Place]) -> Search | None:
        if not (pictured := [place for place in places if place.photos]):
            return None
        radius = RADIUS_M + max(place.reach_m for place in pictured) + 1
        count = min(sum(len(place.photos) for place in pictured), _MOST_HITS)

        def search(vector: np.ndarray, ids: Sequence[str] | None) -> dict[str, float]:
            with self._lock:
                self._add([place for place in pictured if place.id not in self._indexed])
                if ids is None:
                    (hits,) = self._index.search_everywhere([vector], _NEAREST)
                else:
                    (hits,) = self._index.search([vector], [query.lon, query.lat], radius, count)
            best = {self._owners[hit.key]: round(hit.similarity, 5) for hit in reversed(hits)}
            return best if ids is None else {id_: best[id_] for id_ in ids if id_ in best}

        return search

    def _add(self, places: Sequence[Place]) -> None:
        pictures = [(place, number) for place in places for number in range(len(place.photos))]
        vectors: list[Future] = [self._workers.submit(self._embed, *each) for each in pictures]
        index, first = self._index, len(self._owners)
        positions = [(place.lon, place.lat) for place, _ in pictures]
        index.add(range(first, first + len(pictures)), [v.result() for v in vectors], positions)
        self._owners += [place.id for place, _ in pictures]
        self._indexed.update(place.id for place in places)

    def _embed(self, place: Place, number: int) -> np.ndarray:
        return self._matcher.embed(Shot(pixels_of(place.photos[number]), place.lon, place.lat))

    @cached_property
    def _index(self) -> PictureIndex:
        client = self._stack.enter_context(temporary_client())
        matcher, approximate = self._matcher, searches_everywhere(self._matcher)
        return PictureIndex(
            client, "archive", matcher.version, matcher.dimension, approximate=approximate
        )
