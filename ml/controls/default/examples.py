"""What the default learns from: real traces, thinner copies of them, and simulated traffic."""

import numpy as np

from ml.controls.matching import Matcher
from ml.controls.passes import Passes, find_passes
from ml.controls.traffic.driving import Habits, drive, wander
from ml.controls.traffic.layout import draw_controls
from ml.controls.traffic.loggers import Fleet, record
from ml.geo.tracks.points import Tracks
from ml.geo.vectors import norm
from ml.graph.network import Ints

_DISTRICT_LINKS, _TRIP_M = 260, 700
SAMPLES = ((0.7, 20), (0.6, 60), (0.5, 12), (0.35, 40), (0.2, 30))
"""Copies of real passes: the share that each keeps, and the most for one approach."""


def thinned(tracks: Tracks, interval_s: float, rng: np.random.Generator) -> Tracks:
    """The same drives from a logger that reports this seldom."""
    tick = (tracks.time + rng.uniform(0, interval_s, tracks.trips)[tracks.trip]) // interval_s
    return tracks.select((np.diff(tick, prepend=-1) != 0) | (np.diff(tracks.trip, prepend=-1) != 0))


def sampled(passes: Passes, share: float, most: int, rng: np.random.Generator) -> Passes:
    """The passes of less driving."""
    some = passes[rng.random(len(passes)) < share]
    some.lot[:] = rng.integers(2**32, size=len(some))
    return some.at_most(most)


def simulated(
    matcher: Matcher, rng: np.random.Generator, fleet: Fleet | None = None
) -> tuple[Passes, Ints]:
    """A district with controls, habits and loggers of its own: its passes, and the controls."""
    streets = matcher.streets
    links = np.flatnonzero(streets.is_approach)
    heads = streets.network.xy[streets.head[links]]
    starts = links[np.argsort(norm(heads - rng.choice(heads)))[:_DISTRICT_LINKS]]
    controls = draw_controls(streets, rng, yields=rng.uniform(0, 0.7))
    legs = wander(streets, rng.choice(starts, int(len(starts) * rng.uniform(1.5, 6))), _TRIP_M, rng)
    motion = drive(streets, controls, legs, Habits.drawn(rng), rng)
    tracks = record(streets, legs, motion, fleet or Fleet.drawn(rng), rng)
    return find_passes(matcher, tracks)[0], controls
