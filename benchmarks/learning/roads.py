"""Roads in another city, from another sort of source; and the same with the verdicts shuffled.

The map is Harrisburg with its simulated faults, which no shipped model has seen. It is cut down to
what a layer of centre lines has: no classes, names, paths, buildings or tags on nodes. An error is
a fault that no finding from 0.5 up mends with its first proposal, or such a finding at no fault.
"""

import json
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from benchmarks.installation import Installation
from benchmarks.learning.course import REJECT, Course, Json, accept, is_reviewed
from benchmarks.learning.faults import Faults
from ml.geo.osm import read_osm
from ml.graph.classes import network_of
from ml.graph.map import Map

_HEIGHT_KEYS = ("bridge", "tunnel", "layer")


def measure(site: Installation, data: Path, scratch: Path) -> Json:
    city = data / "faults/harrisburg"
    sound, broken = (_centre_lines(read_osm(city / f"{n}.osm.pbf")) for n in ("clean", "map"))
    features = json.loads((city / "faults.geojson").read_text())["features"]
    faults = Faults(sound, broken, [feature["geometry"]["coordinates"] for feature in features])
    course = Course(site, "roads", broken, scratch)
    figures = course.learn(faults.decide, lambda: _errors(course, faults))
    shuffled = _shuffled(Course(site, "roads", broken, scratch), course.decisions)
    return {
        "roads": figures,
        "bad_model_promoted": shuffled["promoted"],
        "bad_model_comparison": shuffled["comparison"],
    }


def _centre_lines(map_: Map) -> Map:
    ways = {
        id_: replace(way, tags={"highway": "road"} | {k: way.tags[k] for k in heights})
        for id_, way in map_.ways.items()
        if network_of(way.tags) == "roads"
        for heights in [[key for key in _HEIGHT_KEYS if key in way.tags]]
    }
    used = {node for way in ways.values() for node in way.nodes} & map_.nodes.keys()
    return Map({id_: replace(map_.nodes[id_], tags={}) for id_ in used}, ways, bounds=map_.bounds)


def _errors(course: Course, faults: Faults) -> tuple[int, int]:
    cases = {index for index, (lon, _) in enumerate(faults.centres) if not is_reviewed(lon)}
    firsts = [
        p["detail"] for f in course.unreviewed(min_confidence=0.5) for p in f["proposals"][:1]
    ]
    found = [faults.fault_in(detail) for detail in firsts]
    mended = {f for f, detail in zip(found, firsts, strict=True) if faults.mends(detail, f)}
    return found.count(None) + len(cases - mended), len(cases)


def _shuffled(course: Course, honest: list[Json]) -> Json:
    """As many accepts and rejections as the honest reviewer gave, dealt out at random."""
    verdicts = iter(np.random.default_rng(0).permutation([each["verdict"] for each in honest]))

    def deal(finding: Json) -> Json:
        accepted = next(verdicts) == "accept" and finding["proposals"]
        return accept(finding["proposals"][0]) if accepted else REJECT

    course.review(deal, len(honest))
    return course.retrain()
