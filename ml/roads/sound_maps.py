"""The maps that the finder and the curve network learn from, and the card that credits them."""

from collections.abc import Sequence
from pathlib import Path

from ml.files import files_in
from ml.geo.maps import ENDINGS
from ml.geo.osm import read_osm
from ml.graph.classes import matters
from ml.graph.map import Map
from ml.roads.cards import road_card
from ml.runtime.weights import Card

LEAST_KM = 5
"""A map with less road than this teaches nothing."""


def map_files(sources: Sequence[Path]) -> list[Path]:
    return files_in(sources, ENDINGS["osm"], "OpenStreetMap file, which this model learns from")


def read_sound_map(path: Path) -> Map:
    """The map without the things that no road model looks at, to keep many in memory."""
    whole = read_osm(path)
    ways = {id_: way for id_, way in whole.ways.items() if matters(way.tags)}
    on_roads = {node for way in ways.values() if "highway" in way.tags for node in way.nodes}
    ways |= {id_: way for id_, way in whole.ways.items() if not on_roads.isdisjoint(way.nodes)}
    used = {node for way in ways.values() for node in way.nodes} & whole.nodes.keys()
    return Map({id_: whole.nodes[id_] for id_ in used}, ways, bounds=whole.bounds)


def card_for(model: str, sources: Sequence[Path], output: Path, minutes: float, seed: int) -> Card:
    return road_card(model, sources, map_files(sources), output, minutes, seed)
