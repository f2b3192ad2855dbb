"""`mapmend roads train --model extracted`: trees that learn from sound roads, degraded.

Most of the budget goes on making examples. A run that is stopped keeps those in a checkpoint.
"""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from msgspec.structs import replace

from ml.errors import InputError
from ml.files import files_in
from ml.geo.maps import ENDINGS
from ml.roads.cards import road_card
from ml.roads.extracted.choosing import LIKELY, choose
from ml.roads.extracted.examples import Examples, example_of
from ml.roads.extracted.judge import MODEL, SIFTED_BELOW, Judge, in_context
from ml.roads.extracted.scenes import Scene, scenes_of
from ml.runtime.journal import Arrays, Journal
from ml.runtime.progress import Progress, silent
from ml.runtime.trees import Table, Trees, rows_of
from ml.runtime.weights import Weights

HOLD_OUT_EVERY = 8
_ENDINGS = (*ENDINGS["osm"], *ENDINGS["mask"])
_MAKING_SHARE = 0.8
_BINS = (0.2, 0.5, 0.7, 0.9, 1.01)


def train(
    sources: Sequence[Path],
    output: Path,
    *,
    minutes: float,
    seed: int = 0,
    device: str | None = None,
    progress: Progress = silent,
) -> Weights:
    """Trees need no GPU, so `device` is not used."""
    files = files_in(sources, _ENDINGS, "road masks and no OpenStreetMap files")
    card = road_card(MODEL, sources, files, output, minutes, seed)
    learning, held_out = _scenes(files, seed, progress)

    def example(number: int) -> Arrays:
        rng = np.random.default_rng([seed, number])
        return example_of(learning[number % len(learning)], rng).tensors()

    with Journal(output, card) as journal:
        while not (made := len(journal.parts)) or journal.minutes < _MAKING_SHARE * minutes:
            progress("Degrading roads", min(journal.minutes / minutes, _MAKING_SHARE))
            journal.once(f"example{made}", partial(example, made))
        progress("Growing trees", _MAKING_SHARE)
        judge = fit(Examples.join([Examples.of(part) for part in journal.parts.values()]), seed)
        progress("Scoring on held-out scenes", 0.95)
        tests = [example_of(scene, np.random.default_rng(at)) for at, scene in enumerate(held_out)]
        scores = evaluate(judge, Examples.join(tests)) if tests else {}
        scores = {"held_out_scenes": len(tests), **scores}
        card = replace(card, scores=scores, settings={"examples": made})
        return journal.finish(Weights(card, judge.tensors()))


def fit(examples: Examples, seed: int) -> Judge:
    """The first trees are small, so that their scores of what they learnt from are not too sure."""

    def grown(table: Table, labels: np.ndarray, **settings: Any) -> Trees:
        return Trees.fit(
            table, labels, np.ones(len(labels)), seed=seed, min_data_in_leaf=120, **settings
        )

    first = grown(examples.links, examples.right, num_iterations=200, num_leaves=31)
    score = first.chance(examples.links)
    links, pieces = in_context(examples, score)
    kept = score >= SIFTED_BELOW
    right, close = (
        grown(
            rows_of(links, kept),
            labels[kept],
            num_iterations=200,
            num_leaves=31,
            learning_rate=0.06,
        )
        for labels in (examples.right, examples.close)
    )
    return Judge(
        first, right, close, grown(pieces, examples.false, num_iterations=120, num_leaves=15)
    )


def evaluate(judge: Judge, examples: Examples) -> dict[str, Any]:
    """For each band of confidence, the number of proposals and the share that are right."""
    chances = judge.chances(examples)
    links, right = choose(examples, chances, _BINS[0]), chances.right
    mendable = np.unique(examples.link_ends[examples.right])
    mended = examples.link_ends[
        [link for link in links if right[link] >= LIKELY and examples.right[link]]
    ]
    return {
        "links": _calibration(right[links], examples.right[links]),
        "fragments": _calibration(chances.false, examples.false),
        "broken_ends_mended": round(float(np.isin(mendable[1:], mended).mean()), 3),
    }


def _calibration(chances: np.ndarray, outcomes: np.ndarray) -> dict[str, list[float]]:
    bands = np.digitize(chances, _BINS) - 1
    return {
        f"from {_BINS[band]}": [len(own), round(float(own.mean()), 3)]
        for band in range(len(_BINS) - 1)
        if len(own := outcomes[bands == band])
    }


def _scenes(files: list[Path], seed: int, progress: Progress) -> tuple[list[Scene], list[Scene]]:
    """Those to learn from, and those of every eighth file to score on."""
    rng = np.random.default_rng(seed)
    learning: list[Scene] = []
    held_out: list[Scene] = []
    for number, file in enumerate(files, 1):
        progress(f"Reading {file.name}", 0)
        (learning if number % HOLD_OUT_EVERY else held_out).extend(scenes_of(file, rng))
    if not learning:
        raise InputError(
            "The data has no mask or OpenStreetMap file with 2 km of streets together."
        )
    return [learning[at] for at in rng.permutation(len(learning))], held_out
