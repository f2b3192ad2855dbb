"""What a junction's controls should be, and the edits that make the map say so."""

from collections.abc import Iterable
from typing import Annotated

import numpy as np
from msgspec import Meta, Struct

from ml.controls.approaches import Control
from ml.controls.mapped import CONTROL_OF, HIGHWAY, REACH_M, controls_of, direction_of, signs_at
from ml.controls.streets import Streets
from ml.errors import EditRefused
from ml.geo.vectors import foot, norm
from ml.graph.edits import AddNode, ChangeWay, Edit, SetTags
from ml.graph.map import Map

MARGIN_M = 150
"""A part of a map needs the roads within this distance of a junction."""
_STOP_LINE_M = 8
_ASIDE_M = 15
_SAME_PLACE_M = 0.75
_CONTROL_KEYS = ("highway", "direction", "stop", "give_way", "traffic_signals")

Position = tuple[Annotated[float, Meta(ge=-180, le=180)], Annotated[float, Meta(ge=-90, le=90)]]


class Arm(Struct, frozen=True, forbid_unknown_fields=True):
    """The control of the approach that arrives at this node on this bearing."""

    node: int
    bearing: Annotated[float, Meta(ge=0, le=360)]
    label: Control
    position: Position | None = None
    """Where its own sign stands, as longitude and latitude. Otherwise that is chosen for it."""


class Correction(Struct, frozen=True, forbid_unknown_fields=True):
    junction: int
    arms: Annotated[tuple[Arm, ...], Meta(min_length=1, max_length=30)]
    """Approaches that are not listed keep their control."""


def correction_edits(map_: Map, correction: Correction) -> list[Edit]:
    """No edits if the map already agrees."""
    streets, wanted = Streets(map_), {}
    for arm in correction.arms:
        link = streets.find(arm.node, arm.bearing)
        if link is None:
            raise EditRefused(
                f"No street arrives at node {arm.node} on a bearing of {arm.bearing:.0f}°."
            )
        if not streets.inner[link]:
            wanted[link] = arm
    junctions = set(streets.junction[list(wanted)].tolist())
    if len(junctions) != 1:
        raise EditRefused("A correction is for the approaches to one junction.")
    return Signposting(streets, junctions.pop()).edits(wanted)


class Signposting:
    """One junction's controls as they are mapped, and the ways to change them."""

    def __init__(self, streets: Streets, junction: int) -> None:
        self.streets = streets
        self.signs = signs_at(streets, junction)
        self.controls = controls_of(self.signs)
        self._sure = {k: [s for s in signs if not s.doubtful] for k, signs in self.signs.items()}
        self._own = {k: [s for s in signs if not s.shared] for k, signs in self._sure.items()}
        self.nodes = sorted(set(streets.network.ids[streets.head[list(self.signs)]].tolist()))

    def arms_for(self, labels: dict[int, Control]) -> dict[int, Arm]:
        """These controls, each with a position if it gets a sign of its own."""
        whole, streets = self._as_a_whole(self.controls | labels), self.streets
        return {
            link: Arm(
                int(streets.network.ids[streets.head[link]]),
                round(float(streets.bearing[link]), 1),
                label,
                None if whole or label == "none" else self._position(link, self._line(link)),
            )
            for link, label in labels.items()
        }

    def edits(self, wanted: dict[int, Arm]) -> list[Edit]:
        final = self.controls | {link: arm.label for link, arm in wanted.items()}
        placed = {
            link: self._snapped(link, arm.position)
            for link, arm in wanted.items()
            if arm.position and arm.label != "none"
        }
        changed = {link for link in final if final[link] != self.controls[link] or link in placed}
        if not changed:
            return []
        if not placed and (control := self._as_a_whole(final)):
            tags = {"highway": HIGHWAY[control]} | ({"stop": "all"} if control == "stop" else {})
            cleared = (
                s.node for signs in self._sure.values() for s in signs if s.control != control
            )
            return self._retagged(cleared, dict.fromkeys(self.nodes, tags))
        shared = {sign.node for link in changed for sign in self._sure[link] if sign.shared}
        changed |= {k for k, signs in self._sure.items() if shared & {s.node for s in signs}}
        added: list[Edit] = []
        tagged: dict[int, dict[str, str]] = {}
        for link in sorted(link for link in changed if final[link] != "none"):
            added += self._put_up(link, final[link], placed.get(link, self._line(link)), tagged)
        own = {sign.node for link in changed for sign in self._own[link]}
        return self._retagged(shared | own, tagged) + added

    def _as_a_whole(self, final: dict[int, Control]) -> Control | None:
        """The control to tag on the junction itself, unless its mappers tag each approach."""
        control, *others = set(final.values())
        taken = (self.streets.map.nodes[node].tags.get("highway", "stop") for node in self.nodes)
        by_arm = any(sign.control == control for signs in self._own.values() for sign in signs)
        if others or by_arm or not all(value in CONTROL_OF for value in taken):
            return None
        all_way = control == "stop" and len(self.nodes) == 1 and len(final) > 1
        return control if all_way or control == "signal" else None

    def _put_up(
        self, link: int, control: Control, metres: float, tagged: dict[int, dict[str, str]]
    ) -> list[Edit]:
        """A new node for the sign, unless one that is free stands there: that goes in `tagged`."""
        streets, network = self.streets, self.streets.network
        key = "traffic_signals:direction" if control == "signal" else "direction"
        for half in streets.half_edges(link)[1:]:
            node = int(network.ids[network.tail[half]])
            free = not streets.map.nodes[node].tags and len(streets.map.ways_at(node)) == 1
            ours = any(sign.node == node for sign in self._own[link])
            if abs(streets.offset[half] - metres) < _SAME_PLACE_M and (free or ours):
                tagged[node] = {"highway": HIGHWAY[control], key: direction_of(half)}
                return []
        half = streets.half_edge_at(np.array(link), np.array(metres))
        length = float(network.length[half // 2])
        clear = min(_SAME_PLACE_M, length / 2)
        metres = streets.offset[half] + np.clip(
            metres - streets.offset[half], clear, length - clear
        )
        first, second = network.ids[network.tail[[half & ~1, half | 1]]].tolist()
        tags = {"highway": HIGHWAY[control], key: direction_of(int(half))}
        name = f"sign{list(self.signs).index(link) + 1}"
        return [
            AddNode(name, *self._position(link, metres), tags),
            ChangeWay(network.way_id(int(half) // 2), (first, second), (first, name, second)),
        ]

    def _retagged(self, cleared: Iterable[int], tagged: dict[int, dict[str, str]]) -> list[Edit]:
        edits: list[Edit] = []
        for node in sorted({*cleared, *tagged}):
            old, new = self.streets.map.nodes[node].tags, tagged.get(node, {})
            stale = old.get("highway") not in (None, new.get("highway"))
            gone = [key for key in old if stale and key.split(":")[0] in _CONTROL_KEYS]
            tags = {k: v for k, v in (dict.fromkeys(gone) | new).items() if v != old.get(k)}
            edits += [SetTags("node", node, tags)] if tags else []
        return edits

    def _line(self, link: int) -> float:
        """How far along the approach its sign stands, or would."""
        if self._own[link]:
            node = self.streets.map.nodes[self._own[link][0].node]
            return self._snapped(link, (node.lon, node.lat))
        length = float(self.streets.length[link])
        return length - min(_STOP_LINE_M, length / 3)

    def _snapped(self, link: int, position: tuple[float, float]) -> float:
        streets, network = self.streets, self.streets.network
        halves, point = streets.half_edges(link), network.plane.metres(position)
        starts = network.xy[network.tail[halves]]
        feet = foot(point, starts, network.xy[network.head[halves]])
        along = streets.offset[halves] + norm(feet - starts)
        apart = np.where(streets.length[link] - along <= REACH_M + 0.1, norm(feet - point), np.inf)
        if not apart.min() <= _ASIDE_M:
            raise EditRefused(
                f"The sign must stand on its approach, within {REACH_M} m of the junction."
            )
        return float(along[apart.argmin()])

    def _position(self, link: int, metres: float) -> tuple[float, float]:
        xy = self.streets.point_at(np.array(link), np.array(metres))
        return self.streets.network.position(xy)
