"""What the default is taught: each road's fate, who is joined to whom, and where the curves run."""

from functools import partial

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits as binary_loss

from ml.roads.inpaint.strokes import network
from ml.roads.inpaint.strokes.features import Features
from ml.roads.inpaint.strokes.lessons import Lesson
from ml.roads.inpaint.strokes.survey import as_points
from ml.runtime.feeding import Batch

_TOLERANCE_PX = 2.0
_CURVE_WEIGHT = 3.0


def targets_of(lesson: Lesson, features: Features) -> dict[str, np.ndarray]:
    """All that the loss needs and that does not depend on the network's answer."""
    pairs = features.pairs
    first, second, kinds = lesson.strokes.T
    rows = pairs.starts[first] + second - pairs.second[pairs.starts[first]]
    truth = (lesson.curves - features.origin[rows, None]) * features.axis[rows, None].conj()
    lengths = np.abs(np.diff(truth)).sum(axis=1) / 40 * np.where(kinds == network.THROUGH, 0.5, 1)
    own = pairs.first == pairs.second
    roads = np.bincount(first, minlength=len(pairs.starts))
    partners = np.repeat(lesson.ends.counts, lesson.ends.counts)[pairs.first]
    fates = np.zeros((len(own), network.JOINED))
    np.add.at(fates, (rows, kinds), 1 / roads[first])
    fates[own, network.NOTHING] = roads == 0
    numbers = {
        "spans": features.span[rows, None, None],
        "truth": as_points(truth),
        "lengths": lengths,
        "fates": fates,
        "allowed": network.possible(own),
        "joined": lesson.groups[pairs.first] == lesson.groups[pairs.second],
        "pair_weights": 3 * ~own / partners,
        "shared": roads > 1,
    }
    indices = {"rows": rows, "kinds": kinds.copy(), "own": np.flatnonzero(own)}
    return indices | {name: array.astype(np.float32) for name, array in numbers.items()}


def loss_of(batch: Batch, verdicts: Tensor, offsets: Tensor) -> Tensor:
    rows, kinds, own = batch["rows"], batch["kinds"], batch["own"]
    curves = network.curve_of(offsets[rows, kinds], batch["spans"], verdicts.new_tensor)
    misplaced, close = _curve_loss(curves, batch["truth"])
    summed = partial(binary_loss, reduction="sum")
    losses = [
        _CURVE_WEIGHT * misplaced @ batch["lengths"],
        _fate_loss(batch, verdicts),
        summed(verdicts[:, network.JOINED], batch["joined"], batch["pair_weights"]),
        summed(verdicts[own, network.SHARED], batch["shared"]) / 2,
        summed(verdicts[rows, network.WELL_PLACED + kinds], close) / 4,
    ]
    return torch.stack(losses).sum() / len(own)


def _fate_loss(batch: Batch, verdicts: Tensor) -> Tensor:
    """Cross-entropy over each end's choices: a partner, or one of the kinds that need none."""
    scores = verdicts[:, : network.JOINED].clamp(-30, 30)
    by_pair = (scores.exp() * batch["allowed"]).sum(1)
    totals = scores.new_zeros(len(batch["own"])).index_add(0, batch["first"], by_pair)
    return totals.log().sum() - (scores * batch["fates"]).sum()


def _curve_loss(curves: Tensor, truth: Tensor) -> tuple[Tensor, Tensor]:
    """How misplaced each curve is, and whether all of it is within the tolerance.

    The loss levels off with distance, so that an unsure network draws the likeliest road and not
    the average of several.
    """
    squares = torch.cat([_squared_gaps(curves, truth), _squared_gaps(truth, curves)], dim=1)
    squares = squares / _TOLERANCE_PX**2
    across = (1.5 * squares**2 / (1.5 + squares**2) + 0.2 * (4 * squares).log1p()).mean(dim=1)
    apart = [((curves - way).square().sum(2) + 1).sqrt().mean(1) for way in (truth, truth.flip(1))]
    return across + 0.03 * torch.minimum(*apart), (squares.detach().amax(dim=1) < 1).float()


def _squared_gaps(points: Tensor, lines: Tensor) -> Tensor:
    """From each point to the nearest segment of its line."""
    starts, steps = lines[:, :-1], lines.diff(dim=1)
    with torch.no_grad():
        nearest = torch.cdist(points, starts + steps / 2).argmin(dim=2)[..., None].expand(-1, -1, 2)
    offsets, steps = points - starts.gather(1, nearest), steps.gather(1, nearest)
    along = ((offsets * steps).sum(2) / (steps.square().sum(2) + 1e-4)).detach().clamp(0, 1)
    return (offsets - along[..., None] * steps).square().sum(2)
