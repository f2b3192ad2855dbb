"""Where the map's controls differ from what the traces show."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress

import numpy as np

from ml.controls.approaches import CONTROLS, ENOUGH_PASSES, SIGNAL, Approach, Control
from ml.controls.corrections import Correction, Signposting
from ml.controls.reasons import kind_of, proposal_label, reason, title
from ml.controls.streets import Streets
from ml.controls.verdicts import say_of
from ml.errors import EditRefused
from ml.findings import Finding, Proposal, fingerprint, surest_first
from ml.graph.edits import apply
from ml.graph.map import Map

TRUST_IN_MAP = 4.0
"""A mapper saw the sign: the odds of a control that the map has are raised by this much."""
_LEAST_ALTERNATIVE = 0.1
_BUSY_PASSES = 400
_HOLD_UP = {"signal": 1.0, "stop": 0.6, "yield": 0.3, "none": 0.0}

Labels = dict[int, Control]
Option = tuple[Labels, float]
"""A control for each of some links, and the chance that it is right."""


def compare(map_: Map, approaches: Sequence[Approach]) -> list[Finding]:
    """The missing, wrong and removed controls, the most confident first."""
    streets = Streets(map_)
    seen: dict[int, dict[int, Approach]] = defaultdict(dict)
    for approach in approaches:
        if approach.label != "unknown":
            link = streets.find(approach.node, approach.bearing)
            if link is not None and not streets.inner[link]:
                seen[int(streets.junction[link])][link] = approach
    findings = [
        f for number, arms in seen.items() for f in _Junction(streets, number, arms).faults()
    ]
    return surest_first(findings)


class _Junction:
    def __init__(self, streets: Streets, number: int, seen: dict[int, Approach]) -> None:
        self.streets, self.seen, self.posts = streets, seen, Signposting(streets, number)
        self.mapped = self.posts.controls
        self.chances = {link: self._weighed(link) for link in seen}
        say = say_of(np.array([approach.passes for approach in seen.values()]))
        self.signal = float(np.average([c[SIGNAL] for c in self.chances.values()], weights=say))
        self.best = {link: self._likeliest_sign(link) for link in seen}

    def faults(self) -> Iterator[Finding]:
        for confidence, options in self._suspicions():
            passes = sum(self.seen[link].passes for link in options[0][0] if link in self.seen)
            if passes < ENOUGH_PASSES:
                continue
            if proposals := [p for option in options for p in self._proposal(*option)]:
                yield self._finding(confidence, options[0][0], proposals)

    def _suspicions(self) -> Iterator[tuple[float, list[Option]]]:
        """One for a control of the whole junction, or else one for each approach that differs."""
        has_signals = "signal" in self.mapped.values()
        if self.signal >= 0.5:
            if not has_signals and not any(self._may_have(k, "signal") for k in self.mapped):
                yield self.signal, [(dict.fromkeys(self.mapped, "signal"), self.signal)]
            return
        differing = [link for link in self.seen if self._differs(link)]
        chance = {link: self._chance(link, self.best[link]) for link in self.seen}
        mean, labels = float(np.mean(list(chance.values()))), {k: self.best[k] for k in differing}
        all_stop = len(self.seen) == len(self.mapped) and set(self.best.values()) == {"stop"}
        if has_signals:
            none: Labels = {k: "none" for k, control in self.mapped.items() if control == "signal"}
            yield 1 - self.signal, [(none | labels, mean)]
        elif len(differing) > 1 and (all_stop or self._share_a_sign(differing)):
            doubts = [1 - self._chance(link, self.mapped[link]) for link in differing]
            yield float(np.mean(doubts)), [(labels, mean)]
        else:
            for link in differing:
                yield 1 - self._chance(link, self.mapped[link]), self._options(link)

    def _options(self, link: int) -> list[Option]:
        others = [c for c in CONTROLS if c not in ("signal", self.mapped[link], self.best[link])]
        likely = [c for c in others if self._chance(link, c) >= _LEAST_ALTERNATIVE]
        return [({link: c}, self._chance(link, c)) for c in (self.best[link], *likely)]

    def _differs(self, link: int) -> bool:
        best, mapped = self.best[link], self.mapped[link]
        implied = {best, mapped} == {"yield", "none"} and self._is_roundabout()
        if (mapped, best) == ("yield", "none") and (self.seen[link].slowed or 0) > 0.5:
            return False  # traffic that slows for a turn looks the same with the sign or without
        sure = self._chance(link, mapped) < 0.5 or mapped == "signal"
        return best != mapped and sure and not implied and not self._may_have(link, best)

    def _may_have(self, link: int, control: Control) -> bool:
        return any(sign.control == control for sign in self.posts.signs[link])

    def _share_a_sign(self, links: list[int]) -> bool:
        return all(any(sign.shared for sign in self.posts.signs[link]) for link in links)

    def _is_roundabout(self) -> bool:
        nodes = (self.streets.map.nodes[node].tags for node in self.posts.nodes)
        return any(tags.get("highway") == "mini_roundabout" for tags in nodes) or any(
            self.streets.tags(link).get("junction") in ("roundabout", "circular")
            for link in self.mapped
        )

    def _weighed(self, link: int) -> np.ndarray:
        trusted = [TRUST_IN_MAP if c == self.mapped[link] != "none" else 1 for c in CONTROLS]
        odds = np.array([self.seen[link].chances.get(c, 0) + 1e-6 for c in CONTROLS]) * trusted
        return odds / odds.sum()

    def _chance(self, link: int, control: Control) -> float:
        return float(self.chances[link][CONTROLS.index(control)])

    def _likeliest_sign(self, link: int) -> Control:
        return max((c for c in CONTROLS if c != "signal"), key=lambda c: self._chance(link, c))

    def _proposal(self, labels: Labels, confidence: float) -> Iterator[Proposal]:
        map_, arms = self.streets.map, self.posts.arms_for(labels)
        with suppress(EditRefused):
            edits = self.posts.edits(arms)
            if apply(map_, edits, map_.unused_ids()):
                correction = Correction(
                    next(iter(self.seen.values())).junction, tuple(arms.values())
                )
                label = proposal_label(list(labels.values()))
                yield Proposal.of(map_, edits, label, round(confidence, 4), correction)

    def _finding(self, confidence: float, labels: Labels, proposals: list[Proposal]) -> Finding:
        streets, links = self.streets, list(labels)
        had, should = [self.mapped[link] for link in links], list(labels.values())
        whole = len(links) > 1 or "signal" in had + should
        nodes = self.posts.nodes if whole else [self.seen[links[0]].node]
        marks = np.array([(n.lon, n.lat) for n in map(streets.map.nodes.__getitem__, nodes)])
        arm = "" if whole else round(streets.bearing[links[0]] / 15) % 24
        lon, lat = marks[0].tolist()
        names = [streets.tags(link).get("name", "") for link in (*links, *self.mapped)]
        seen = [self.seen[link] for link in links if link in self.seen]
        return Finding(
            kind=kind_of(had, should),
            lon=lon,
            lat=lat,
            title=title(had, should, names, whole),
            reason=reason(had, should, seen),
            confidence=round(confidence, 4),
            fingerprint=fingerprint(f"control {'signal' in should} {arm}", marks),
            proposals=proposals,
            effect=self._effect(links, had + should, seen),
        )

    def _effect(self, links: list[int], controls: list[Control], seen: list[Approach]) -> float:
        """How much traffic it concerns, by class or by count, times how long it holds that up."""
        passes = sum(approach.passes for approach in seen)
        busy = max(self.streets.rank[links].max() / 9, min(passes / _BUSY_PASSES, 1))
        return round(float(busy * max(_HOLD_UP[control] for control in controls)), 2)
