"""Training the curve network on holes cut afresh from sound maps."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import torch
from msgspec.structs import replace
from torch import Tensor, nn

from ml.errors import InputError
from ml.graph.network import Network
from ml.roads.mend.curves import BLOCKS, POINTS, forward, predict, straight_and_scale
from ml.roads.mend.examples import Examples
from ml.roads.mend.holes import Views
from ml.roads.mend.shapes import LEARNT, SMOOTH, STRAIGHT, plain_drawings, trust_scores
from ml.roads.sound_maps import LEAST_KM, card_for, map_files, read_sound_map
from ml.runtime.calibration import fit_logistic
from ml.runtime.device import choose_device
from ml.runtime.feeding import Arrays, Batch
from ml.runtime.muon import Muon
from ml.runtime.progress import Progress, Watch, silent, unwatched
from ml.runtime.training import Descend, Phase, Plan, arrays_of, fit, load_arrays
from ml.runtime.weights import Card, Weights

_WIDTH = 160
_BATCH = 1024
_HOLES_AT_ONCE = 20_000

Draw = Callable[[np.random.Generator], Iterable[Examples]]


def train(
    sources: Sequence[Path],
    output: Path,
    *,
    minutes: float,
    seed: int = 0,
    device: str | None = None,
    progress: Progress = silent,
) -> Weights:
    card = card_for("curves", sources, output, minutes, seed)
    networks = [Network(read_sound_map(file)) for file in map_files(sources)]
    networks = [network for network in networks if network.own_km >= LEAST_KM]
    if not networks:
        raise InputError(f"{', '.join(map(str, sources))}: under {LEAST_KM} km of road")
    draw, finish = partial(_cut, networks), partial(_calibrated, networks=networks)
    return learn(draw, finish, card, output, device, progress)


def learn(
    draw: Draw,
    finish: Callable[[Weights], Weights],
    card: Card,
    output: Path,
    device: str | None,
    progress: Progress,
    *,
    start: Weights | None = None,
    rate: float = 1,
    watch: Watch = unwatched,
) -> Weights:
    """Train a new network, or go on from `start` at this share of the usual learning rate."""
    chosen = choose_device(device)
    torch.manual_seed(card.seed)
    stream = partial(_batches, draw)
    layers = _layers(next(stream(np.random.default_rng(0)))["inputs"].shape[1]).to(chosen)
    if start:
        load_arrays(layers, {name: start.tensors[name] for name in layers.state_dict()})
    weights = dict(layers.named_parameters())
    square = [name for name, tensor in weights.items() if tensor.shape == (_WIDTH, _WIDTH)]
    optimisers = [
        Muon([weights[name] for name in square], lr=0.01 * rate, weight_decay=0.03),
        torch.optim.AdamW(
            [t for name, t in weights.items() if name not in square], 2e-3 * rate, fused=True
        ),
    ]

    def step(batch: Batch, descend: Descend) -> None:
        output = forward(weights, batch["inputs"]).float()
        lines = batch["straight"] + output[:, :-1].view(-1, POINTS, 2) * batch["scale"]
        descend(_loss(lines, output[:, -1], batch["truth"]), optimisers)

    def finished(card: Card) -> Weights:
        return finish(Weights(card, arrays_of(layers)))

    plan = Plan(layers, optimisers, stream, [Phase("curves", step)], finished, watch)
    return fit(plan, card, output, chosen, progress)


def _calibrated(weights: Weights, networks: list[Network]) -> Weights:
    """Learn on held-out holes how likely a drawing is to be right, and note each method's share."""
    rng = np.random.default_rng(weights.card.seed + 1)
    scores, right = defaultdict(list), defaultdict(list)
    for network in networks:
        count = min(15_000, round(30 * network.own_km))
        examples = Examples.cut(network, count, rng, held_out=True)
        curves = predict(weights.tensors, examples.holes)
        for method, lines in ({LEARNT: curves.lines} | plain_drawings(examples.holes)).items():
            scores[method].append(trust_scores(examples.holes, curves, lines))
            right[method].append(examples.right(lines))

    def pooled(parts: dict[str, list[np.ndarray]], *methods: str) -> np.ndarray:
        return np.concatenate([part for method in methods for part in parts[method]])

    groups = [LEARNT], [SMOOTH, STRAIGHT]
    trust = np.array([fit_logistic(pooled(scores, *g), pooled(right, *g)) for g in groups])
    shares = {m: round(float(pooled(right, m).mean()), 3) for m in right if len(pooled(right, m))}
    card = replace(weights.card, scores={"right on held-out holes": shares})
    return Weights(card, weights.tensors | {"trust": trust})


def _layers(inputs: int) -> nn.ModuleDict:
    layers = {"first": nn.Linear(inputs, _WIDTH), "last": nn.Linear(_WIDTH, 2 * POINTS + 1)}
    for block in range(BLOCKS):
        layers[f"up{block}"] = nn.Linear(_WIDTH, _WIDTH)
        layers[f"down{block}"] = nn.Linear(_WIDTH, _WIDTH)
    nn.init.zeros_(layers["last"].weight)
    return nn.ModuleDict(layers)


def _cut(networks: list[Network], rng: np.random.Generator) -> Iterator[Examples]:
    """Large maps give more than small ones, but less than their share."""
    sizes = np.array([(network.degree > 2).sum() for network in networks]) ** 0.7
    for network, share in zip(networks, sizes / sizes.sum(), strict=True):
        yield Examples.cut(network, round(_HOLES_AT_ONCE * share), rng, held_out=False)


def _batches(draw: Draw, rng: np.random.Generator) -> Iterator[Arrays]:
    """Endless shuffled views."""
    while True:
        parts = []
        for examples in filter(len, draw(rng)):
            examples = examples.zoomed(np.exp(rng.normal(0, 0.12, len(examples.holes))))
            views = Views.of(examples.holes, rng.random(len(examples.holes)) < 0.5)
            truth = views.inward(examples.truth[views.hole, views.arm, ::2])
            parts.append((views.inputs, *straight_and_scale(views.reach), truth))
        columns = (np.concatenate(part, dtype=np.float32) for part in zip(*parts, strict=True))
        arrays = dict(zip(("inputs", "straight", "scale", "truth"), columns, strict=True))
        order = rng.permutation(len(arrays["inputs"]))
        for start in range(0, len(order), _BATCH):
            yield {name: array[order[start : start + _BATCH]] for name, array in arrays.items()}


def _loss(lines: Tensor, logit: Tensor, truth: Tensor) -> Tensor:
    """A mend is right or wrong as a whole, so the loss saturates and the likeliest shape wins."""
    error = lines - truth
    along = nn.functional.normalize(torch.gradient(truth, dim=1)[0], dim=2)
    slip = (error * along).sum(dim=2)
    forgiven = slip[:, :-1] ** 2 * 0.85  # sliding along the road matters little, but for its end
    squares = (error**2).sum(dim=2) - nn.functional.pad(forgiven, (0, 1))
    worst = (squares.square().mean(dim=1) + 1e-4).sqrt()
    near = (squares.detach() <= 9).float().mean(dim=1) >= 0.9
    shape = torch.log1p(worst / 2) + 2 * worst / (worst + 6)
    return shape.mean() + nn.functional.binary_cross_entropy_with_logits(logit, near.float())
