"""Turning located faults into findings."""

from contextlib import suppress

import numpy as np

from ml.errors import EditRefused
from ml.findings import Finding, Proposal, fingerprint
from ml.geo.projection import Floats
from ml.graph.network import Network
from ml.roads.locate.finder import Scored
from ml.roads.locate.grouping import Site
from ml.roads.locate.islands import Island, find_islands
from ml.roads.locate.reasons import Account, account, island_account
from ml.roads.locate.survey import Survey
from ml.roads.mend.proposals import Mender, proposal_of
from ml.roads.mend.sketches import Sketcher

ISLAND_CONFIDENCE = 0.3
"""An island is a fact, but what it lacks is unknown, so it ranks below faults with a clear mend."""


def site_findings(
    survey: Survey, scored: Scored, sites: list[Site], mender: Mender
) -> list[Finding]:
    proposed = mender.propose(survey, scored, [site.plans(scored) for site in sites])
    findings = []
    for site, proposals in zip(sites, proposed, strict=True):
        best = site.members[0]
        ends, hub = scored.candidates.ends[best], scored.candidates.hub[best]
        marks = survey.ends.xy[ends[ends >= 0]] if ends[0] >= 0 else hub
        told = account(survey, scored, best)
        findings.append(finding_at(survey.network, told, hub, marks, scored.fault[best], proposals))
    return findings


def island_findings(survey: Survey, scored: Scored, sites: list[Site]) -> list[Finding]:
    """The islands that none of the sites would join."""
    best = scored.candidates[np.array([site.members[0] for site in sites], int)]
    tips, edges = best.ends[best.ends >= 0], best.edges[best.edges >= 0]
    joined = np.concatenate([survey.ends.node[tips], survey.network.tail[2 * edges]])
    return [_island_finding(survey, island) for island in find_islands(survey, joined)]


def finding_at(
    network: Network,
    told: Account,
    xy: Floats,
    marks: Floats,
    confidence: float,
    proposals: list[Proposal],
) -> Finding:
    """A finding shown at `xy`, and known again by its `marks`: its ends, or else its place."""
    lon, lat = network.position(xy)
    return Finding(
        **vars(told),
        lon=lon,
        lat=lat,
        confidence=round(float(confidence), 4),
        fingerprint=fingerprint(network.name, network.plane.degrees(marks)),
        proposals=proposals,
        network=network.name,
    )


def _island_finding(survey: Survey, island: Island) -> Finding:
    network, proposals = survey.network, []
    with suppress(EditRefused):
        sketch, label = Sketcher(survey).link(island), "Link to the nearest road"
        proposals.append(proposal_of(network.map, sketch, label, ISLAND_CONFIDENCE / 2))
    tip = network.xy[island.node]
    return finding_at(
        network, island_account(network, island), tip, tip, ISLAND_CONFIDENCE, proposals
    )
