"""Every torch network, set up to train and to answer on a device of the caller's choice."""

import dataclasses
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from pkgutil import resolve_name
from typing import NamedTuple
from unittest.mock import patch

import numpy as np
from msgspec.structs import replace

from ml.controls.lesson import Lesson
from ml.controls.paper import training as controls_training
from ml.controls.paper.diagrams import boxes_of
from ml.controls.paper.model import BATCH, PaperModel
from ml.controls.paper.network import untrained
from ml.geo.osm import read_osm
from ml.geo.tracks.reading import read_drives
from ml.places.dumapper2 import training as places_training
from ml.places.dumapper2.matcher import DuMapper2
from ml.places.records import Shot
from ml.places.rendering.town import archives
from ml.roads.inpaint.evaluation import sample_tiles
from ml.roads.inpaint.models import load_inpainter
from ml.roads.inpaint.sheets import read_sheets
from ml.runtime.progress import Progress
from ml.runtime.weights import Card, Weights
from webapp.cli.roads.train import TRAINERS

Answer = Callable[[], np.ndarray]
"""Gives a row of numbers for each of some questions."""

_CARD = Card(model="", data=[], licence="", command="", seed=0, minutes=0, hardware="")


class Network(NamedTuple):
    train: Callable[[Path, float, str, Progress], object]
    """Takes the output, the minutes and the device."""
    answerer: Callable[[Path, str], Answer] | None = None
    """Takes the weights and the device. A network that answers in numpy has none."""


def networks(data: Path) -> Iterator[tuple[str, Network]]:
    masks = sorted((data / "massachusetts").glob("*.png"))[:9]
    yield "inpainter", Network(partial(_train_roads, "default", masks))
    yield "curves", Network(partial(_train_roads, "curves", [data / "osm" / "monaco.osm.pbf"]))
    for model in ("glcic", "glcrc", "glcrc-l"):
        yield model, Network(partial(_train_roads, model, masks), partial(_inpainter, masks))
    yield "vgg19", _controls(data / "controls")
    yield "dumapper-2", _places()


def _train_roads(
    model: str, sources: list[Path], output: Path, minutes: float, device: str, progress: Progress
) -> None:
    train = resolve_name(TRAINERS[model])
    train(sources, output, minutes=minutes, device=device, progress=progress)


def _inpainter(masks: list[Path], weights: Path, device: str) -> Answer:
    inpainter, tiles = load_inpainter(weights, device), sample_tiles(read_sheets(masks), 5)
    return lambda: np.array([(f.confidence, f.roads.mean()) for f, *_ in inpainter.fill(tiles)])


def _controls(folder: Path) -> Network:
    """VGG19 starts from random weights, which are as fast as ImageNet's."""
    map_, tracks = read_osm(folder / "train/map.osm.pbf"), read_drives([folder / "traces.csv.gz"])
    lesson = Lesson.of(map_, tracks, folder / "train/labels.csv", _CARD)
    boxes = boxes_of(lesson.streets, tracks, np.flatnonzero(lesson.labels >= 0)[: 8 * BATCH])
    diagrams = np.stack([box.diagram() for box in boxes if box.passes > 1])

    def train(output: Path, minutes: float, device: str, progress: Progress) -> None:
        timed = dataclasses.replace(lesson, card=replace(_CARD, minutes=minutes))
        with patch.object(controls_training, "from_imagenet", lambda name, _: untrained(name)):
            controls_training.train(timed, output, device=device, progress=progress)

    def answerer(weights: Path, device: str) -> Answer:
        model = PaperModel.of(Weights.load(weights), device)
        return lambda: np.concatenate([model.chances(part) for part in np.array_split(diagrams, 8)])

    return Network(train, answerer)


def _places() -> Network:
    archive = [pictures for _, pictures in archives(128, 0)]
    shots = [Shot(pictures[0](), 8, 50) for pictures in archive]

    def train(output: Path, minutes: float, device: str, progress: Progress) -> None:
        card = replace(_CARD, minutes=minutes)
        places_training.train(archive, card, output, None, device, progress)

    def answerer(weights: Path, device: str) -> Answer:
        matcher = DuMapper2(Weights.load(weights), None, device)
        return lambda: np.array([matcher.embed(shot) for shot in shots])

    return Network(train, answerer)
