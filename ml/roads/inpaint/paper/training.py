"""The paper's three phases: the generator alone, the discriminators alone, then both in turn.

The likeness is measured over the whole tile, not in the hole alone, which gives a short run more
to learn from.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import mse_loss
from torch.optim import Adam

from ml.roads.inpaint.paper.losses import Perceptual, bce_gan, ralsgan
from ml.roads.inpaint.paper.networks import DILATIONS, Discriminator, Generator
from ml.roads.inpaint.sheets import Sheet, Sides, cut_tile, spots_in
from ml.roads.inpaint.training import Recipe, train_inpainter
from ml.runtime.feeding import Arrays, Batch
from ml.runtime.training import Descend, Phase


@dataclass(frozen=True)
class Sizes:
    tile: int
    holes: Sides
    batch: int


SIZES = {"cuda": Sizes(256, (30, 64, 128), 16), "cpu": Sizes(64, (8, 24, 44), 2)}
"""A GPU trains on the paper's tiles. On a CPU one such batch would take a minute."""

_ADVERSARIAL_WEIGHT = 4e-4
_LEARNING_RATE = 5e-4


class _Contest:
    def __init__(self, model: str, side: int, device: torch.device) -> None:
        self.generator = Generator(DILATIONS[model]).to(device)
        self.discriminator = Discriminator(side).to(device)
        self.for_generator = Adam(self.generator.parameters(), _LEARNING_RATE, fused=True)
        self.for_discriminator = Adam(
            self.discriminator.parameters(), 1e-4, (0.5, 0.99), fused=True
        )
        self.likeness: Callable[[Tensor, Tensor], Tensor]
        self.likeness, self.gan = mse_loss, bce_gan
        if model == "glcrc-l":
            self.likeness, self.gan = Perceptual().to(device), ralsgan

    def train_generator(self, batch: Batch, descend: Descend) -> None:
        roads, hole = _roads_and_holes(batch)
        descend(self.likeness(self.generator(roads, hole), roads), [self.for_generator])

    def train_discriminator(self, batch: Batch, descend: Descend) -> None:
        roads, hole = _roads_and_holes(batch)
        with torch.no_grad():
            drawn = self.generator(roads, hole)
        descend(self.gan(*self._judge(roads, drawn, hole)), [self.for_discriminator])

    def train_both(self, batch: Batch, descend: Descend) -> None:
        roads, hole = _roads_and_holes(batch)
        drawn = self.generator(roads, hole)
        descend(self.gan(*self._judge(roads, drawn.detach(), hole)), [self.for_discriminator])
        real, fake = self._judge(roads, drawn, hole)
        fooling = _ADVERSARIAL_WEIGHT * self.gan(fake, real)
        descend(self.likeness(drawn, roads) + fooling, [self.for_generator])

    def _judge(self, roads: Tensor, drawn: Tensor, hole: Tensor) -> tuple[Tensor, ...]:
        """The verdicts on the true tiles, and on them with the generator's holes."""
        return self.discriminator(torch.cat([roads, roads.lerp(drawn, hole)])).chunk(2)


def _roads_and_holes(batch: Batch) -> tuple[Tensor, Tensor]:
    return batch["roads"].float(), batch["holes"].float()


def _tiles(sheets: list[Sheet], sizes: Sizes, rng: np.random.Generator) -> Iterator[Arrays]:
    while True:
        roads, holes = np.zeros((2, sizes.batch, 1, sizes.tile, sizes.tile), bool)
        for index, (sheet, spot) in enumerate(spots_in(sheets, sizes.batch, rng)):
            tile, _ = cut_tile(sheet, spot, sizes.tile, sizes.holes, rng)
            roads[index, 0] = tile.roads
            tile.hole.paste(1, holes[index, 0])
        yield {"roads": roads, "holes": holes}


def _prepare(model: str, sheets: list[Sheet], device: torch.device) -> Recipe:
    sizes = SIZES[device.type]
    contest = _Contest(model, sizes.tile, device)
    return Recipe(
        network=nn.ModuleList([contest.generator, contest.discriminator]),
        kept=contest.generator,
        optimisers=[contest.for_generator, contest.for_discriminator],
        stream=partial(_tiles, sheets, sizes),
        phases=[  # the paper's 90,000, 40,000 and 90,000 steps, as shares of the time
            Phase("generator", contest.train_generator, 9),
            Phase("discriminators", contest.train_discriminator, 4),
            Phase("both", contest.train_both, 9),
        ],
        settings={"tile": sizes.tile, "batch": sizes.batch},
        scored_per_type=20,
    )


train_glcic = partial(train_inpainter, "glcic", partial(_prepare, "glcic"))
train_glcrc = partial(train_inpainter, "glcrc", partial(_prepare, "glcrc"))
train_glcrc_l = partial(train_inpainter, "glcrc-l", partial(_prepare, "glcrc-l"))
