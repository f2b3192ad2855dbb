"""Training the embedding on an archive of pictures, several or one for each place."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import torch

from ml.errors import InputError
from ml.places.dumapper2.network import Embedding, geohash, shrunk, triplet_loss
from ml.runtime.device import choose_device
from ml.runtime.feeding import Arrays, Batch
from ml.runtime.progress import Progress, silent
from ml.runtime.training import Descend, Phase, Plan, arrays_of, fit, load_arrays
from ml.runtime.weights import Card, Weights

_BATCH = {"cuda": 128, "cpu": 32}
_IN_ONE_SPOT = 0.6
"""The share of batches in which position tells nothing. Without them, the picture is ignored."""
_REPAINTED = 0.2
"""The share of pictures in other colours. A chain keeps its lettering, but not always its paint."""
_CORNERS = np.array([[0, 0], [1, 0], [1, 1], [0, 1]])
_BACKWARDS = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
_GPS_ERROR_M = 25
_DEGREE_M = 111_320


def train(
    archive: Sequence[Sequence[Callable[[], np.ndarray]]],
    card: Card,
    output: Path,
    start: Weights | None = None,
    device_name: str | None = None,
    progress: Progress = silent,
) -> Weights:
    """`archive` has, for each place, what loads its RGB pictures."""
    places = [[shrunk(load(), 2) for load in own] for own in archive if own]
    if len(places) < 2:
        raise InputError("DuMapper II learns from archived photos of at least two places.")
    device = choose_device(device_name)
    torch.manual_seed(card.seed)
    network = Embedding()
    if start:
        load_arrays(network, start.tensors)
    network.to(device)
    optimiser = torch.optim.AdamW(network.parameters(), 5e-4 if start else 3e-3)

    def step(batch: Batch, descend: Descend) -> None:
        vectors = network(batch["pictures"], batch["geohashes"])
        descend(triplet_loss(*vectors.chunk(2)), [optimiser])

    def finish(final: Card) -> Weights:
        return Weights(final, arrays_of(network))

    plan = Plan(
        network,
        [optimiser],
        partial(_pairs, places, _BATCH[device.type]),
        [Phase("triplets", step)],
        finish,
    )
    return fit(plan, card, output, device, progress)


def _pairs(
    places: list[list[np.ndarray]], count: int, rng: np.random.Generator
) -> Iterator[Arrays]:
    """A photo of each of some places, then another picture of each as its archive."""
    while True:
        chosen = [places[k] for k in rng.permutation(len(places))[:count]]
        pairs = [[own[k] for k in rng.choice(len(own), 2, replace=len(own) < 2)] for own in chosen]
        views = [view for side in zip(*pairs, strict=True) for view in side]
        pictures = [_retaken(view, views[rng.integers(len(views))], rng) for view in views]
        yield {"pictures": np.array(pictures), "geohashes": geohash(_positions(len(chosen), rng))}


def _positions(count: int, rng: np.random.Generator) -> np.ndarray:
    """Where the places' photos were taken, then where the places are.

    Each batch is laid out anew, anywhere on Earth, so that the network cannot learn the archive's
    geohashes by heart and pairs often lie across a cell's edge.
    """
    places = rng.normal(0, np.exp(rng.uniform(np.log(60), np.log(1000))), (count, 2))
    photos = places + rng.normal(0, _GPS_ERROR_M, places.shape)
    if rng.random() < _IN_ONE_SPOT:
        places[:], photos[:] = places[0], photos[0]
    lon, lat = rng.uniform(-180, 180), rng.uniform(-60, 60)
    return np.r_[photos, places] / _DEGREE_M / (np.cos(np.radians(lat)), 1) + (lon, lat)


def _retaken(picture: np.ndarray, other: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """From another angle and distance, among scraps of another picture, and in other light."""
    spread = np.exp(rng.uniform(-0.3, 0.3) + rng.uniform(-0.12, 0.12, 2))
    cut = (_CORNERS - 0.5) * spread + 0.5 + rng.normal(0, (0.04, 0.09), (4, 2))
    scrap = _CORNERS @ rng.normal(0, 0.15, (2, 2)) + rng.random(2)
    behind = _cut(other, scrap, None, cv2.BORDER_REFLECT)
    seen = shrunk(_cut(picture, cut, behind, cv2.BORDER_TRANSPARENT))
    if rng.random() < _REPAINTED:
        mix = rng.dirichlet(np.full(3, 0.5), 3) * rng.uniform(0.5, 1.2, (3, 1))
        seen = cv2.transform(255 - seen if rng.random() < 0.3 else seen, mix)
    curves = np.linspace(0, 1, 256)[:, None] ** rng.lognormal(0, 0.3) * rng.lognormal(0, 0.08, 3)
    return cv2.LUT(seen, (255 * curves.clip(0, 1)).astype(np.uint8)[None])


def _cut(
    picture: np.ndarray, corners: np.ndarray, behind: np.ndarray | None, border: int
) -> np.ndarray:
    size = np.array(picture.shape[1::-1])
    warp = cv2.getPerspectiveTransform(
        *((c * size).astype(np.float32) for c in (_CORNERS, corners))
    )
    return cv2.warpPerspective(picture, warp, size.tolist(), behind, _BACKWARDS, border)
