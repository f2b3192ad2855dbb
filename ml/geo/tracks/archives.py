"""The files in a zip or gzip, unpacked one at a time and within limits."""

import gzip
import tempfile
from collections.abc import Iterator
from pathlib import Path, PureWindowsPath
from typing import IO

from ml.archives import Room, opened_zip, unpacking
from ml.errors import InputError
from ml.tables.layout import refuse_workbook

SUFFIXES = (
    *(".csv", ".tsv", ".txt", ".parquet", ".gpx", ".fit", ".tcx", ".kml", ".kmz"),
    *(".nmea", ".log", ".geojson", ".json", ".zip", ".gz"),
)
MAX_MEMBERS = 50_000
MAX_DEPTH = 2
"""A zip of .gpx.gz or .kmz files has two levels."""
_GZIP, _ZIP = b"\x1f\x8b", (b"PK\x03\x04", b"PK\x05\x06")


class Unpacker:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.room = Room(path)
        self.members = 0
        self.skipped = 0
        self.done = 0.0

    def files(self) -> Iterator[Path]:
        """The file itself if it is no archive. Each copy lasts until the next is asked for."""
        return self._files(self.path, 0)

    def _files(self, path: Path, depth: int) -> Iterator[Path]:
        refuse_workbook(path, self.path.name)
        with path.open("rb") as file:
            start = file.read(4)
        if not start.startswith((_GZIP, *_ZIP)):
            yield path
            return
        if depth == MAX_DEPTH:
            raise self._error(f"has archives within archives over {MAX_DEPTH} deep")
        with unpacking(self.path.name):
            members = _gunzipped(path) if start.startswith(_GZIP) else self._unzipped(path, depth)
            for name, member in members:
                with member, tempfile.TemporaryDirectory(prefix="mapmend-") as scratch:
                    copy = Path(scratch) / (name.strip(".")[-60:] or "file")
                    self._copy(member, copy)
                    yield from self._files(copy, depth + 1)

    def _unzipped(self, path: Path, depth: int) -> Iterator[tuple[str, IO[bytes]]]:
        with opened_zip(path, self.path.name) as archive:
            members = sorted(archive.infolist(), key=lambda member: member.filename)
            self.members += len(members)
            if self.members > MAX_MEMBERS:
                raise self._error(f"holds over {MAX_MEMBERS:,} files")
            for index, member in enumerate(members):
                name = PureWindowsPath(member.filename)
                self.done = self.done if depth else index / len(members)
                if member.is_dir() or name.name.startswith("."):
                    continue
                if name.suffix.lower() not in SUFFIXES or name.stem.lower() == "readme":
                    self.skipped += 1
                else:
                    yield name.name, archive.open(member)

    def _copy(self, member: IO[bytes], copy: Path) -> None:
        with copy.open("wb") as file:
            while block := member.read(2**20):
                self.room.take(len(block))
                file.write(block)

    def _error(self, cause: str) -> InputError:
        return InputError(f"{self.path.name}: the archive {cause}")


def _gunzipped(path: Path) -> Iterator[tuple[str, IO[bytes]]]:
    with gzip.open(path) as member:
        yield path.name, member  # type: ignore[misc]
