"""Findings grouped by the squares of a grid that suits the scale of the map."""

import math
from typing import Any

from django.db.models import Avg, BigIntegerField, Count, F, Max, Min, QuerySet
from django.db.models.functions import Cast, Floor

from ml.graph.elements import Box
from webapp.mapdata.cells import width
from webapp.mapdata.sql import Listed, counted
from webapp.review.models import Finding
from webapp.review.presenting import brief

SQUARE_PIXELS = 56
MAX_SQUARES_ACROSS = 50
_ROWS = 64
"""More than a box has, so that a square's column and row make one number."""


def clusters(findings: QuerySet[Finding], box: Box, zoom: float) -> list[dict[str, Any]]:
    """The grid depends on the zoom and hardly on the box, so that panning keeps the clusters."""
    squeeze = max(math.cos(math.radians(round((box.south + box.north) / 2))), 0.05)
    side = SQUARE_PIXELS * 360 / 256 / 2**zoom
    while max(width(box), (box.north - box.south) / squeeze) > side * MAX_SQUARES_ACROSS:
        side *= 2
    square = Floor(F("lon") / side) * _ROWS + Floor(F("lat") / (side * squeeze))
    squares = list(
        findings.values(square=Cast(square, BigIntegerField())).annotate(
            count=Count("id"),
            first=Min("id"),
            states=Listed("state"),
            sorts=Listed("sort"),
            mean_lon=Avg("lon"),
            mean_lat=Avg("lat"),
            west=Min("lon"),
            south=Min("lat"),
            east=Max("lon"),
            north=Max("lat"),
        )
    )
    singles = Finding.objects.in_bulk([each["first"] for each in squares if each["count"] == 1])
    return [_cluster(each, singles.get(each["first"])) for each in squares]


def _cluster(square: Any, single: Finding | None) -> dict[str, Any]:
    return {
        "lon": square["mean_lon"],
        "lat": square["mean_lat"],
        "count": square["count"],
        "states": counted(square["states"]),
        "sorts": counted(square["sorts"]),
        "bbox": [square[edge] for edge in Box._fields],
        "finding": single and brief(single),
    }
