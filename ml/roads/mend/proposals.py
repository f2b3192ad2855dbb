"""Proposals for each fault: every plan in every shape, the likeliest first."""

from contextlib import suppress
from dataclasses import dataclass
from math import prod

import numpy as np

from ml.errors import EditRefused
from ml.findings import Proposal
from ml.graph.edits import apply
from ml.graph.map import Map
from ml.graph.sketch import Sketch, sketch_edits
from ml.roads.inpaint.holes import Inpainter
from ml.roads.locate.candidates import CROSSING, GAP, JUNCTION
from ml.roads.locate.finder import Scored
from ml.roads.locate.survey import Survey
from ml.roads.mend.holes import Holes
from ml.roads.mend.shapes import INPAINTED, LEARNT, Shape, Shaper
from ml.roads.mend.sketches import Sketcher
from ml.runtime.weights import Weights

MOST_PROPOSALS = 3
TINY_M = 7
"""A link this short needs only a snap."""
_SURE = 0.9
"""A shape this likely gets no second opinion from the inpainter."""

Plan = list[int]


@dataclass(frozen=True)
class Mender:
    curves: Weights
    inpainter: Inpainter | None
    """Asked for another shape wherever the curve network is unsure."""
    inpainter_leads: bool
    """Whether it is always asked, and its shape comes first: someone chose it."""
    most: int

    def propose(
        self, survey: Survey, scored: Scored, faults: list[list[Plan]]
    ) -> list[list[Proposal]]:
        wanted = sorted({index for plans in faults for plan in plans for index in plan})
        shapes = self._shapes(survey, scored, np.array(wanted, int))
        sketcher = Sketcher(survey)
        return [self._best(sketcher, scored, plans, shapes) for plans in faults]

    def _shapes(self, survey: Survey, scored: Scored, wanted: np.ndarray) -> dict[int, list[Shape]]:
        candidates, ends = scored.candidates[wanted], survey.ends
        drawn = scored.table["metres_most"][wanted] > TINY_M
        goals = candidates.goals(ends)
        shapes = {
            index: [
                Shape(
                    "",
                    [
                        np.array([ends.xy[e], goal])
                        for e, goal in zip(tips, to, strict=False)
                        if e >= 0
                    ],
                    1.0,
                )
            ]
            for index, tips, to in zip(
                wanted[~drawn], candidates.ends[~drawn], goals[~drawn], strict=True
            )
        }
        if not drawn.any():
            return shapes
        shaper = Shaper(self.curves, Holes.round(survey.network, ends, candidates[drawn]))
        if self.inpainter:
            from ml.roads.mend.inpainted import inpainted_lines

            asked = (shaper.chances[LEARNT] < _SURE) | self.inpainter_leads
            shaper.add(
                INPAINTED, inpainted_lines(survey.network, shaper.holes, asked, self.inpainter)
            )
        first = INPAINTED if self.inpainter_leads else None
        return shapes | {
            index: shaper.shapes(hole, first) for hole, index in enumerate(wanted[drawn])
        }

    def _best(
        self, sketcher: Sketcher, scored: Scored, plans: list[Plan], shapes: dict[int, list[Shape]]
    ) -> list[Proposal]:
        options: list[tuple[bool, float, int, Plan, list[Shape]]] = []
        for plan in plans:
            rest = [shapes[index][0] for index in plan[1:]]
            for place, shape in enumerate(shapes[plan[0]]):
                likely = min(scored.match[plan]) * prod(part.chance for part in (shape, *rest))
                leads = plan is plans[0] and place == 0 and self.inpainter_leads
                options.append((not leads, -likely, len(options), plan, [shape, *rest]))
        proposals: list[Proposal] = []
        for _, unlikely, _, plan, parts in sorted(options):
            if len(proposals) == self.most or (
                proposals and -unlikely < proposals[0].confidence / 25
            ):
                break
            sketch = Sketch.joined(
                sketcher.sketch(scored.candidates, index, part.lines)
                for index, part in zip(plan, parts, strict=True)
            )
            with suppress(EditRefused):
                proposals.append(
                    proposal_of(sketcher.map, sketch, _label(scored, plan, parts[0]), -unlikely)
                )
        return proposals


def proposal_of(map_: Map, sketch: Sketch, label: str, confidence: float) -> Proposal:
    """The proposal that draws this sketch, or `EditRefused` if it would harm the map."""
    edits = sketch_edits(map_, sketch)
    if not apply(map_, edits, map_.unused_ids()):
        raise EditRefused("The drawing changes nothing.")
    return Proposal.of(map_, edits, label, round(float(confidence), 4), sketch)


def _label(scored: Scored, plan: Plan, shape: Shape) -> str:
    sort = scored.candidates.sort[plan[0]]
    if len(plan) > 1:
        what = "Separate links"
    elif sort == JUNCTION:
        what = f"A junction of {len(shape.lines)} roads"
    else:
        what = {GAP: "Join the ends", CROSSING: "Share a node"}.get(sort, "Join the road")
    return f"{what}: {shape.method}" if shape.method not in ("", LEARNT) else what
