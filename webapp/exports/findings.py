"""Findings as a table or a layer of points."""

import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec
from django.db.models import QuerySet

from ml.errors import InputError
from ml.tables import writing
from webapp.fields import validated
from webapp.mapdata.models import Project
from webapp.review import queue
from webapp.review.models import Finding, State
from webapp.review.presenting import BRIEF_FIELDS
from webapp.review.serializers import FindingFilterSerializer


def matching(project: Project, filters: dict[str, Any]) -> QuerySet[Finding]:
    """`filters` are as the API takes them. A misspelt one is refused, lest all be exported."""
    known = FindingFilterSerializer().fields
    if unknown := filters.keys() - known.keys():
        raise InputError(f"There is no filter {min(unknown)}. The filters are {', '.join(known)}.")
    found = queue.filtered(project, validated(FindingFilterSerializer, filters))
    return found if "state" in filters else found.exclude(state=State.GONE)


def lasting_id(project: Project, finding_id: int) -> str:
    """The same in every export. MapRoulette takes numbers for OpenStreetMap's ids, but no UUID."""
    return str(uuid.uuid5(uuid.NAMESPACE_URL, f"mapmend:{project.created}:{finding_id}"))


def point(project: Project, row: dict[str, Any]) -> dict[str, Any]:
    """The GeoJSON feature for a finding's `BRIEF_FIELDS`."""
    properties = {"finding": row["id"]} | row
    del properties["id"]
    return {
        "type": "Feature",
        "id": lasting_id(project, row["id"]),
        "geometry": {"type": "Point", "coordinates": [properties.pop(n) for n in ("lon", "lat")]},
        "properties": properties,
    }


def write_points(project: Project, findings: QuerySet[Finding], path: Path) -> list[str]:
    features = [point(project, row) for row in _rows(findings)]
    path.write_bytes(msgspec.json.encode({"type": "FeatureCollection", "features": features}))
    return [f"Findings: {len(features):,}."]


def write_table(project: Project, findings: QuerySet[Finding], path: Path) -> list[str]:
    rows = [row.values() for row in _rows(findings)]
    writing.write_table(path, BRIEF_FIELDS, rows)
    return [f"Findings: {len(rows):,}."]


def _rows(findings: QuerySet[Finding]) -> Iterator[dict[str, Any]]:
    return iter(findings.order_by("-confidence", "id").values(*BRIEF_FIELDS))
