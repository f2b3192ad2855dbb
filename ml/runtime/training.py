"""The training loop that every torch model shares.

It spends a budget of minutes, with a learning rate that follows the clock. A run that is stopped
leaves a checkpoint beside its output, and the same command goes on from there.
"""

import time
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path
from typing import Any

import numpy as np
import torch
from msgspec.structs import replace
from torch import Tensor, nn
from torch.optim import Optimizer

from ml.errors import InputError
from ml.runtime.device import describe_hardware, fast_dtype
from ml.runtime.feeding import Batch, Stream, feed
from ml.runtime.progress import Progress, Watch, silent, unwatched
from ml.runtime.weights import Card, Weights, checkpoint_of

CHECKPOINT_EVERY_S = 120
WARM_UP, COOL_DOWN = 0.02, 0.6
"""The shares of a phase over which the learning rate rises from zero, and falls back to it."""
MAX_GRADIENT_NORM = 1.0
_WATCH_EVERY = 20

Descend = Callable[[Tensor, Sequence[Optimizer]], None]
"""Takes one step of these optimisers down a loss."""


@dataclass(frozen=True)
class Phase:
    name: str
    step: Callable[[Batch, Descend], None]
    """Descends once or more. It runs in mixed precision where that is faster."""
    share: float = 1.0
    """Its part of the budget, relative to the other phases."""


@dataclass(frozen=True)
class Plan:
    network: nn.Module
    """Everything that learns, already on the device."""
    optimisers: Sequence[Optimizer]
    stream: Stream
    phases: Sequence[Phase]
    finish: Callable[[Card], Weights]
    """Makes the weights to keep, given the card with the true minutes, steps and hardware."""
    watch: Watch = unwatched


def fit(
    plan: Plan, card: Card, output: Path, device: torch.device, progress: Progress = silent
) -> Weights:
    """Train for `card.minutes` in all, and write the weights. Each phase takes at least a step."""
    run = _Run(plan, card, checkpoint_of(output), device)
    if run.checkpoint.exists():
        run.resume()
    run.save()  # an output that cannot be written is refused now, not after the training
    try:
        with closing(run.batches()) as batches:
            run.train(batches, progress)
    except BaseException:
        run.save()
        raise
    plan.network.eval()
    settings = {**card.settings, "steps": run.steps}
    minutes, hardware = round(run.seconds / 60, 2), describe_hardware(device)
    weights = plan.finish(replace(card, minutes=minutes, hardware=hardware, settings=settings))
    weights.save(output)
    run.checkpoint.unlink()
    return weights


def arrays_of(network: nn.Module) -> dict[str, np.ndarray]:
    return {name: tensor.cpu().numpy() for name, tensor in network.state_dict().items()}


def load_arrays(network: nn.Module, arrays: dict[str, np.ndarray]) -> None:
    network.load_state_dict({name: torch.tensor(array) for name, array in arrays.items()})


class _Run:
    def __init__(self, plan: Plan, card: Card, checkpoint: Path, device: torch.device) -> None:
        self.plan, self.card, self.checkpoint, self.device = plan, card, checkpoint, device
        self.seconds = 0.0
        self.steps = {phase.name: 0 for phase in plan.phases}
        self.dtype = fast_dtype(device)
        self.scaler = torch.GradScaler(device.type, enabled=self.dtype == torch.float16)
        self.rates = [(group, group["lr"]) for o in plan.optimisers for group in o.param_groups]
        self.loss = 0.0

    def batches(self) -> Generator[Batch, None, None]:
        """A resumed run gets other batches than those that it has seen."""
        return feed(self.plan.stream, [self.card.seed, sum(self.steps.values())], self.device)

    def train(self, batches: Iterator[Batch], progress: Progress) -> None:
        budget = self.card.minutes * 60
        ends = list(accumulate(phase.share for phase in self.plan.phases))
        saved = self.seconds
        self.plan.network.train()
        for phase, share in zip(self.plan.phases, ends, strict=True):
            end, length = budget * share / ends[-1], budget * phase.share / ends[-1]
            while self.seconds < end or not self.steps[phase.name]:
                self._step(phase, batches, left=(end - self.seconds) / length)
                progress(f"{phase.name}, loss {self.loss:.3f}", min(self.seconds / budget, 1))
                if (steps := sum(self.steps.values())) % _WATCH_EVERY == 1:
                    self.plan.watch(steps, self.loss)
                if self.seconds - saved > CHECKPOINT_EVERY_S:
                    self.save()
                    saved = self.seconds

    def _step(self, phase: Phase, batches: Iterator[Batch], left: float) -> None:
        started = time.monotonic()
        for group, peak in self.rates:
            group["lr"] = peak * max(min((1 - left) / WARM_UP, left / COOL_DOWN, 1), 0.01)
        with torch.autocast(self.device.type, self.dtype, enabled=self.dtype is not None):
            phase.step(next(batches), self._descend)
        self.steps[phase.name] += 1
        self.seconds += time.monotonic() - started

    def _descend(self, loss: Tensor, optimisers: Sequence[Optimizer]) -> None:
        tensors = [p for o in optimisers for group in o.param_groups for p in group["params"]]
        with torch.autocast(self.device.type, enabled=False):
            self.scaler.scale(loss).backward(inputs=tensors)
            for optimiser in optimisers:
                self.scaler.unscale_(optimiser)
            if nn.utils.clip_grad_norm_(tensors, MAX_GRADIENT_NORM).isfinite():
                self.loss += 0.02 * (loss.item() - self.loss) if self.loss else loss.item()
                for optimiser in optimisers:
                    self.scaler.step(optimiser)
            self.scaler.update()
        self.plan.network.zero_grad()
        torch.clear_autocast_cache()  # it holds half-precision copies of the old weights

    def save(self) -> None:
        arrays = {f"network/{name}": a for name, a in arrays_of(self.plan.network).items()}
        for number, optimiser in enumerate(self.plan.optimisers):
            for index, state in optimiser.state_dict()["state"].items():
                arrays |= {f"{number}/{index}/{key}": t.cpu().numpy() for key, t in state.items()}
        scores = {"seconds": self.seconds, "steps": self.steps}
        card = replace(self.card, model=f"checkpoint of {self.card.model}", scores=scores)
        Weights(card, arrays).save(self.checkpoint)

    def resume(self) -> None:
        saved, card = Weights.load(self.checkpoint), self.card
        was = (saved.card.model, saved.card.data, saved.card.seed, saved.card.settings)
        if was != (f"checkpoint of {card.model}", card.data, card.seed, card.settings):
            raise InputError(
                f"{self.checkpoint}: left by a run with another model, data, seed or settings "
                f"({saved.card.command}); delete it, or choose another output"
            )
        self.seconds, self.steps = saved.card.scores["seconds"], saved.card.scores["steps"]
        load_arrays(self.plan.network, saved.under("network"))
        for number, optimiser in enumerate(self.plan.optimisers):
            state: dict[int, Any] = {}
            own = [tensor for group in optimiser.param_groups for tensor in group["params"]]
            for name, array in saved.under(str(number)).items():
                index, key = name.split("/")
                # A fused optimiser needs each moment laid out in memory as its weights are.
                tensor = torch.zeros(()) if key == "step" else torch.empty_like(own[int(index)])
                tensor.copy_(torch.tensor(array).view(tensor.shape))
                state.setdefault(int(index), {})[key] = tensor
            optimiser.load_state_dict({**optimiser.state_dict(), "state": state})
        groups = [group for o in self.plan.optimisers for group in o.param_groups]
        self.rates = [(group, group["lr"]) for group in groups]  # loading replaced the groups
