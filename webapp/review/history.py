"""Looking back: choosing decisions, and drawing what one of them changed."""

from typing import Any

from django.db.models import QuerySet

from ml.graph.elements import Box, Key, children
from ml.graph.map import Map
from webapp.mapdata import parts
from webapp.mapdata.cells import between
from webapp.mapdata.changesets import changes_of, map_of
from webapp.mapdata.models import Changeset, Project
from webapp.review.models import Decision
from webapp.review.preview import drawn

_LOOKUPS = {"since": "created__gte", "until": "created__lte"}


def chosen(
    decisions: QuerySet[Decision], bbox: Box | None = None, **filters: Any
) -> QuerySet[Decision]:
    if bbox:
        decisions = decisions.filter(between(bbox, "finding__"))
    given = {
        _LOOKUPS.get(name, name): value for name, value in filters.items() if value is not None
    }
    return decisions.filter(**given)


def change_drawn(project: Project, changeset: Changeset) -> dict[str, Any]:
    """As a preview. The elements that it changed are drawn as they were then, others as now."""
    changes = changes_of(changeset)
    keys: set[Key] = {(change.type, change.id) for change in changes}
    for change in changes:
        if change.type == "way":
            keys |= children(change.before) ^ children(change.after)
    elements: dict[Key, Any] = dict(parts.around(map_of(project), keys).elements())
    used = {id_ for c in changes if c.type == "way" for _, id_ in children(c.before or c.after)}
    elements |= {("node", id_): n for id_, n in parts.fetch(map_of(project), "node", used).items()}
    elements |= {(change.type, change.id): change.before for change in changes}
    before = Map.of((key, element) for key, element in elements.items() if element)
    return drawn(before, changes)
