"""The files that list photos to match, and their known answers."""

import math
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ml.errors import InputError
from ml.places.photos import SUFFIXES, open_photo, read_facts
from ml.places.records import Shot
from ml.tables.names import file_beside, loose
from ml.tables.rows import read_table

LONGEST_PX = 1600


@dataclass(frozen=True, slots=True)
class Query:
    name: str
    """As it was given."""
    path: Path
    lon: float
    lat: float
    heading: float | None = None

    def shot(self) -> Shot:
        return Shot(pixels_of(self.path), self.lon, self.lat, self.heading)


def pixels_of(path: Path) -> np.ndarray:
    return np.asarray(open_photo(path, LONGEST_PX))


def read_queries(source: Path, unplaced: list[str] | None = None) -> list[Query]:
    """From a table, or from a folder and those in it. What a table leaves out, EXIF may give.

    A folder's photos without a position are refused, unless they can be listed in `unplaced`.
    """
    if source.is_dir():
        queries = _from_folder(source, unplaced)
    elif source.suffix.lower() in SUFFIXES:
        raise InputError(f"{source}: is one photo; give its folder, or a table of photos")
    else:
        queries = _from_table(source)
    if not queries:
        raise InputError(f"{source}: holds no photos")
    return queries


def read_truth(path: Path, photos: Collection[str] = ()) -> dict[str, set[str]]:
    """Each photo's acceptable ids. It has none if its place is not in the table.

    Of a table that ranks places, as `write_matches` does, the first ranks count. A name
    that is one of `photos` but for its spelling becomes that one.
    """
    table, truth = read_table(path, ["photo", "place_id"]), defaultdict[str, set[str]](set)
    table = table.only(~(table.integers("rank", optional=True) > 1))
    exact, alike = set(photos), {loose(photo): photo for photo in photos}
    for name, ids in zip(table.texts("photo"), table.ids("place_id", optional=True), strict=True):
        photo = name if name in exact else alike.get(loose(name), name)
        truth[photo].update(filter(None, map(str.strip, ids.split(";"))))
    return dict(truth)


def _from_table(path: Path) -> list[Query]:
    table, queries = read_table(path, ["photo", "lat", "lon"]), dict[str, Query]()
    headings = table.numbers("bearing", True)
    headings = np.where(headings == -1, np.nan, headings % 360)  # how phones say that they lack one
    given = np.column_stack([table.positions(True), headings])
    for row, (name, said) in enumerate(zip(table.texts("photo"), given.tolist(), strict=True)):
        try:
            query = _listed(name, file_beside(path, name), *said)
        except InputError as error:
            raise table.error(row, str(error)) from error
        if queries.setdefault(name, query) != query:
            raise table.error(row, f"{name} is listed before, with another position")
    return list(queries.values())


def _listed(name: str, path: Path, lon: float, lat: float, heading: float) -> Query:
    """Exports of photos without a position say 0, 0."""
    facts = read_facts(path)
    if math.isnan(lon) or lon == lat == 0:
        if facts.lon is None or facts.lat is None:
            raise InputError(f"{name} has no position, in the table or in its EXIF")
        lon, lat = facts.lon, facts.lat
    return Query(name, path, lon, lat, facts.heading if math.isnan(heading) else heading)


def _from_folder(folder: Path, unplaced: list[str] | None) -> list[Query]:
    names = sorted(path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    queries, lost = [], []
    for name in (n for n in names if n.suffix.lower() in SUFFIXES and not _is_hidden(n)):
        facts = read_facts(folder / name)
        if facts.lon is None or facts.lat is None:
            lost.append(name.as_posix())
        else:
            place = facts.lon, facts.lat, facts.heading
            queries.append(Query(name.as_posix(), folder / name, *place))
    if unplaced is not None and queries:
        unplaced += lost
    elif lost:
        raise InputError(
            f"{folder / lost[0]}: has no GPS position in its EXIF; list the photos in a table of "
            "photo, lat and lon, where only those without one need a position"
        )
    return queries


def _is_hidden(name: Path) -> bool:
    return any(part.startswith(".") for part in name.parts)
