"""Matching a list of photos against a table of places, on every core."""

import os
from collections.abc import Generator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from ml.errors import InputError
from ml.geo.positions import SWAPPED, seem_swapped
from ml.places.archive import Archive
from ml.places.models import searches_everywhere
from ml.places.nearby import Surroundings
from ml.places.queries import Query
from ml.places.records import Matcher, Place, Sign
from ml.tables.writing import write_table

RANKS = 5
_COLUMNS = ("photo", "rank", "place_id", "confidence")
_DETAILS = ("phone", "website", "opening_hours")


def match_all(
    matcher: Matcher, places: Sequence[Place], queries: Sequence[Query], thorough: bool = False
) -> Generator[list[Sign], None, None]:
    """Each photo's signs, in order. Close it to stop early."""
    surroundings, everywhere = Surroundings(places), searches_everywhere(matcher)
    _refuse_swapped(surroundings, queries)
    with ExitStack() as index, ExitStack() as threads:
        archive = Archive(places, matcher, _workers(threads), index)

        def match(query: Query) -> list[Sign]:
            near = places if everywhere else surroundings.of(query.lon, query.lat)
            return matcher.match(query.shot(), near, archive.search_among(query, near), thorough)

        yield from _workers(threads).map(match, queries)


def write_matches(
    queries: Sequence[Query], matches: Sequence[list[Sign]], path: Path, thorough: bool = False
) -> None:
    """A thorough match has more columns, and ranks each sign of a photo by itself."""
    rows = []
    for query, signs in zip(queries, matches, strict=True):
        for number, sign in enumerate(signs, 1):
            read = [number, sign.text, *(sign.details.get(key, "") for key in _DETAILS)]
            for rank, (id_, chance) in enumerate(_ranked(sign), 1):
                rows.append([query.name, rank, id_, round(float(chance), 4), *read * thorough])
    header = [*_COLUMNS, *("sign", "text", *_DETAILS) * thorough]
    write_table(path, header, rows, keys=("photo", "place_id"))


def _refuse_swapped(surroundings: Surroundings, queries: Sequence[Query]) -> None:
    """Every photo would otherwise show a new place, for certain."""
    has_places = np.vectorize(lambda lon, lat: bool(surroundings.of(lon, lat)), [bool])
    lon, lat = np.reshape([(query.lon, query.lat) for query in queries], (-1, 2)).T
    if seem_swapped(lon, lat, has_places):
        raise InputError(f"No place lies near any photo; in one of the two files, {SWAPPED}")


def _ranked(sign: Sign) -> list[tuple[str, float]]:
    ranked = [(c.place_id, c.confidence) for c in sign.candidates[:RANKS]]
    return [("", sign.new), *ranked] if sign.is_new else ranked


def _workers(stack: ExitStack) -> Executor:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    pool = ThreadPoolExecutor(min(cores or 1, 16))
    stack.callback(pool.shutdown, cancel_futures=True)
    return pool
