"""Training the embedding on an archive of pictures, several or one for each place."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import torch

from ml.errors import InputError
from ml.places.dumapper2.network import HEIGHT, WIDTH, Embedding, geohash, shrunk, triplet_loss
from ml.runtime.device import choose_device
from ml.runtime.feeding import Arrays, Batch
from ml.runtime.progress import Progress, silent
from ml.runtime.training import Descend, Phase, Plan, arrays_of, fit, load_arrays
from ml.runtime.weights import Card, Weights

_BATCH = 32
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

    plan = Plan(network, [optimiser], partial(_pairs, places), [Phase("triplets", step)], finish)
    return fit(plan, card, output, device, progress)


def _pairs(places: list[list[np.ndarray]], rng: np.random.Generator) -> Iterator[Arrays]:
    """A photo of each of some places, then another picture of each as its archive."""
    while True:
        chosen = [places[k] for k in rng.permutation(len(places))[:_BATCH]]
        pairs = [[own[k] for k in rng.choice(len(own), 2, replace=len(own) < 2)] for own in chosen]
        pictures = [_retaken(view, rng) for views in zip(*pairs, strict=True) for view in views]
        yield {"pictures": np.array(pictures), "geohashes": geohash(_positions(len(chosen), rng))}


def _positions(count: int, rng: np.random.Generator) -> np.ndarray:
    """Where the places' photos were taken, then where the places are.

    Each batch is laid out anew, anywhere on Earth, so that the network cannot learn the archive's
    geohashes by heart and pairs often lie across a cell's edge.
    """
    places = rng.normal(0, np.exp(rng.uniform(np.log(60), np.log(1000))), (count, 2))
    photos = places + rng.normal(0, _GPS_ERROR_M, places.shape)
    lon, lat = rng.uniform(-180, 180), rng.uniform(-60, 60)
    return np.r_[photos, places] / _DEGREE_M / (np.cos(np.radians(lat)), 1) + (lon, lat)


def _retaken(picture: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """From another angle, in other light."""
    corners = np.array([[0, 0], [1, 0], [1, 1], [0, 1]])
    cut = (corners - 0.5) * rng.uniform(0.75, 1.1, 2) + 0.5 + rng.normal(0, (0.04, 0.07), (4, 2))
    size = np.array([WIDTH, HEIGHT]) * 2
    warp = cv2.getPerspectiveTransform(*((c * size).astype(np.float32) for c in (cut, corners)))
    warped = cv2.warpPerspective(picture, warp, size.tolist(), borderMode=cv2.BORDER_REPLICATE)
    lit = (shrunk(warped) / 255) ** rng.lognormal(0, 0.25) * rng.lognormal(0, 0.08, 3)
    return (255 * lit.clip(0, 1)).astype(np.uint8)
