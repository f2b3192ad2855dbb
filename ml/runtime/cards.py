"""What a model's card says of its training."""

import os
import platform
import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path

from msgspec.structs import replace

from ml.runtime.weights import Card


def card_for(
    files: Sequence[Path], credits: Sequence[str], command: Sequence[str], minutes: float, seed: int
) -> Card:
    """`credits` name the sources and their licences. Without them, the card names the files.

    The trainer fills in the model, the hardware and the scores. `minutes` are its budget.
    """
    return Card(
        model="",
        data=list(credits) or [f"{file.name}: no licence was stated" for file in files],
        licence="Learnt from the sources under `data`; their terms may apply.",
        command=shlex.join(command),
        seed=seed,
        minutes=minutes,
        hardware="",
    )


def retrained_card(parent: Card, seed: int) -> Card:
    """The sources and licence carry on. The scores were the parent's own."""
    return replace(parent, seed=seed, minutes=0, command="", scores={})


def train_words(kind: str, files: Sequence[Path], options: Mapping[str, object]) -> list[str]:
    """The command that trains, with the options that are set, and files without their folders."""
    words = ["mapmend", kind, "train", *map(_word, files)]
    for name, value in options.items():
        if value is not None and value is not False:
            words += [f"--{name.replace('_', '-')}", *([] if value is True else [_word(value)])]
    return words


def hardware() -> str:
    """What a model that needs no torch is trained on."""
    threads = os.environ.get("OMP_NUM_THREADS") or os.cpu_count()
    return f"{platform.machine()} CPU, threads: {threads}"


def _word(value: object) -> str:
    if isinstance(value, Path):
        return value.resolve().name
    return f"{value:g}" if isinstance(value, float) else str(value)
