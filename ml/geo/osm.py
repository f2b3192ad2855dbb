"""OpenStreetMap files: `.osm`, `.osm.gz`, `.osm.bz2` and `.osm.pbf`."""

import bz2
import gzip
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import chain, pairwise
from pathlib import Path
from typing import IO, Any

import numpy as np
import osmium

from ml.errors import InputError
from ml.files import whole_file
from ml.geo import opl
from ml.geo.libosmium import FORMATS, copy, format_of, reading
from ml.geo.osm_marks import Marks, has_several_boxes, marks_in
from ml.geo.positions import check_degrees
from ml.graph.comparing import renumbered
from ml.graph.elements import Box, Element, Key, Node, children
from ml.graph.map import Map

MAX_ELEMENT_BYTES = 8 * 2**20
"""As a line of OPL. The largest relation that OpenStreetMap takes has an eighth of it."""
_XML: dict[str, Callable[..., Any]] = {
    "osm": open,
    "osm.gz": partial(gzip.GzipFile, mtime=0),
    "osm.bz2": bz2.open,
}
_BULK_TOOLS = ("osmium", "libosmium", "osmosis", "osmconvert", "planet-dump")
"""These write the largest files: sorted, and with nothing that libosmium passes over."""

_Entry = tuple[Key, int | None, Element | None]


def is_osm(path: Path) -> bool:
    return path.name.lower().endswith(tuple(FORMATS))


def read_osm(path: Path) -> Map:
    return Map.of(osm_elements(path), osm_bounds(path))


def osm_bounds(path: Path) -> Box | None:
    """The area that the file's header claims, if it claims just one."""
    with reading(path) as reader:
        box = reader.header().box()
        if not box.valid() or (format_of(path) in _XML and has_several_boxes(path)):
            return None
    return Box(box.bottom_left.lon, box.bottom_left.lat, box.top_right.lon, box.top_right.lat)


def osm_elements(path: Path) -> Iterator[tuple[Key, Element]]:
    """The elements one at a time, in the file's order. One that is listed twice may come twice.

    A damaged file is refused before the first. Elements marked as deleted are left out.
    """
    if holds_changes(path):
        raise InputError(f"{path.name}: holds changes or history; a plain extract is needed")
    with _unpacked(path) as (entries, deleted):
        if _generator(path).startswith("overpass"):
            entries = _without_skeletons(entries)
        end: Any = (None, None, None)
        # A history need not say that it is one. An element's last entry is its present state.
        for (key, _, element), following in pairwise(chain(entries, [end])):
            if element is not None and key != following[0] and key not in deleted:
                yield key, element


def holds_changes(path: Path) -> bool:
    """Whether it is an osmChange, or a history, rather than an extract."""
    with reading(path) as reader:
        return reader.header().has_multiple_object_versions


def osm_versions(path: Path) -> Iterator[_Entry]:
    """Each entry of an extract or osmChange, with its version. None stands for a deletion."""
    with _unpacked(path) as (entries, _):
        yield from entries


def write_osm(
    elements: Iterable[tuple[Key, Element]], path: Path, bounds: Box | None = None
) -> None:
    """Write a whole map in the order given. XML is marked `upload="never"`: it is no changeset."""
    header = osmium.io.Header()
    header.set("generator", "mapmend")
    if bounds and bounds.west <= bounds.east:
        header.add_box(osmium.osm.Box(*bounds))
    format_ = format_of(path)
    with whole_file(path) as target, tempfile.TemporaryDirectory() as scratch:
        text, xml = Path(scratch) / "map.opl", Path(scratch) / "map.osm"
        with text.open("w", encoding="utf-8", newline="\n") as lines:
            lines.writelines(opl.render(key, element) for key, element in elements)
        copy(text, target if format_ == "pbf" else xml, header)
        if format_ != "pbf":  # libosmium cannot write this value of `upload`
            with xml.open("rb") as plain, _XML[format_](target, "wb") as marked:
                marked.write(plain.read(200).replace(b"<osm ", b'<osm upload="never" ', 1))
                shutil.copyfileobj(plain, marked)


def save_as_pbf(source: Path, path: Path, bounds: Box) -> None:
    """Copy an extract, and say in its header what area it covers."""
    header = osmium.io.Header()
    header.add_box(osmium.osm.Box(*bounds))
    with reading(source) as reader:
        copy(reader, path, header)


@contextmanager
def in_order(path: Path) -> Iterator[Path]:
    """The file or a copy, for pyosmium's geometry: that needs sorted ids, and none below zero."""
    generator = _generator(path)
    if generator.startswith(_BULK_TOOLS) or (format_of(path) == "pbf" and generator != "mapmend"):
        yield path
        return
    elements = [*read_osm(path).elements()]
    ids = {key: number for number, (key, _) in enumerate(elements, 1)}
    ids |= {key: len(ids) + 1 for _, each in elements for key in children(each) if key not in ids}
    with tempfile.TemporaryDirectory() as scratch:
        ordered = (((key[0], ids[key]), renumbered(each, ids)) for key, each in elements)
        write_osm(ordered, target := Path(scratch) / "map.osm.pbf")
        yield target


@contextmanager
def _unpacked(path: Path) -> Iterator[tuple[Iterator[_Entry], set[tuple[str, int]]]]:
    """The file's entries, and the keys that an editor has marked as deleted."""
    with tempfile.TemporaryDirectory() as scratch:
        text = Path(scratch) / "map.opl"
        with reading(path) as reader:
            copy(reader, text, osmium.io.Header())
        deleted, failure = _marks(path)
        if failure:
            raise InputError(f"{path.name}: holds only a part, since its server failed: {failure}")
        with text.open(encoding="utf-8", newline="\n") as lines:
            yield _entries(lines, path), deleted


def _entries(lines: IO[str], path: Path) -> Iterator[_Entry]:
    while line := lines.readline(MAX_ELEMENT_BYTES):
        if not line.endswith("\n"):
            raise InputError(f"{path.name}: has an element of over {MAX_ELEMENT_BYTES >> 20} MB")
        key, element = opl.parse(line)
        if isinstance(element, Node) and (abs(element.lat) > 90 or abs(element.lon) > 180):
            _refuse_position(element, f"{path.name}: node {key[1]}")
        yield key, element.version if element else opl.version_of(line), element


def _refuse_position(node: Node, place: str) -> None:
    check_degrees(np.array([[node.lon, node.lat]]), lambda _: place)


def _without_skeletons(entries: Iterable[_Entry]) -> Iterator[_Entry]:
    """Overpass Turbo's queries end in `out skel`, which lists elements again without their tags."""
    seen: set[Key] = set()
    for key, version, element in entries:
        if key not in seen or version or element is None or element.tags:
            seen.add(key)
            yield key, version, element


def _marks(path: Path) -> Marks:
    if format_of(path) not in _XML or _generator(path).startswith(_BULK_TOOLS):
        return Marks(set(), "")
    return marks_in(path)


def _generator(path: Path) -> str:
    with reading(path) as reader:
        return reader.header().get("generator").lower()
