"""Opening and copying OpenStreetMap files with libosmium, and what its failures mean."""

import ctypes
import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import osmium

from ml.errors import InputError
from ml.geo.osm_size import check_unpacked_size

FORMATS = {".osm": "osm", ".osm.gz": "osm.gz", ".osm.bz2": "osm.bz2", ".pbf": "pbf"}
CHANGE_FORMATS = {".osc": "osc", ".osc.gz": "osc.gz", ".osc.bz2": "osc.bz2"}
_DAMAGE = (OSError, EOFError, RuntimeError, ValueError, zlib.error, osmium.InvalidLocationError)


def format_of(path: Path) -> str:
    for ending, format_ in (FORMATS | CHANGE_FORMATS).items():
        if path.name.lower().endswith(ending):
            return format_
    raise InputError(f"{path.name}: an OpenStreetMap file ends in {', '.join(FORMATS)}")


@contextmanager
def osm_file(path: Path) -> Iterator[osmium.io.File]:
    """What libosmium fails with inside this becomes an `InputError`."""
    try:
        if not path.stat().st_size:
            raise InputError(f"{path.name}: the file is empty")
        check_unpacked_size(path)
        # An absolute path keeps libosmium from taking the name for a URL.
        yield osmium.io.File(str(path.absolute()), format_of(path))
    except InputError:
        raise
    except _DAMAGE as error:
        cause = "is cut short, damaged or not OpenStreetMap data"
        raise InputError(f"{path.name}: the file {cause} ({error})") from error


@contextmanager
def reading(path: Path) -> Iterator[osmium.io.Reader]:
    with osm_file(path) as file, osmium.io.Reader(file) as reader:
        yield reader


def copy(source: Path | osmium.io.Reader, target: Path, header: osmium.io.Header) -> None:
    """The target ends in .opl, .osm or .pbf."""
    writer = osmium.SimpleWriter(osmium.io.File(target, target.suffix[1:].lower()), header=header)
    try:
        osmium.apply(source, writer)
        writer.close()
    except BaseException as error:
        _abandon(writer, target)
        if str(error).startswith("Write failed"):
            raise InputError(f"{target}: {error}") from error
        raise


def _abandon(writer: osmium.SimpleWriter, target: Path) -> None:
    """Freeing a writer that cannot close aborts the process, so such a one is never freed."""
    try:
        writer.close()
    except RuntimeError:
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(writer))
        os.truncate(target, 0)  # which it holds open
