"""Taking decisions back, one or many. Each is one transaction, and safe to ask for twice."""

from typing import Any

from django.db.models import QuerySet
from django.utils import timezone

from ml.errors import EditRefused
from webapp.accounts.models import User
from webapp.errors import Conflict
from webapp.jobs import services as jobs
from webapp.jobs.models import Job, Queue
from webapp.jobs.runner import Run
from webapp.jobs.waking import wake
from webapp.mapdata import changesets
from webapp.mapdata.models import Project
from webapp.review import freshness
from webapp.review.kind import kind_of
from webapp.review.models import NOBODY, Decision, Finding, State, Verdict
from webapp.review.obstacles import Blocked, later_edit

_SHORT_BATCH = 50
"""A longer one would hold up the jobs that reviewers wait for."""
_MAX_LISTED = 100


def undo(project: Project, decision: Decision, user: User | None) -> None:
    """Take back a decision and its edit, or raise `Conflict` with what stands in the way."""
    try:
        with changesets.writing(project):
            live = Decision.objects.filter(pk=decision.pk, undone_at=None)
            if live.update(undone_at=timezone.now(), undone_by=user.username if user else NOBODY):
                _take_back(project, decision, user)
                wake(project.pk)
    except EditRefused as error:  # the search for its cause need not hold up other reviewers
        raise later_edit(decision, str(error)) from error


def start_batch(
    project: Project, user: User | None, decisions: QuerySet[Decision], title: str
) -> Job:
    """A job that undoes the newest first, so that those of a batch do not block each other."""
    ids = list(decisions.filter(undone_at=None).order_by("-id").values_list("id", flat=True))
    if not ids:
        raise Conflict("There is nothing to undo.")
    queue = Queue.INTERACTIVE if len(ids) <= _SHORT_BATCH else Queue.BULK
    return jobs.start(project, "undo", queue, title=title, user=user, arguments={"ids": ids})


def undo_batch(run: Run, ids: list[int]) -> dict[str, Any]:
    blocked = []
    for done, id_ in enumerate(ids):
        run.progress(f"Undoing {done + 1:,} of {len(ids):,}", done / len(ids))
        decision = run.project.decisions.select_related("finding", "changeset").get(pk=id_)
        try:
            undo(run.project, decision, run.job.user)
        except Conflict as error:
            place = {"finding": decision.finding_id, "title": decision.finding.title}
            blocked.append({"decision": id_, **place, "detail": error.detail})
    kept = len(blocked)
    return {"undone": len(ids) - kept, "kept": kept, "blocked": blocked[:_MAX_LISTED]}


def _take_back(project: Project, decision: Decision, user: User | None) -> None:
    finding = Finding.objects.get(pk=decision.finding_id)
    if decision.provisional:
        if final := finding.decisions.standing().first():
            raise Blocked.by(final, "It closed the finding after this opinion.")
        finding.opinions -= 1
        finding.save(update_fields=["opinions"])
    elif decision.verdict == Verdict.HARD:
        finding.hard = finding.decisions.filter(verdict=Verdict.HARD, undone_at=None).exists()
        finding.save(update_fields=["hard"])
    elif decision.verdict != Verdict.SKIP:
        decision.refresh_from_db(fields=["changeset"])  # settling a clash replaces it
        if decision.changeset:
            inverse = changesets.undo(project, decision.changeset, user)
            freshness.remake_neighbours(project, inverse, finding)
        finding.state, finding.revised = State.OPEN, timezone.now()
        finding.save(update_fields=["state", "revised"])
        kind_of(project, finding.kind).settled(finding, None)
