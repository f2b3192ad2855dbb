"""The table of holes that `mapmend roads inpaint` is given."""

from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from ml.errors import InputError
from ml.roads.inpaint.holes import Hole
from ml.tables.rows import read_table


class Listed(NamedTuple):
    hole: Hole
    place: str
    """Its file and line."""


def read_holes(path: Path, tiles: list[Path]) -> dict[Path, list[Listed]]:
    """A tile may be named without its ending, or in another case, where that is unambiguous."""
    table, holes = read_table(path, ("tile", *Hole._fields)), defaultdict(list)
    known = [(name, tile) for tile in tiles for name in (tile.name, tile.stem)]
    named = table.looked_up("tile", known, "PNG, TIFF or BMP tile")
    sides = zip(*(map(int, table.integers(name)) for name in Hole._fields), strict=True)
    for row, (tile, hole) in enumerate(zip(named, map(Hole._make, sides), strict=True)):
        if min(hole.shape) < 1:
            size = f"{hole.width} by {hole.height} pixels"
            raise table.error(row, f"the hole is {size}; each side must be at least 1")
        holes[tile].append(Listed(hole, table.place(row)))
    return dict(sorted(holes.items()))


def check_fit(holes: list[Listed], tile: Path, shape: tuple[int, ...]) -> None:
    for (x, y, width, height), place in holes:
        if min(x, y) < 0 or x + width > shape[1] or y + height > shape[0]:
            raise InputError(
                f"{place}: the hole of {width} by {height} at {x}, {y} reaches outside "
                f"{tile.name}, which is {shape[1]} by {shape[0]} pixels"
            )
