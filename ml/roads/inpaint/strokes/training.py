"""Training the default inpainter."""

from collections import deque
from collections.abc import Iterator
from dataclasses import fields
from functools import partial

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from ml.roads.inpaint.sheets import Sheet
from ml.roads.inpaint.strokes.features import Features, Pairs, describe
from ml.roads.inpaint.strokes.lessons import Lesson, Teacher
from ml.roads.inpaint.strokes.losses import loss_of, targets_of
from ml.roads.inpaint.strokes.network import Operations, forward, layer_sizes
from ml.roads.inpaint.training import Recipe, train_inpainter
from ml.runtime.feeding import Arrays, Batch
from ml.runtime.muon import Muon
from ml.runtime.training import Descend, Phase

WIDTH, DEPTH = 96, 4
HOLES_PER_STEP = 192
_FRESH_SHARE, _KEPT_LESSONS = 0.2, 1000
"""Cutting a lesson takes longer than learning from it, so each is used a few times."""


class _TorchOperations(Operations):
    def __init__(self, layers: nn.ModuleDict, batch: Batch) -> None:
        self.layers = layers
        self.pairs = Pairs(*(batch[field.name] for field in fields(Pairs)))

    def linear(self, name: str, rows: Tensor) -> Tensor:
        return self.layers[name](rows)

    def norm(self, rows: Tensor) -> Tensor:
        return functional.layer_norm(rows, rows.shape[1:])

    def relu(self, rows: Tensor) -> Tensor:
        return rows.relu_()

    def take(self, rows: Tensor, index: Tensor) -> Tensor:
        return rows.index_select(0, index)

    def sum_by_end(self, rows: Tensor) -> Tensor:
        sums = rows.new_zeros(len(self.pairs.starts), rows.shape[1])
        return sums.index_add_(0, self.pairs.first, rows)


def _layers(features: Features) -> nn.ModuleDict:
    sizes = layer_sizes(features.of_ends.shape[1], features.of_pairs.shape[1], WIDTH, DEPTH)
    summed_with_another = ("own", "reverse", "second", "heard")
    layers = nn.ModuleDict()
    for name, (ins, outs) in sizes.items():
        bias = not name.startswith(summed_with_another)
        layers[name] = layer = nn.Linear(ins, outs, bias)
        if name == "curves":
            nn.init.zeros_(layer.weight)
    return layers


def _prepare(sheets: list[Sheet], device: torch.device) -> Recipe:
    teacher = Teacher(sheets)
    layers = _layers(describe(teacher.lesson(1, np.random.default_rng(0)).ends)).to(device)
    inner = {f"{name}.weight" for name in layers} - {"curves.weight", "verdicts.weight"}
    named = dict(layers.named_parameters())
    optimisers = [
        Muon([named[name] for name in sorted(inner)], lr=0.012, weight_decay=0.03),
        torch.optim.Adam([p for name, p in named.items() if name not in inner], 2e-3, fused=True),
    ]

    def step(batch: Batch, descend: Descend) -> None:
        do = _TorchOperations(layers, batch)
        verdicts, offsets = forward(do, batch["of_ends"], batch["of_pairs"], DEPTH)
        with torch.autocast(device.type, enabled=False):  # half precision cannot hold a pixel
            descend(loss_of(batch, verdicts.float(), offsets.float()), optimisers)

    stream, settings = partial(_lessons, teacher), {"width": WIDTH, "depth": DEPTH}
    return Recipe(layers, layers, optimisers, stream, [Phase("strokes", step)], settings, 200)


def _lessons(teacher: Teacher, rng: np.random.Generator) -> Iterator[Arrays]:
    kept: deque[Lesson] = deque(maxlen=_KEPT_LESSONS)
    while True:
        if rng.random() < _FRESH_SHARE or len(kept) < 100:
            kept.append(teacher.lesson(HOLES_PER_STEP, rng))
        lesson = kept[rng.integers(len(kept))]
        lesson = lesson.mirrored() if rng.integers(2) else lesson
        features = describe(lesson.ends)
        inputs = {"of_ends": features.of_ends, "of_pairs": features.of_pairs}
        yield inputs | vars(features.pairs) | targets_of(lesson, features)


train = partial(train_inpainter, "default", _prepare)
