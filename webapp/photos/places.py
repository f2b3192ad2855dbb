"""The places on a project's map."""

from typing import Any

from ml.graph.elements import Box, Tags
from ml.graph.map import Map
from ml.places.gazetteer import KINDS, is_place, places_in
from ml.places.proposals import metres_to, name_of
from ml.places.records import RADIUS_M, Place
from ml.places.tagging import is_closed, last_checked
from webapp.mapdata import parts
from webapp.mapdata.cells import box_round, in_box, in_cells
from webapp.mapdata.changesets import map_of
from webapp.mapdata.models import Placement, Project, RelationMember
from webapp.mapdata.ranks import Rank
from webapp.review.models import State

WALK_M = 500
_FIRST_LOOK_M = 150
_MOST_LISTED = 30
_STREETS = {Rank.MAJOR, Rank.SECONDARY, Rank.STREET, Rank.SERVICE}
_TELLING_KEYS = {*KINDS, *(f"disused:{key}" for key in KINDS)}
"""Most features are buildings with none of these, and need no closer look."""


def places_near(project: Project, box: Box) -> dict[str, Place]:
    """Those in the cells that meet the box, closed premises too. It reads no other shapes."""
    layer, cells = map_of(project), in_cells(box)
    placed = Placement.objects.filter(cells, layer=layer, rank__among=set(Rank) - _STREETS)
    ranks = list(placed.values_list("rank", "key"))
    ways = {key for rank, key in ranks if rank != Rank.NODE}
    holding = RelationMember.objects.filter(layer=layer, type="way", key__among=ways)
    part = Map(
        _premises(parts.fetch(layer, "node", {key for rank, key in ranks if rank == Rank.NODE})),
        _premises(parts.fetch(layer, "way", ways)),
        _premises(parts.fetch(layer, "relation", set(holding.values_list("relation", flat=True)))),
    )
    rings = {m.id for each in part.relations.values() for m in each.members if m.type == "way"}
    part.ways |= parts.fetch(layer, "way", rings)
    part.nodes |= parts.fetch(layer, "node", {n for way in part.ways.values() for n in way.nodes})
    return {place.id: place for place in places_in(part, _is_premises)}


def in_sight(lon_lat: Any) -> Box:
    """What cameras at these points may show."""
    return box_round(lon_lat, RADIUS_M)


def longest_unchecked(project: Project, lon: float, lat: float) -> list[dict[str, Any]]:
    """Open places within a walk. One whose photo awaits a verdict needs no other."""
    found = _by_last_check(project, lon, lat, _FIRST_LOOK_M)
    if len(found) == _MOST_LISTED and not found[-1]["checked"]:
        return found  # none that lies further can go before those that were never checked
    return _by_last_check(project, lon, lat, WALK_M)


def _by_last_check(project: Project, lon: float, lat: float, metres: int) -> list[dict[str, Any]]:
    waiting = project.signs.filter(in_box(box_round([lon, lat], WALK_M)), finding__state=State.OPEN)
    seen = set(waiting.values_list("place", flat=True))
    listed = [
        described(place, lon, lat)
        for place in places_near(project, box_round([lon, lat], metres)).values()
        if place.id not in seen and not is_closed(place.tags)
    ]
    near = [place for place in listed if place["distance_m"] <= metres]
    return sorted(near, key=lambda place: (place["checked"], place["distance_m"]))[:_MOST_LISTED]


def described(place: Place, lon: float, lat: float) -> dict[str, Any]:
    """As the API gives it, seen from a position."""
    return {
        "id": place.id,
        "name": name_of(place),
        "lon": place.lon,
        "lat": place.lat,
        "distance_m": round(metres_to(place, lon, lat)),
        "checked": last_checked(place.tags),
    }


def _is_premises(tags: Tags) -> bool:
    return not _TELLING_KEYS.isdisjoint(tags) and (is_place(tags) or is_closed(tags))


def _premises(elements: dict[int, Any]) -> dict[int, Any]:
    return {key: element for key, element in elements.items() if _is_premises(element.tags)}
