"""Reading an upload of places: a CSV or GeoJSON file, alone or in a zip with pictures."""

from pathlib import Path

from ml.archives import extract_zip
from ml.errors import InputError
from ml.places.gazetteer import read_places
from ml.places.records import Place

MAX_PLACES = 50_000
MAX_FILES = 200_000
MAX_TABLE_BYTES = 64 * 2**20
TABLES = (".csv", ".tsv", ".geojson", ".json")


def places_of(path: Path, folder: Path) -> list[Place]:
    """The named places of an upload. A zip is unpacked into the folder."""
    table = _unpacked(path, folder)
    if table.stat().st_size > MAX_TABLE_BYTES:
        raise InputError(f"{table}: is larger than {MAX_TABLE_BYTES >> 20} MB; split it")
    places = [place for place in read_places(table, MAX_PLACES) if place.names]
    if sum(len(place.photos) for place in places) > MAX_FILES:
        raise InputError(f"{table}: names over {MAX_FILES:,} photos; split it")
    return places


def _unpacked(path: Path, folder: Path) -> Path:
    """The table of places, with any files that came with it in the folder."""
    if path.suffix.lower() != ".zip":
        return path
    files = extract_zip(path, folder, MAX_FILES)
    tables = [file for file in files if file.suffix.lower() in TABLES]
    tables = [file for file in tables if file.stem.lower() == "places"] or tables
    if len(tables) != 1:
        raise InputError(f"{path}: needs one CSV or GeoJSON file, or one that is named places.csv")
    return tables[0]
