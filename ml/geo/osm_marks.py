"""What editors and servers say in OSM XML, and libosmium passes over in silence."""

import re
from functools import partial
from pathlib import Path
from typing import IO, NamedTuple
from xml.etree import ElementTree

from ml.geo.osm_size import open_unpacked

_WORDS = (b"action=", b"<remark", b"<error")


class Marks(NamedTuple):
    deleted: set[tuple[str, int]]
    """An editor keeps deleted elements in its file."""
    failure: str
    """Overpass and OpenStreetMap's API end a partial reply with this, in well-formed XML."""


def marks_in(path: Path) -> Marks:
    """Call it once libosmium has found the file sound."""
    deleted, failure = set(), ""
    with open_unpacked(path) as file:
        if _has_a_word(file):
            file.seek(0)
            for _, item in ElementTree.iterparse(file):
                text = (item.text or "").strip()
                if item.get("action") == "delete":
                    deleted.add((item.tag, int(item.get("id", 0))))
                elif item.tag == "error" or (item.tag == "remark" and "error" in text):
                    failure = text[:200] or "error"
                item.clear()
    return Marks(deleted, failure)


def has_several_boxes(path: Path) -> bool:
    """JOSM lists a box for each download, of which pyosmium gives only the first."""
    with open_unpacked(path) as file:
        header = re.split(rb"<(?:node|way|relation)\b", file.read(2**16).replace(b"\0", b""))[0]
    return len(set(re.findall(rb"<bounds [^>]*>", header))) > 1


def _has_a_word(file: IO[bytes]) -> bool:
    """Most files have none, and looking is many times faster than parsing."""
    text = b""
    for piece in iter(partial(file.read, 2**20), b""):
        text = text[-10:] + piece.replace(b"\0", b"")  # which UTF-16 puts between letters
        if any(word in text for word in _WORDS):
            return True
    return False
