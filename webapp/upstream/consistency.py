"""Checking the stored map against its history."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from django.db.models import QuerySet

from ml.graph.comparing import key_of
from ml.graph.elements import Key, Way
from ml.graph.map import Map
from ml.graph.rebasing import State
from webapp.mapdata import parts
from webapp.mapdata.cells import cells_along
from webapp.mapdata.changesets import changes_of, shape_of
from webapp.mapdata.models import Changeset, Feature, Layer, Placement, Project
from webapp.mapdata.ranks import WAY_RANKS, rank_of
from webapp.mapdata.rows import batches, unpack_element, unpack_shape
from webapp.upstream.refresh.bases import Bases, by_type

_BATCH = 200


def disagreements(project: Project) -> Iterator[str]:
    """What is wrong with the features that any edit has touched. Call it inside `writing`.

    Each must be what was last loaded, with the edits that are on the map played over it.
    """
    if (layer := project.map) is None:
        return
    bases = Bases(layer)
    expected: State = {}
    for batch in batches(project.changesets.order_by("id").iterator(_BATCH), _BATCH):
        made = [(changeset, change) for changeset in batch for change in changes_of(changeset)]
        unmet = {key for _, change in made if (key := key_of(change)) not in expected}
        expected |= {key: base.element for key, base in bases.of(unmet).items()}
        for changeset, change in made:
            key = key_of(change)
            expected.setdefault(key, change.before)  # it has never been in OpenStreetMap
            if changeset.state == Changeset.State.OURS:
                if expected[key] != change.before:
                    yield f"Changeset {changeset.pk} does not follow on from {_name(key)}."
                expected[key] = change.after
    for type_, ids in by_type(expected):
        rows: QuerySet[Any] = Feature.objects.filter(layer=layer, type=type_, key__among=set(ids))
        stored: dict[int, Any] = {
            key: data and unpack_element(data) for key, data in rows.values_list("key", "data")
        }
        for id_ in ids:
            if stored.get(id_) != expected[type_, id_]:
                yield f"The stored {_name((type_, id_))} is not what its history makes it."
        if type_ == "way":
            shapes = dict(rows.filter(data__isnull=False).values_list("key", "shape"))
            yield from _misplaced(layer, {id_: stored[id_] for id_ in shapes}, shapes)


def _misplaced(layer: Layer, ways: dict[int, Way], stored: dict[int, bytes]) -> Iterator[str]:
    part = Map(parts.fetch(layer, "node", {node for way in ways.values() for node in way.nodes}))
    ids, shapes = list(ways), [shape_of(part, way) for way in ways.values()]
    for id_, shape in zip(ids, shapes, strict=True):
        if not np.array_equal(shape, unpack_shape(stored[id_]), equal_nan=True):
            yield f"The shape of way {id_} is not where its nodes are."
    due = {
        (ids[at], cell, rank_of(ways[ids[at]].tags)) for at, cell in cells_along(shapes).tolist()
    }
    placed = Placement.objects.filter(
        layer=layer, rank__among=WAY_RANKS, cell__among={cell for _, cell, _ in due}
    )
    indexed = {
        row for row in placed.values_list("key", "cell", "rank").iterator() if row[0] in ways
    }
    for id_ in sorted({id_ for id_, _, _ in due ^ indexed}):
        yield f"The spatial index is wrong about way {id_}."


def _name(key: Key) -> str:
    return f"{key[0]} {key[1]}"
