"""Reading tracks from a file of any format. The content decides which, not the name."""

import re
from collections.abc import Sequence
from dataclasses import replace
from importlib import import_module
from pathlib import Path

from ml.errors import InputError
from ml.geo.positions import check_overlap
from ml.geo.tracks.archives import Unpacker
from ml.geo.tracks.checks import MAX_POINTS, check_times
from ml.geo.tracks.cleaning import drives, summary
from ml.geo.tracks.options import MappingNeeded, TrackOptions, Unclear
from ml.geo.tracks.points import Tracks
from ml.graph.elements import Box
from ml.runtime.progress import Progress, portion, silent
from ml.tables.layout import encoding_of

__all__ = ["MappingNeeded", "TrackOptions", "read_drives", "read_tracks"]

MAX_DOCUMENT_BYTES = 256 * 2**20
"""For the formats other than tables."""
_MOST_NOTES = 10
_NO_OPTIONS = TrackOptions()
_NMEA = re.compile(r"\$[A-Z]{2}(RMC|GGA),")


def read_tracks(
    path: Path, options: TrackOptions = _NO_OPTIONS, progress: Progress = silent
) -> Tracks:
    """Every point as recorded, with or without times. `notes` says what was assumed or left out."""
    if not path.is_file():
        raise InputError(f"{path.name}: there is no such file")
    unpacker, parts, size = Unpacker(path), [], 0
    for file in unpacker.files():
        progress(f"Reading {file.name}", unpacker.done)
        parts.append(_read(file, options, "" if file.name == path.name else f"{path.name}: "))
        if (size := size + len(parts[-1])) > MAX_POINTS:
            raise InputError(f"{path.name}: has over {MAX_POINTS:,} points; split it")
    if not parts:
        raise InputError(f"{path.name}: the archive holds no file of tracks")
    tracks = Tracks.joined(parts)
    notes = list(tracks.notes[:_MOST_NOTES])
    if more := len(tracks.notes) - len(notes):
        notes.append(f"{path.name}: further notes of these kinds: {more:,}.")
    if unpacker.skipped:
        notes.append(f"{path.name}: files of other kinds were passed over: {unpacker.skipped:,}.")
    return replace(tracks, notes=tuple(notes))


def read_drives(
    paths: Sequence[Path],
    options: TrackOptions = _NO_OPTIONS,
    window: tuple[float | None, float | None] = (None, None),
    bounds: Box | None = None,
    progress: Progress = silent,
) -> Tracks:
    """The cleaned drives of all the files. The last of the notes counts what was dropped.

    `bounds` are the map's. A file with no point in them is refused.
    """
    parts, size = [], 0
    for index, path in enumerate(paths):
        share = portion(progress, 0.7 * index / len(paths), 0.7 * (index + 1) / len(paths))
        parts.append(read_tracks(path, options, share))
        check_traces(parts[-1], path.name, bounds)
        size += len(parts[-1])
        parts[-1] = parts[-1].between(*window)
    progress("Cleaning the traces", 0.7)
    tracks = Tracks.joined(parts)
    del parts
    outside = {"outside the time window": size - len(tracks)} if size > len(tracks) else {}
    kept, dropped = drives(tracks)
    told = summary(kept, outside | dropped)
    if not len(kept):
        raise InputError(f"{', '.join(path.name for path in paths)}: no driving is left. {told}")
    return replace(kept, notes=(*kept.notes, told))


def check_traces(tracks: Tracks, name: str, bounds: Box | None = None) -> None:
    """Refuse a file that can tell nothing about driving on this map."""
    if not len(tracks):
        raise InputError(f"{name}: holds no track")
    check_times(tracks, name)
    if bounds:
        check_overlap(tracks.lon, tracks.lat, bounds.holds, name, "points")


def _read(path: Path, options: TrackOptions, within: str) -> Tracks:
    kind = _format_of(path)
    try:
        if kind not in ("delimited", "parquet") and path.stat().st_size > MAX_DOCUMENT_BYTES:
            raise InputError(f"{path.name}: is over {MAX_DOCUMENT_BYTES >> 20} MB; split it")
        return import_module(f"ml.geo.tracks.formats.{kind}").read(path, options)
    except Unclear as doubt:
        raise InputError(f"{within}{path.name}: {doubt.cause}") from None
    except MappingNeeded as need:
        need.file = within + need.file
        raise
    except InputError as error:
        raise InputError(f"{within}{error}") from error


def _format_of(path: Path) -> str:
    """The name of its reader, which is imported only if needed."""
    with path.open("rb") as file:
        start = file.read(2**16)
    if start.startswith(b"PAR1"):
        return "parquet"
    if start[8:12] == b".FIT":
        return "fit"
    text = start.decode(encoding_of(path), "replace").lstrip()
    if text.startswith("<"):
        return "markup"
    if text.startswith("{"):
        return "geojson"
    return "nmea" if _NMEA.search(text) else "delimited"
