"""Other tools' findings, with our mends for them. An entry that comes twice counts once."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import compress
from typing import Any

from ml import findings
from ml.errors import InputError
from ml.geo import reports
from ml.graph.elements import DECIMALS, Box
from webapp.evidence.importer import Importer
from webapp.jobs.runner import Run
from webapp.mapdata.cells import box_round, cells_of, in_box
from webapp.mapdata.rows import batches
from webapp.review import recording
from webapp.review.kind import Kind, kinds_of
from webapp.review.models import Finding, State
from webapp.upstream.grouping import groups_of
from webapp.upstream.models import Report

SLACK_M = 25
"""A fault may lie this far from where it is reported."""
_SAME_SPOT_M = 1
_UNSCORED = 0.2
"""The confidence of a finding that the models see nothing in."""
_SAVED_AT_ONCE = 200
_NOTES = {
    "mended": "With a mend: {:,}. The rest can be drawn.",
    "twins": "Found by the models already: {:,}.",
    "known": "Imported before, and so left as they are: {:,}.",
    "repeated": "Listed twice in the file: {:,}.",
    "placeless": "Left out, since they have no position: {:,}.",
    "outside": "Left out, since they lie outside the map: {:,}.",
}


class FindingsImporter(Importer):
    """Findings join the queue an area at a time, so a second attempt has only the rest to do."""

    label = "Findings"
    hint = "Suspected faults, to get mends for"
    endings = (
        *(".geojson", ".json", ".geojsonl", ".geojsons"),
        *(".geojsonseq", ".jsonl", ".ndjson", ".xml"),
    )
    gradual = True
    is_source = False

    def read(self, run: Run) -> None:
        run.progress("Reading the findings", 0)
        listed = reports.read_reports(self.upload.path)
        placed = [report for report in listed if len(report.points)]
        if not placed:
            raise InputError(f"{self.upload.name}: holds no finding with a position")
        inside = [*compress(placed, self.on_the_map([r.points[0] for r in placed], "findings"))]
        wanted = {report.identity: report for report in inside}
        kind, new = next(iter(kinds_of(self.project).values())), self._new(run, wanted)
        for done, group in _by_area(new):
            run.progress("Proposing mends", done / len(new))
            mends = kind.propose([_box(report) for report in group])
            for batch in batches(zip(group, mends, strict=True), _SAVED_AT_ONCE):
                with run.writing():
                    self._save(kind, batch)
        self._sum_up(
            len(wanted),
            repeated=len(inside) - len(wanted),
            placeless=len(listed) - len(placed),
            outside=len(placed) - len(inside),
        )

    def remove(self) -> None:
        """Its undecided findings go, unless another file lists them too."""
        others = Report.objects.filter(project=self.project, upload__isnull=False)
        alone = self.project.findings.filter(
            reports__upload=self.upload,
            model=recording.IMPORTED,
            state__in=(State.OPEN, State.GONE),
        ).exclude(pk__in=others.exclude(upload=self.upload).values("finding"))
        alone.filter(decisions=None).delete()

    def _new(self, run: Run, wanted: dict[str, reports.Report]) -> list[reports.Report]:
        new = []
        for batch in batches(wanted, 500):
            with run.writing():
                known = self._claim(batch)
            new += [wanted[identity] for identity in batch if identity not in known]
        return new

    def _claim(self, identities: list[str]) -> set[str]:
        """Those that have a finding already. This file is now among those that list it."""
        rows = Report.objects.filter(project=self.project, identity__in=identities)
        known = dict(rows.values_list("identity", "finding"))
        own = set(rows.filter(upload=self.upload).values_list("identity", flat=True))
        self._list({identity: known[identity] for identity in known.keys() - own})
        return set(known)

    def _save(
        self, kind: Kind, batch: list[tuple[reports.Report, findings.Finding | None]]
    ) -> None:
        """A fault that the models have found too keeps its finding, and any verdict."""
        known = self._claim([report.identity for report, _ in batch])
        batch = [(report, mend) for report, mend in batch if report.identity not in known]
        ours = self.project.findings.filter(
            kind=kind.name,
            state__in=(State.OPEN, State.REJECTED, State.FIXED),
            cell__among={int(cells_of([mend.lon, mend.lat])) for _, mend in batch if mend},
        )
        twins = {row.fingerprint: row for row in ours.only("fingerprint", "project")}
        rows, pairs = {}, []
        for report, mend in batch:
            row = twins.get(mend.fingerprint) if mend and _is_at(report, mend) else None
            if (row := row or self._at_the_spot(report)) is None:
                row = Finding(project=self.project, kind=kind.name, box=list(_box(report)))
                pairs.append((row, self._finding(report, mend)))
            rows[report.identity] = row
        recording.save(kind, pairs, recording.IMPORTED)
        self._list({identity: row.pk for identity, row in rows.items()})

    def _at_the_spot(self, report: reports.Report) -> Finding | None:
        """The models' own finding, also if it has been mended since the file was made."""
        ours = self.project.findings.filter(in_box(box_round(report.points[0], _SAME_SPOT_M)))
        ours = ours.exclude(model=recording.IMPORTED).exclude(state=State.GONE)
        return ours.first() if report.linkage else None

    def _list(self, ids: dict[str, int]) -> None:
        Report.objects.bulk_create(
            Report(project=self.project, upload=self.upload, identity=identity, finding_id=id_)
            for identity, id_ in ids.items()
        )

    def _finding(self, report: reports.Report, mend: findings.Finding | None) -> findings.Finding:
        mend = mend if mend and mend.confidence >= recording.SURE_ENOUGH else None
        lon, lat = report.points[0].round(DECIMALS).tolist()
        ours: dict[str, Any] = {"proposals": [], "confidence": _UNSCORED}
        if mend:
            ours = {name: getattr(mend, name) for name in (*ours, "network", "effect")}
        reasons = (report.text, f"Reported in {self.upload.name}.", mend.reason if mend else "")
        return findings.Finding(
            kind=recording.IMPORTED,
            lon=lon,
            lat=lat,
            title=report.title or (mend.title if mend else "Suspected fault"),
            reason=" ".join(filter(None, reasons)),
            fingerprint=f"imported {report.identity}",
            **ours,
        )

    def _sum_up(self, total: int, **counts: int) -> None:
        earlier = Report.objects.filter(project=self.project).exclude(upload=self.upload)
        own = self.upload.reports.exclude(identity__in=earlier.values("identity"))
        new = own.filter(finding__model=recording.IMPORTED)
        counts["mended"] = new.filter(finding__proposals__current=True).distinct().count()
        counts |= {"added": new.count(), "twins": own.count() - new.count()}
        counts["known"] = total - own.count()
        self.upload.details = counts
        self.upload.notes = [
            f"New findings: {counts['added']:,}.",
            *(note.format(counts[what]) for what, note in _NOTES.items() if counts[what]),
        ]


def _box(report: reports.Report) -> Box:
    """A report on tags or buildings must not get the mend of a fault that happens to be near."""
    return box_round(report.points, SLACK_M) if report.linkage else box_round(report.points[0])


def _is_at(report: reports.Report, mend: findings.Finding) -> bool:
    return report.linkage and box_round(report.points[0], SLACK_M).holds(mend.lon, mend.lat)


def _by_area(new: list[reports.Report]) -> Iterator[tuple[int, list[reports.Report]]]:
    """Groups of neighbours, each with how many came before it."""
    by_cell, done = defaultdict(list), 0
    for report in new:
        by_cell[int(cells_of(report.points[0]))].append(report)
    for cells in groups_of(by_cell):
        group = [report for cell in cells for report in by_cell[cell]]
        yield done, group
        done += len(group)
