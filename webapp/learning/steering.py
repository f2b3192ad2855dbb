"""Automatic accepts at work: sample until a threshold is proved, then accept under audit."""

import time

import numpy as np
from django.utils import timezone

from ml.learning import thresholds
from ml.learning.areas import lot
from webapp.jobs.models import ACTIVE
from webapp.jobs.runner import Run
from webapp.learning import sample
from webapp.learning.autopilot import begin, pilot_of
from webapp.learning.kind import learning_kinds
from webapp.learning.models import Autopilot, name_of
from webapp.review.decisions import accept_automatically
from webapp.review.models import Proposal, State

SAMPLE_AHEAD = 200
AUDIT_SHARE = 0.05
AUDIT_AHEAD = 100
"""With so many audits waiting for people, it accepts no more."""
_BREATH_S = 0.01
"""Between accepts, so that reviewers get their turn to write."""
_State = Autopilot.State


def step(run: Run, kind: str) -> None:
    """It rests during an A/B test, and during a run, when only some areas have been rescored."""
    served = learning_kinds(run.project)[kind]
    with run.writing():
        run.project.autopilots.filter(kind=kind).update(looked=timezone.now())
        pilot = pilot_of(served)
        running = run.project.jobs.filter(task="run", state__in=ACTIVE)
        if pilot is None or pilot.state == _State.STOPPED or served.trial() or running.exists():
            return
        if pilot.model != name_of(served.current()):
            pilot = begin(served, pilot.precision)
        _weigh(pilot)
    if pilot.state == _State.SAMPLING:
        _top_up(run, pilot)
    elif pilot.state == _State.ACCEPTING:
        _accept(run, pilot)
    with run.writing():
        sample.bring_forward(pilot)


def _weigh(pilot: Autopilot) -> None:
    """Move on to the state that people's verdicts call for."""
    if pilot.state == _State.SAMPLING:
        confidence, right = np.reshape(sample.results(pilot, audit=False), (-1, 2)).T
        level, proved = thresholds.choose_threshold(
            confidence, right, pilot.precision, pilot.threshold
        )
        pilot.threshold = level or pilot.threshold
        sample.release_below_threshold(pilot)
        if level is None:
            _stop(pilot, "Even the surest proposals of the sample were wrong too often.")
        elif proved:
            pilot.state = _State.ACCEPTING
            sample.release(pilot.draws.filter(finding__decisions=None))
    elif _has_dropped(pilot):
        _stop(pilot, "The audit found more errors than this precision allows.")
    pilot.save()


def _has_dropped(pilot: Autopilot) -> bool:
    audits = [result.right for result in sample.results(pilot, audit=True)]
    return thresholds.has_dropped(audits, pilot.precision)


def _stop(pilot: Autopilot, reason: str) -> None:
    pilot.state, pilot.reason = _State.STOPPED, reason
    sample.release(pilot.draws.filter(finding__state=State.OPEN))


def _top_up(run: Run, pilot: Autopilot) -> None:
    ids = sorted(
        sample.eligible(pilot).values_list("id", flat=True), key=lambda id_: lot(f"sample {id_}")
    )
    with run.writing():
        wanted = SAMPLE_AHEAD - sample.waiting(pilot).count()
        sample.draw(pilot, ids[: max(wanted, 0)], audit=False)


def _accept(run: Run, pilot: Autopilot) -> None:
    """In random order, so that the audit speaks for what has been accepted at any moment."""
    chosen = sample.eligible(pilot).values_list("id", "first_proposal")
    rows = sorted(chosen, key=lambda row: lot(f"accept {row[0]}"))
    room = AUDIT_AHEAD - sample.waiting(pilot).filter(draw__audit=True).count()
    for done, (id_, proposal_id) in enumerate(rows):
        if room <= 0:
            return
        run.progress("Accepting", done / len(rows))
        time.sleep(_BREATH_S)
        proposal = Proposal.objects.filter(pk=proposal_id, current=True).select_related("finding")
        with run.writing():
            if lot(f"audit {id_}") < AUDIT_SHARE:
                sample.draw(pilot, [id_], audit=True)
                room -= 1
            elif first := proposal.first():
                accept_automatically(run.project, first.finding, first)
