"""What the card of every road model says of its training."""

from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from ml.geo.osm import is_osm
from ml.runtime.cards import card_for, train_words
from ml.runtime.weights import Card


def road_card(
    model: str,
    sources: Sequence[Path],
    files: Sequence[Path],
    output: Path,
    minutes: float,
    seed: int,
) -> Card:
    """`files` are those that were read from the `sources`."""
    options = {"model": model, "minutes": minutes, "seed": seed, "output": output}
    command = train_words("roads", sources, options)
    return replace(card_for(files, credit_lines(files), command, minutes, seed), model=model)


def credit_lines(files: Sequence[Path]) -> list[str]:
    """One line for each folder of masks, then one for each map."""
    folders = [file.resolve().parent.name for file in files if not is_osm(file)]
    return [
        *(f"{name}: {folders.count(name)} road masks" for name in sorted(set(folders))),
        *(f"{file.name}: © OpenStreetMap contributors, ODbL" for file in files if is_osm(file)),
    ]
