"""Automatic accepts of road mends, with a precision of 0.98 asked for.

Proving that takes about a thousand decisions, so the map is the largest, Rhein-Neckar, with fresh
faults at the usual rate. The shipped model learnt from its sound streets. The reviewer decides what
the queue serves until the app starts to accept. Its accepts are then judged by the same truth.
"""

import json
from pathlib import Path

import numpy as np

from benchmarks.installation import Installation
from benchmarks.learning.course import Course, Json
from benchmarks.learning.faults import Faults
from ml.geo.osm import read_osm
from ml.roads.breaking import break_map
from ml.roads.locate.examples import EXPECTED_PER_KM

_PRECISION, _MOST_DECISIONS, _BETWEEN_STEPS = 0.98, 1500, 50
_ACCEPTED = """
import json
accepts = Decision.objects.standing().filter(project={project}, automatic=True)
print(json.dumps(list(accepts.values_list("proposal__detail", flat=True))))
"""


def measure(site: Installation, data: Path, scratch: Path) -> Json:
    sound = read_osm(data / "osm/rhein-neckar.osm.pbf")
    broken, made = break_map(sound, np.random.default_rng(0), EXPECTED_PER_KM)
    faults = Faults(sound, broken, [fault.lost for fault in made])
    course, decisions = Course(site, "roads", broken, scratch), 0
    while (state := _step(course))["state"] == "sampling" and decisions < _MOST_DECISIONS:
        decided = sum(bool(course.decide_next(faults.decide)) for _ in range(_BETWEEN_STEPS))
        if not decided:
            break
        decisions += decided
    details = json.loads(site.shell(_ACCEPTED.format(project=course.project)))
    right = sum(faults.mends(detail, faults.fault_in(detail)) for detail in details)
    remaining = len(details) + len(list(course.open_findings()))
    return {
        "auto_accept_precision": round(right / len(details), 4) if details else None,
        "auto_accept_share": round(len(details) / max(remaining, 1), 3),
        "auto_accept": {
            "decisions": decisions,
            "accepted": len(details),
            **{name: state[name] for name in ("state", "threshold", "sample")},
        },
    }


def _step(course: Course) -> Json:
    """Asking for the same precision again makes the app look at its sample now."""
    course.ask("PUT", "learning/roads/automatic", {"precision": _PRECISION})
    course.settle()
    return course.ask("GET", "learning/roads")["automatic"]
