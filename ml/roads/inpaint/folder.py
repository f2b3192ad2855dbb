"""Inpainting a folder of tiles, given a table of their holes."""

import re
import shutil
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from ml.errors import InputError
from ml.files import whole_file
from ml.roads.inpaint.holes import Filling, Hole, Inpainter, Tile
from ml.roads.inpaint.images import IMAGE_ENDINGS, Picture
from ml.roads.inpaint.listing import Listed, check_fit, read_holes
from ml.runtime.progress import Progress, silent
from ml.tables.writing import write_table

ALTERNATIVES_TABLE = "alternatives.csv"
_COLUMNS = ("file", *Hole._fields, "rank", "confidence")
_ALTERNATIVE = re.compile(r"(.*)\.hole\d+\.rank\d+(\.\w+)")
_BATCH_PIXELS = 64 * 256 * 256


def inpaint_folder(
    inpainter: Inpainter,
    tiles: Path,
    holes: Path,
    output: Path,
    *,
    alternatives: bool = False,
    progress: Progress = silent,
) -> int:
    """Write every tile to `output` with its holes filled, and count the holes.

    With `alternatives`, each further way to fill a hole is written too, and a table lists them all.
    """
    if output.resolve() == tiles.resolve():
        raise InputError(f"{output}: the tiles are read from here; choose another output folder")
    files = sorted(f for f in tiles.iterdir() if f.suffix.lower() in IMAGE_ENDINGS and f.is_file())
    files = [file for file in files if not file.name.startswith(".")]
    if not files:
        raise InputError(f"{tiles}: holds no PNG, TIFF or BMP tiles")
    rows = read_holes(holes, files)
    listed: list[tuple] = []
    done = 0
    with whole_file(output / ALTERNATIVES_TABLE) as table:
        for file in set(files) - set(rows):
            shutil.copyfile(file, table.with_name(file.name))
        for batch in _batches(rows):
            progress("Inpainting", done / len(rows))
            _fill(inpainter, batch)
            for job in batch:
                job.picture.save(table.with_name(job.file.name), job.painted, job.roads)
                listed += job.save_alternatives(table.parent) if alternatives else []
            done += len(batch)
        if alternatives:
            write_table(table, _COLUMNS, listed, keys=["file"])
        for stale in _earlier_alternatives(output, files):
            stale.unlink()
    return sum(map(len, rows.values()))


class _Job:
    def __init__(self, file: Path, rows: list[Listed]) -> None:
        self.file, self.picture = file, Picture(file)
        check_fit(rows, file, self.picture.roads.shape)
        holes = [row.hole for row in rows]
        self.painted = np.zeros_like(self.picture.roads)
        for hole in holes:
            hole.paste(1, self.painted)
        self.roads = self.picture.roads & ~self.painted
        self.holes = _merged(holes)
        self.fillings: list[list[Filling]] = []

    def paint(self, hole: Hole, filling: Filling, roads: np.ndarray) -> None:
        np.copyto(roads[hole.pixels], filling.roads, where=self.painted[hole.pixels])

    def save_alternatives(self, folder: Path) -> Iterator[tuple]:
        for number, (hole, fillings) in enumerate(zip(self.holes, self.fillings, strict=True), 1):
            for rank, filling in enumerate(fillings, 1):
                name = self.file.name
                if rank > 1:
                    name = f"{self.file.stem}.hole{number}.rank{rank}{self.file.suffix}"
                    self.paint(hole, filling, roads := self.roads.copy())
                    self.picture.save(folder / name, self.painted, roads)
                yield (name, *hole, rank, round(filling.confidence, 3))


def _earlier_alternatives(output: Path, tiles: list[Path]) -> Iterator[Path]:
    """What an earlier run wrote about these tiles. It would pass for a part of this one."""
    names = {tile.name for tile in tiles}
    for file in filter(Path.is_file, list(output.iterdir())):
        if match := _ALTERNATIVE.fullmatch(file.name):
            if match[1] + match[2] in names:
                yield file
        elif file.name == ALTERNATIVES_TABLE and ",".join(_COLUMNS).encode() in file.read_bytes():
            yield file


def _merged(holes: list[Hole]) -> list[Hole]:
    """Holes that touch have no road ends between them, so they are filled as one box."""
    apart = np.empty((0, 4), int)
    for x, y, width, height in sorted(holes):
        box = np.array([x, y, x + width, y + height])
        while (touch := ((apart[:, :2] <= box[2:]) & (apart[:, 2:] >= box[:2])).all(axis=1)).any():
            both, apart = np.vstack([apart[touch], box]), apart[~touch]
            box = np.concatenate([both[:, :2].min(axis=0), both[:, 2:].max(axis=0)])
        apart = np.vstack([apart, box])
    return [Hole(x, y, right - x, bottom - y) for x, y, right, bottom in apart.tolist()]


def _batches(rows: dict[Path, list[Listed]]) -> Iterator[list[_Job]]:
    batch: list[_Job] = []
    pixels = 0
    for file, its_rows in rows.items():
        batch.append(_Job(file, its_rows))
        pixels += max(batch[-1].roads.size, 256 * 256)
        if pixels >= _BATCH_PIXELS:
            yield batch
            batch, pixels = [], 0
    yield batch


def _fill(inpainter: Inpainter, jobs: list[_Job]) -> None:
    """Each tile's holes in turn, so that a later one sees the roads drawn in the earlier."""
    while waiting := [job for job in jobs if len(job.fillings) < len(job.holes)]:
        tiles = [Tile(job.roads, job.holes[len(job.fillings)]) for job in waiting]
        for job, tile, fillings in zip(waiting, tiles, inpainter.fill(tiles), strict=True):
            job.paint(tile.hole, fillings[0], job.roads)
            job.fillings.append(fillings)
