"""Merging what the models have just found with what is already known. Call inside `writing`."""

from collections.abc import Sequence
from datetime import datetime

import numpy as np
from django.db.models import QuerySet
from django.utils import timezone

from ml import findings
from ml.geo.projection import Plane
from ml.graph.elements import Box
from webapp.mapdata.cells import box_round, cells_of, in_box, padded
from webapp.mapdata.rows import batches, pack
from webapp.review.kind import Kind
from webapp.review.models import Finding, Proposal, State
from webapp.review.priority import priority

IMPORTED = "imported"
"""The model of a finding that came from a file."""
SURE_ENOUGH = 0.02
"""Below this, the models see no fault at an imported finding."""
_REPORTED = ("network", "lon", "lat", "title", "reason", "confidence", "effect", "fingerprint")
_BORDER_M = 3
"""Two blocks may place one fault a little differently. Both claim it, and the second merges."""
_UNDECIDED = (State.OPEN, State.GONE)
_DISMISSED = (State.REJECTED, State.FIXED)

Pair = tuple[Finding, findings.Finding]


def record_area(
    kind: Kind, box: Box, found: Sequence[findings.Finding], began: datetime
) -> dict[str, int]:
    """Make the findings in the box agree with a look at it, which `began` at that time.

    Decided findings stay as they are, and so do those that have been revised since.
    """
    reach, claimed = padded(box, _BORDER_M + 2 * kind.same_fault_m), padded(box, _BORDER_M)
    known = list(kind.project.findings.filter(in_box(reach), kind=kind.name).order_by("id"))
    found = [new for new in found if reach.holds(new.lon, new.lat)]
    twins = _twins(known, found, kind.same_fault_m)
    outdated = {old.pk for old in known if old.state in _UNDECIDED and old.revised <= began}
    pairs = [
        (twin or Finding(project=kind.project, kind=kind.name), new)
        for twin, new in zip(twins, found, strict=True)
        if claimed.holds(new.lon, new.lat) and (twin is None or twin.pk in outdated)
    ]
    outdated -= {twin.pk for twin in twins if twin}
    close([o for o in known if o.pk in outdated and o.box is None and box.holds(o.lon, o.lat)])
    counts = {
        "found": sum(box.holds(new.lon, new.lat) for new in found),
        "new": sum(row.pk is None for row, _ in pairs),
    }
    save(kind, pairs)
    return counts


def record_drawn(kind: Kind, box: Box, new: findings.Finding) -> Finding:
    """Store what was found in a person's box. They know better than an earlier rejection."""
    near = in_box(box_round([new.lon, new.lat], kind.same_fault_m))
    known = list(kind.project.findings.filter(near, kind=kind.name, state=State.OPEN))
    (twin,) = _twins(known, [new], kind.same_fault_m)
    if twin and twin.proposals.filter(current=True).exists():
        return twin
    row = twin or Finding(project=kind.project, kind=kind.name)
    row.box = list(box)
    save(kind, [(row, new)])
    return row


def renew_imported(kind: Kind, row: Finding, new: findings.Finding | None) -> None:
    """It keeps its reporter's words, and closes only once a fault that was seen is not."""
    proposals = new.proposals if new and new.confidence >= SURE_ENOUGH else []
    if not proposals and row.proposals.filter(current=True).exists():
        close([row])
    else:
        reported = {name: getattr(row, name) for name in _REPORTED}
        renewed = findings.Finding(kind=row.sort, proposals=proposals, **reported)
        save(kind, [(row, renewed)], IMPORTED)


def close(rows: Sequence[Finding]) -> None:
    for batch in batches((row.pk for row in rows), 500):
        close_all(Finding.objects.filter(id__among=set(batch)))


def close_all(chosen: QuerySet[Finding]) -> None:
    chosen.filter(state__in=_UNDECIDED).update(state=State.GONE, revised=timezone.now())


def save(kind: Kind, pairs: Sequence[Pair], model: str = "") -> None:
    """Write findings over their rows. Unchanged proposals keep their ids, which reviewers hold."""
    model = model or kind.lineup.name
    for batch in batches(pairs, 500):
        stored: dict[int, list[tuple]] = {row.pk: [] for row, _ in batch if row.pk}
        for old in Proposal.objects.filter(finding__in=list(stored), current=True):
            stored[old.finding_id].append(
                (bytes(old.packed_edits), old.basis, old.model, old.sources)
            )
        for row, new in batch:
            fields = _fields(new) | {"model": model}
            vars(row).update(fields)
            if row.pk:
                Finding.objects.filter(pk=row.pk, state__in=_UNDECIDED).update(**fields)
        Finding.objects.bulk_create([row for row, _ in batch if row.pk is None])
        changed = [
            (row, new)
            for row, new in batch
            if stored.get(row.pk)
            != [(pack(p.edits), p.basis, model, list(new.sources)) for p in new.proposals]
        ]
        Proposal.objects.filter(finding__in=[row for row, _ in changed]).update(current=False)
        Proposal.objects.bulk_create(
            _proposal(row, proposal, new.sources)
            for row, new in changed
            for proposal in new.proposals
        )


def _fields(new: findings.Finding) -> dict[str, object]:
    return {name: getattr(new, name) for name in _REPORTED} | {
        "sort": new.kind,
        "priority": priority(new),
        "cell": int(cells_of([new.lon, new.lat])),
        "state": State.OPEN,
        **dict.fromkeys(("revised", "remaking_until"), timezone.now()),
    }


def _proposal(row: Finding, proposal: findings.Proposal, sources: Sequence[str]) -> Proposal:
    return Proposal(
        finding=row,
        label=proposal.label,
        confidence=proposal.confidence,
        packed_edits=pack(proposal.edits),
        basis=proposal.basis,
        detail=proposal.detail,
        sources=list(sources),
        model=row.model,
    )


def _twins(
    known: Sequence[Finding], found: Sequence[findings.Finding], metres: float
) -> list[Finding | None]:
    """For each new finding, the known one that is the same fault: by fingerprint, else nearness.

    An accepted finding has no twin by nearness, since what is found there now is another fault.
    A dismissed one may have several, since a fault can come back in pieces.
    """
    by_fingerprint = {old.fingerprint: old for old in known}
    twins = [by_fingerprint.pop(new.fingerprint, None) for new in found]
    taken = {twin.pk for twin in twins if twin}
    spare = [old for old in known if old.pk not in taken and old.state != State.ACCEPTED]
    points = np.reshape([(old.lon, old.lat) for old in spare], (-1, 2))
    near: list[tuple[float, int, int]] = []
    for index, new in enumerate(found):
        if twins[index] is None and spare and metres:
            apart = np.linalg.norm(Plane(new.lon, new.lat).metres(points), axis=1)
            near += [(apart[at], index, int(at)) for at in np.flatnonzero(apart <= metres)]
    for _, index, at in sorted(near, key=lambda n: (spare[n[2]].state not in _DISMISSED, n)):
        old = spare[at]
        free = old.state in _DISMISSED or old.pk not in taken
        if twins[index] is None and free and old.network == found[index].network:
            twins[index] = old
            taken.add(old.pk)
    return twins
