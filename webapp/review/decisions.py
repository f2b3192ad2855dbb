"""Deciding. It is one transaction, and safe to send twice."""

from typing import Any
from uuid import UUID, uuid4

from ml.errors import EditRefused
from ml.graph import edits
from ml.graph.map import Map
from webapp.accounts.models import User
from webapp.errors import Conflict
from webapp.jobs.waking import wake
from webapp.mapdata import changesets, parts
from webapp.mapdata.models import Project
from webapp.mapdata.sql import load, update
from webapp.review import freshness, locks, opinions
from webapp.review.kind import kind_of
from webapp.review.models import NOBODY, Decision, Finding, Proposal, State, Verdict

Mend = tuple[Map, list[edits.Edit]]
"""Edits, and the map round them."""

_OUTCOMES: dict[str, State] = {
    Verdict.ACCEPT: State.ACCEPTED,
    Verdict.REJECT: State.REJECTED,
    Verdict.FIXED: State.FIXED,
}


class _Stale(Conflict):
    default_detail = "The map has changed here since this was proposed. Look at it again."
    default_code = "stale"


def decide(
    project: Project,
    finding: Finding,
    user: User,
    *,
    request_id: UUID,
    verdict: Verdict,
    basis: str = "",
    **said: Any,
) -> tuple[Decision, bool]:
    """The decision, and whether this call saved it. `said` holds more of its fields."""
    decision = Decision(project=project, user=user, username=user.username, **said)
    decision.request_id, decision.verdict = request_id, verdict
    with changesets.writing(project):
        same = "WHERE project_id = %s AND request_id = %s"
        for earlier in load(Decision, same, project.pk, request_id.hex):
            if (earlier.finding_id, earlier.user, earlier.verdict) != (finding.pk, user, verdict):
                raise Conflict("This request_id has been used for another decision.")
            return earlier, False
        decision.finding = locks.lock(finding.pk, user)
        decision.provisional = verdict in _OUTCOMES and not opinions.is_final(project, decision)
        _record(decision, basis)
    return decision, True


def accept_automatically(project: Project, finding: Finding, proposal: Proposal) -> Decision | None:
    """Accept with no reviewer. None if a person has had a say in it, or the proposal is stale."""
    decision = Decision(project=project, proposal=proposal, automatic=True)
    decision.request_id, decision.verdict, decision.username = uuid4(), Verdict.ACCEPT, NOBODY
    try:
        with changesets.writing(project):
            free = locks.try_lock(finding.pk, None)
            current = Proposal.objects.filter(pk=proposal.pk, current=True).exists()
            if not free or free.opinions or free.hard or not current:
                return None
            decision.finding = free
            _record(decision, "")
    except (_Stale, EditRefused):
        return None
    return decision


def corrected(project: Project, finding: Finding, correction: Any) -> Mend:
    """The edits for a reviewer's own drawing."""
    made = kind_of(project, finding.kind).corrected(correction)
    return parts.around(changesets.map_of(project), edits.named(made)), made


def _record(decision: Decision, basis: str) -> None:
    project, finding = decision.project, decision.finding
    final = decision.verdict in _OUTCOMES and not decision.provisional
    if decision.verdict == Verdict.ACCEPT:
        part, made = _mend(decision, basis)
        if final:
            decision.changeset = changesets.save_edits(project, part, made, decision.user)
            freshness.remake_neighbours(project, decision.changeset, finding)
        else:
            edits.apply(part, made, part.unused_ids())  # for its refusal, if it has one
    finding.state = _OUTCOMES[decision.verdict] if final else State.OPEN
    finding.opinions += decision.provisional
    finding.hard |= decision.verdict == Verdict.HARD
    finding.discussed |= decision.verdict != Verdict.SKIP or bool(decision.comment)
    finding.locked_by = None
    update(
        "UPDATE review_finding SET state = %s, opinions = %s, hard = %s, discussed = %s, "
        "locked_by_id = NULL WHERE id = %s",
        *(str(finding.state), finding.opinions, finding.hard, finding.discussed, finding.pk),
    )
    decision.save()
    wake(project.pk)
    if final:
        kind_of(project, finding.kind).settled(finding, decision)


def _mend(decision: Decision, basis: str) -> Mend:
    """What was seen must still hold: the previewed correction if any, else the proposal."""
    project, proposal = decision.project, decision.proposal
    if proposal and not basis:
        part = freshness.fresh_part(project, [proposal])
        if part is None:
            raise _Stale
        made = proposal.edits
    if decision.correction is not None:
        part, made = corrected(project, decision.finding, decision.correction)
        if basis and basis != edits.basis(part, made):
            raise _Stale
    assert part is not None
    if not made:
        raise EditRefused("This changes nothing. Reject the finding, or draw a mend.")
    return part, made
