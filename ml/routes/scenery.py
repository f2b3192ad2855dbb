"""Water, woods, roads and trail grades beside a route, from an OpenStreetMap extract."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import osmium
import pyarrow as pa
import shapely
from pyarrow import parquet

from ml.errors import InputError
from ml.files import whole_file
from ml.geo.libosmium import osm_file
from ml.geo.osm import in_order
from ml.geo.projection import Floats, Plane, wrap
from ml.graph.elements import Box
from ml.routes.line import Line
from ml.runtime.progress import Progress, silent

MAX_SHAPES = 5_000_000
_Kinds = dict[str, dict[str, tuple[str, ...]]]
_AREAS: _Kinds = {
    "lakes": {"natural": ("water", "bay"), "landuse": ("reservoir",), "waterway": ("riverbank",)},
    "woods": {"natural": ("wood",), "landuse": ("forest",)},
}
_ROADS = ("motorway", "trunk", "primary", "secondary", "tertiary", "unclassified", "residential")
_LINES: _Kinds = {
    "rivers": {"waterway": ("river", "stream", "canal"), "natural": ("coastline",)},
    "traffic": {"highway": (*_ROADS, *(f"{road}_link" for road in _ROADS))},
    "trail": {"highway": ("path", "footway", "track", "bridleway", "cycleway", "steps")},
}
_REACH_M = {"rivers": 100, "traffic": 30, "trail": 30}
_SAC_SCALE = [
    *("strolling", "hiking", "mountain_hiking", "demanding_mountain_hiking"),
    *("alpine_hiking", "demanding_alpine_hiking", "difficult_alpine_hiking"),
]
_HARDEST_STEPS = 5
"""A grade counts once the route keeps to it for this many steps, so that crossing it does not."""


class Scenery:
    """Shapes are kept as WKB with their bounds, and only those near a route are ever parsed."""

    def __init__(self, table: pa.Table) -> None:
        self.table = table
        self.lows, self.highs = (
            np.column_stack([table[name].to_numpy() for name in corner])
            for corner in (("west", "south"), ("east", "north"))
        )

    @classmethod
    def read(cls, path: Path, progress: Progress = silent) -> "Scenery":
        rows = []
        for row in _shapes(path):
            rows.append(row)
            progress(f"Reading {path.name}", 0)
            if len(rows) > MAX_SHAPES:
                raise InputError(f"{path.name}: has over {MAX_SHAPES:,} shapes; cut out an area")
        if not rows:
            raise InputError(f"{path.name}: has no water, woods, roads or trails")
        kind, grade, wkb = zip(*rows, strict=True)
        parts = (shapely.from_wkb(wkb[at : at + 50_000]) for at in range(0, len(wkb), 50_000))
        bounds = np.vstack([shapely.bounds(part) for part in parts]).T
        columns = {"kind": kind, "grade": grade, "wkb": pa.array(wkb, pa.large_binary())}
        sides = dict(zip(("west", "south", "east", "north"), bounds, strict=True))
        return cls(pa.table(columns | sides))

    @classmethod
    def load(cls, path: Path) -> "Scenery":
        return cls(parquet.read_table(path))

    def save(self, path: Path) -> None:
        with whole_file(path) as target:
            parquet.write_table(self.table, target)

    def bounds(self) -> Box:
        """The narrower way round the Earth, for an extract on the 180th meridian."""
        lon = np.r_[self.lows[:, 0], self.highs[:, 0]]
        lon = min(lon, lon % 360, key=lambda each: np.ptp(each).round())
        west, east = wrap([lon.min(), lon.max()])
        return Box(west, self.lows[:, 1].min(), east, self.highs[:, 1].max())

    def measure(self, line: Line, corridor: Floats) -> dict[str, float]:
        """Areas as shares of the corridor, and lines of the route. Empty off the extract."""
        near = (self.lows <= corridor.max(axis=0)) & (self.highs >= corridor.min(axis=0))
        inside = (line.places >= self.lows.min(axis=0)) & (line.places <= self.highs.max(axis=0))
        rows = self.table.filter(near.all(axis=1))
        if not len(rows) or inside.all(axis=1).mean() < 0.5:
            return {}
        kinds, grades = rows["kind"].to_numpy(), rows["grade"].to_numpy()
        shapes, plane = shapely.from_wkb(rows["wkb"].to_numpy()), Plane.around(line.places)
        ground = shapely.STRtree(shapely.points(corridor))
        route = shapely.STRtree(shapely.points(plane.metres(line.places)))
        found = {}
        for kind in _AREAS:
            _, covered = ground.query(shapes[kinds == kind], "intersects")
            found[kind] = len(np.unique(covered)) / len(corridor)
        for kind, reach in _REACH_M.items():
            ways = shapely.transform(shapes[kinds == kind], plane.metres)
            way, step = route.query(ways, "dwithin", reach)
            if kind == "trail":
                found["grade"] = _hardest(grades[kinds == kind][way], step, len(line.places))
            else:
                found[kind] = len(np.unique(step)) / len(line.places)
        return found


def _hardest(grades: Floats, steps: np.ndarray, count: int) -> float:
    """NaN unless the route follows a trail that has a grade."""
    by_step = np.full(count, np.nan)
    np.fmax.at(by_step, steps, grades)
    return float(-np.sort(-by_step)[min(_HARDEST_STEPS, count) - 1])


def _shapes(path: Path) -> Iterator[tuple[str, float, bytes]]:
    factory = osmium.geom.WKBFactory()
    with in_order(path) as ordered, osm_file(ordered) as file:
        items = osmium.FileProcessor(file).with_areas(_only(_AREAS))
        items.with_filter(osmium.filter.EntityFilter(osmium.osm.WAY | osmium.osm.AREA))
        item: Any
        for item in items.with_filter(_only(_AREAS | _LINES)):
            create = factory.create_multipolygon if item.is_area() else factory.create_linestring
            for kind, tags in (_AREAS if item.is_area() else _LINES).items():
                if any(item.tags.get(key) in values for key, values in tags.items()):
                    with suppress(RuntimeError, osmium.InvalidLocationError):  # cut by the border
                        yield kind, _grade(item.tags), bytes.fromhex(create(item))


def _only(kinds: _Kinds) -> osmium.filter.TagFilter:
    pairs = [(k, v) for tags in kinds.values() for k, values in tags.items() for v in values]
    return osmium.filter.TagFilter(*pairs)


def _grade(tags: osmium.osm.TagList) -> float:
    """From 0 to 6, on the hikers' scale or else the mountain bikers'."""
    if (hiking := tags.get("sac_scale")) in _SAC_SCALE:
        return float(_SAC_SCALE.index(hiking))
    riding = (tags.get("mtb:scale") or " ")[0]
    return float(riding) if riding in "0123456" else np.nan
