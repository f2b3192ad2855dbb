"""Bringing batches to a network that trains.

A GPU takes a step in less time than one core needs to make the batch for it, so there each spare
core makes batches. On a CPU the cores are busy with the steps themselves.
"""

import os
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.utils.data import DataLoader, IterableDataset, get_worker_info

Arrays = Mapping[str, np.ndarray]
Batch = Mapping[str, Tensor]
Stream = Callable[[np.random.Generator], Iterator[Arrays]]
"""Makes batches without end. It may run in several forked processes, and must not use the GPU."""

_MOST_WORKERS = 12


def feed(stream: Stream, seed: Sequence[int], device: torch.device) -> Generator[Batch, None, None]:
    """The stream's batches as tensors on the device. Closing this ends the workers."""
    workers = _workers_for(device)
    loader = DataLoader(
        _Source(stream, seed),
        batch_size=None,
        num_workers=workers,
        collate_fn=dict,  # arrays go through a pipe; tensors would need shared memory
        in_order=False,
    )
    for arrays in loader:
        yield {name: torch.from_numpy(array).to(device) for name, array in arrays.items()}


def _workers_for(device: torch.device) -> int:
    return min(len(os.sched_getaffinity(0)) - 1, _MOST_WORKERS) if device.type == "cuda" else 0


class _Source(IterableDataset):
    def __init__(self, stream: Stream, seed: Sequence[int]) -> None:
        self.stream, self.seed = stream, seed

    def __iter__(self) -> Iterator[Arrays]:
        if worker := get_worker_info():
            cv2.setNumThreads(0)
        return self.stream(np.random.default_rng([*self.seed, worker.id if worker else 0]))
