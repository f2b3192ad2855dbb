"""Training examples for the default: holes cut in sheets, with the strokes that ran through them.

A stroke is a road followed straight on through its junctions.
"""

from collections import defaultdict
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
from scipy.ndimage import gaussian_filter1d

from ml.geo.skeleton import centre_lines
from ml.roads.inpaint.canvas import lengths_along, resample
from ml.roads.inpaint.ends import groups_of, rim_of
from ml.roads.inpaint.holes import Hole, Tile
from ml.roads.inpaint.sheets import Sheet, cut_tile, spots_in
from ml.roads.inpaint.strokes.features import MAX_ENDS
from ml.roads.inpaint.strokes.network import DEAD_END, LOOP, POINTS, STEM, THROUGH
from ml.roads.inpaint.strokes.survey import WINDOW_PX, Survey, as_complex, centre_of, survey, unit

HOLE_SIDES_PX = (4, 52, 76)
_MAX_TURN = np.radians(55)
_CONTACT_PX = 2
_AT_JUNCTIONS = 0.3
"""The share of holes that are cut over a junction, as junctions are rarer and harder."""
_AT_BORDERS = 0.1
_STRAIGHTS_KEPT = 0.35


@dataclass(frozen=True)
class Lesson:
    ends: Survey
    groups: np.ndarray
    """For each end, a number that it shares with those of its hole that it is joined to."""
    strokes: np.ndarray
    """Rows of first end, second end and kind. One that runs through is listed both ways."""
    curves: np.ndarray

    def mirrored(self) -> "Lesson":
        return replace(self, ends=self.ends.mirrored(), curves=self.curves.conj())


class Teacher:
    def __init__(self, sheets: list[Sheet]) -> None:
        self.sheets = sheets
        self.strokes: dict[int, _Strokes] = {}

    def lesson(self, holes: int, rng: np.random.Generator) -> Lesson:
        tiles, rims, rows = [], [], []
        groups: list[int] = []
        curves: list[np.ndarray] = []
        while not curves:
            for sheet, spot in spots_in(self.sheets, holes, rng):
                strokes = self._strokes_of(sheet)
                if rng.random() < _AT_JUNCTIONS:
                    spot = strokes.junction_near(spot)
                tile, matrix = cut_tile(sheet, spot, WINDOW_PX, HOLE_SIDES_PX, rng)
                if rng.random() < _AT_BORDERS:
                    tile = _near_border(tile, rng)
                if not 0 < len(ends := rim_of(tile)) <= MAX_ENDS:
                    continue
                found = strokes.through(tile.hole, ends, matrix)
                if _one_straight_road(found) and rng.random() > _STRAIGHTS_KEPT:
                    continue
                for first, second, kind, curve in found:
                    rows.append((len(groups) + first, len(groups) + second, kind))
                    curves.append(curve)
                tiles.append(tile)
                rims.append(ends)
                groups += groups_of(tile, ends)
        points = as_complex(np.array(curves, np.float32))
        return Lesson(survey(tiles, rims), np.array(groups), np.array(rows), points)

    def _strokes_of(self, sheet: Sheet) -> "_Strokes":
        if id(sheet) not in self.strokes:
            self.strokes[id(sheet)] = _Strokes(centre_lines(sheet.cover > 127))
        return self.strokes[id(sheet)]


def _one_straight_road(strokes: list[tuple]) -> bool:
    """The commonest hole by far, and the one with the least to teach."""
    if [kind for _, _, kind, _ in strokes] != [THROUGH, THROUGH]:
        return False
    curve = as_complex(strokes[0][3] - strokes[0][3][0])
    return np.abs((curve * unit(curve[-1]).conj()).imag).max() < 2


def _near_border(tile: Tile, rng: np.random.Generator) -> Tile:
    """Cut off to the right or below, which leaves the points of the tile where they were."""
    right, below = rng.choice([0, 0, int(rng.integers(1, 16)), WINDOW_PX, WINDOW_PX, WINDOW_PX], 2)
    return tile.cropped((WINDOW_PX, WINDOW_PX, right, below))


class _Strokes:
    """A sheet's strokes as one row of points a pixel apart, with a gap after each."""

    def __init__(self, lines: list[np.ndarray]) -> None:
        meeting = defaultdict(list)
        for index, line in enumerate(lines):
            meeting[tuple(line[0])].append(2 * index)
            meeting[tuple(line[-1])].append(2 * index + 1)
        junctions = {point for point, tips in meeting.items() if len(tips) > 2}
        self.junctions = np.array(sorted(junctions)).reshape(-1, 2)
        points, on_junction = [np.full((1, 2), np.nan)], [False]
        for stroke in _chain(lines, _straightest(lines, list(meeting.values()))):
            points += [smooth := _smoothed(stroke), points[0]]
            on_junction += [tuple(stroke[0]) in junctions, *[False] * (len(smooth) - 2)]
            on_junction += [tuple(stroke[-1]) in junctions, False]
        self.points = np.concatenate(points).T.astype(np.float32, order="C")
        self.on_junction = np.array(on_junction)

    def junction_near(self, spot: np.ndarray) -> np.ndarray:
        distances = np.abs(self.junctions - spot).max(axis=1)
        return self.junctions[distances.argmin()] if (distances < 40).any() else spot

    def through(self, hole: Hole, ends: list[np.ndarray], matrix: np.ndarray) -> list[tuple]:
        """The first end, second end, kind and curve of each stroke that enters the hole."""
        centre = centre_of(hole)
        shift = matrix[:, 2:] - [[centre.real], [centre.imag]]
        points = matrix[:, :2].astype(np.float32) @ self.points + shift.astype(np.float32)
        inside = (np.abs(points[0]) < hole.width / 2 + 1) & (
            np.abs(points[1]) < hole.height / 2 + 1
        )
        runs = np.flatnonzero(inside[1:] != inside[:-1]).reshape(-1, 2) + np.array([1, 0])
        rim = as_complex(np.concatenate(ends)) - centre
        owner = np.repeat(np.arange(len(ends)), [len(end) for end in ends])
        gaps = np.abs(as_complex(points.T[runs])[..., None] - rim)
        reached = np.where(gaps.min(axis=2) <= _CONTACT_PX, owner[gaps.argmin(axis=2)], -1)
        found: list[tuple] = []
        for (start, stop), (first, second) in zip(runs.tolist(), reached.tolist(), strict=True):
            through = first != second and min(first, second) >= 0
            if max(first, second) < 0 or stop - start < (1 if through else 4):
                continue
            curve = resample(points.T[start : stop + 1], POINTS)
            if through:
                found += [(first, second, THROUGH, curve), (second, first, THROUGH, curve[::-1])]
            elif first == second:
                found.append((first, first, LOOP, curve))
            else:
                end, tip, way = (first, stop, 1) if first >= 0 else (second, start, -1)
                found.append((end, end, STEM if self.on_junction[tip] else DEAD_END, curve[::way]))
        return found


def _straightest(lines: list[np.ndarray], junctions: list[list[int]]) -> dict[int, int]:
    """Which tip of a line each tip runs on into. Line n has tips 2n and 2n + 1."""
    onward: dict[int, int] = {}
    for tips in junctions:
        arms = {tip: as_complex(lines[tip // 2][:: -1 if tip % 2 else 1][:12]) for tip in tips}
        ways = {tip: unit(arm[-1] - arm[len(arm) // 5]) for tip, arm in arms.items()}
        turns = [(abs(np.angle(-ways[a] * ways[b].conj())), a, b) for a, b in combinations(tips, 2)]
        for turn, a, b in sorted(turns):
            if turn < _MAX_TURN and a not in onward and b not in onward:
                onward[a], onward[b] = b, a
    return onward


def _chain(lines: list[np.ndarray], onward: dict[int, int]) -> list[np.ndarray]:
    strokes, used = [], set()
    for start in sorted(range(2 * len(lines)), key=onward.__contains__):  # rings come last
        parts, tip = [], start
        while tip >= 0 and tip // 2 not in used:
            used.add(tip // 2)
            parts.append(lines[tip // 2][:: -1 if tip % 2 else 1])
            tip = onward.get(tip ^ 1, -1)
        if parts:
            strokes.append(np.concatenate(parts))
    return strokes


def _smoothed(line: np.ndarray) -> np.ndarray:
    even = resample(line, int(lengths_along(line)[-1]) + 2)
    even[1:-1] = gaussian_filter1d(even, 1.5, axis=0, mode="nearest")[1:-1]
    return even
