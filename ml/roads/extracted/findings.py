"""The check of a traced map from end to end: breaks to join and false fragments to erase."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

import numpy as np
import shapely
from msgspec.structs import replace
from scipy.cluster.hierarchy import DisjointSet

from ml.errors import EditRefused
from ml.findings import Finding, Proposal, surest_first
from ml.geo.projection import Floats
from ml.geo.vectors import norm
from ml.graph.elements import Box
from ml.graph.map import Map
from ml.graph.network import Ints
from ml.graph.sketch import Sketch
from ml.roads.extracted.choosing import LIKELY, choose
from ml.roads.extracted.features import measure
from ml.roads.extracted.judge import MODEL, Judge
from ml.roads.extracted.reasons import break_account, fragment_account
from ml.roads.extracted.survey import MaskSurvey
from ml.roads.findings import finding_at
from ml.roads.locate.candidates import GAP, JUNCTION
from ml.roads.mend.holes import Holes
from ml.roads.mend.proposals import MOST_PROPOSALS, TINY_M, proposal_of
from ml.roads.mend.sketches import Sketcher
from ml.roads.options import LISTED_FROM, Options
from ml.runtime.progress import Progress, silent

_CLUSTER_M = 25
"""False pieces this close are one finding."""
_MOST_ERASED = 100
_OTHER_PLACE_M = 8


def examine_mask(map_: Map, options: Options, progress: Progress = silent) -> list[Finding]:
    """The most certain first."""
    if not map_.ways:
        return []
    progress("Locating faults", 0)
    check = _Check(map_, options)
    progress("Proposing mends", 0.6)
    links = choose(check.measures, check.chances, options.listed_from)
    findings = check.break_findings(links)
    spared = {piece for link in links for piece in check.measures.link_pieces[link].tolist()}
    spared |= {
        piece
        for link in links
        if check.right[link] >= LIKELY
        for piece in check.survey.crumbs_on(link)
    }
    pieces = [
        piece for piece in np.flatnonzero(check.false >= LIKELY).tolist() if piece not in spared
    ]
    findings += map(check.fragment_finding, check.clusters(pieces))
    return surest_first(findings)


def propose_in_mask(map_: Map, boxes: list[Box], options: Options) -> list[Finding | None]:
    check = _Check(map_, options) if map_.ways else None
    return [_likeliest(check, box) if check else None for box in boxes]


def _likeliest(check: "_Check", box: Box) -> Finding | None:
    """The likeliest link in a box where a person sees a fault, or the pieces wholly inside it."""
    whole, hubs = check.survey.whole, check.survey.candidates.hub
    links = np.flatnonzero(box.holds(*whole.plane.degrees(hubs).T))
    outside = whole.component[~box.holds(*whole.plane.degrees(whole.xy).T)]
    pieces = np.setdiff1d(whole.component, outside)
    found = check.break_findings(links[np.argsort(-check.right[links])[:1]].tolist())
    found += [check.fragment_finding(pieces)] if len(pieces) else []
    return max(found, key=lambda finding: finding.confidence, default=None)


class _Check:
    def __init__(self, map_: Map, options: Options) -> None:
        self.map = map_
        self.most = MOST_PROPOSALS if options.alternatives else 1
        self.survey = MaskSurvey(map_)
        self.measures = measure(self.survey)
        self.inpainter = options.chosen_inpainter()
        self.chances = Judge.of(options.weights(MODEL)).chances(self.measures)
        self.right, self.false = self.chances.right, self.chances.false
        self.sketcher = Sketcher(self.survey)
        self.edges_of = _members(self.survey.piece)
        self.links_at = _members(self.measures.link_ends.ravel() + 1)[1:]

    def break_findings(self, links: list[int]) -> list[Finding]:
        drawn = {link: self.survey.lines_of(link) for link in links}
        if self.inpainter and links:
            from ml.roads.mend.inpainted import inpainted_lines

            network, asked = self.survey.network, self.measures.links["metres_most"][links] > TINY_M
            holes = Holes.round(network, self.survey.ends, self.survey.candidates[np.array(links)])
            for link, lines in zip(
                links, inpainted_lines(network, holes, asked, self.inpainter), strict=True
            ):
                if not np.isnan(lines).any():
                    drawn[link] = lines[: len(drawn[link])]
        return [self._break_finding(link, lines) for link, lines in drawn.items()]

    def _break_finding(self, link: int, lines: Floats) -> Finding:
        candidates = self.survey.candidates
        ends = candidates.ends[link][candidates.ends[link] >= 0]
        proposals = list(islice(self._proposals(link, ends, lines), self.most))
        told = break_account(self.measures, link)
        marks = self.survey.ends.xy[ends]
        return finding_at(
            self.survey.network, told, candidates.hub[link], marks, self.right[link], proposals
        )

    def fragment_finding(self, pieces: Ints) -> Finding:
        whole = self.survey.whole
        points = whole.xy[
            whole.tail[2 * np.concatenate([self.edges_of[piece] for piece in pieces])]
        ]
        middle = points[norm(points - points.mean(axis=0)).argmin()]
        confidence, proposals = self.false[pieces].min(), []
        if len(ways := self._ways_of(pieces.tolist())) <= _MOST_ERASED:
            proposals.append(proposal_of(self.map, Sketch(erased_ways=ways), "Erase", confidence))
        told = fragment_account(self.measures, pieces)
        return finding_at(whole, told, middle, points, confidence, proposals)

    def clusters(self, pieces: list[int]) -> list[Ints]:
        lines = self.survey.whole.lines.geometries
        shapes = np.array(
            [shapely.multilinestrings(lines[self.edges_of[piece]]) for piece in pieces], object
        )
        groups = DisjointSet(range(len(pieces)))
        for one, other in shapely.STRtree(shapes).query(shapes, "dwithin", _CLUSTER_M).T.tolist():
            if groups.subset_size(one) + groups.subset_size(other) <= _MOST_ERASED // 10:
                groups.merge(one, other)
        return [np.array(pieces)[sorted(group)] for group in groups.subsets()]

    def _proposals(self, link: int, ends: Ints, lines: Floats) -> Iterator[Proposal]:
        """The link, then its rivals that lead elsewhere. Each replaces the crumbs along it."""
        candidates = self.survey.candidates
        rivals = np.unique(
            np.concatenate([self.links_at[end] for end in self.survey.claims[ends]]) // 4
        )
        rivals = rivals[
            (self.right[rivals] >= LISTED_FROM / 4) & (self.right[rivals] <= self.right[link])
        ]
        shown: list[int] = []
        for index in (link, *rivals[np.argsort(-self.right[rivals], kind="stable")]):
            if (norm(candidates.hub[shown] - candidates.hub[index]) > _OTHER_PLACE_M).all():
                shown.append(index)
                own = lines if index == link else self.survey.lines_of(index)
                sketch = self.sketcher.sketch(candidates, index, list(own))
                sketch = replace(
                    sketch, erased_ways=self._ways_of(self.survey.crumbs_on(index))[:_MOST_ERASED]
                )
                label = {GAP: "Join the ends", JUNCTION: "A junction"}.get(
                    candidates.sort[index], "Join the road"
                )
                with suppress(EditRefused):
                    yield proposal_of(self.map, sketch, label, self.right[index])

    def _ways_of(self, pieces: list[int]) -> tuple[int, ...]:
        whole = self.survey.whole
        return tuple(
            sorted(
                {whole.way_ids[way] for piece in pieces for way in whole.way[self.edges_of[piece]]}
            )
        )


def _members(labels: Ints) -> list[Ints]:
    """The indices that have each label."""
    return np.split(np.argsort(labels, kind="stable"), np.bincount(labels).cumsum()[:-1])
