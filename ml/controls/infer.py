"""A label for every approach to every junction."""

from pathlib import Path

import numpy as np

from ml.controls.approaches import CONTROLS, Approach, Options
from ml.controls.mapped import direction_of
from ml.controls.streets import Streets
from ml.controls.verdicts import Model, Verdicts
from ml.errors import InputError
from ml.geo.tracks.points import Tracks
from ml.graph.elements import DECIMALS
from ml.graph.map import Map
from ml.runtime.device import check_device
from ml.runtime.folders import own_weights
from ml.runtime.progress import Progress, silent
from ml.runtime.weights import Weights, fitting, shipped_file

DEFAULT, PAPER = "controls", "controls-vgg19"
"""What the cards of the two models call them."""
_OPTIONS = Options()
_LINE_M = np.linspace(40, 0, 6)


def label_approaches(
    map_: Map, tracks: Tracks, options: Options = _OPTIONS, progress: Progress = silent
) -> list[Approach]:
    """`tracks` are drives, as `ml.geo.tracks.cleaning.drives` leaves them."""
    return label_with(load_model(options), map_, tracks, options.evidence, progress)


def label_with(
    model: Model, map_: Map, tracks: Tracks, evidence: bool, progress: Progress = silent
) -> list[Approach]:
    streets = Streets(map_)
    if not streets.is_approach.any():
        return []
    return _approaches(streets, model.judge(streets, tracks, evidence, progress))


def load_model(options: Options) -> Model:
    check_device(options.device)
    weights = Weights.load(path := _weights_file(options.model))
    with fitting(path, weights):
        if weights.card.model == DEFAULT:
            from ml.controls.default.model import DefaultModel

            return DefaultModel.of(weights)
        if weights.card.model == PAPER:
            from ml.controls.paper.model import PaperModel

            return PaperModel.of(weights, options.device)
    raise InputError(f"{path}: holds a {weights.card.model}, which is not a model of controls")


def _weights_file(name: str) -> Path:
    if name == "default":
        return shipped_file(DEFAULT)
    train = "mapmend controls train MAP TRACES --labels LABELS.csv --model vgg19"
    return own_weights(name, ("default", "vgg19"), train)


def _approaches(streets: Streets, verdicts: Verdicts) -> list[Approach]:
    network, links = streets.network, np.flatnonzero(streets.is_approach)
    nodes = network.ids[streets.head]
    lowest = np.full(streets.junction.max() + 1, np.iinfo(np.int64).max)
    np.minimum.at(lowest, streets.junction, nodes)
    lines = streets.last_metres(links, _LINE_M).round(DECIMALS)
    approaches = []
    for link, line in zip(links.tolist(), lines.tolist(), strict=True):
        chances, half = verdicts.chances[link], int(streets.last[link])
        known, node = not np.isnan(chances[0]), streets.map.nodes[int(nodes[link])]
        approaches.append(
            Approach(
                node=int(nodes[link]),
                junction=int(lowest[streets.junction[link]]),
                way=network.way_id(half // 2),
                direction=direction_of(half),
                inner=bool(streets.inner[link]),
                street=streets.tags(link).get("name", ""),
                lon=node.lon,
                lat=node.lat,
                bearing=round(float(streets.bearing[link]), 1) % 360,
                line=list(dict.fromkeys(map(tuple, line))),
                label=CONTROLS[chances.argmax()] if known else "unknown",
                confidence=round(float(chances.max()), 4) if known else 0.0,
                chances=dict(zip(CONTROLS, chances.round(4).tolist(), strict=True))
                if known
                else {},
                passes=int(verdicts.passes[link]),
                slowed=_share(verdicts.slowed[link]),
                waited=_share(verdicts.waited[link]),
                evidence=verdicts.evidence.get(link),
            )
        )
    return sorted(approaches, key=lambda approach: (approach.node, approach.bearing))


def _share(value: float) -> float | None:
    return None if np.isnan(value) else round(float(value), 3)
