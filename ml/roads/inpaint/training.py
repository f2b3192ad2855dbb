"""What training any inpainter involves: its data, its card, and its score on held-out sheets."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from msgspec.structs import replace
from torch import nn
from torch.optim import Optimizer

from ml.roads.cards import road_card
from ml.roads.inpaint.evaluation import evaluate, sample_tiles
from ml.roads.inpaint.models import inpainter_of
from ml.roads.inpaint.sheets import Sheet, read_sheets
from ml.runtime.device import choose_device
from ml.runtime.feeding import Stream
from ml.runtime.progress import Progress, portion, silent
from ml.runtime.training import Phase, Plan, arrays_of, fit
from ml.runtime.weights import Card, Weights

HOLD_OUT_EVERY = 10


@dataclass(frozen=True)
class Recipe:
    network: nn.Module
    """Everything that learns."""
    kept: nn.Module
    """The part that inpaints."""
    optimisers: Sequence[Optimizer]
    stream: Stream
    phases: Sequence[Phase]
    settings: dict[str, Any]
    scored_per_type: int
    """How many held-out holes of each type the card's scores may use."""


def train_inpainter(
    model: str,
    prepare: Callable[[list[Sheet], torch.device], Recipe],
    sources: Sequence[Path],
    output: Path,
    *,
    minutes: float,
    seed: int = 0,
    device: str | None = None,
    progress: Progress = silent,
) -> Weights:
    chosen = choose_device(device)
    sheets, held_out = split(read_sheets(sources, portion(progress, 0, 0.05)))
    torch.manual_seed(seed)
    recipe = prepare(sheets, chosen)

    def finish(card: Card) -> Weights:
        weights = Weights(card, arrays_of(recipe.kept))
        if not held_out:
            return weights
        progress("Scoring on held-out sheets", 0.99)
        tiles = sample_tiles(held_out, min(recipe.scored_per_type, 10 * len(held_out)))
        scores = {"held_out_holes": len(tiles), **evaluate(inpainter_of(weights, device), tiles)}
        return Weights(replace(card, scores=scores), weights.tensors)

    files = sorted({sheet.source.resolve() for sheet in sheets + held_out})
    card = replace(
        road_card(model, sources, files, output, minutes, seed), settings=recipe.settings
    )
    plan = Plan(recipe.network, recipe.optimisers, recipe.stream, recipe.phases, finish)
    return fit(plan, card, output, chosen, portion(progress, 0.05, 0.99))


def split(sheets: list[Sheet]) -> tuple[list[Sheet], list[Sheet]]:
    """The sheets to learn from, and every tenth mask (or map sheet, without masks) to score on."""
    masks = [sheet for sheet in sheets if not sheet.from_map]
    held_out = (masks or sheets)[HOLD_OUT_EVERY - 1 :: HOLD_OUT_EVERY]
    held = set(map(id, held_out))
    return [sheet for sheet in sheets if id(sheet) not in held], held_out
