"""The files of each size. Each is generated from a seed, when it is first needed."""

import csv
import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import pyarrow.csv
import rasterio
from msgspec.structs import replace
from PIL import Image
from rasterio.transform import from_bounds

from benchmarks.tiling import shifted
from ml.controls.traffic import signpost, simulate
from ml.geo.osm import read_osm, write_osm
from ml.geo.town import generate_town
from ml.graph.elements import Element, Key
from ml.graph.map import Map
from ml.places.rendering import Shop, invent_names, storefront
from ml.roads.breaking import break_map

SEED = 41
CENTRE = (-30.0, 45.0)
"""Of the first town. The others lie to its north-east, and the real city to its south-west."""
CITY = (-30.05, 44.96)
_TOWN_DEGREES = np.array([0.032, 0.017])
_TILE_PX = 256


@dataclass
class Inputs:
    folder: Path
    towns: int
    trips: int
    """In each of the first five towns."""
    pixels: int
    """Along a side of the GeoTIFF."""
    photos_taken: int
    places_listed: int
    files_in_a_folder: int
    """Tiles with holes, and tracks."""
    city: Path | None = None
    """A real extract to put beside the towns, for its density."""

    @cached_property
    def map(self) -> Path:
        broken, _ = break_map(self._town[0], np.random.default_rng(SEED), 0.8)
        parts = [shifted(broken, at, copy) for copy, at in enumerate(self._offsets)]
        if self.city:
            city = read_osm(self.city)
            middle = np.median([(node.lon, node.lat) for node in city.nodes.values()], axis=0)
            parts.append(shifted(city, CITY - middle, self.towns))
        write_osm(_versioned(chain(*parts)), path := self.folder / "map.osm.pbf")
        return path

    @cached_property
    def traces(self) -> Path:
        one = simulate(*self._town, np.random.default_rng(SEED), self.trips)
        copy, row = np.divmod(np.arange(len(one) * min(self.towns, 5)), len(one))
        columns = {
            "trip": one.trip[row] + copy * one.trips,
            "time": one.time[row].astype("datetime64[s]"),
            "lat": (one.lat[row] + self._offsets[copy, 1]).round(6),
            "lon": (one.lon[row] + self._offsets[copy, 0]).round(6),
        }
        pyarrow.csv.write_csv(pyarrow.table(columns), path := self.folder / "traces.csv")
        return path

    @cached_property
    def labels(self) -> Path:
        town, arms = self._town
        rows = [(town.nodes[a.node].lat, town.nodes[a.node].lon, a.bearing, a.label) for a in arms]
        return self._table("labels.csv", "lat lon bearing label", rows)

    @cached_property
    def raster(self) -> Path:
        """Patches of colour over the first town, with no overviews."""
        rng, side = np.random.default_rng(SEED), self.pixels
        pixels = rng.integers(0, 256, (3, side // 8, side // 8), np.uint8).repeat(8, 1).repeat(8, 2)
        corners = from_bounds(*(CENTRE - _TOWN_DEGREES), *(CENTRE + _TOWN_DEGREES), side, side)
        how = {"crs": "EPSG:4326", "transform": corners, "tiled": True, "compress": "deflate"}
        path = self.folder / "aerial.tif"
        with rasterio.open(path, "w", "GTiff", side, side, 3, dtype="uint8", **how) as file:
            file.write(pixels)
        return path

    @cached_property
    def tiles(self) -> Path:
        (folder := self.folder / "tiles").mkdir()
        rng, town = np.random.default_rng(SEED), self._town[0]
        roads = [way.nodes for way in town.ways.values() if "highway" in way.tags]
        lines = [np.array([(town.nodes[n].lon, town.nodes[n].lat) for n in way]) for way in roads]
        for number in range(self.files_in_a_folder):
            middle, tile = lines[rng.integers(len(lines))][0], np.zeros((_TILE_PX,) * 2, np.uint8)
            drawn = [((line - middle) * (40_000, -57_000) + 128).astype(np.int32) for line in lines]
            cv2.imwrite(str(folder / f"{number}.png"), cv2.polylines(tile, drawn, False, 255, 3))
        return folder

    @cached_property
    def holes(self) -> Path:
        rows = [(f"{number}.png", 100, 105, 50, 50) for number in range(self.files_in_a_folder)]
        return self._table("holes.csv", "tile x y width height", rows)

    @cached_property
    def places(self) -> Path:
        rows = [(f"p{number}", *shop) for number, shop in enumerate(self._shops)]
        return self._table("places.csv", "id name lon lat", rows)

    @cached_property
    def photos(self) -> Path:
        """A table of them. Each shows the place of its number."""
        rows = []
        for number, (name, lon, lat) in enumerate(self._shops[: self.photos_taken]):
            Image.fromarray(storefront([Shop(name)], number).image).save(self.photo(number))
            rows.append((self.photo(number).name, lon, lat - 1e-4))
        return self._table("photos.csv", "photo lon lat", rows)

    def photo(self, number: int) -> Path:
        return self.folder / f"{number}.jpg"

    @cached_property
    def truth(self) -> Path:
        rows = [(self.photo(number).name, f"p{number}") for number in range(self.photos_taken)]
        return self._table("truth.csv", "photo place_id", rows)

    @cached_property
    def tracks(self) -> Path:
        (folder := self.folder / "tracks").mkdir()
        rng = np.random.default_rng(SEED)
        for number in range(self.files_in_a_folder):
            heights = 500 + rng.normal(0, rng.uniform(0.2, 3), 1500).cumsum()
            points = "".join(
                f'<trkpt lon="{lon:.6f}" lat="{lat:.6f}"><ele>{height:.1f}</ele></trkpt>'
                for (lon, lat), height in zip(walk(rng, 1500), heights, strict=True)
            )
            (folder / f"{number}.gpx").write_text(
                f"<gpx><trk><trkseg>{points}</trkseg></trk></gpx>"
            )
        return folder

    @cached_property
    def ratings(self) -> Path:
        given = np.random.default_rng(SEED).integers(1, 6, (self.files_in_a_folder // 2, 2))
        rows = [(number, *row) for number, row in enumerate(given)]
        return self._table("ratings.csv", "route beauty difficulty", rows)

    @cached_property
    def _town(self) -> tuple[Map, Any]:
        town = generate_town(SEED)
        return town, signpost(town, np.random.default_rng(SEED))

    @cached_property
    def _offsets(self) -> np.ndarray:
        grid = np.divmod(np.arange(self.towns), math.isqrt(self.towns))
        return np.transpose(grid) * _TOWN_DEGREES

    @cached_property
    def _shops(self) -> list[tuple[Any, ...]]:
        rng, count = np.random.default_rng(SEED), self.places_listed
        spots = self._offsets[np.arange(count) % self.towns] + CENTRE
        spots += rng.uniform(-0.25, 0.25, (count, 2)) * _TOWN_DEGREES
        names = invent_names(min(count, 500), SEED)
        return [(names[n % len(names)], *spot) for n, spot in enumerate(spots.round(6).tolist())]

    def _table(self, name: str, header: str, rows: Iterable[Any]) -> Path:
        with (self.folder / name).open("w", newline="") as file:
            csv.writer(file).writerows([header.split(), *rows])
        return self.folder / name


def walk(rng: np.random.Generator, points: int) -> list[list[float]]:
    """From the first town's centre, in steps of about 7 m."""
    turns = rng.normal(0, 0.2, points).cumsum()
    return (7e-5 * np.transpose([np.cos(turns), np.sin(turns)]).cumsum(axis=0) + CENTRE).tolist()


def _versioned(elements: Iterable[tuple[Key, Element]]) -> Iterator[tuple[Key, Element]]:
    """Edits can be exported only from a map with versions."""
    return ((key, replace(element, version=1)) for key, element in elements)
