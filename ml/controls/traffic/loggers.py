"""What a GPS logger makes of a drive."""

from dataclasses import dataclass

import numpy as np
from scipy.signal import lfilter

from ml.controls.streets import Streets
from ml.controls.traffic.driving import Legs
from ml.geo.projection import Floats
from ml.geo.tracks.points import Tracks
from ml.geo.vectors import left, unit

_START = 1_750_000_000.0
_LANE_M, _CORNER_M, _DRIFT_S = 2.0, 4.0, 25


@dataclass(frozen=True)
class Fleet:
    interval_s: float = 3
    noise_m: float = 3
    drops_standing: bool = False
    """Whether the logger is silent while the vehicle stands."""

    @classmethod
    def drawn(cls, rng: np.random.Generator) -> "Fleet":
        interval = rng.choice([1, 1, 2, 3, 4, 5, 6, 8, 10, 10])
        return cls(float(interval), rng.uniform(1.5, 9), bool(rng.random() < 0.5))


def record(
    streets: Streets,
    legs: Legs,
    motion: tuple[Floats, Floats],
    fleet: Fleet,
    rng: np.random.Generator,
) -> Tracks:
    time = np.arange(0, motion[0][-1], fleet.interval_s)
    mileage = np.interp(time, *motion)
    behind, ahead = (_place(streets, legs, mileage, side * _CORNER_M) for side in (-1, 1))
    right = left(unit(behind - ahead))
    memory = np.exp(-fleet.interval_s / _DRIFT_S)
    drift = lfilter([np.sqrt(1 - memory**2)], [1, -memory], rng.normal(size=right.shape), axis=0)
    noise = fleet.noise_m * (drift + rng.uniform(0.02, 0.3) * rng.normal(size=right.shape))
    lon, lat = streets.network.plane.degrees((behind + ahead) / 2 + _LANE_M * right + noise).T
    tracks = Tracks.of(trip=legs.trip[legs.at(mileage)], time=_START + time, lon=lon, lat=lat)
    moved = np.diff(mileage, prepend=-np.inf) > rng.uniform(0.5, 4)
    return tracks.select(moved) if fleet.drops_standing else tracks


def _place(streets: Streets, legs: Legs, mileage: Floats, shift: float) -> Floats:
    """The point of the street a little before or after each mileage, within the same trip."""
    own, leg = legs.at(mileage), legs.at(mileage + shift)
    leg = np.where(legs.trip[leg] == legs.trip[own], leg, own)
    link = legs.link[leg]
    return streets.point_at(link, streets.length[link] - legs.end[leg] + mileage + shift)
