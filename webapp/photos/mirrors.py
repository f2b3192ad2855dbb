"""The installation's index in Milvus, which holds only copies of the database's vectors."""

import shutil
from contextlib import suppress
from functools import cache
from typing import Any

import numpy as np
from django.conf import settings

from ml.errors import InputError
from ml.places import milvus
from ml.places.index import PictureIndex, drop
from ml.places.photos import open_photo
from ml.places.records import Matcher, Shot
from webapp.photos.models import Picture


class Mirror:
    """One project's index for one version of the vectors, and the keys that it holds."""

    def __init__(self, client: Any, project_id: int, matcher: Matcher) -> None:
        self.matcher = matcher
        self.pictures = Picture.objects.filter(project=project_id)
        self.index = PictureIndex(client, _name(project_id), matcher.version, matcher.dimension)
        self.keys = self.index.keys()

    def differences(self) -> tuple[set[int], set[int]]:
        """The keys that it lacks, and those left over."""
        self.keys = self.index.keys()  # first, or a picture added meanwhile would seem left over
        stored = set(self.pictures.values_list("id", flat=True))
        return stored - self.keys, self.keys - stored

    def prune(self) -> None:
        _, extra = self.differences()
        self.index.remove(extra)
        self.index.drop_other_versions()
        self.keys -= extra

    def add(self, keys: set[int]) -> None:
        rows = list(self.pictures.filter(id__among=keys - self.keys))
        vectors = [self._vector(row) for row in rows]
        self.index.add([row.pk for row in rows], vectors, [(row.lon, row.lat) for row in rows])
        self.keys |= keys

    def _vector(self, picture: Picture) -> np.ndarray:
        """Made again from the picture if it is another version's."""
        if picture.version == self.matcher.version:
            return np.frombuffer(picture.vector, "<f4")
        vector = np.zeros(self.matcher.dimension, "<f4")
        with suppress(InputError, FileNotFoundError):  # a lost or damaged one matches nothing
            shot = Shot(np.asarray(open_photo(picture.path)), picture.lon, picture.lat)
            vector = self.matcher.embed(shot).astype("<f4")
            fields = {"vector": vector.tobytes(), "version": self.matcher.version}
            self.pictures.filter(pk=picture.pk).update(**fields)
        return vector


_mirrors: dict[int, Mirror] = {}
"""Those of the installation's own index, which stay open between jobs."""


def opened(project_id: int, matcher: Matcher) -> Mirror:
    """A kill or a restore may have left anything in it. What it lacks is added where needed."""
    if project_id not in _mirrors or _mirrors[project_id].matcher.version != matcher.version:
        mirror = Mirror(client(), project_id, matcher)
        mirror.prune()
        _mirrors[project_id] = mirror
    return _mirrors[project_id]


def remove(project_id: int) -> None:
    _mirrors.pop(project_id, None)
    drop(client(), _name(project_id))


def close(discard: bool = False) -> None:
    """Let go of the index. The next job opens it again, or makes a discarded Lite folder anew."""
    _mirrors.clear()
    client.cache_clear()
    if not on_a_server():
        milvus.release(settings.MILVUS_URL)
        if discard:
            shutil.rmtree(settings.MILVUS_URL, ignore_errors=True)


def on_a_server() -> bool:
    return milvus.is_server(settings.MILVUS_URL)


@cache
def client() -> Any:
    return milvus.connect(settings.MILVUS_URL, settings.MILVUS_TOKEN)


def _name(project_id: int) -> str:
    """Installations may share a Milvus server."""
    return f"mapmend_{settings.INSTALLATION}_{project_id}"
