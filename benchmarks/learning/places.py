"""Places from a business register. The town and its photos are rendered.

The register has two shops in five under the name of their company, which is not on the sign, and
lacks one in ten. The contributors stand across the street from one shop, with phones that are good
to 4 m and 12°. An error is a photo whose first proposal names another place than its own, or calls
a known place new, or the other way round.
"""

import io
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.installation import Installation, checked
from benchmarks.learning.course import Course, Json, accept
from ml.geo.projection import Plane
from ml.graph.elements import Node, Way
from ml.graph.map import Map
from ml.places.rendering import Shop, invent_names, sign_photo

_PLANE = Plane(28.8, 47.0)
_STREETS, _SHOPS, _FRONTAGE_M = (10, 5), 8, 14
"""Streets from west to east and from south to north, and the shops along each."""
_APART_M, _ACROSS_M = 380, 12
_POSITION_M, _COMPASS_DEG = 4, 12
_AS_COMPANY, _UNLISTED = 0.4, 0.1


@dataclass(frozen=True)
class _Premises:
    name: str
    registered: str
    xy: np.ndarray
    node: int | None
    """None if the map lacks it."""

    @property
    def place(self) -> str | None:
        return f"node/{self.node}" if self.node else None


def measure(site: Installation, data: Path, scratch: Path) -> Json:
    rng = np.random.default_rng(0)
    shops = list(_shops(rng))
    course = Course(site, "places", _map_of(shops), scratch)
    truth = {_photograph(course, shop, rng): shop for shop in shops}
    while course.ask("GET", "photos", limit=1)["stages"].get("waiting"):
        time.sleep(2)

    def decide(finding: Json) -> Json:
        return _verdict(finding, truth[finding["evidence"]["photo"]["id"]])

    def errors() -> tuple[int, int]:
        surest = {}
        for finding in sorted(course.unreviewed(), key=lambda finding: finding["confidence"]):
            surest[finding["evidence"]["photo"]["id"]] = finding["proposals"][:1]
        right = [any(_is_right(p, truth[photo]) for p in first) for photo, first in surest.items()]
        return right.count(False), len(right)

    return {"places": course.learn(decide, errors)}


def _shops(rng: np.random.Generator) -> Iterator[_Premises]:
    spots = list(np.ndindex(*_STREETS, _SHOPS))
    names = invent_names(2 * len(spots), 1)
    for number, (column, row, door) in enumerate(spots):
        xy = np.array([(column + 0.3) * _APART_M + door * _FRONTAGE_M, row * _APART_M])
        name, owner = names[2 * number : 2 * number + 2]
        registered = (
            f"{owner.removeprefix('The ').split()[0]} Trading Ltd"
            if rng.random() < _AS_COMPANY
            else name
        )
        yield _Premises(name, registered, xy, number + 1 if rng.random() > _UNLISTED else None)


def _map_of(shops: list[_Premises]) -> Map:
    def node(xy: np.ndarray, **tags: str) -> Node:
        return Node(*_PLANE.degrees(xy).round(7).tolist(), tags=tags, version=1)

    map_ = Map(
        {shop.node: node(shop.xy, shop="yes", name=shop.registered) for shop in shops if shop.node}
    )
    ends = (len(shops) + 1, len(shops) + 2)
    for id_, shop in zip(ends, (shops[0], shops[-1]), strict=True):
        map_.nodes[id_] = node(np.array([shop.xy[0], -_ACROSS_M / 2]))
    map_.ways[1] = Way(ends, tags={"highway": "residential"}, version=1)
    return map_


def _photograph(course: Course, shop: _Premises, rng: np.random.Generator) -> int:
    picture = sign_photo(Shop(shop.name), int(rng.integers(2**32)), wear=0.6 * rng.random())
    Image.fromarray(picture).save(file := io.BytesIO(), "JPEG", quality=85)
    lon, lat = _PLANE.degrees(shop.xy - (0, _ACROSS_M) + rng.normal(0, _POSITION_M, 2))
    fields = {"position": f"{lon:.7f},{lat:.7f}", "heading": rng.normal(0, _COMPASS_DEG) % 360}
    files = {"file": ("sign.jpg", file.getvalue())}
    return checked(course.admin.post(f"{course.api}/photos", data=fields, files=files))["id"]


def _is_right(proposal: Json, shop: _Premises) -> bool:
    """Whether it has the right place. How a new name is spelt is not the scorer's to decide."""
    said = proposal["detail"]
    return (said["place"] if said["action"] in ("confirm", "rename") else None) == shop.place


def _verdict(finding: Json, shop: _Premises) -> Json:
    """Accept the first proposal if it is right, else save the truth in its place."""
    first = next(iter(finding["proposals"]), {"id": None})
    if finding["proposals"] and _is_right(first, shop):
        return accept(first)
    known = {"action": "confirm", "place": shop.place}
    new = {"action": "add", "name": shop.name, "position": _PLANE.degrees(shop.xy).tolist()}
    return accept(first, (known if shop.place else new) | {"day": "2026-01-01"})
