"""How well a clicked legend finds water on a scanned sheet, and how fast tracks are rated."""

import json
import shutil
import tempfile
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import numpy as np
import shapely
from shapely.geometry import shape

from benchmarks.installation import MAPMEND
from benchmarks.timing import timed
from ml.geo.projection import Plane
from ml.routes.corridor import RADIUS_M
from ml.routes.line import Line
from ml.routes.sheet import Sheet, cover_shares

ROADS = 200
CLICKS = {
    "water": [(541, 974), (526, 977), (537, 977), (512, 963), (590, 973), (572, 966), (545, 1044)],
    "forest": [(505, 1020), (530, 1003), (560, 1003), (487, 972), (585, 1040)],
    "other": [(573, 988), (503, 1005), (570, 1028)],
    "contours": [(513, 1023), (544, 1021)],
    "roads": [(470, 1028), (455, 1020), (560, 991)],
}
"""Columns and rows of the Itasca sheet, model-labelled from a picture of 8 by 5 km of it."""


def run(data: Path) -> dict[str, Any]:
    return _water(data / "routes/itasca") | _speed(data / "routes/treks/dev")


def _water(folder: Path) -> dict[str, Any]:
    preset = Sheet(folder / "topo.tif")
    clicks = [(c, x, y) for c, pixels in CLICKS.items() for x, y in preset.grid.degrees(pixels)]
    clicked = Sheet(preset.path, preset.samples(clicks))
    plane = Plane(*clicks[0][1:])
    lakes = shapely.transform(_shapes(folder / "lakes.geojson"), plane.metres)
    lakes = shapely.STRtree(shapely.make_valid(lakes))
    roads = shapely.get_parts(_shapes(folder / "roads.geojson"))
    roads = roads[shapely.length(shapely.transform(roads, plane.metres)) >= 1000]
    chosen = np.random.default_rng(0).choice(roads, ROADS, replace=False)
    lines = [Line.through(road.coords, "A road") for road in chosen]

    corners = np.array([(0, 0), (1, 0), (1, 1), (0, 1)]) * preset.grid.shape[::-1] - 0.5
    edge = shapely.Polygon(plane.metres(preset.grid.degrees(corners)))

    def correlation(sheet: Sheet, radius: float) -> float:
        found = [cover_shares([sheet], line, radius)["water"] for line in lines]
        reaches = [shapely.LineString(plane.metres(line.places)).buffer(radius) for line in lines]
        true = [_share(lakes, reach & edge) for reach in reaches]
        return round(float(np.corrcoef(found, true)[0, 1]), 3)

    return {
        "water_correlation": correlation(clicked, clicked.radius),
        "water_correlation_at_250_m": correlation(clicked, RADIUS_M),
        "paper_colours_correlation": correlation(preset, preset.radius),
        "paper_colours_correlation_at_250_m": correlation(preset, RADIUS_M),
        "clicks": len(clicks),
    }


def _share(lakes: shapely.STRtree, area: shapely.Geometry) -> float:
    return (shapely.union_all(lakes.geometries[lakes.query(area)]) & area).area / area.area


def _shapes(path: Path) -> np.ndarray:
    return np.array([shape(f["geometry"]) for f in json.loads(path.read_bytes())["features"]])


def _speed(folder: Path) -> dict[str, float]:
    """The rated tracks, and copies of them to make 100. The best of three runs."""
    with tempfile.TemporaryDirectory() as scratch:
        tracks = Path(shutil.copytree(folder / "tracks", Path(scratch) / "tracks"))
        tracks.chmod(0o700)
        files = sorted(tracks.iterdir())
        for number, file in enumerate(islice(cycle(files), 100 - len(files))):
            shutil.copyfile(file, tracks / f"copy{number}.gpx")
        options = ["--ratings", str(folder / "ratings.csv"), "-o", f"{scratch}/out.csv"]
        runs = [timed([*MAPMEND, "routes", "rate", tracks, *options])[:2] for _ in range(3)]
    wall, cpu = np.min(runs, axis=0).round(2).tolist()
    return {"seconds_for_100": wall, "cpu_seconds_for_100": cpu}
