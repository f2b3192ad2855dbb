"""Noticing points that cannot be what their file says that they are."""

import numpy as np

from ml.errors import InputError
from ml.geo.positions import misplaced, off_earth
from ml.geo.projection import Floats
from ml.geo.tracks.motion import Motion
from ml.geo.tracks.options import SPEED_UNITS, Unclear
from ml.geo.tracks.points import Columns, Tracks

MAX_POINTS = 50_000_000
_SAMPLE = 200_000
_AXES = ["lat_column", "lon_column"]
_POSSIBLE = {
    "speed": (0, 1000),
    "bearing": (0, 360),
    "accuracy": (1e-6, np.inf),
    "elevation": (-1000, 100_000),
}
"""Devices write -1, 0 or 9999999 for a value that they lack."""


def placed(columns: Columns, name: str, notes: list[str], crs: str | None = None) -> Tracks:
    """In degrees, without the points that have no position. Uses up `columns`."""
    known = ~np.isnan(columns["lon"]) & ~np.isnan(columns["lat"])
    known &= (columns["lon"] != 0) | (columns["lat"] != 0)
    if crs:
        from ml.geo.crs import Projection

        points = np.column_stack([columns["lon"], columns["lat"]])
        columns["lon"], columns["lat"] = Projection(crs, name).degrees(points).T.copy()
    known &= _on_earth(columns["lon"], columns["lat"], known, name)
    if not known.all():
        notes.append(f"{name}: points without a position were left out: {(~known).sum():,}.")
        for role in columns:
            columns[role] = columns[role][known]
    for role in _POSSIBLE.keys() & columns.keys():
        values, (least, most) = columns[role], _POSSIBLE[role]
        values[(values < least) | (values > most)] = np.nan
    return Tracks.sorting(columns, notes)


def _on_earth(lon: Floats, lat: Floats, known: np.ndarray, name: str) -> np.ndarray:
    """A rare impossible position is a device's way to say that it has none."""
    off = off_earth(lon, lat)
    if (known & off).sum() <= known.sum() // 100 or not (
        fault := misplaced(lon[known], lat[known])
    ):
        return ~off
    if fault.kind == "stray":
        raise InputError(f"{name}: {fault.cause}")
    raise Unclear(fault.cause, *(["crs"] if fault.kind == "projected" else _AXES))


def check_one_vehicle(tracks: Tracks) -> None:
    """Several vehicles read as one leap to and fro."""
    motion = Motion(tracks.select(slice(_SAMPLE)))
    leaps = motion.metres > 30 + 70 * motion.seconds
    turns = motion.east * np.roll(motion.east, 1) + motion.north * np.roll(motion.north, 1) < 0
    zigzags = leaps & turns
    if zigzags.sum() > max(3, 0.1 * len(zigzags)):
        cause = "the points leap to and fro, as if several vehicles were mixed"
        raise Unclear(cause, "trip_column")


def speed_unit(tracks: Tracks, column: str) -> str:
    """The one unit in which the speeds agree with the distances between points."""
    sample = tracks.select(slice(_SAMPLE))
    motion = Motion(sample)
    before, after = np.roll(sample.speed, 1), sample.speed
    steady = (motion.seconds > 0) & (motion.seconds <= 15) & (abs(after - before) < 0.2 * after)
    steady &= (motion.metres > 3) & (motion.metres > motion.seconds)
    if steady.sum() >= 10:
        stated = (before + after)[steady] / 2 * motion.seconds[steady]
        ratios = motion.metres[steady] / stated
        ratio = np.median(ratios[stated >= np.median(stated)])
        for unit, scale in SPEED_UNITS.items():
            if abs(ratio / scale - 1) < 0.05:
                return unit
    raise Unclear(f"the unit of {column} is unknown", "speed_unit", "speed_column")


def check_times(tracks: Tracks, name: str) -> None:
    timed = ~np.isnan(tracks.time)
    if len(tracks) and not timed.any():
        raise InputError(f"{name}: the points have no times, which traces of driving need")
    if timed.sum() > 10 and np.nanmax(tracks.time) - np.nanmin(tracks.time) < 1:
        raise InputError(f"{name}: all times lie within one second, so they are unusable")
    motion = Motion(tracks.select(slice(_SAMPLE)))
    moves = motion.metres > 10
    if (moves & (motion.seconds == 0)).sum() > max(3, moves.sum() / 2):
        raise InputError(
            f"{name}: most points have the same time as the one before, so the times are too "
            "coarse; a spreadsheet may have dropped the seconds"
        )
