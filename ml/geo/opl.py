"""Elements as lines of OPL, libosmium's text format.

Going through it reads and writes five times faster than pyosmium's Python objects do.
"""

import re

from ml.errors import InputError
from ml.graph.elements import Element, ElementType, Key, Member, Node, Relation, Tags, Way

_TYPES: dict[str, ElementType] = {"n": "node", "w": "way", "r": "relation"}
_ESCAPED = re.compile("%([0-9a-f]+)%")
_SPECIAL = re.compile(r"[\x00-\x20\x7f%,=@]")
_NOT_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_MAX_TEXT_BYTES = 1024
"""The longest key or value that libosmium takes."""
_NO_HISTORY = "c0 t i0 u"


def parse(line: str) -> tuple[Key, Element | None]:
    """A line's element. None stands for a deleted one, or a node without a position."""
    name, version, visible, changeset, time, uid, user, tag_list, *body = line.rstrip("\n").split(
        " "
    )
    key = (_TYPES[name[0]], int(name[1:]))
    if visible == "dD" or body[0] == "x":
        return key, None
    tags = _parse_tags(tag_list[1:]) if len(tag_list) > 1 else {}
    number = int(version[1:]) or None
    history = f"{changeset} {time} {uid} {user}"
    meta = None if history == _NO_HISTORY else {"osm": history}
    if name[0] == "n":
        return key, Node(
            float(body[0][1:]), float(body[1][1:]), tags=tags, version=number, meta=meta
        )
    parts = body[0][1:].split(",") if len(body[0]) > 1 else []
    if name[0] == "w":
        nodes = tuple([int(part[1:]) for part in parts])
        return key, Way(nodes, tags=tags, version=number, meta=meta)
    return key, Relation(tuple(map(_parse_member, parts)), tags=tags, version=number, meta=meta)


def version_of(line: str) -> int | None:
    return int(line.split(" ", 2)[1][1:]) or None


def render(key: Key, element: Element) -> str:
    if isinstance(element, Node):
        body = f"x{element.lon:.7f} y{element.lat:.7f}"
    elif isinstance(element, Way):
        body = "N" + ",".join([f"n{node}" for node in element.nodes])
    else:
        body = "M" + ",".join(f"{m.type[0]}{m.id}@{_escape(m.role)}" for m in element.members)
    tags = ",".join([f"{_escape(k)}={_escape(v)}" for k, v in element.tags.items()])
    if element.tags:
        _check(key, element.tags)
    history = element.meta.get("osm", _NO_HISTORY) if element.meta else _NO_HISTORY
    return f"{key[0][0]}{key[1]} v{element.version or 0} {history} T{tags} {body}\n"


def _check(key: Key, tags: Tags) -> None:
    """A layer's attributes may hold what libosmium would refuse, or write as broken XML."""
    text = "".join([*tags, *tags.values()])
    if len(text) * 4 <= _MAX_TEXT_BYTES and text.isprintable():
        return
    for name, value in tags.items():
        if _NOT_XML.search(name + value):
            fault = "holds a control character"
        elif max(len(name.encode()), len(value.encode())) > _MAX_TEXT_BYTES:
            fault = f"has over {_MAX_TEXT_BYTES:,} bytes"
        else:
            continue
        where = f"The tag {name[:40]!r} of {key[0]} {key[1]}"
        raise InputError(f"{where} {fault}, so no OpenStreetMap file takes it. Write a layer.")


def _parse_tags(text: str) -> Tags:
    pairs = [pair.split("=") for pair in text.split(",")]
    if "%" in text:
        return {_unescape(key): _unescape(value) for key, value in pairs}
    return dict(pairs)


def _parse_member(text: str) -> Member:
    name, role = text.split("@")
    return Member(_TYPES[name[0]], int(name[1:]), _unescape(role))


def _escape(text: str) -> str:
    return _SPECIAL.sub(_code, text)


def _unescape(text: str) -> str:
    return _ESCAPED.sub(_character, text) if "%" in text else text


def _code(match: re.Match[str]) -> str:
    return f"%{ord(match[0]):x}%"


def _character(match: re.Match[str]) -> str:
    return chr(int(match[1], 16))
