"""Signs and signals from another fleet in another city. The controls and the traffic are simulated.

Lorries drive central Harrisburg, whose map has no control tagged. They are slower and are held up
more often than any traffic that the shipped model has seen, and report only every 15 s. The real
traces cannot serve: the model learnt from two thirds of their labels. An error is a wrong label
on an approach with ten passes.
"""

import csv
import io
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from benchmarks.installation import Installation, checked
from benchmarks.learning.course import REJECT, Course, Json, accept, is_reviewed
from ml.controls.approaches import CONTROLS, ENOUGH_PASSES
from ml.controls.streets import Streets, is_street
from ml.controls.traffic.driving import Habits, drive, wander
from ml.controls.traffic.layout import draw_controls
from ml.controls.traffic.loggers import Fleet, record
from ml.geo.osm import read_osm
from ml.geo.tracks.points import Tracks
from ml.graph.elements import Box
from ml.graph.map import Map

_CENTRE = Box(-76.86, 40.245, -76.76, 40.3)
_TRIPS, _TRIP_M, _YIELDS = 6000, 2000, 0.1
_FLEET = Fleet(interval_s=15, noise_m=5)
_LORRIES = Habits(pace=0.7, acceleration=0.8, braking=1.0, full_stops=0.8, hold_ups_per_km=3)


def measure(site: Installation, data: Path, scratch: Path) -> Json:
    rng, map_ = (
        np.random.default_rng(0),
        _streets(read_osm(data / "faults/harrisburg/clean.osm.pbf")),
    )
    truth = _Controls(Streets(map_), rng)
    course = Course(site, "controls", map_, scratch)
    _write(truth.traffic(rng), traces := scratch / "lorries.csv")
    checked(site.admin.upload(course.project, traces, "traces"))
    course.settle()
    return {"controls": course.learn(truth.decide, lambda: truth.errors(course))}


class _Controls:
    def __init__(self, streets: Streets, rng: np.random.Generator) -> None:
        self.streets, self.controls = streets, draw_controls(streets, rng, _YIELDS)

    def traffic(self, rng: np.random.Generator) -> Tracks:
        streets = self.streets
        legs = wander(streets, rng.choice(np.flatnonzero(streets.legal), _TRIPS), _TRIP_M, rng)
        return record(
            streets, legs, drive(streets, self.controls, legs, _LORRIES, rng), _FLEET, rng
        )

    def decide(self, finding: Json) -> Json:
        """Only the approaches that the finding is about are judged, but signals govern them all."""
        for proposal in finding["proposals"]:
            if all(arm["label"] == self._label(arm) for arm in proposal["detail"]["arms"]):
                return accept(proposal)
        first = finding["proposals"][0]
        arms = first["detail"]["arms"]
        if "signal" in map(self._label, arms):
            arms = finding["evidence"]
        true = [{"node": a["node"], "bearing": a["bearing"], "label": self._label(a)} for a in arms]
        if all(arm["label"] == "none" for arm in true):
            return REJECT
        return accept(first, first["detail"] | {"arms": true})

    def errors(self, course: Course) -> tuple[int, int]:
        table = course.admin.export(course.project, "controls_csv").decode("utf-8-sig")
        wrong = [
            row["label"] != self._label(row)
            for row in csv.DictReader(io.StringIO(table))
            if int(row["passes"]) >= ENOUGH_PASSES
            and not is_reviewed(float(row["lon"]))
            and not self.streets.inner[self._link(row)]
        ]
        return sum(wrong), len(wrong)

    def _link(self, arm: Json) -> int:
        link = self.streets.find(int(arm["node"]), float(arm["bearing"]))
        assert link is not None
        return link

    def _label(self, arm: Json) -> str:
        return CONTROLS[self.controls[self._link(arm)]]


def _streets(city: Map) -> Map:
    inside = {id_ for id_, node in city.nodes.items() if _CENTRE.holds(node.lon, node.lat)}
    ways = {i: w for i, w in city.ways.items() if is_street(w.tags) and inside.issuperset(w.nodes)}
    nodes = {node for way in ways.values() for node in way.nodes}
    return Map({id_: replace(city.nodes[id_], tags={}) for id_ in nodes}, ways)


def _write(tracks: Tracks, path: Path) -> None:
    columns = np.column_stack([tracks.trip, tracks.time, tracks.lat, tracks.lon])
    np.savetxt(path, columns, "%d,%d,%.6f,%.6f", header="trip,time,lat,lon", comments="")
