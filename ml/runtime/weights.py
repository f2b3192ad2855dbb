"""Weights on disk: a safetensors file that carries its own card."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from ml.errors import InputError
from ml.files import whole_file

SHIPPED = Path(__file__).parents[1] / "weights"


class Card(msgspec.Struct, frozen=True, kw_only=True):
    """Where a model came from, and how well it does."""

    model: str
    """Which network or set of trees the tensors are for."""
    data: list[str]
    """Each source that it learnt from."""
    licence: str
    command: str
    seed: int
    minutes: float
    hardware: str
    scores: dict[str, Any] = {}
    settings: dict[str, Any] = {}
    """Whatever is needed, beside the tensors, to rebuild and run it."""


@dataclass(frozen=True)
class Weights:
    card: Card
    tensors: dict[str, np.ndarray]

    @classmethod
    def load(cls, path: Path) -> "Weights":
        try:
            with safe_open(path, "np") as file:
                card = msgspec.json.decode((file.metadata() or {}).get("card", ""), type=Card)
                return cls(card, {name: file.get_tensor(name) for name in file.keys()})  # noqa: SIM118
        except (OSError, SafetensorError, msgspec.DecodeError, RecursionError, TypeError) as error:
            raise InputError(f"{path}: not a file of mapmend weights ({error})") from error

    @classmethod
    def shipped(cls, name: str) -> "Weights":
        return cls.load(shipped_file(name))

    def under(self, prefix: str) -> dict[str, np.ndarray]:
        """The tensors named `prefix/NAME`, by NAME."""
        start = f"{prefix}/"
        return {k.removeprefix(start): t for k, t in self.tensors.items() if k.startswith(start)}

    def save(self, path: Path) -> None:
        tensors = {name: np.ascontiguousarray(tensor) for name, tensor in self.tensors.items()}
        with whole_file(path) as scratch:
            scratch.write_bytes(save(tensors, {"card": msgspec.json.encode(self.card).decode()}))


def shipped_file(name: str) -> Path:
    return SHIPPED / f"{name}.safetensors"


@contextmanager
def fitting(path: Path, weights: Weights) -> Iterator[None]:
    """Try out weights that someone brought. Whatever goes wrong within is their fault."""
    if not all(np.isfinite(tensor).all() for tensor in weights.tensors.values()):
        raise InputError(f"{path}: some of its weights are not numbers")
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"{path}: does not fit this version's {weights.card.model}") from error


def checkpoint_of(output: Path) -> Path:
    """Where a stopped training keeps its work."""
    return output.with_name(f"{output.name}.checkpoint")
