"""The places on a project's map."""

import math
from typing import Any

from ml.graph.elements import Box, Tags, children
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
_SLACK_M = 5
_MOST_LISTED = 30
_STREETS = {Rank.MAJOR, Rank.SECONDARY, Rank.STREET, Rank.SERVICE}
_TELLING_KEYS = {*KINDS, *(f"disused:{key}" for key in KINDS)}
"""Most features are buildings with none of these, and need no closer look."""


def places_near(project: Project, box: Box) -> dict[str, Place]:
    """Those in the cells that meet the box, closed premises too. It reads no other shapes."""
    return {place.id: place for place in places_in(_premises_near(project, box), _is_premises)}


def _premises_near(project: Project, box: Box) -> Map:
    layer, cells = map_of(project), in_cells(box)
    placed = Placement.objects.filter(cells, layer=layer, rank__among=set(Rank) - _STREETS)
    ranks = list(placed.values_list("rank", "key"))
    ways = {key for rank, key in ranks if rank != Rank.NODE}
    holding = RelationMember.objects.filter(layer=layer, type="way", key__among=ways)
    part = Map(
        _likely(parts.fetch(layer, "node", {key for rank, key in ranks if rank == Rank.NODE})),
        _likely(parts.fetch(layer, "way", ways)),
        _likely(parts.fetch(layer, "relation", set(holding.values_list("relation", flat=True)))),
    )
    rings = {m.id for each in part.relations.values() for m in each.members if m.type == "way"}
    part.ways |= parts.fetch(layer, "way", rings)
    part.nodes |= parts.fetch(layer, "node", {n for way in part.ways.values() for n in way.nodes})
    return part


def in_sight(lon_lat: Any) -> Box:
    """What cameras at these points may show."""
    return box_round(lon_lat, RADIUS_M)


def longest_unchecked(project: Project, lon: float, lat: float) -> list[dict[str, Any]]:
    """Open places within a walk. One whose photo awaits a verdict needs no other."""
    box = box_round([lon, lat], WALK_M)
    waiting = project.signs.filter(in_box(box), finding__state=State.OPEN)
    seen = set(waiting.values_list("place", flat=True))
    shortlist = _shortlisted(_premises_near(project, box), seen, lon, lat)
    listed = [
        described(place, lon, lat)
        for place in places_in(shortlist)
        if place.id not in seen and not is_closed(place.tags)
    ]
    near = [place for place in listed if place["distance_m"] <= WALK_M]
    return sorted(near, key=lambda place: (place["checked"], place["distance_m"]))[:_MOST_LISTED]


def _shortlisted(part: Map, seen: set[str], lon: float, lat: float) -> Map:
    """A city centre has thousands, and finding the middle of each exactly would take too long."""
    ranked, squeeze = [], math.cos(math.radians(lat))
    outlines: list[Any] = [(("node", id_), n, [n]) for id_, n in part.nodes.items() if n.tags]
    for id_, way in part.ways.items():
        outlines.append((("way", id_), way, [part.nodes[n] for n in way.nodes if n in part.nodes]))
    for key, element, nodes in outlines:
        if nodes and "{}/{}".format(*key) not in seen and is_place(element.tags):
            east = [((node.lon - lon + 180) % 360 - 180) * squeeze for node in nodes]
            north = [node.lat - lat for node in nodes]
            metres = 111_200 * math.hypot(min(east) + max(east), min(north) + max(north)) / 2
            if metres <= WALK_M + _SLACK_M:
                ranked.append((last_checked(element.tags), metres, key))
    keys = {key for *_, key in sorted(ranked)[: 3 * _MOST_LISTED]}
    keys |= {("relation", id_) for id_ in part.relations}
    for _ in ("members", "nodes"):
        keys = keys.union(*(children(part.get(key)) for key in keys))
    return Map.of((key, element) for key in keys if (element := part.get(key)))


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
    return is_place(tags) or is_closed(tags)


def _likely(elements: dict[int, Any]) -> dict[int, Any]:
    return {
        key: element
        for key, element in elements.items()
        if not _TELLING_KEYS.isdisjoint(element.tags)
    }
