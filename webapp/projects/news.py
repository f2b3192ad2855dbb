"""What the WebSocket says: a project's jobs, its counts and clashes, and what its team is doing."""

from typing import Any

import msgspec
from django.db.models import F
from django.utils import timezone

from webapp.jobs import services as jobs
from webapp.jobs.api import JobSerializer
from webapp.mapdata.models import Changeset, Project
from webapp.review import areas, queue
from webapp.review.models import State, Verdict
from webapp.review.opinions import BLIND

_MAX_LOCKS = 500
_LATEST = 10


def news_for(project_id: int, roles: set[str]) -> dict[str, str]:
    """The message, as JSON, for each of these roles."""
    project = Project.objects.filter(pk=project_id).first()
    if project is None or not roles:
        return {}
    shared: dict[str, Any] = {
        "counts": queue.progress(project.findings.all()),
        "team": _team(project),
    }
    shared["clashes"] = project.changesets.filter(state=Changeset.State.CLASHING).count()
    news = {}
    for project.role in roles:
        listed = [dict(job) for job in JobSerializer(jobs.listed(project), many=True).data]
        news[project.role] = msgspec.json.encode({"jobs": listed} | shared).decode()
    return news


def _team(project: Project) -> dict[str, Any]:
    locked = project.findings.filter(locked_by__isnull=False, locked_until__gt=timezone.now())
    locks = locked.order_by("locked_until").values(
        "id", "lon", "lat", username=F("locked_by__username")
    )
    taken = areas.held(project).order_by("id").values("id", "box", username=F("user__username"))
    told = project.decisions.exclude(BLIND).exclude(verdict=Verdict.SKIP).filter(undone_at=None)
    place = {name: F(f"finding__{name}") for name in ("title", "lon", "lat")}
    latest = told.order_by("-id").values("id", "finding", "username", "verdict", **place)
    return {
        "locks": list(locks.exclude(state=State.GONE)[:_MAX_LOCKS]),
        "areas": list(taken),
        "decisions": list(latest[:_LATEST]),
    }
