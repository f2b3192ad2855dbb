"""GPS traces as evidence: trips through a gap support its mend, and trips off the map add roads."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

import numpy as np
from msgspec import structs

from ml.errors import InputError
from ml.findings import Finding, surest_first
from ml.geo.tracks.points import Tracks
from ml.graph.elements import Box
from ml.graph.map import Map
from ml.graph.network import Network
from ml.roads.evidence.extent import Extent
from ml.roads.evidence.missing import Road, missing_roads, reason_for
from ml.roads.evidence.ridges import FEWEST_TRIPS, driven_lines
from ml.roads.evidence.support import TELLS_FROM_M, course_of, joined_nodes, shaped, with_odds
from ml.roads.evidence.traffic import Traffic, traffic_on
from ml.roads.evidence.trips import Steps
from ml.roads.options import LISTED_FROM
from ml.runtime.calibration import chance

TRUST = np.array([0.78, 0.92, -1.9, 1.08, 0.4, -1.08])
"""The weights of a road's scores, as `python -m benchmarks traces` fits them."""
_FEWEST_THROUGH = 2
_CLEAR_PEAK = 1.5
_MOST_ODDS = 50
_OTHER_COURSE_M = 10
"""Traces are often a lane or two off, so only a larger difference changes a mend's shape."""


def with_traces(
    map_: Map, findings: list[Finding], drives: Tracks, area: Box | None = None
) -> list[Finding]:
    """The findings as the drives leave them, and the roads that they show and the map lacks.

    `area` is what `map_` covers, if it is a part of a map.
    """
    network = Network(map_)
    if not len(network.xy):
        return findings
    extent = Extent.of(network, area)
    steps = Steps.of(drives, network, extent)
    driven = {f.fingerprint: f for f in _supported(findings, network, steps)}
    findings = [driven.get(finding.fingerprint, finding) for finding in findings]
    roads = [r for r in driven_roads(network, steps, extent) if r.finding.confidence >= LISTED_FROM]
    findings = _merged(findings, set(driven), roads, network)
    return surest_first(findings)


def _merged(
    findings: list[Finding], driven: set[str], roads: list[Road], network: Network
) -> list[Finding]:
    """A road between a finding's own dead ends shapes its mend. One that leads elsewhere wins."""
    results = {finding.fingerprint: finding for finding in findings}
    ends = {f.fingerprint: network.dead_ends.intersection(joined_nodes(f)) for f in findings}
    owners = {node: key for key in reversed(ends) for node in ends[key]}
    for road in roads:
        keys = [key for key in dict.fromkeys(map(owners.get, road.dead_ends)) if key in results]
        if _is_drawn(road, [results[key] for key in keys], network):
            continue
        sure = road.finding.confidence >= 0.5
        if sure and len(keys) == 1 and ends[keys[0]] == set(road.dead_ends):
            mended = shaped(results[keys[0]], road.finding, network)
            said = "" if keys[0] in driven else f" {road.finding.reason}"
            results[keys[0]] = structs.replace(mended, reason=mended.reason + said)
            continue
        for key in set(keys) - driven:
            if sure and road.finding.confidence > min(results[key].confidence, 0.9):
                del results[key]  # a guess at where a dead end leads, which the trips correct
        results[road.finding.fingerprint] = road.finding
    return list(results.values())


def bounds_of(map_: Map, name: str) -> Box | None:
    """Where traces must reach to say anything about this map."""
    if not map_.meta.get("mask", {}).get("placed", True):
        raise InputError(f"{name}: traces need a map with a georeference, as a GeoTIFF has")
    network = Network(map_)
    return Extent.of(network, None).boxes[0] if len(network.xy) else None


def driven_roads(network: Network, steps: Steps, extent: Extent) -> Iterator[Road]:
    seen = Network(driven_lines(steps, network), plane=network.plane)
    roads = list(missing_roads(network, seen, extent, "the traces")) if len(seen.xy) else []
    courses = [course_of(road.finding.proposals[0], network) for road in roads]
    for road, traffic in zip(roads, traffic_on(courses, network, steps), strict=True):
        if traffic.through >= FEWEST_TRIPS:
            yield _judged(road, traffic)


def _is_drawn(road: Road, findings: list[Finding], network: Network) -> bool:
    """Whether the best proposal of one of these findings has it already."""
    course = course_of(road.finding.proposals[0], network)
    return any(
        course_of(finding.proposals[0], network).buffer(_OTHER_COURSE_M).covers(course)
        for finding in findings
    )


def _judged(road: Road, traffic: Traffic) -> Road:
    """Among tall buildings traces stray in numbers, but they do not keep to one line."""
    scores = [
        np.log(min(traffic.through, 100)),
        np.log(traffic.peak),
        traffic.spread_m / 5,
        road.joins > 1,
        min(len(road.dead_ends), 2),
    ]
    confidence = round(float(chance(np.array([scores]), TRUST)[0]), 4)
    finding = structs.replace(
        road.finding,
        confidence=confidence,
        reason=reason_for(f"{traffic.through:,} trips drove along", road.length_m, road.joins),
        proposals=[structs.replace(road.finding.proposals[0], confidence=confidence)],
    )
    return replace(road, finding=finding, scores=scores)


def _supported(findings: list[Finding], network: Network, steps: Steps) -> Iterator[Finding]:
    """Those that trips drove through. Their absence says nothing: most streets have none."""
    courses = [course_of(proposal, network) for f in findings for proposal in f.proposals]
    counts = (
        traffic.through * (course.length >= TELLS_FROM_M and traffic.peak >= _CLEAR_PEAK)
        for course, traffic in zip(courses, traffic_on(courses, network, steps), strict=True)
    )
    for finding in findings:
        trips = list(islice(counts, len(finding.proposals)))
        if max(trips, default=0) >= _FEWEST_THROUGH:
            odds = [float(np.clip(2 * count - 1, 1, _MOST_ODDS)) for count in trips]
            yield with_odds(finding, odds, f" {max(trips):,} trips drove through.")
