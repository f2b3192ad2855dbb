"""The edits that are not in OpenStreetMap yet: which may go out, and why the others wait."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache

import msgspec
from django.db.models import Exists, OuterRef, Q, QuerySet, TextChoices

from ml.graph.comparing import footprint, key_of
from ml.graph.elements import Change, Element, Key, Relation, Way, children
from webapp.exports import identity
from webapp.exports.sources import Sources
from webapp.mapdata.changesets import map_of
from webapp.mapdata.models import Changeset, Project
from webapp.mapdata.rows import unpack_changes
from webapp.mapdata.sql import bare
from webapp.review.models import Decision, Proposal


class Reason(TextChoices):
    CLASH = "clash", "Clashes with a newer map"
    AUTOMATIC = "automatic", "Accepted automatically"
    SECOND_REVIEW = "second_review", "Waiting for a second review"
    EVIDENCE = "evidence", "Evidence not marked as usable"
    UNKNOWN = "unknown", "Unknown to OpenStreetMap"
    DEPENDS = "depends", "Builds on an edit that is held back"
    RETURN = "return", "Builds on an edit that has not come back"


@dataclass(eq=False)
class Edit:
    changeset: int
    state: str
    """Its changeset's."""
    finding: int
    title: str
    kind: str
    changes: list[Change]
    sources: list[str]
    batch: int | None
    """The number of the batch that it went out in."""
    reason: Reason | None
    """Why it is held back."""
    detail: str = ""
    needs: list["Edit"] = field(default_factory=list)
    """The earlier edits that it builds on."""


class Outgoing:
    """One look at a project's edits. It takes no lock."""

    def __init__(self, project: Project) -> None:
        self.sources = Sources(project)
        found = [edit for edit in _read(project, self.sources) if edit.changes]
        changes = [change for edit in found for change in edit.changes]
        self._created = {key_of(change) for change in changes if change.before is None}
        parents = (change.after for change in changes if change.type != "node")
        used = {key for parent in parents for key in _made_here(parent)} - self._created
        changed = {key_of(change) for change in changes if change.before}
        self.known = identity.look_up(map_of(project), changed | used)
        self._doubtful = any(None in self.known[key] for key in self.known.keys() - self._created)
        self.edits = [edit for edit in found if self._on_its_way(edit)]
        _link(self.edits)
        unsent = [edit for edit in self.edits if edit.batch is None]
        for edit in unsent:
            if edit.reason is None:
                edit.reason, edit.detail = self._obstacle(edit)
        self.ready = [edit for edit in unsent if edit.reason is None]
        self.held = {why: [edit for edit in found if edit.reason is why] for why in Reason}

    def _on_its_way(self, edit: Edit) -> bool:
        """One undone after it went out may still be uploaded, while its versions are current."""
        if edit.state == Changeset.State.UNDONE:
            return not self._outdated(edit)
        return edit.state == Changeset.State.OURS

    def _outdated(self, edit: Edit) -> bool:
        return any(
            change.before.version != self.known[key_of(change)].version
            for change in edit.changes
            if change.before and key_of(change) in self.known
        )

    def _obstacle(self, edit: Edit) -> tuple[Reason | None, str]:
        if self.sources.unmarked(edit.sources):
            return Reason.EVIDENCE, ""
        lack = self._doubtful and identity.unknown_to_osm(edit.changes, self.known, self._created)
        if lack:
            return Reason.UNKNOWN, lack
        if self._outdated(edit):  # a refresh came between the two reads
            return Reason.CLASH, ""
        for earlier in edit.needs:
            if earlier.batch is not None:
                return Reason.RETURN, f"It waits for “{earlier.title}”, in batch {earlier.batch}."
            if earlier.reason:
                why = Reason.RETURN if earlier.reason is Reason.RETURN else Reason.DEPENDS
                return why, f"It waits for “{earlier.title}”."
        return None, ""


def _outstanding(project: Project) -> QuerySet[Decision]:
    """Once some of a batch has come back, it has been uploaded, and its undone edits with it."""
    states = Changeset.State
    uploaded = project.batches.filter(sent__changeset__state=states.RETURNED)
    awaited = Q(changeset__sent__batch__in=project.batches.exclude(pk__in=uploaded))
    unseen = Q(changeset__state__in=[states.OURS, states.CLASHING])
    return project.decisions.filter(unseen | awaited).order_by("changeset_id")


def _read(project: Project, sources: Sources) -> Iterator[Edit]:
    outstanding = _outstanding(project)
    shown: dict[int, list[str]] = defaultdict(list)  # beside a mend drawn with no proposal
    beside = Proposal.objects.filter(
        finding__in=outstanding.filter(proposal=None).values("finding")
    )
    for finding, used in beside.values_list("finding", "sources"):
        shown[finding] += used
    reviewed = Exists(Decision.objects.reviewed().filter(pk=OuterRef("pk")))
    rows = outstanding.annotate(reviewed=reviewed).values_list(
        *("changeset", "changeset__state", "finding", "finding__title", "finding__kind"),
        *("changeset__changes", "changeset__sent__batch__number", "proposal__sources"),
        *("background", "reviewed"),
    )
    for id_, state, finding, title, kind, changes, batch, used, background, by_hand in bare(rows):
        evidence = (used and msgspec.json.decode(used)) or shown[finding]
        rests_on = [*dict.fromkeys(evidence), *sources.of_background(background)]
        reason = _own_reason(state, by_hand)
        yield Edit(
            id_, state, finding, title, kind, unpack_changes(changes), rests_on, batch, reason
        )


@cache
def _own_reason(state: str, reviewed: bool) -> Reason | None:
    if state == Changeset.State.CLASHING:
        return Reason.CLASH
    return Reason.AUTOMATIC if state == Changeset.State.OURS and not reviewed else None


def _link(edits: list[Edit]) -> None:
    """An edit needs the last to change what it rests on, and any that freed what it deletes.

    It also waits for an undone mend of its own finding, whose twin it would be.
    """
    mended: dict[int, Edit] = {}
    last: dict[Key, Edit] = {}
    freed: dict[Key, list[Edit]] = defaultdict(list)
    changed: set[int] = set()  # ids of any type, which rule most edits out quickly
    deleted = {change.id for edit in edits for change in edit.changes if change.after is None}
    for edit in edits:
        needs = [mended.setdefault(edit.finding, edit)]
        if not changed.isdisjoint(_ids_in(edit.changes)):
            needs += [last[key] for key in sorted(last.keys() & footprint(edit.changes))]
        for change in edit.changes:
            last[key_of(change)] = edit
            changed.add(change.id)
            if change.type != "node" and not deleted.isdisjoint(_ids_below(change.before)):
                for dropped in children(change.before) - children(change.after):
                    freed[dropped].append(edit)
            if change.after is None:
                needs += freed[key_of(change)]
        edit.needs = [earlier for earlier in needs if earlier is not edit]


def _ids_in(changes: list[Change]) -> list[int]:
    ids = [change.id for change in changes]
    for change in changes:
        if change.type != "node":
            ids += *_ids_below(change.before), *_ids_below(change.after)
    return ids


def _ids_below(element: Element | None) -> Sequence[int]:
    if type(element) is Relation:
        return [member.id for member in element.members]
    return element.nodes if type(element) is Way else ()


def _made_here(element: Element | None) -> list[Key]:
    """Those of its children that did not come with the map."""
    if type(element) is Way:
        return [("node", node) for node in element.nodes if node < 0]
    return [key for key in children(element) if key[1] < 0]
