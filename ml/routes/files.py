"""The files of `mapmend routes rate`: tracks, ratings and a legend in, and predictions out."""

import os
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np

from ml.errors import InputError
from ml.geo.projection import Floats
from ml.geo.tracks.archives import SUFFIXES
from ml.graph.elements import Box
from ml.routes.legend import CLICKABLE
from ml.routes.line import Line, read_line
from ml.routes.predictor import Predictor
from ml.tables.layout import NUMBER, layout_of
from ml.tables.rows import Table, read_table
from ml.tables.writing import unguarded, write_table

MAX_QUALITIES = 50
_FILES_A_PROCESS, _MOST_PROCESSES = 20, 8
_RATING = re.compile(rf"{NUMBER.pattern}|[1-5] ?(/ ?5|\*|stars?)|[*★☆⭐]+")
_ROW_NUMBERS = re.compile(r"|unnamed:_\d+|x|f?id|objectid|index|n[or]\.?")
_EXPLAINING = re.compile(r"(.*)_(?:confidence|reasons)")


def route_name(file_name: str) -> str:
    path = Path(file_name)
    return Path(path.stem).stem if path.suffix.lower() == ".gz" else path.stem


def track_files(folder: Path, others: Iterable[Path | None]) -> dict[str, Path]:
    """By route. `others` are the command's other files, which may lie in the same folder."""
    skipped, found = {path.resolve() for path in others if path}, dict[str, Path]()
    for path in sorted(folder.glob("[!.]*")):
        if path.suffix.lower() not in SUFFIXES or not path.is_file() or path.resolve() in skipped:
            continue
        if path.suffix.lower() == ".csv" and _is_prediction(path):
            continue
        if (first := found.setdefault(route_name(path.name), path)) != path:
            raise InputError(f"{folder}: {first.name} and {path.name} name the same route")
    if not found:
        raise InputError(f"{folder}: holds no file of tracks")
    return found


def read_lines(
    files: Sequence[Path], areas: Sequence[Box]
) -> Iterator[tuple[Line, tuple[str, ...]]]:
    """In order. Parsing takes most of the command's time, so many files are shared out."""
    processes = min(len(files) // _FILES_A_PROCESS, os.cpu_count() or 1, _MOST_PROCESSES)
    read = partial(read_line, areas=areas)
    if processes < 2:
        yield from map(read, files)
        return
    with ProcessPoolExecutor(processes) as pool:
        yield from pool.map(read, files, chunksize=4)


def read_ratings(path: Path, routes: Collection[str]) -> tuple[list[str], list[dict[str, int]]]:
    """The qualities as the header spells them, and the ratings of each of `routes`, in order."""
    table, rated = read_table(path, ["route"]), dict[str, dict[str, int]]()
    columns = {quality: _ratings(table, name) for name, quality in _qualities(table).items()}
    for row, route in enumerate(
        table.looked_up("route", zip(routes, routes, strict=True), "track")
    ):
        given = {quality: column[row] for quality, column in columns.items() if column[row]}
        if rated.setdefault(route, given) != given:
            raise table.error(row, f"{route} has other ratings further up")
    if not any(rated.values()):
        raise InputError(f"{path}: holds no rating")
    return list(columns), [rated.get(route, {}) for route in routes]


def read_clicks(path: Path) -> list[tuple[str, float, float]]:
    """The class, longitude and latitude of each sample of a legend."""
    if not len(table := read_table(path, ("class", "lat", "lon"))):
        raise InputError(f"{path}: holds no sample")
    covers = table.words("class", CLICKABLE)
    return list(zip(covers, *table.positions().T.tolist(), strict=True))


def write_predictions(
    path: Path, routes: Sequence[str], table: Floats, models: Mapping[str, Predictor | None]
) -> None:
    """A quality without a model has an empty column."""
    columns: dict[str, Sequence[object]] = {"route": routes}
    more: dict[str, Sequence[object]] = {}
    for quality, model in models.items():
        columns[quality] = [""] * len(routes)
        if model:
            ratings, confidences, _ = zip(*model.predict(table), strict=True)
            columns[quality], more[f"{quality}_confidence"] = ratings, confidences
            more[f"{quality}_reasons"] = [" ".join(r) for r in map(model.reasons, table, ratings)]
    columns |= {name: cells for name, cells in more.items() if name not in columns}
    write_table(path, list(columns), zip(*columns.values(), strict=True), keys=["route"])


def _is_prediction(path: Path) -> bool:
    def likeness(header: list[str]) -> int:
        return "route" in header and any(name.endswith("_reasons") for name in header)

    return bool(likeness(layout_of(path, likeness).header))


def _qualities(table: Table) -> dict[str, str]:
    """Not a column of notes, in which nothing is like a rating, nor what explains another."""
    layout, qualities = table.layout, {}
    for at, name in enumerate(layout.header):
        if _numbers_the_rows(table, at):
            continue
        if not name:
            for row in (row for row, (_, cells) in enumerate(table.records) if cells[at]):
                raise table.error(row, f"{table.records[row][1][at]} is in a column without a name")
        elif at != table.index("route") and not _explains(name, layout.header):
            texts = list(filter(None, table.texts(name, optional=True)))
            if not texts or any(map(_RATING.fullmatch, texts)):
                qualities[name] = unguarded(layout.spelled[at])
    if not 0 < len(qualities) <= MAX_QUALITIES:
        raise InputError(
            f"{layout.name}, line {layout.header_line}: beside route, the header names 1 to "
            f"{MAX_QUALITIES} qualities, whose ratings are whole numbers"
        )
    return qualities


def _numbers_the_rows(table: Table, at: int) -> bool:
    """As pandas, R and QGIS do, in a column before the routes."""
    texts = [cells[at] for _, cells in table.records]
    if at >= (table.index("route") or 0) or not _ROW_NUMBERS.fullmatch(table.layout.header[at]):
        return False
    return "0" in texts or len(set(texts)) == len(texts)


def _explains(name: str, header: list[str]) -> bool:
    """Whether it is one of the two columns that `write_predictions` adds for a quality."""
    match = _EXPLAINING.fullmatch(name)
    return match is not None and {match[1], f"{match[1]}_reasons"} <= set(header)


def _ratings(table: Table, column: str) -> list[int]:
    """0 where there is none."""
    ratings = table.integers(column, optional=True)
    for row in np.flatnonzero((ratings < 1) | (ratings > 5)).tolist():
        raise table.error(row, f"{column} is {ratings[row]:g}, and ratings go from 1 to 5")
    return np.nan_to_num(ratings).astype(int).tolist()
