"""Training the paper's classifier: Adam at 0.001 on batches of 8, from ImageNet weights."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from msgspec.structs import replace
from torch.nn import functional

from ml.controls.approaches import NONE, YIELD
from ml.controls.infer import PAPER
from ml.controls.lesson import Lesson
from ml.controls.paper.diagrams import boxes_of
from ml.controls.paper.model import BATCH, PaperModel
from ml.controls.paper.network import RESNET18, Classifier, from_imagenet
from ml.controls.scoring import scores
from ml.controls.verdicts import LEAST_PASSES
from ml.runtime.device import choose_device
from ml.runtime.feeding import Arrays, Batch
from ml.runtime.progress import Progress, portion, silent
from ml.runtime.training import Descend, Phase, Plan, arrays_of, fit
from ml.runtime.weights import Card, Weights

_LEARNING_RATE = 0.001


def train(
    lesson: Lesson,
    output: Path,
    *,
    backbone: str = "vgg19",
    backbone_weights: Path | None = None,
    freeze: bool = False,
    device: str | None = None,
    progress: Progress = silent,
) -> Weights:
    """One fold by area is held out, for the card's table of accuracy against coverage."""
    place = choose_device(device)
    torch.manual_seed(lesson.card.seed)
    network = Classifier(from_imagenet(backbone, backbone_weights)).to(place).eval()
    diagrams, labels, held_out = _examples(lesson, portion(progress, 0, 0.05))
    inputs, targets = (torch.from_numpy(a[~held_out]).to(place) for a in (diagrams, labels))
    learner = network.top if freeze else network
    if freeze:
        with torch.no_grad():
            inputs = torch.cat([network.trunk(batch) for batch in inputs.split(BATCH)])
    optimiser = torch.optim.Adam(learner.parameters(), _LEARNING_RATE)

    def stream(rng: np.random.Generator) -> Iterator[Arrays]:
        while True:
            yield {"rows": rng.integers(len(inputs), size=BATCH)}

    def step(batch: Batch, descend: Descend) -> None:
        rows = batch["rows"]
        descend(functional.cross_entropy(learner(inputs[rows]), targets[rows]), [optimiser])

    def finish(card: Card) -> Weights:
        model, rest = PaperModel(network, place), diagrams[held_out]
        chances = [model.chances(rest[at : at + BATCH]) for at in range(0, len(rest), BATCH)]
        scored = {"held_out_areas": scores(labels[held_out], np.concatenate(chances))}
        return Weights(replace(card, scores=scored), arrays_of(network))

    published = RESNET18 if backbone == "resnet18" else "torchvision's VGG19"
    card = replace(
        lesson.card,
        model=PAPER,
        data=[
            *lesson.card.data,
            f"ImageNet weights: {getattr(backbone_weights, 'name', published)}",
        ],
        settings={"backbone": backbone, "frozen": freeze},
    )
    plan = Plan(learner, [optimiser], stream, [Phase("Learning the diagrams", step)], finish)
    return fit(plan, card, output, place, portion(progress, 0.05, 1))


def _examples(lesson: Lesson, progress: Progress) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The diagrams, their labels, and which are held out."""
    links = np.flatnonzero(lesson.labels >= 0)
    boxes = boxes_of(lesson.streets, lesson.tracks, links)
    driven = [index for index, box in enumerate(boxes) if box.passes >= LEAST_PASSES]
    lesson.require(links := links[driven])
    diagrams = []
    for index in driven:
        progress("Drawing the diagrams", index / len(boxes))
        diagrams.append(boxes[index].diagram())
    labels, folds = lesson.labels[links], lesson.folds[links]
    return np.stack(diagrams), np.where(labels == YIELD, NONE, labels), folds == folds.min()
