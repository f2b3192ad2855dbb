"""Each drive through a junction, as the seconds that it took over every few metres."""

import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ml.arrays import Columns
from ml.controls.matching import Matched, Matcher
from ml.geo.projection import Floats
from ml.geo.tracks.points import Tracks
from ml.graph.network import Ints
from ml.runtime.progress import Progress, silent

BAND_M = 6
EDGES_M = np.arange(-78, 37, BAND_M)
"""The edges of the bands that a pass is timed over. The junction's node is at 0."""
MOST_PASSES = 200
"""An approach with more is judged by a sample of this many."""
_NEEDED_M = (-24, 6)
_CHUNK = 50_000
_MOST_THREADS = 4
_BETWEEN_RUNS_M = 1000


@dataclass(frozen=True)
class Passes(Columns):
    """Arrays with a row for each pass."""

    link: Ints
    seconds: np.ndarray
    """The time in each band, or NaN where the trip had not begun or had ended."""
    turn: np.ndarray
    """Degrees to the left at the junction."""
    interval: np.ndarray
    """The seconds between fixes while moving."""
    aside: np.ndarray
    """How far from the street the fixes lay."""
    lot: np.ndarray
    """A number that is as good as random, by which samples are drawn."""

    def at_most(self, most: int) -> "Passes":
        """Up to this many for each link, in order of link."""
        order = np.argsort(self.link * 2**32 + self.lot, kind="stable")
        link = self.link[order]
        place = np.arange(len(link)) - np.searchsorted(link, link)
        return self[order[place < most]]


def find_passes(
    matcher: Matcher, tracks: Tracks, progress: Progress = silent
) -> tuple[Passes, Ints]:
    """The passes in order of link, and how many each link had before sampling."""

    def passes_of(rows: slice) -> Passes:
        xy = matcher.streets.network.plane.metres(np.stack([tracks.lon[rows], tracks.lat[rows]], 1))
        time = tracks.time[rows]
        return _passes(matcher, matcher.match(tracks.trip[rows], time, xy), time)

    counts, parts = np.zeros(len(matcher.streets), int), [_no_passes()]
    chunks = list(_chunks(tracks.trip)) if len(counts) else []
    pool = ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_THREADS))
    try:
        for done, passes in enumerate(pool.map(passes_of, chunks), 1):
            counts += np.bincount(passes.link, minlength=len(counts))
            parts.append(passes)
            if sum(len(part) for part in parts[1:]) > max(len(parts[0]), 8 * _CHUNK):
                parts = [Passes.joined(parts).at_most(MOST_PASSES)]
            progress("Matching traces to streets", done / len(chunks))
    finally:
        pool.shutdown(cancel_futures=True)
    return Passes.joined(parts).at_most(MOST_PASSES), counts


def _no_passes() -> Passes:
    empty, whole = np.zeros(0, np.float32), np.zeros(0, int)
    return Passes(whole, empty.reshape(0, len(EDGES_M) - 1), empty, empty, empty, whole)


def _chunks(trip: np.ndarray) -> Iterator[slice]:
    """Runs of whole trips. Only a trip longer than a chunk is cut."""
    marks = np.arange(0, len(trip), _CHUNK)
    starts = np.searchsorted(trip, trip[marks])
    cuts = np.unique([*np.where(marks - starts < _CHUNK, starts, marks), len(trip)])
    return (slice(start, end) for start, end in pairwise(cuts))


def _passes(matcher: Matcher, matched: Matched, time: Floats) -> Passes:
    streets, broken = matcher.streets, np.isnan(matched.step)
    mileage = np.cumsum(np.where(broken, _BETWEEN_RUNS_M, matched.step), dtype=float)
    fix, link, onto, at = _crossings(matcher, matched, mileage)
    # Noise moves a standing vehicle back and forth; this is the middle of both envelopes.
    mileage = (np.maximum.accumulate(mileage) + np.minimum.accumulate(mileage[::-1])[::-1]) / 2
    starts, run = np.flatnonzero(broken), np.cumsum(broken)[fix] - 1
    first, last = starts[run], np.append(starts[1:], len(time))[run] - 1
    kept = (mileage[first] <= at + _NEEDED_M[0]) & (mileage[last] >= at + _NEEDED_M[1])
    kept &= streets.is_approach[link] & (onto != streets.reverse[link])
    fix, link, onto, at, first, last = (a[kept] for a in (fix, link, onto, at, first, last))

    marks = at[:, None] + EDGES_M
    clock = np.interp(marks, mileage, time)
    clock[(marks < mileage[first, None]) | (marks > mileage[last, None])] = np.nan
    near = np.clip(fix[:, None] + np.arange(-2, 3), first[:, None] + 1, last[:, None])
    return Passes(
        link,
        np.diff(clock, axis=1).astype(np.float32),
        streets.turn(link, onto).astype(np.float32),
        (time[near] - time[near - 1]).min(axis=1).astype(np.float32),
        matched.aside[near].mean(axis=1),
        (time[fix] * 1000).astype(np.int64) % 2**31 * 2_654_435_761 % 2**32,
    )


def _crossings(matcher: Matcher, matched: Matched, mileage: Floats) -> list[np.ndarray]:
    """For each end of a link that was driven over: the next fix, both links, and the mileage."""
    length = matcher.streets.length
    fix = np.flatnonzero(~np.isnan(matched.step) & (matched.link != np.roll(matched.link, 1)))
    link = matched.link[fix - 1]
    at = mileage[fix - 1] + length[link] - matched.metres[fix - 1]
    found = [(fix[:0], link[:0], link[:0], at[:0])]
    while len(fix):
        onto = matcher.routes.next_link(link, matched.link[fix])
        found.append((fix, link, onto, at))
        more = onto != matched.link[fix]
        fix, link, at = fix[more], onto[more], (at + length[onto])[more]
    columns = [np.concatenate(column) for column in zip(*found, strict=True)]
    order = np.argsort(columns[-1])
    return [column[order] for column in columns]
