"""A clash as its page shows it: both sides in words and as lines."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from ml.errors import EditRefused
from ml.geo.projection import Plane
from ml.graph.comparing import body, footprint, key_of, retagging
from ml.graph.elements import Change, Element, Key, Node, Relation, Way, children
from ml.graph.map import Map
from webapp.exports import identity
from webapp.mapdata import parts
from webapp.mapdata.changesets import changes_of, map_of
from webapp.mapdata.models import Layer, Project
from webapp.mapdata.rows import unpack_changes
from webapp.review.preview import drawn
from webapp.upstream import clashes
from webapp.upstream.models import Clash


def present(project: Project, clash: Clash) -> dict[str, Any]:
    layer, ours, theirs = map_of(project), changes_of(clash.changeset), unpack_changes(clash.theirs)
    known = identity.look_up(layer, {key_of(change) for change in (*ours, *theirs)})
    try:
        preview, refusal = drawn(*clashes.kept(project, clash)), None
    except EditRefused as error:
        preview, refusal = drawn(_before(layer, ours, theirs), ours), str(error)
    return {
        "ours": {"changes": _described(ours, known), "preview": preview},
        "theirs": {
            "changes": _described(theirs, known),
            "preview": drawn(_before(layer, theirs, ()), theirs),
        },
        "refusal": refusal,
        "exported": hasattr(clash.changeset, "sent"),
    }


def _before(layer: Layer, changes: Sequence[Change], others: Sequence[Change]) -> Map:
    """The map round the changes, as it was before them and the others."""
    earlier = {key_of(change): change.before for change in (*others, *changes)}
    ways = [way for c in (*others, *changes) for way in (c.before, c.after) if isinstance(way, Way)]
    elements: dict[Key, Any] = dict(parts.around(layer, footprint(changes)).elements())
    nodes = parts.fetch(layer, "node", {node for way in ways for node in way.nodes})
    elements |= {("node", id_): node for id_, node in nodes.items()} | earlier
    return Map.of((key, element) for key, element in elements.items() if element)


def _described(changes: Sequence[Change], known: identity.Known) -> list[dict[str, Any]]:
    """A node that only comes or goes with its way needs no words of its own."""
    return [
        {
            "type": change.type,
            "osm_id": stored.osm_id if (stored := known.get(key_of(change))) else None,
            "name": element.tags.get("name", ""),
            "what": list(_what(change)),
        }
        for change in changes
        if (element := change.after or change.before)
        and (
            change.type != "node"
            or element.tags
            or (change.before and change.after)
            or len(changes) == 1
        )
    ]


def _what(change: Change) -> Iterator[str]:
    before, after = change.before, change.after
    if after is None:
        yield "Deleted"
        return
    if before is None:
        yield "Added"
    elif body(before) != body(after):
        yield from _reshaping(before, after)
    for key, value in retagging(before, after).items():
        old = before.tags.get(key) if before else None
        if value is None:
            yield f"{key}={old} removed"
        else:
            yield f"{key}={value}" + f" (was {old})" * (old is not None)


def _reshaping(before: Element, after: Element) -> Iterator[str]:
    if isinstance(before, Node):
        metres = np.linalg.norm(Plane(before.lon, before.lat).metres(body(after)))
        yield f"Moved {metres:,.1f} m"
        return
    old, new = children(before), children(after)
    noun = "member" if isinstance(before, Relation) else "node"
    for verb, count in (("Gains", len(new - old)), ("Loses", len(old - new))):
        if count:
            yield f"{verb} {count} {noun}{'s' * (count > 1)}"
    if old == new:
        yield f"Its {noun}s are in another order"
