"""Features refer to each other by key. OpenStreetMap knows them by id and version."""

from collections.abc import Collection, Container, Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from msgspec.structs import replace

from ml.graph.comparing import key_of, renumbered
from ml.graph.elements import TYPES, Change, Element, Key, children
from webapp.mapdata.models import Feature, Layer
from webapp.mapdata.rows import batches, unpack_element
from webapp.mapdata.sql import bare

_KEYS_PER_QUERY = 20_000


class Stored(NamedTuple):
    osm_id: int | None
    version: int | None


Known = dict[Key, Stored]


def look_up(layer: Layer, keys: Collection[Key]) -> Known:
    return {key: Stored(*row) for key, row in _columns(layer, keys, "osm_id", "base_version")}


def as_loaded(layer: Layer, keys: Collection[Key]) -> dict[Key, Element]:
    """Those that OpenStreetMap has, as it has them: without our edits."""
    return {
        key: unpack_element(base or data)
        for key, (version, base, data) in _columns(layer, keys, "base_version", "base", "data")
        if version and (base or data)
    }


def _columns(layer: Layer, keys: Collection[Key], *names: str) -> Iterator[tuple[Key, list[Any]]]:
    for type_ in TYPES:
        for batch in batches((id_ for other, id_ in keys if other == type_), _KEYS_PER_QUERY):
            rows = Feature.objects.filter(layer=layer, type=type_, key__among=set(batch))
            yield from (((type_, key), row) for key, *row in bare(rows.values_list("key", *names)))


def mentioned(changes: Iterable[Change]) -> set[Key]:
    """The elements that are changed, and those that they refer to."""
    return {key for c in changes for key in (key_of(c), *children(c.before), *children(c.after))}


def unknown_to_osm(changes: Iterable[Change], known: Known, created: Container[Key]) -> str | None:
    """Why OpenStreetMap could not take the changes: each needs an id, and a version to modify."""
    for change in changes:
        own = key_of(change)
        for key in (own, *children(change.after)):
            if key in created or key not in known:
                continue
            if known[key].osm_id is None:
                return f"It touches {key[0]} {key[1]}, which is not in OpenStreetMap."
            if key == own and known[key].version is None:
                return f"It changes {key[0]} {known[key].osm_id}, which has no version."
    return None


def osm_ids(known: Known) -> dict[Key, int]:
    """Those ids that differ from their keys."""
    return {key: id_ for key, (id_, _) in known.items() if id_ is not None and id_ != key[1]}


def stamped(element: Element, ids: Mapping[Key, int], version: int | None) -> Element:
    """The element at this version, referring to others by their ids."""
    element = renumbered(element, ids)
    return element if element.version == version else replace(element, version=version)


def as_in_osm(changes: Collection[Change], known: Known) -> list[Change]:
    """The changes under OpenStreetMap's ids and versions. New elements keep their keys."""
    created = {key_of(change) for change in changes if change.before is None}
    ids = osm_ids({key: known[key] for key in mentioned(changes) - created if key in known})
    translated = []
    for change in changes:
        key = key_of(change)
        version = None if key in created else known[key].version
        before, after = (e and stamped(e, ids, version) for e in (change.before, change.after))
        translated.append(Change(change.type, ids.get(key, change.id), before, after))
    return translated
