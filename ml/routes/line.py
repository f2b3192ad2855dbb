"""A route as evenly spaced points, with the faults of its recording taken out."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike

from ml.errors import InputError
from ml.geo.positions import SWAPPED, seem_swapped
from ml.geo.projection import Floats, Plane, metres_per_degree, wrap
from ml.graph.elements import Box

if TYPE_CHECKING:
    from ml.geo.tracks.points import Tracks

STEP_M = 20.0
MAX_STEPS = 5000
"""Routes of over 100 km take longer steps."""
MAX_FILE_BYTES = 64 * 2**20
LENGTHS_M = (50, 5_000_000)
_LEAP_M = 200
_ALIKE_DEGREES = 3
_SAME_WAY_M = 100
_STEEPEST = 1.0
_SPIKE_STEPS, _SMOOTHING_STEPS = 7, 5


@dataclass(frozen=True, eq=False)
class Line:
    places: Floats
    """Longitude and latitude."""
    heights: Floats
    """Metres. Known throughout, or NaN throughout."""
    step: float
    """Metres from one point to the next."""

    @classmethod
    def through(
        cls, places: ArrayLike, name: str, heights: ArrayLike = np.nan, breaks: ArrayLike = False
    ) -> "Line":
        """Nobody travelled the way to a point that `breaks` marks, so it has no length."""
        places = np.reshape(places, (-1, 2))
        places = np.column_stack([np.unwrap(places[:, 0], period=360), places[:, 1]])
        kept = ~_leaps(places)
        parts = np.cumsum(np.broadcast_to(breaks, len(kept)))[kept]
        places, heights = places[kept], np.broadcast_to(heights, len(kept))[kept]
        along = np.r_[0, np.cumsum(_metres(places[:-1], places[1:]) * (np.diff(parts) == 0))]
        if not LENGTHS_M[0] <= along[-1] <= LENGTHS_M[1]:
            limits = f"from {LENGTHS_M[0]} m to {LENGTHS_M[1] // 1000:,} km"
            raise InputError(f"{name}: is {along[-1]:,.0f} m long; a route is {limits} long")
        even = np.linspace(0, along[-1], min(math.ceil(along[-1] / STEP_M), MAX_STEPS) + 1)
        lon, lat = (np.interp(even, along, axis) for axis in places.T)
        line = cls(np.column_stack([wrap(lon), lat]), np.full(len(even), np.nan), float(even[1]))
        recorded = np.where(heights == 0, np.nan, heights)  # devices write 0 where they have none
        return line.with_heights(recorded, along)

    def with_heights(self, heights: Floats, along: Floats | None = None) -> "Line":
        """Voids are bridged, and spikes and jumps removed. Mostly void heights are not used."""
        known = np.isfinite(heights)
        if known.mean() < 0.5:
            return self
        along = self.along if along is None else along
        level = np.median(
            _windows(np.interp(self.along, along[known], heights[known]), _SPIKE_STEPS), axis=1
        )
        rises = np.diff(level, prepend=level[0])
        joined = np.cumsum(np.where(abs(rises) > _STEEPEST * self.step, 0, rises))
        joined += np.median(level - joined)
        return replace(self, heights=_windows(joined, _SMOOTHING_STEPS, "odd").mean(axis=1))

    def part(self, first: int, last: int) -> "Line":
        return Line(self.places[first : last + 1], self.heights[first : last + 1], self.step)

    @property
    def along(self) -> Floats:
        return self.step * np.arange(len(self.places), dtype=float)

    @property
    def length(self) -> float:
        return self.step * (len(self.places) - 1)


def read_line(path: Path, areas: Sequence[Box] = ()) -> tuple[Line, tuple[str, ...]]:
    """A file of any track format as one route, and the notes on how it was read.

    `areas` are those of the maps at hand. A route may lie off them, but not by being swapped.
    """
    from ml.geo.tracks.reading import MappingNeeded, read_tracks

    if path.is_file() and path.stat().st_size > MAX_FILE_BYTES:
        raise InputError(f"{path.name}: the file of one route may have {MAX_FILE_BYTES >> 20} MB")
    try:
        tracks = read_tracks(path)
    except MappingNeeded as need:
        advice = "save it as GPX, or with only the columns lat, lon and elevation"
        raise InputError(f"{need.file}: {need.cause}; {advice}") from None
    if not len(tracks):
        raise InputError(f"{path.name}: holds no track")
    if _is_swapped(tracks.lon, tracks.lat, areas):
        raise InputError(f"{path.name}: lies on none of the maps; {SWAPPED}")
    notes = tracks.notes
    if (copies := _copies(tracks)).any():
        tracks = tracks.select(~copies)
        notes += (f"{path.name} holds the same route twice; it counts once.",)
    places = np.column_stack([tracks.lon, tracks.lat])
    breaks = tracks.resumed | (np.diff(tracks.trip, prepend=0) != 0)
    return Line.through(places, path.name, tracks.elevation, breaks), notes


def _copies(tracks: "Tracks") -> np.ndarray:
    """The points of untimed trips that run from end to end of the densest, as a GPX plan does."""
    copies = np.zeros(len(tracks), bool)
    if tracks.trips < 2:
        return copies
    import shapely  # most files have one trip, and need not wait for it

    xy = Plane(tracks.lon[0], tracks.lat[0]).metres(np.column_stack([tracks.lon, tracks.lat]))
    trips = np.split(np.arange(len(tracks)), np.flatnonzero(np.diff(tracks.trip)) + 1)
    densest = max(trips, key=len)
    way = shapely.linestrings(xy[np.r_[densest, densest[-1]]])
    for trip in trips:
        apart = np.hypot(*(xy[trip[[0, -1]]] - xy[densest[[0, -1]]]).T).max()
        if trip is not densest and apart < _SAME_WAY_M and np.isnan(tracks.time[trip]).all():
            sample = shapely.points(xy[trip[:: len(trip) // 100 + 1]])
            copies[trip] = shapely.dwithin(way, sample, _SAME_WAY_M).all()
    return copies


def _is_swapped(lon: Floats, lat: Floats, areas: Sequence[Box]) -> bool:
    """Where the two are alike, one person may well walk in both: Cairo swapped is Alexandria."""
    return abs(lon[0] - lat[0]) > _ALIKE_DEGREES and seem_swapped(
        lon, lat, lambda *at: np.any([area.holds(*at) for area in areas], axis=0)
    )


def _metres(starts: Floats, ends: Floats) -> Floats:
    scale = metres_per_degree((starts[:, 1] + ends[:, 1]) / 2)
    return np.linalg.norm((ends - starts) * scale, axis=1)


def _leaps(places: Floats) -> np.ndarray:
    """Single fixes far from both their neighbours, in a track that is otherwise dense."""
    leaps = np.zeros(len(places), bool)
    if len(places) > 10:
        steps, shortcuts = _metres(places[:-1], places[1:]), _metres(places[:-2], places[2:])
        usual = np.maximum(10 * np.median(steps), 5 * shortcuts)
        leaps[1:-1] = np.minimum(steps[:-1], steps[1:]) > np.maximum(usual, _LEAP_M)
    return leaps


def _windows(values: Floats, size: int, ends: str = "even") -> Floats:
    """Even reflection outvotes a spike at an end; odd reflection keeps a slope there."""
    padded = np.pad(values, size // 2, "reflect", reflect_type=ends)  # type: ignore[call-overload]
    return sliding_window_view(padded, size)
