"""The road check from end to end: a map in, findings with their proposals out."""

from collections.abc import Iterator
from contextlib import suppress

import msgspec
import numpy as np
from scipy.spatial import KDTree

from ml.errors import EditRefused
from ml.findings import Finding, surest_first
from ml.geo.projection import Floats
from ml.graph.edits import apply
from ml.graph.elements import Box, Change, Key
from ml.graph.map import Map
from ml.graph.network import Network
from ml.graph.sketch import Sketch, sketch_edits
from ml.roads.findings import island_findings, site_findings
from ml.roads.locate.finder import Scored
from ml.roads.locate.grouping import Site, group
from ml.roads.locate.search import find_candidates
from ml.roads.locate.survey import Survey
from ml.roads.options import Options
from ml.runtime.progress import Progress, silent

__all__ = ["MARGIN_M", "Options", "examine", "mend", "propose_in_box", "propose_in_boxes"]

MARGIN_M = 1000
"""A part of a map gives the whole map's findings for all that lies this far inside it."""
DEFAULTS = Options()
_AT_M = 30


def examine(
    map_: Map, options: Options = DEFAULTS, progress: Progress = silent, at: Floats | None = None
) -> list[Finding]:
    """The map's faults, the most certain first. With `at`, those elsewhere may be left out."""
    if "mask" in map_.meta:
        from ml.roads.extracted.findings import examine_mask

        return examine_mask(map_, options, progress)
    findings, mender = [], options.mender()
    for done, network in enumerate(_networks(map_, options)):
        progress(f"Locating faults in {network.name}", done / len(options.networks))
        survey = Survey(network)
        scored = options.finder(network.name).score(survey, find_candidates(network, survey.ends))
        sites = group(scored, options.listed_from)
        progress("Proposing mends", (done + 0.6) / len(options.networks))
        wanted = sites if at is None else _sites_at(at, survey, scored, sites)
        findings += site_findings(survey, scored, wanted, mender)
        findings += island_findings(survey, scored, sites)
    return surest_first(findings)


def propose_in_box(map_: Map, box: Box, options: Options = DEFAULTS) -> Finding | None:
    """The likeliest fault in a box where a person sees one. No rule excuses an end here."""
    return propose_in_boxes(map_, [box], options)[0]


def propose_in_boxes(map_: Map, boxes: list[Box], options: Options) -> list[Finding | None]:
    """The same for each of many boxes, with one survey of the map."""
    if "mask" in map_.meta:
        from ml.roads.extracted.findings import propose_in_mask

        return propose_in_mask(map_, boxes, options)
    found: list[list[Finding]] = [[] for _ in boxes]
    for network in _networks(map_, options):
        survey = Survey(network, explained_too=True)
        candidates = find_candidates(network, survey.ends)
        hubs, tips = (network.plane.degrees(xy).T for xy in (candidates.hub, survey.ends.xy))
        finder, mender = options.finder(network.name), options.mender()
        for box, own in zip(boxes, found, strict=True):
            at_tip = np.append(box.holds(*tips), False)[candidates.ends].any(axis=1)
            scored = finder.score(survey, candidates[box.holds(*hubs) | at_tip], keep_all=True)
            own += site_findings(survey, scored, group(scored, 0)[:1], mender)
    return [max(own, key=lambda finding: finding.confidence, default=None) for own in found]


def mend(map_: Map, findings: list[Finding], min_confidence: float) -> list[Change]:
    """Apply each finding's best proposal if it is sure enough, and return what changed.

    Each is worked out again from its sketch, on the map as the earlier ones left it. One that
    rests on a node that an earlier one moved is left for another run.
    """
    changes: list[Change] = []
    moved: set[Key] = set()
    new_ids = map_.unused_ids()
    for finding in findings:
        if not finding.proposals or finding.proposals[0].confidence < min_confidence:
            continue
        sketch = msgspec.convert(finding.proposals[0].detail, Sketch)
        if moved.isdisjoint(sketch.named()):
            with suppress(EditRefused):
                made = apply(map_, sketch_edits(map_, sketch), new_ids)
                map_.commit(made)
                changes += made
                moved.update(("node", change.id) for change in made if change.type == "node")
    return changes


def _sites_at(lon_lat: Floats, survey: Survey, scored: Scored, sites: list[Site]) -> list[Site]:
    """Those in which some candidate has its hub or an end near one of the places."""
    places, candidates = KDTree(survey.network.plane.metres(lon_lat)), scored.candidates
    at_hub, at_tip = (places.query(xy)[0] <= _AT_M for xy in (candidates.hub, survey.ends.xy))
    near = at_hub | np.append(at_tip, False)[candidates.ends].any(axis=1)
    return [site for site in sites if near[site.members].any()]


def _networks(map_: Map, options: Options) -> Iterator[Network]:
    return (network for name in options.networks if (network := Network(map_, name)).own.any())
