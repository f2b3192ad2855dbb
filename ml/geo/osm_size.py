"""How much an OpenStreetMap file unpacks to, which libosmium does not limit."""

import bz2
import gzip
import math
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import IO, Any

from ml.archives import Room

_UNPACKERS: dict[bytes, Any] = {b"\x1f\x8b": gzip.open, b"BZ": bz2.open}
_MAX_HEADER, _MAX_BLOCK = 2**16, 2**25
"""The format's own limits, past which libosmium refuses the file."""


def check_unpacked_size(path: Path) -> None:
    status = path.stat()
    _check(path, status.st_size, status.st_mtime_ns)


def open_unpacked(path: Path) -> IO[bytes]:
    """The name does not say how: a browser may have unpacked the file, and kept its name."""
    with path.open("rb") as file:
        return _UNPACKERS.get(file.read(2), open)(path, "rb")


@lru_cache(maxsize=4)
def _check(path: Path, *_version: int) -> None:
    measures = {"pbf": _block_sizes, "gz": _piece_sizes, "bz2": _piece_sizes}
    if sizes := measures.get(path.name.lower().rpartition(".")[2]):
        room = Room(path, math.inf)
        for size in sizes(path):
            room.take(size)


def _piece_sizes(path: Path) -> Iterator[int]:
    with open_unpacked(path) as file:
        while piece := file.read(2**20):
            yield len(piece)


def _block_sizes(path: Path) -> Iterator[int]:
    """Each block states its size, and libosmium holds it to that."""
    with path.open("rb") as file:
        while length := int.from_bytes(file.read(4)):
            packed = _number(file.read(min(length, _MAX_HEADER)), field=3)
            yield _number(file.read(min(packed, _MAX_BLOCK)), field=2)


def _number(message: bytes, field: int) -> int:
    from google.protobuf.empty_pb2 import Empty
    from google.protobuf.message import DecodeError
    from google.protobuf.unknown_fields import UnknownFieldSet

    try:
        fields: Any = UnknownFieldSet(Empty.FromString(message))
    except DecodeError as error:
        raise ValueError("a block is not in the PBF format") from error
    numbers = [f.data for f in fields if f.field_number == field and isinstance(f.data, int)]
    if len(numbers) > 1:
        raise ValueError("a block states two sizes")
    return sum(numbers)
