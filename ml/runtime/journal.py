"""The finished parts of a training run, kept beside its output so that a stopped run goes on."""

import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from ml.errors import InputError
from ml.runtime.cards import hardware
from ml.runtime.weights import Card, Weights, checkpoint_of

Arrays = dict[str, np.ndarray]
_SAVE_EVERY_S, _SAVING_SHARE = 10, 0.05
"""It is saved this often in case of a crash, or less often where saving would take more time."""


class Journal:
    def __init__(self, output: Path, card: Card) -> None:
        self.output, self.path = output, checkpoint_of(output)
        self.card = replace(card, model=f"checkpoint of {card.model}", minutes=0)
        self.parts: dict[str, Arrays] = {}
        self._started = self._due = time.monotonic()
        if self.path.exists():
            self._resume(Weights.load(self.path))

    def __enter__(self) -> "Journal":
        self.save()  # an output that cannot be written is refused now, not after the training
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        if failure:
            self.save()
        else:
            self.path.unlink()

    @property
    def minutes(self) -> float:
        return (time.monotonic() - self._started) / 60

    def once(self, name: str, make: Callable[[], Arrays]) -> Arrays:
        if name not in self.parts:
            self.parts[name] = make()
            if time.monotonic() > self._due:
                self.save()
        return self.parts[name]

    def finish(self, weights: Weights) -> Weights:
        """Write the output, with the minutes and the hardware on its card."""
        card = replace(weights.card, minutes=round(self.minutes, 2), hardware=hardware())
        (finished := Weights(card, weights.tensors)).save(self.output)
        return finished

    def save(self) -> None:
        began = time.monotonic()
        tensors = {f"{name}/{k}": a for name, part in self.parts.items() for k, a in part.items()}
        Weights(replace(self.card, minutes=self.minutes), tensors).save(self.path)
        self._due = began + max(_SAVE_EVERY_S, (time.monotonic() - began) / _SAVING_SHARE)

    def _resume(self, saved: Weights) -> None:
        if replace(saved.card, minutes=0) != self.card:
            raise InputError(
                f"{self.path}: left by another run ({saved.card.command}); "
                "delete it, or choose another output"
            )
        self._started -= saved.card.minutes * 60
        for key, array in saved.tensors.items():
            name, field = key.split("/")
            self.parts.setdefault(name, {})[field] = array
