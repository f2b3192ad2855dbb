"""Noticing positions that are swapped or projected, for every reader that takes them."""

from collections.abc import Callable
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ml.errors import InputError
from ml.geo.projection import Floats

Holds = Callable[[Floats, Floats], Any]
"""Whether each longitude and latitude lies in some area, as `Box.holds` tells."""

SWAPPED = "latitude and longitude seem to be swapped"


class Misplaced(NamedTuple):
    at: int
    """The first position that is not on Earth."""
    kind: Literal["swapped", "projected", "stray"]
    cause: str


def off_earth(lon: Floats, lat: Floats) -> NDArray[np.bool_]:
    """NaN stands for no position, and is not off."""
    return (lat < -90) | (lat > 90) | (lon < -180) | (lon > 180)


def misplaced(lon: Floats, lat: Floats) -> Misplaced | None:
    if not (off := off_earth(lon, lat)).any():
        return None
    at = int(off.argmax())
    first = f"latitude {lat[at]:.10g}, longitude {lon[at]:.10g}"
    if not off_earth(lat[off], lon[off]).any():
        return Misplaced(at, "swapped", f"{first} is not on Earth; {SWAPPED}")
    if not off_earth(lon[off] / 2, lat[off]).any():
        return Misplaced(at, "stray", f"{first} is past 180°; longitudes go from -180 to 180")
    if off.sum() < np.count_nonzero(~np.isnan(lat)) / 2:
        return Misplaced(at, "stray", f"{first} is not on Earth; correct or remove it")
    return Misplaced(at, "projected", f"{first} is not in degrees; it seems to be projected")


def check_degrees(
    lon_lat: Floats, place_of: Callable[[int], str], advice: str = "convert it to EPSG:4326"
) -> None:
    """`place_of` names a position's file and line. `advice` is for a projected file."""
    if fault := misplaced(*lon_lat.T):
        more = f", so {advice}" if fault.kind == "projected" else ""
        raise InputError(f"{place_of(fault.at)}: {fault.cause}{more}")


def seem_swapped(lon: Floats, lat: Floats, holds: Holds) -> bool:
    """Only another file can show a swap of two numbers that are both below 90."""
    return not np.any(holds(lon, lat)) and bool(np.any(holds(lat, lon) & (abs(lon) <= 90)))


def check_overlap(
    lon: ArrayLike, lat: ArrayLike, holds: Holds, name: str, noun: str, area: str = "the map"
) -> NDArray[np.bool_]:
    """Which positions lie in the area. A file that has some, but none there, is refused."""
    lon, lat = np.asarray(lon, float), np.asarray(lat, float)
    if (inside := holds(lon, lat)).any() or not len(lon):
        return inside
    cause = SWAPPED if seem_swapped(lon, lat, holds) else "is it another area?"
    raise InputError(
        f"{name}: none of its {noun} lies on {area}. The first is at latitude {lat[0]:.4f}, "
        f"longitude {lon[0]:.4f}; {cause}"
    )
