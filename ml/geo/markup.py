"""Streaming XML in little memory. No entity is expanded, and nothing is fetched."""

import codecs
from collections.abc import Collection, Iterator
from functools import lru_cache
from pathlib import Path

from lxml import etree
from lxml.etree import _Element as Element

from ml.errors import InputError

MAX_WHOLE_BYTES = 4 * 2**20
_BLOCK = 2**16


def elements(
    path: Path, roots: Collection[str], kind: str, names: Collection[str], whole: Collection[str]
) -> Iterator[tuple[str, Element]]:
    """Each element of `names` or `whole` at its end, whatever its namespace.

    Only those of `whole` are sure to have their children still. A file whose root is none of
    `roots` is refused as not being of this `kind`.
    """
    try:
        _check_root(path, roots, kind)
        yield from _streamed(path, {*roots, *names, *whole}, whole)
    except etree.XMLSyntaxError as error:
        cause = f"the XML is cut short, damaged or nested too deeply ({error.msg})"
        if error.code == etree.ErrorTypes.ERR_INVALID_ENCODING:
            cause = "the text is not UTF-8, or not in the encoding that it declares"
        raise InputError(f"{path.name}, line {error.lineno}: {cause}") from error


def name_of(element: Element) -> str:
    return _local(element.tag)


@lru_cache(256)
def _local(tag: str) -> str:
    return tag.rpartition("}")[2]


def _check_root(path: Path, roots: Collection[str], kind: str) -> None:
    _, root = next(event for events in _parsed(path, events=("start",)) for event in events)
    if (dtd := root.getroottree().docinfo.internalDTD) is not None and dtd.entities():
        raise InputError(f"{path.name}: declares XML entities, which are refused")
    if name_of(root) not in roots:
        raise InputError(f"{path.name}: is XML, but not {kind}")


def _streamed(path: Path, names: set[str], whole: Collection[str]) -> Iterator[tuple[str, Element]]:
    root: Element | None = None
    held: Element | None = None
    size = 0
    for events in _parsed(path, events=("start", "end"), tag=[f"{{*}}{name}" for name in names]):
        for event, element in events:
            if event == "end":
                yield (name := _local(element.tag)), element
                if name in whole:
                    del element[:]  # so that it is not taken for one that is still open
            elif root is None:
                root = element
        last, held = held, _pruned(root, whole)
        size = size + _BLOCK if held is not None and held is last else 0
        if held is not None and size > MAX_WHOLE_BYTES:
            cause = f"one {name_of(held)} is longer than {MAX_WHOLE_BYTES >> 20} MB"
            raise InputError(f"{path.name}, line {held.sourceline}: {cause}")


def _pruned(element: Element | None, whole: Collection[str]) -> Element | None:
    """Forget all that has ended, but for the parts of a `whole` element. That one is returned."""
    while element is not None and len(element):
        if name_of(element) in whole:
            return element
        del element[:-1]
        element = element[0]
    return None


def _parsed(path: Path, **wanted: object) -> Iterator[Iterator[tuple[str, Element]]]:
    """The events of one block after another."""
    parser = etree.XMLPullParser(
        resolve_entities=False, no_network=True, remove_comments=True, remove_pis=True, **wanted
    )
    with path.open("rb") as file:
        start = file.read(4096)
        if not (text := start.removeprefix(codecs.BOM_UTF8).lstrip()):
            raise InputError(f"{path.name}: the file is empty")
        file.seek(len(start) - len(text))  # Strava puts spaces before the declaration
        while block := file.read(_BLOCK):
            parser.feed(block)
            yield parser.read_events()
    parser.close()
    yield parser.read_events()
