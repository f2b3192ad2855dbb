"""The queue: its filters, its counts, and taking the next finding."""

from collections.abc import Sequence
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet

from ml.errors import InputError
from webapp.accounts.models import User
from webapp.mapdata.cells import in_box
from webapp.mapdata.models import Project
from webapp.mapdata.turns import turn
from webapp.review import areas, locks
from webapp.review.kind import kind_classes
from webapp.review.models import Decision, Finding, State, Verdict
from webapp.review.picking import Picker
from webapp.review.presenting import present

NEEDS = {
    "first": Q(opinions=0, hard=False),
    "second": Q(opinions=1, hard=False),
    "third": Q(opinions=2, hard=False),
    "expert": Q(hard=True),
}
_DONE = (State.ACCEPTED, State.REJECTED, State.FIXED)
_MAX_TRIES = 50
_LOOKUPS = {"min_confidence": "confidence__gte", "max_confidence": "confidence__lte"}


def filtered(project: Project, filters: dict[str, Any]) -> QuerySet[Finding]:
    if "sort" in filters:
        _check_sort(project, filters["sort"])
    return Finding.objects.filter(*(_condition(*each) for each in filters.items()), project=project)


def progress(findings: QuerySet[Finding]) -> dict[str, int]:
    """Two counts, since one that groups by state tempts SQLite to the index that has no places."""
    return {
        "open": findings.filter(state=State.OPEN).count(),
        "done": findings.filter(state__in=_DONE).count(),
    }


def counts(findings: QuerySet[Finding], user: User) -> dict[str, int]:
    """Among the open ones: those that the user skipped or gave an opinion on, and the hard."""
    still_open = findings.filter(state=State.OPEN)
    on_open = Exists(still_open.filter(pk=OuterRef("finding")))
    own = Decision.objects.filter(Q(provisional=True) | Q(verdict=Verdict.SKIP), on_open, user=user)
    passed = set(own.filter(undone_at=None).values_list("finding", "provisional"))
    waiting = {finding for finding, provisional in passed if provisional}
    return progress(findings) | {
        "skipped": len({finding for finding, _ in passed} - waiting),
        "waiting": len(waiting),
        "hard": still_open.filter(hard=True).count(),
    }


def take_next(
    project: Project,
    filters: dict[str, Any],
    user: User,
    held: Sequence[int] = (),
    near: tuple[float, float] | None = None,
    skipped: bool = False,
) -> dict[str, Any] | None:
    """Lock one of the findings for the user, and present it. Stale ones are passed over."""
    picker = _picker(project, filters, user)
    picker.without(held)
    for _ in range(_MAX_TRIES):
        with turn(durable=False):
            id_ = picker.best(near) or (picker.skipped_longest_ago() if skipped else None)
            if id_ is None:
                return None
            finding = locks.try_lock(id_, user)
        if finding:
            shown = present(project, finding, user)
            if not shown["stale"]:
                return shown
            locks.release(id_, user)
        picker.without([id_])
    return None


def _picker(project: Project, filters: dict[str, Any], user: User) -> Picker:
    picker = Picker(project.pk, user)
    if filters:
        picker.among(filtered(project, filters))
    if "needs" not in filters:
        picker.narrow("NOT hard")
    for box in areas.of_others(project, user):
        picker.outside(box)
    return picker


def _condition(name: str, value: Any) -> Q:
    if name == "bbox":
        return in_box(value)
    return NEEDS[value] if name == "needs" else Q((_LOOKUPS.get(name, name), value))


def _check_sort(project: Project, sort: str) -> None:
    known = {each for kind in kind_classes().values() for each in kind.sorts}
    if sort not in known and not project.findings.filter(sort=sort).exists():
        known.update(project.findings.values_list("sort", flat=True).distinct())
        raise InputError(
            f"No fault is of the sort “{sort}”. Choose among {', '.join(sorted(known))}."
        )
