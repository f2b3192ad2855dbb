"""Drives as straight steps in a map's metres, and who passes where."""

from dataclasses import dataclass

import numpy as np
import shapely
from scipy.spatial import KDTree

from ml.arrays import Columns
from ml.geo.projection import Floats
from ml.geo.tracks.points import Tracks
from ml.geo.vectors import cross, dot, left, mileage, norm, resampled, unit
from ml.graph.network import Ints, Network
from ml.roads.evidence.extent import Extent

_LONGEST_M, _LONGEST_S = 150, 30
"""Where a car went between fixes further apart is anyone's guess."""
_SHORTEST_M = 8
"""Fixes closer together than this say more about noise than about direction."""
_CORNER = np.cos(np.radians(20))
_ALONG = np.cos(np.radians(30))
_JUNCTIONS_FOR_OUTLINE = 100
GATE_M = 12
"""How far to each side of a line a trip still counts as on it."""


@dataclass(frozen=True)
class Passes:
    """One row for each trip at each gate that it passes, in the order of the gates."""

    gate: Ints
    trip: Ints
    offset: Floats
    """Metres to the left of the gate's middle."""


@dataclass(frozen=True)
class Steps(Columns):
    start: Floats
    end: Floats
    trip: Ints

    @classmethod
    def of(cls, drives: Tracks, network: Network, extent: Extent) -> "Steps":
        """Those within the area that the map covers."""
        outline, first = _outline(network), 0
        parts = [cls(np.zeros((0, 2), "f4"), np.zeros((0, 2), "f4"), np.zeros(0, int))]
        for batch in drives.batches():
            inside = extent.holds(np.column_stack([batch.lon, batch.lat]))
            if inside.any():
                part = _steps(batch.select(np.isin(batch.trip, batch.trip[inside])), network, first)
                parts.append(part[shapely.contains_xy(outline, part.middle)] if outline else part)
            first += batch.trips
        return cls.joined(parts)

    @classmethod
    def along(cls, network: Network) -> "Steps":
        """As if each edge of the roads were a trip."""
        tails, heads = network.xy[network.tail[::2]], network.xy[network.head[::2]]
        return cls(tails, heads, np.arange(len(tails)))

    @property
    def middle(self) -> Floats:
        return (self.start + self.end) / 2

    def passes(self, points: Floats, directions: Floats, reach: float = GATE_M) -> Passes:
        """Through a gate at each point, with or against its direction."""
        across = reach * left(directions)
        gates = shapely.STRtree(
            shapely.linestrings(np.stack([points - across, points + across], 1))
        )
        radii = norm(self.end - self.start) / 2 + reach
        apart, _ = KDTree(points).query(self.middle, distance_upper_bound=radii.max(initial=reach))
        near = self[apart <= radii]
        pairs = [np.zeros((2, 0), int)]
        for first in range(0, len(near.trip), 50_000):
            ends = np.stack([e[first : first + 50_000] for e in (near.start, near.end)], axis=1)
            pairs.append(gates.query(shapely.linestrings(ends), "intersects") + np.c_[[first, 0]])
        step, gate = np.concatenate(pairs, axis=1)
        along = abs(dot(unit(near.end - near.start)[step], directions[gate])) > _ALONG
        step, gate = step[along], gate[along]
        _, once = np.unique(gate << 32 | near.trip[step], return_index=True)
        near, gate = near[step[once]], gate[once]
        way = near.end - near.start
        offset = cross(way, near.start - points[gate]) / dot(way, directions[gate])
        return Passes(gate, near.trip, offset)


def gates_on(line: Floats, spacing_m: float) -> tuple[Floats, Floats]:
    """Evenly spaced points from end to end, and the line's direction at each."""
    length = mileage(line)[-1]
    metres = np.linspace(0, length, int(length / spacing_m) + 2)
    behind, points, ahead = (resampled(line, metres + side * spacing_m) for side in (-1, 0, 1))
    return points, unit(ahead - behind)


def _outline(network: Network) -> shapely.Polygon | None:
    """An extract without bounds ends where its junctions do, though its long ways run on."""
    junctions = network.xy[network.degree > 2]
    if network.map.bounds or len(junctions) < _JUNCTIONS_FOR_OUTLINE:
        return None
    return shapely.multipoints(junctions).convex_hull.buffer(GATE_M)


def _steps(drives: Tracks, network: Network, first_trip: int) -> Steps:
    xy = network.plane.metres(np.column_stack([drives.lon, drives.lat])).astype(np.float32)
    marks = mileage(xy.astype(float)) // _SHORTEST_M
    kept = (np.diff(marks, prepend=-1) != 0) | (np.diff(drives.trip, prepend=-1) != 0)
    silent = np.cumsum(np.diff(drives.time, prepend=0) > _LONGEST_S)[kept]
    xy, trip = xy[kept], drives.trip[kept].astype(int) + first_trip
    length, heading = norm(np.diff(xy, axis=0)), unit(np.diff(xy, axis=0))
    same = trip[1:] == trip[:-1]
    usable = same & (length > 3) & (length <= np.where(np.diff(silent), 30, _LONGEST_M))
    straight_on = np.pad((dot(heading[1:], heading[:-1]) > _CORNER) & same[1:] & same[:-1], 1)
    usable &= (length < 25) | (straight_on[1:] | straight_on[:-1])[
        : len(length)
    ]  # else cuts a corner
    return Steps(xy[:-1], xy[1:], trip[1:])[usable]
