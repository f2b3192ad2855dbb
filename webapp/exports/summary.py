"""What the Export page says of the edits: how many are ready, and what is held back and why."""

from collections import Counter
from typing import Any

from webapp.accounts.access import Role, allows
from webapp.exports.outgoing import Edit, Outgoing, Reason
from webapp.exports.packing import merged
from webapp.mapdata.models import Project
from webapp.review.models import Finding, State

LISTED = 50
"""How many edits are named for each reason."""
_NAMED = ("finding", "title", "detail")


def summary(project: Project) -> dict[str, Any]:
    outgoing, admin = Outgoing(project), allows(project, Role.ADMIN)
    held = {
        why: (
            len(edits),
            [(e.finding, e.title, _detail(outgoing, e, admin)) for e in edits[:LISTED]],
        )
        for why, edits in outgoing.held.items()
    }
    held[Reason.SECOND_REVIEW] = _awaiting_review(project)
    return {
        "ready": {"edits": len(outgoing.ready), "changes": len(merged(outgoing.ready))},
        "held": [
            {"reason": why.value, "label": why.label, "count": count}
            | {"edits": [dict(zip(_NAMED, edit, strict=True)) for edit in named]}
            for why, (count, named) in held.items()
            if count
        ],
        "sources": _sources(outgoing) if admin else [],
    }


def _awaiting_review(project: Project) -> tuple[int, list[tuple[int, str, str]]]:
    """All of them, since naming only those that were accepted would give the verdict away."""
    waiting = project.findings.filter(state=State.OPEN, opinions__gt=0)
    ids = sorted(waiting.values_list("id", flat=True))
    named = Finding.objects.filter(pk__in=ids[:LISTED]).order_by("id").values_list("id", "title")
    return len(ids), [(id_, title, "") for id_, title in named]


def _detail(outgoing: Outgoing, edit: Edit, admin: bool) -> str:
    """Only admins see the names of uploads."""
    if edit.reason is not Reason.EVIDENCE:
        return edit.detail
    unmarked = [outgoing.sources[id_] for id_ in outgoing.sources.unmarked(edit.sources)]
    names = dict.fromkeys(source.name if admin else source.type for source in unmarked)
    return f"It rests on: {', '.join(names)}."


def _sources(outgoing: Outgoing) -> list[dict[str, Any]]:
    sources = outgoing.sources
    used = Counter(id_ for edit in outgoing.edits if edit.batch is None for id_ in edit.sources)
    return [
        {name: getattr(sources[id_], name) for name in ("name", "type", "licence", "credit")}
        | {"source": id_, "edits": used[id_], "usable": id_ in sources.marks}
        | {"marked_by": sources.marks[id_].username if id_ in sources.marks else ""}
        for id_ in dict.fromkeys([*sources.present, *used])
    ]
