"""Changing a project's map. Call these inside `writing(project)`."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from typing import Any

import msgspec
import numpy as np
from django.db import connection

from ml.errors import EditRefused
from ml.geo.projection import Floats
from ml.graph.edits import AddNode, Edit, apply, revert
from ml.graph.elements import Change, Key, Way, children
from ml.graph.map import Map
from webapp.errors import Conflict
from webapp.mapdata import parts, rows
from webapp.mapdata.models import Changeset, Layer, Project
from webapp.mapdata.sql import select, update
from webapp.mapdata.turns import turn


class _Changed(msgspec.Struct, frozen=True):
    type: str
    id: int


_unpack_changed = msgspec.msgpack.Decoder(list[_Changed]).decode


def map_of(project: Project) -> Layer:
    if project.map is None:
        raise Conflict("This project has no map yet.")
    return project.map


@contextmanager
def writing(project: Project) -> Iterator[None]:
    """A transaction in which nobody else changes the project's map or findings."""
    with turn():
        lock = " FOR NO KEY UPDATE" * connection.features.has_select_for_no_key_update
        if not select(f"SELECT 1 FROM mapdata_project WHERE id = %s{lock}", project.pk):
            raise Project.DoesNotExist
        yield


def save_edits(project: Project, part: Map, edits: Sequence[Edit], author: Any) -> Changeset:
    """Apply all of the edits or, with `EditRefused`, none. `part` is what lies around them."""
    layer = map_of(project)
    [(layer.next_key,)] = select("SELECT next_key FROM mapdata_layer WHERE id = %s", layer.pk)
    new_keys = count(layer.next_key, -1)
    changes = apply(part, edits, new_keys)
    update("UPDATE mapdata_layer SET next_key = %s WHERE id = %s", next(new_keys), layer.pk)
    return store(project, part, changes, author=author)


def prepare_nodes(
    project: Project, edits: Sequence[AddNode], author: Any
) -> Callable[[], Changeset]:
    """Do all of `save_edits` for new nodes that needs no lock, and return the rest."""
    layer = map_of(project)
    with writing(project):
        [(first,)] = select("SELECT next_key FROM mapdata_layer WHERE id = %s", layer.pk)
        update("UPDATE mapdata_layer SET next_key = %s WHERE id = %s", first - len(edits), layer.pk)
    changes = apply(Map(), edits, count(first, -1))
    write = rows.prepare(layer, {(c.type, c.id): c.after for c in changes}, {}, edit=True)
    changeset = Changeset(project=project, changes=rows.pack(changes), author=author)

    def save() -> Changeset:
        write()
        changeset.save()
        return changeset

    return save


def undo(project: Project, changeset: Changeset, author: Any) -> Changeset:
    """Store the inverse of a changeset, or raise `EditRefused` if later ones stand in the way."""
    changeset.refresh_from_db(fields=["state", "changes"])  # a refresh may have rebased it
    if changeset.state == Changeset.State.RETURNED:
        raise Conflict("This edit is in OpenStreetMap now. Change it there, and refresh the map.")
    changes = changes_of(changeset) if changeset.state == Changeset.State.OURS else []
    keys: set[Key] = set()
    for change in changes:
        keys |= {(change.type, change.id), *children(change.before) - children(change.after)}
    part = parts.around(map_of(project), keys)
    inverse = revert(part, changes)
    _check_latest(changeset, changes)
    changeset.state = undone = Changeset.State.UNDONE
    changeset.save(update_fields=["state"])
    return store(project, part, inverse, author=author, reverts=changeset, state=undone)


def changes_of(changeset: Changeset) -> list[Change]:
    return rows.unpack_changes(changeset.changes)


def shape_of(part: Map, way: Way) -> Floats:
    nodes = map(part.nodes.get, way.nodes)
    return np.reshape([(n.lon, n.lat) if n else (np.nan, np.nan) for n in nodes], (-1, 2))


def affected(part: Map, changes: Sequence[Change]) -> set[Key]:
    """The changed elements, and the ways whose shape a changed node is part of."""
    moved = [change.id for change in changes if change.type == "node"]
    keys = {(change.type, change.id) for change in changes}
    return keys | {("way", way) for node in moved for way in part.ways_at(node)}


def store(project: Project, part: Map, changes: list[Change], **fields: Any) -> Changeset:
    """Save changes that have been checked against `part`, which then holds them too."""
    write_changes(map_of(project), part, changes)
    return Changeset.objects.create(project=project, changes=rows.pack(changes), **fields)


def write_changes(layer: Layer, part: Map, changes: list[Change]) -> None:
    """`part` has the changed elements, the ways at changed nodes, and the nodes of all those."""
    keys = affected(part, changes)
    rows.unindex(layer, *_state(part, keys))
    part.commit(changes)
    rows.write(layer, *_state(part, keys), edit=True)


def _check_latest(changeset: Changeset, changes: list[Change]) -> None:
    """Later edits may have cancelled each other out. They still rest on this one."""
    keys = {_Changed(change.type, change.id) for change in changes}
    ours = Changeset.objects.filter(project=changeset.project_id, state=Changeset.State.OURS)
    for packed in ours.filter(pk__gt=changeset.pk).values_list("changes", flat=True):
        for shared in keys.intersection(_unpack_changed(packed)):
            raise EditRefused(f"{shared.type.capitalize()} {shared.id} has changed since.")


def _state(part: Map, keys: set[Key]) -> tuple[dict[Key, Any], dict[int, Floats]]:
    elements = {key: part.get(key) for key in keys}
    ways = {id_: way for (_, id_), way in elements.items() if isinstance(way, Way)}
    return elements, {id_: shape_of(part, way) for id_, way in ways.items()}
