"""The demo's shops, and rendered photos of their fronts: some as mapped, and some that are not."""

import io
from typing import Any, NamedTuple

import numpy as np
from django.core.files import File
from PIL import Image

from ml.geo.projection import Plane
from ml.graph.elements import DECIMALS, Node, Tags
from ml.graph.map import Map
from ml.places.photos import as_jpeg
from ml.places.proposals import AHEAD_M
from ml.places.rendering import Shop, storefront
from webapp.accounts.models import User
from webapp.mapdata.models import Project
from webapp.photos.intake import add_photo

_BAKERY = {"shop": "bakery", "name": "Golden Acorn Bakery", "check_date": "2019-04-02"}
_CAFE = {"amenity": "cafe", "name": "Copper Kettle", "phone": "+1 202 555 0110"}
_VIDEO = {"shop": "video", "name": "Twin Star Video", "brand": "Twin Star"}
_PARADE = [
    {"shop": "books", "name": "Magpie Books"},
    {"shop": "florist", "name": "Wild Fern Florist", "check_date": "2021-10-19"},
]
_NEW_HOURS = Shop("Copper Kettle", "202-555-0147", hours="Mon-Fri 8:00-18:00")
_FRONTS: list[tuple[list[Tags], list[Shop]]] = [
    ([_BAKERY], [Shop("Golden Acorn Bakery")]),
    ([_CAFE], [_NEW_HOURS]),
    ([_VIDEO | {"opening_hours": "Mo-Su 10:00-22:00"}], [Shop("Velvet Otter Pizza")]),
    ([], [Shop("Heron Cycles", website="www.heron-cycles.example")]),
    (_PARADE, [Shop(tags["name"]) for tags in _PARADE]),
    ([{"amenity": "pharmacy", "name": "Harbour Pharmacy"}], [Shop("Harbour Pharmacy")]),
    ([{"shop": "hardware", "name": "Iron Badger Hardware", "check_date": "2016-06-30"}], []),
    ([{"amenity": "restaurant", "name": "Lucky Dragon"}], []),
    ([{"shop": "laundry", "name": "Sunny Laundry", "check_date": "2023-01-12"}], []),
    ([{"amenity": "pub", "name": "The Crooked Bell", "check_date": "2018-08-08"}], []),
    ([{"shop": "shoes", "name": "Finch Shoes"}], []),
    ([{"shop": "deli", "name": "Olive & Pepper"}], []),
]
"""For each building, what the map has in it and what a photo shows there."""
_WITHOUT_POSITION = "Harbour Pharmacy"
_SHOP_WIDTH_M = 7


class Visit(NamedTuple):
    shops: list[Shop]
    where: dict[str, Any]


def open_shops(town: Map) -> tuple[Map, list[Visit]]:
    """The town with shops in its most central blocks of flats, and the visits to pay them."""
    assert town.bounds
    plane = Plane.around(np.reshape(town.bounds, (2, 2)))
    flats = [way for way in town.ways.values() if way.tags.get("building") == "apartments"]
    rings = plane.metres([[_point(town, node) for node in way.nodes[:4]] for way in flats])
    central = rings[np.argsort(np.linalg.norm(rings.mean(axis=1), axis=1))]
    nodes, visits = dict(town.nodes), []
    for (left, right, _, back), (mapped, seen) in zip(central, _FRONTS, strict=False):
        inward = (back - left) / np.linalg.norm(back - left)
        door, along = (left + right) / 2 + inward, np.array([inward[1], -inward[0]])
        for number, tags in enumerate(mapped):
            aside = (number - (len(mapped) - 1) / 2) * _SHOP_WIDTH_M
            lon, lat = plane.degrees(door + aside * along).round(DECIMALS).tolist()
            nodes[max(nodes) + 1] = Node(lon, lat, tags=tags, version=1)
        here = plane.degrees(door - AHEAD_M * inward).tolist()
        where = {"here": here, "heading": float(np.degrees(np.arctan2(*inward)) % 360)}
        if seen:
            visits.append(Visit(seen, {} if seen[0].name == _WITHOUT_POSITION else where))
    return Map(nodes, town.ways, town.relations, bounds=town.bounds), visits


def take_photos(visits: list[Visit]) -> list[File]:
    pictures = (storefront(visit.shops, seed).image for seed, visit in enumerate(visits))
    files = (io.BytesIO(as_jpeg(Image.fromarray(picture))) for picture in pictures)
    return [File(file, f"IMG_{number:04}.jpg") for number, file in enumerate(files, 1)]


def send_photos(project: Project, user: User, visits: list[Visit], files: list[File]) -> None:
    for visit, file in zip(visits, files, strict=True):
        add_photo(project, user, file, camera=True, **visit.where)


def _point(town: Map, node: int) -> tuple[float, float]:
    return town.nodes[node].lon, town.nodes[node].lat
