"""A finding with all that the page needs to draw it at once."""

from typing import Any

from django.utils import timezone

from ml.errors import EditRefused
from ml.graph.map import Map
from webapp.accounts.access import Role, allows
from webapp.accounts.models import User
from webapp.mapdata.cells import box_round
from webapp.mapdata.changesets import map_of
from webapp.mapdata.drawing import DETAIL_ZOOM, drawing
from webapp.mapdata.models import Changeset, Project
from webapp.mapdata.sql import load
from webapp.review import freshness
from webapp.review.comments import thread
from webapp.review.kind import kind_of
from webapp.review.models import Decision, Finding, Proposal, State
from webapp.review.preview import preview

NEARBY_M = 250
BRIEF_FIELDS = [
    *("id", "kind", "sort", "network", "state", "lon", "lat"),
    *("title", "reason", "confidence", "model", "opinions", "hard"),
]
DECISION_FIELDS = [
    *("id", "verdict", "username", "created", "seconds", "background", "comment"),
    *("automatic", "provisional", "undone_by"),
]


def brief(finding: Finding) -> dict[str, Any]:
    return {name: getattr(finding, name) for name in BRIEF_FIELDS}


def told(decision: Decision, project: Project, user: User) -> dict[str, Any]:
    """A decision, as this member of the project sees it."""
    state, undone = decision.changeset and decision.changeset.state, decision.undone_at is not None
    allowed = decision.user_id == user.pk or allows(project, Role.ADMIN)
    return {name: getattr(decision, name) for name in DECISION_FIELDS} | {
        "edited": decision.correction is not None,
        "edit_state": state,
        "undone": undone,
        "can_undo": allowed and not undone and state != Changeset.State.RETURNED,
        "finding": brief(decision.finding),
    }


def present(project: Project, finding: Finding, user: User) -> dict[str, Any]:
    """If its proposals turn out to be stale, it has none, and a job starts to make them again."""
    current = "WHERE finding_id = %s AND current ORDER BY id"
    proposals = load(Proposal, current, finding.pk) if finding.state == State.OPEN else []
    part = freshness.fresh_part(project, proposals)
    shown = None if part is None else _drawn(part, proposals)
    if shown is None:
        freshness.remake(project, finding)
    surroundings = box_round([finding.lon, finding.lat], NEARBY_M)
    return brief(finding) | {
        "stale": shown is None,
        "lock": _lock(finding, user),
        "proposals": shown or [],
        "thread": thread(finding, user),
        "evidence": kind_of(project, finding.kind).evidence(finding),
        "nearby": drawing(map_of(project), surroundings, DETAIL_ZOOM),
    }


def _drawn(part: Map, proposals: list[Proposal]) -> list[dict[str, Any]] | None:
    try:
        return [
            {name: getattr(proposal, name) for name in ("id", "label", "confidence", "detail")}
            | {"preview": preview(part, proposal.edits)}
            for proposal in proposals
        ]
    except EditRefused:
        return None


def _lock(finding: Finding, user: User) -> dict[str, Any] | None:
    left = (finding.locked_until - timezone.now()).total_seconds()
    holder = user if finding.locked_by_id == user.pk else finding.locked_by
    if holder is None or left <= 0:
        return None
    return {"mine": holder == user, "username": holder.username, "seconds_left": round(left)}
