"""Picture vectors in Milvus, searched near a position.

Milvus pays for each call, and for each row of the partitions that it searches. So the globe is cut
into cubes, which are spread over the partitions, and photos taken close together share one call.
"""

import hashlib
from collections.abc import Iterable, Sequence
from contextlib import closing
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

_EARTH_M = 6_371_000
_CUBE_M = 1000
_TOGETHER_M = 200
_PARTITIONS = 1000
"""A Milvus server allows 1,024 in a collection, and 65,536 in all."""
_BATCH = 4096
"""A request may have 64 MB, so this suits vectors of up to 4,000 numbers."""
_MAX_HITS = 16_384
"""The most that Milvus returns for one vector."""


class Hit(NamedTuple):
    key: int
    similarity: float


class PictureIndex:
    """The unit vectors that one version of a model has made, under the caller's integer keys."""

    def __init__(
        self, client: Any, name: str, version: str, size: int, *, approximate: bool = False
    ) -> None:
        """`name` has letters, digits and underscores. `approximate` suits `search_everywhere`."""
        self._client = client
        self._name = f"{name}__{hashlib.blake2b(version.encode(), digest_size=8).hexdigest()}"
        if not client.has_collection(self._name):
            self._create(size, "HNSW" if approximate else "FLAT")
        client.load_collection(self._name)
        self._list_partitions()

    def add(self, keys: Sequence[int], vectors: ArrayLike, lon_lat: ArrayLike) -> None:
        """The keys must be new. To move or change a vector, remove it first."""
        if not len(keys):
            return
        vectors, points = np.asarray(vectors, np.float32), _in_space(lon_lat)
        for rows in _grouped(_partition_of(points // _CUBE_M)):
            partition = f"p{_partition_of(points[rows[0]] // _CUBE_M)}"
            if partition not in self._partitions and partition not in self._list_partitions():
                self._client.create_partition(self._name, partition)
                self._partitions.add(partition)
            for start in range(0, len(rows), _BATCH):
                records = [
                    {"key": int(keys[row]), "vector": vectors[row]}
                    | dict(zip("xyz", points[row].tolist(), strict=True))
                    for row in rows[start : start + _BATCH]
                ]
                self._client.insert(self._name, records, partition_name=partition)
        if len(keys) >= _BATCH:  # every search reads all the rows that are not flushed
            self._client.flush(self._name)

    def remove(self, keys: Iterable[int]) -> None:
        listed = [int(key) for key in keys]
        for start in range(0, len(listed), _BATCH):
            self._client.delete(self._name, ids=listed[start : start + _BATCH])

    def drop_other_versions(self) -> None:
        drop(self._client, self._name.rpartition("__")[0], sparing=self._name)

    def keys(self) -> set[int]:
        found: set[int] = set()
        pages = self._client.query_iterator(self._name, _MAX_HITS, output_fields=["key"])
        with closing(pages):
            while page := pages.next():
                found.update(row["key"] for row in page)
        self._list_partitions()  # or the keys that others have added would not be searched
        return found

    def search(
        self, vectors: ArrayLike, lon_lat: ArrayLike, radius_m: float, count: int = 10
    ) -> list[list[Hit]]:
        """For each vector, the most similar within the radius of its position, best first."""
        vectors, points = np.asarray(vectors, np.float32), _in_space(lon_lat)
        found: list[list[Hit]] = [[] for _ in points]
        blocks = np.unique(points // _TOGETHER_M, axis=0, return_inverse=True)[1]
        waiting = [(rows, count * (2 if len(rows) == 1 else 4)) for rows in _grouped(blocks)]
        while waiting:
            rows, limit = waiting.pop()
            limit = min(limit, _MAX_HITS)
            replies = self._search_round(vectors[rows], points[rows], radius_m, limit)
            for row, hits in zip(rows, replies, strict=True):
                found[row] = _within(hits, points[row], radius_m)[:count]
                if len(found[row]) < count and len(hits) == limit < _MAX_HITS:
                    waiting.append((np.array([row]), 2 * limit))
        return found

    def search_everywhere(self, vectors: ArrayLike, count: int = 10) -> list[list[Hit]]:
        replies = self._client.search(
            self._name, list(np.asarray(vectors, np.float32)), limit=count
        )
        return [[Hit(hit["key"], hit["distance"]) for hit in hits] for hits in replies]

    def _search_round(
        self, vectors: np.ndarray, points: np.ndarray, radius_m: float, limit: int
    ) -> list[list[Any]]:
        low, high = np.floor(points.min(0) - radius_m), np.ceil(points.max(0) + radius_m)
        spans = [
            range(int(a // _CUBE_M), int(b // _CUBE_M) + 1) for a, b in zip(low, high, strict=True)
        ]
        partitions = {f"p{number}" for number in _partition_of(np.array([*product(*spans)]))}
        if not (partitions := partitions & self._partitions):
            return [[] for _ in vectors]
        box = [
            f"{c} >= {a:.1f} and {c} <= {b:.1f}" for c, a, b in zip("xyz", low, high, strict=True)
        ]
        return self._client.search(
            self._name,
            list(vectors),
            filter=" and ".join(box),
            limit=limit,
            output_fields=list("xyz"),
            partition_names=sorted(partitions),
        )

    def _list_partitions(self) -> set[str]:
        """On a server, other workers make some too."""
        self._partitions = set(self._client.list_partitions(self._name))
        return self._partitions

    def _create(self, size: int, index_type: str) -> None:
        from pymilvus import DataType

        schema = self._client.create_schema(auto_id=False)
        schema.add_field("key", DataType.INT64, is_primary=True)
        schema.add_field("vector", DataType.FLOAT_VECTOR, dim=size)
        for axis in "xyz":
            schema.add_field(axis, DataType.DOUBLE)
        indexes = self._client.prepare_index_params()
        indexes.add_index("vector", index_type=index_type, metric_type="IP")
        self._client.create_collection(
            self._name, schema=schema, index_params=indexes, consistency_level="Strong"
        )


def drop(client: Any, name: str, sparing: str = "") -> None:
    """Remove every version of the index of this name."""
    for collection in client.list_collections():
        if collection.rpartition("__")[0] == name and collection != sparing:
            client.drop_collection(collection)


def _in_space(lon_lat: ArrayLike) -> np.ndarray:
    """Metres from the Earth's centre, in which the poles and the 180th meridian are not special."""
    lon, lat = np.radians(np.reshape(lon_lat, (-1, 2))).T
    return _EARTH_M * np.c_[np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)]


def _partition_of(cubes: np.ndarray) -> np.ndarray:
    return cubes.astype(np.int64) @ [1, 37, 311] % _PARTITIONS


def _grouped(labels: np.ndarray) -> list[np.ndarray]:
    """The rows that share each label."""
    order = np.argsort(labels.ravel(), kind="stable")
    groups = np.split(order, np.flatnonzero(np.diff(labels.ravel()[order])) + 1)
    return [rows for rows in groups if len(rows)]


def _within(hits: list[Any], point: np.ndarray, radius_m: float) -> list[Hit]:
    places = np.reshape([[hit["entity"][axis] for axis in "xyz"] for hit in hits], (-1, 3))
    near = np.linalg.norm(places - point, axis=1) <= radius_m
    return [
        Hit(hit["key"], hit["distance"]) for hit, is_near in zip(hits, near, strict=True) if is_near
    ]
