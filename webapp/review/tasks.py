"""The jobs that make findings."""

from functools import cache, partial
from typing import Any

from django.utils import timezone
from msgspec.structs import replace

from ml import findings
from ml.graph.edits import basis, named
from ml.graph.elements import Box
from ml.runtime.progress import silent
from webapp.jobs.runner import Run
from webapp.mapdata import parts
from webapp.mapdata.blocks import blocks
from webapp.mapdata.cells import box_round
from webapp.mapdata.changesets import map_of, writing
from webapp.review import recording
from webapp.review.freshness import NEIGHBOUR_M
from webapp.review.kind import Kind, kind_of, kinds_of
from webapp.review.models import Finding, State


def run_kinds(run: Run, only: str | None = None) -> None:
    """Examine the whole map. Where it is large, each block is a job, so that workers share it."""
    work: list[dict[str, Any]] = [
        {"kind": name, "box": box}
        for name, kind in kinds_of(run.project).items()
        if only in (None, name) and (layers := kind.layers())
        for box in blocks(layers)
    ]
    if not work:
        run.finish({"found": 0, "new": 0})
    elif len(work) == 1:
        examine_block(run, **work[0])
    else:
        run.split("block", f"Examining the map in {len(work)} parts", work)


def examine_block(run: Run, kind: str, box: list[float]) -> None:
    examiner, began = kind_of(run.project, kind), timezone.now()
    examiner.prepare(Box(*box), run)
    found = examiner.locate(Box(*box), run.progress)
    with writing(run.project):
        run.finish(recording.record_area(examiner, Box(*box), found, began))


def propose_in_box(run: Run, kind: str, box: list[float]) -> None:
    proposer = kind_of(run.project, kind)
    (new,) = proposer.propose([Box(*box)])
    with writing(run.project):
        run.finish({"finding": new and recording.record_drawn(proposer, Box(*box), new).pk})


def remake_findings(run: Run, ids: list[int]) -> None:
    """Look again at findings whose surroundings have changed. One look may serve several."""
    kind_named = cache(partial(kind_of, run.project))
    waiting = run.project.findings.filter(
        state__in=[State.OPEN, State.GONE], revised__lte=timezone.now()
    )
    for id_ in ids:
        if finding := waiting.filter(pk=id_).first():
            _remake(kind_named(finding.kind), finding)


def _remake(kind: Kind, finding: Finding) -> None:
    """The look takes in its neighbourhood, since a half-mended fault may now lie elsewhere."""
    latest = kind.project.changesets.order_by("id").values_list("id", flat=True)
    before, began = latest.last(), timezone.now()
    box = box_round([finding.lon, finding.lat], NEIGHBOUR_M)
    if finding.box is None:
        found = kind.locate(box, silent)
    else:
        found = [new for new in kind.propose([Box(*finding.box)]) if new]
    with writing(kind.project):
        if latest.last() == before:
            found = [_without_stale(kind, new, box) for new in found]
        if finding.box is None:
            recording.record_area(kind, box, found, began)
        elif finding.model == recording.IMPORTED:
            recording.renew_imported(kind, finding, found[0] if found else None)
        elif found:
            recording.save(kind, [(finding, found[0])])
        else:
            recording.close([finding])


def _without_stale(kind: Kind, new: findings.Finding, box: Box) -> findings.Finding:
    """A proposal that reaches beyond the part that it was made on would be stale for ever."""
    if not box.holds(new.lon, new.lat):
        return new
    part = parts.around(map_of(kind.project), named([e for p in new.proposals for e in p.edits]))
    return replace(new, proposals=[p for p in new.proposals if basis(part, p.edits) == p.basis])
