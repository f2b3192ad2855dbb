"""Progress over time, and how each model's proposals were received. For admins only."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import timedelta
from typing import Any, NamedTuple

import msgspec
import numpy as np
from django.db.models import Count, Q, QuerySet, TextField
from django.db.models.functions import Cast, Coalesce, Substr
from django.db.models.lookups import In
from django.utils import timezone

from ml.learning import trials
from ml.learning.areas import in_share
from ml.learning.intervals import rate_of
from webapp.learning.kind import LearningKind
from webapp.learning.labels import labels_of
from webapp.learning.models import Trial, name_of
from webapp.mapdata.sql import Listed, bare, counted
from webapp.review.models import State, Verdict
from webapp.review.recording import IMPORTED

RECENT = timedelta(days=7)
MAX_TRIAL_DECISIONS = 10_000
"""A test is judged on its first ones."""
_MAX_MOMENTS = 200
_STATES = {
    Verdict.ACCEPT: State.ACCEPTED,
    Verdict.REJECT: State.REJECTED,
    Verdict.FIXED: State.FIXED,
}
_HOUR = Substr(Cast("created", TextField()), 1, 13)
"""As text, since SQLite would call Python for each row to truncate a time."""
_MODEL = Coalesce("proposal__model", "finding__model")
"""A reviewer may have been looking at a proposal from before the latest rescoring."""


class _Tally(NamedTuple):
    """Standing decisions that are alike."""

    hour: str
    model: str
    verdict: Verdict
    automatic: bool
    decisions: int


def progress(kind: LearningKind) -> dict[str, Any]:
    standing = kind.project.decisions.standing().filter(finding__kind=kind.name)
    rows = standing.values_list(_HOUR, _MODEL, "verdict", "automatic").annotate(Count("id"))
    tallies = [_Tally(*row) for row in bare(rows)]
    reviewed = [tally for tally in tallies if not tally.automatic]
    return {
        "findings": _timeline(kind, tallies),
        "decisions": _by_hour(reviewed),
        "models": _by_model(kind, reviewed),
    }


def latest_trial(kind: LearningKind) -> dict[str, Any] | None:
    trial = _trials(kind).order_by("id").last()
    if trial is None:
        return None
    [columns] = _arms(kind, [trial])
    arms = {name: trials.reception(*own) for name, own in columns.items()}
    return {
        **{name: getattr(trial, name) for name in ("name", "share", "created", "ended")},
        **msgspec.to_builtins(trials.finish(*arms.values())),
        "arms": [{"model": name, **msgspec.to_builtins(arm)} for name, arm in arms.items()],
    }


def _trials(kind: LearningKind) -> QuerySet[Trial]:
    return kind.project.trials.filter(kind=kind.name).select_related("candidate", "baseline")


def _timeline(kind: LearningKind, tallies: list[_Tally]) -> list[dict[str, Any]]:
    """The findings in each state at the end of each hour in which that changed."""
    changes: dict[str, Counter[str]] = defaultdict(Counter)
    found = kind.project.findings.filter(kind=kind.name).exclude(state=State.GONE)
    for hour, count in counted(found.aggregate(hours=Listed(_HOUR))["hours"]).items():
        changes[hour][State.OPEN] += count
    for hour, _, verdict, _, count in tallies:
        changes[hour][State.OPEN] -= count
        changes[hour][_STATES[verdict]] += count
    totals: Counter[str] = Counter(dict.fromkeys([State.OPEN, *_STATES.values()], 0))
    moments = []
    for hour in sorted(changes):
        totals.update(changes[hour])
        moments.append({"time": _time(hour), **totals})
    return moments[:: -(len(moments) // _MAX_MOMENTS + 1)][::-1]


def _by_hour(tallies: list[_Tally]) -> list[dict[str, Any]]:
    since, hours = f"{timezone.now() - RECENT:%Y-%m-%d %H}", Counter[str]()
    for tally in tallies:
        hours[tally.hour] += tally.decisions
    return [{"time": _time(hour), "count": hours[hour]} for hour in sorted(hours) if hour > since]


def _by_model(kind: LearningKind, tallies: list[_Tally]) -> list[dict[str, Any]]:
    """An A/B test's decisions count for the model of their arm."""
    said: dict[str, Counter[str]] = defaultdict(Counter)
    for tally in tallies:
        said[tally.model][tally.verdict] += tally.decisions
    said.pop(IMPORTED, None)
    for arms in _arms(kind, [trial for trial in _trials(kind) if said.pop(trial.name, None)]):
        for name, (accepted, *_) in arms.items():
            hits = int(accepted.sum())
            said[name].update({Verdict.ACCEPT: hits, Verdict.REJECT: len(accepted) - hits})
    return [
        {"model": name, "decisions": total, "acceptance": msgspec.to_builtins(rate_of(hits, total))}
        for name in sorted(said, key=lambda name: (len(name), name))
        if (total := (hits := said[name][Verdict.ACCEPT]) + said[name][Verdict.REJECT])
    ]


def _arms(kind: LearningKind, tests: list[Trial]) -> Iterator[dict[str, tuple[np.ndarray, ...]]]:
    """For each test, the baseline's and then the candidate's columns: accepted, edited, seconds."""
    decisions = labels_of(kind).filter(In(_MODEL, [trial.name for trial in tests])).order_by("id")
    flags: tuple[Any, ...] = (Q(verdict=Verdict.ACCEPT), Q(correction__isnull=False))
    made: dict[str, list[Any]] = defaultdict(list)
    columns = decisions.values_list("finding__lon", "finding__lat", *flags, "seconds", _MODEL)
    for row in bare(columns) if tests else ():
        made[row[-1]].append(row[:-1])
    for trial in tests:
        rows = np.array(made[trial.name][:MAX_TRIAL_DECISIONS], float).reshape(-1, 5)
        tested = in_share(rows[:, :2], trial.share, trial.secret)
        arms = {name_of(trial.baseline): rows[~tested], trial.candidate.name: rows[tested]}
        yield {name: (arm[:, 2] == 1, arm[:, 3] == 1, arm[:, 4]) for name, arm in arms.items()}


def _time(hour: str) -> str:
    return f"{hour.replace(' ', 'T')}:00:00Z"
