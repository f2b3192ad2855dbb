"""Filling holes with a trained generator."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from itertools import chain

import numpy as np
import torch

from ml.roads.inpaint.holes import Filling, Hole, Tile
from ml.roads.inpaint.paper.networks import DILATIONS, Generator
from ml.runtime.batches import in_batches
from ml.runtime.device import choose_device
from ml.runtime.training import load_arrays
from ml.runtime.weights import Weights

_MIN_CONTEXT_PX = 16
_BATCH = {"cuda": 32, "cpu": 1}


class PaperInpainter:
    def __init__(self, weights: Weights, device: str | None) -> None:
        self.device = choose_device(device)
        self.side = weights.card.settings["tile"]
        self.generator = Generator(DILATIONS[weights.card.model])
        load_arrays(self.generator, weights.tensors)
        self.generator.to(self.device).eval()

    def fill(self, tiles: Sequence[Tile]) -> list[list[Filling]]:
        by_side = defaultdict(list)
        for index, tile in enumerate(tiles):
            by_side[self._side_for(tile.hole)].append(index)
        fillings: dict[int, Filling] = {}
        for side, alike in by_side.items():
            work, size = partial(self._fill, side), _BATCH[self.device.type]
            batches = in_batches(work, [tiles[index] for index in alike], size)
            fillings.update(zip(alike, chain.from_iterable(batches), strict=True))
        return [[fillings[index]] for index in range(len(tiles))]

    def _side_for(self, hole: Hole) -> int:
        """The generator sees a window round the hole as large as the tiles that it learnt from."""
        return max(self.side, (max(hole.shape) // 4 + 1) * 4 + 2 * _MIN_CONTEXT_PX)

    def _fill(self, side: int, tiles: Sequence[Tile]) -> list[Filling]:
        layers, holes = np.zeros((2, len(tiles), 1, side, side), np.float32), []
        for index, (roads, (x, y, width, height)) in enumerate(tiles):
            holes.append(hole := Hole((side - width) // 2, (side - height) // 2, width, height))
            layers[0, index, 0] = Hole(x - hole.x, y - hole.y, side, side).cut_from(roads)
            hole.paste(1, layers[1, index, 0])
        with torch.inference_mode():
            drawn = self.generator(*torch.from_numpy(layers).to(self.device))[:, 0].cpu().numpy()
        return [_filling(tile[hole.pixels]) for tile, hole in zip(drawn, holes, strict=True)]


def _filling(chances: np.ndarray) -> Filling:
    return Filling(chances > 0.5, float(np.square(chances).sum() / max(chances.sum(), 1e-6)))
