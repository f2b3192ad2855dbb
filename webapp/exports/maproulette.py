"""Open findings as a cooperative challenge: a task on each line, with its best proposal.

A challenge is of one type, so mends of one element's tags go in one file and the rest in another.
"""

import base64
from collections import Counter
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import Any

import msgspec
from django.db.models import Min, QuerySet

from ml.errors import EditRefused
from ml.graph import edits
from ml.graph.comparing import body, key_of, retagging
from ml.graph.elements import Change
from ml.graph.map import Map
from webapp.exports import identity
from webapp.exports.findings import point
from webapp.exports.osm_xml import osmchange
from webapp.exports.outgoing import Outgoing
from webapp.mapdata import parts
from webapp.mapdata.changesets import map_of
from webapp.mapdata.models import Project
from webapp.mapdata.rows import batches
from webapp.review.models import Finding, Proposal, State
from webapp.review.presenting import brief

MAX_TASKS = 50_000
"""MapRoulette refuses a larger challenge whole."""
_PER_LOOK = 200
_TAG_FIX, _CHANGE_FILE = 1, 2
_OTHER_FILE = {
    _TAG_FIX: "They are in the file of tag fixes",
    _CHANGE_FILE: "They are in the file of changes",
}


class _LeftOut(Exception):
    """Says why a finding makes no task."""


def write_changes(project: Project, findings: QuerySet[Finding], path: Path) -> list[str]:
    return _write(project, findings, path, _CHANGE_FILE)


def write_tag_fixes(project: Project, findings: QuerySet[Finding], path: Path) -> list[str]:
    return _write(project, findings, path, _TAG_FIX)


def _write(project: Project, findings: QuerySet[Finding], path: Path, type_: int) -> list[str]:
    undecided, mends, tasks = findings.filter(state=State.OPEN), _Mends(project), 0
    left_out = Counter(
        {"They have no proposal": undecided.exclude(proposals__current=True).count()}
    )
    with path.open("wb") as file:
        for proposal, part, known in _best_proposals(project, undecided):
            try:
                task = _task(project, proposal, mends.changes(proposal, part, known), type_)
                if tasks == MAX_TASKS:
                    raise _LeftOut(f"A challenge takes {MAX_TASKS:,} tasks. Filter it into parts")
            except _LeftOut as cause:
                left_out[str(cause)] += 1
            else:
                file.write(b"\x1e" + msgspec.json.encode(task) + b"\n")
                tasks += 1
    reasons = [f"Left out: {n:,}. {why}." for why, n in sorted(left_out.items()) if n]
    return [f"Tasks: {tasks:,}.", *reasons]


def _best_proposals(
    project: Project, findings: QuerySet[Finding]
) -> Iterator[tuple[Proposal, Map, identity.Known]]:
    """Each with the map round it, which is read for many neighbours at once."""
    current = Proposal.objects.filter(finding__in=findings, current=True)
    best = current.values_list("finding__cell", "finding").annotate(best=Min("id"))
    for batch in batches(sorted(best.order_by()), _PER_LOOK):
        wanted = Proposal.objects.filter(id__among={id_ for *_, id_ in batch})
        proposals = list(wanted.select_related("finding"))
        named = set().union(*(edits.named(proposal.edits) for proposal in proposals))
        part = parts.around(map_of(project), named)
        known = identity.look_up(map_of(project), [key for key, _ in part.elements()])
        yield from ((proposal, part, known) for proposal in proposals)


class _Mends:
    """What proposals would change in OpenStreetMap as it is, which lacks our outstanding edits."""

    def __init__(self, project: Project) -> None:
        outgoing = Outgoing(project)
        self.sources, self.next_key = outgoing.sources, map_of(project).next_key
        self.edited = {key_of(change) for edit in outgoing.edits for change in edit.changes}

    def changes(self, proposal: Proposal, part: Map, known: identity.Known) -> list[Change]:
        if self.sources.unmarked(proposal.sources):
            raise _LeftOut("Their evidence is not marked as usable")
        made = proposal.edits
        if not self.edited.isdisjoint(edits.named(made)):
            raise _LeftOut("They build on an edit that is not in OpenStreetMap yet")
        changes = self._applied(part, made) if edits.basis(part, made) == proposal.basis else []
        if not changes:
            raise _LeftOut("The map has changed since their mend was proposed")
        created = {key_of(change) for change in changes if change.before is None}
        if identity.unknown_to_osm(changes, known, created):
            raise _LeftOut("They touch an element with no id or version")
        return identity.as_in_osm(changes, known)

    def _applied(self, part: Map, made: list[edits.Edit]) -> list[Change]:
        try:
            return edits.apply(part, made, count(self.next_key, -1))
        except EditRefused:
            return []


def _task(project: Project, proposal: Proposal, changes: list[Change], type_: int) -> Any:
    operations = _tag_operations(changes)
    if (own := _TAG_FIX if operations else _CHANGE_FILE) != type_:
        raise _LeftOut(_OTHER_FILE[own])
    feature = point(project, brief(proposal.finding))
    feature["properties"]["proposal"] = proposal.label
    if operations:
        id_ = feature["properties"]["id"] = f"{changes[0].type}/{changes[0].id}"
        data = {"id": id_, "operations": operations}
        work: dict[str, Any] = {"operations": [{"operationType": "modifyElement", "data": data}]}
    else:
        # MapRoulette decodes it in its machine's own character set.
        xml = osmchange(changes).decode().encode("ascii", "xmlcharrefreplace")
        content = base64.b64encode(xml).decode()
        work = {"file": {"type": "xml", "format": "osc", "encoding": "base64", "content": content}}
    work = {"meta": {"version": 2, "type": type_}} | work
    return {"type": "FeatureCollection", "features": [feature], "cooperativeWork": work}


def _tag_operations(changes: list[Change]) -> list[dict[str, Any]]:
    """Empty unless the changes are to the tags of one element and nothing else."""
    before, after = changes[0].before, changes[0].after
    if len(changes) > 1 or not (before and after) or body(before) != body(after):
        return []
    tags = retagging(before, after)
    differences = {
        "setTags": {key: value for key, value in tags.items() if value is not None},
        "unsetTags": [key for key, value in tags.items() if value is None],
    }
    return [{"operation": name, "data": data} for name, data in differences.items() if data]
