"""Training the finder. Each set of trees is kept as it is finished, so a stopped run goes on."""

import time
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from ml.errors import InputError
from ml.graph.classes import NetworkName
from ml.graph.map import Map
from ml.graph.network import Network
from ml.roads.locate.examples import Example
from ml.roads.locate.finder import closer_look
from ml.roads.sound_maps import LEAST_KM, card_for, map_files, read_sound_map
from ml.runtime.journal import Arrays, Journal
from ml.runtime.progress import Progress, portion, silent
from ml.runtime.trees import Table, Trees, rows_of, stacked
from ml.runtime.weights import Weights

_SHARES: dict[NetworkName, float] = {"roads": 0.8, "paths": 0.2}
_SIFT_PASSES, _CLOSE_PASSES = 0.15, 0.4
"""The shares of the budget that go to breaking maps. Growing the trees takes about the rest."""
_MOST_ROWS = 1_000_000
_LABELS = ("is_fault", "is_match", "weight")


def train(
    sources: Sequence[Path],
    output: Path,
    *,
    minutes: float,
    seed: int = 0,
    device: str | None = None,
    progress: Progress = silent,
) -> Weights:
    """Trees grow on the CPU, whatever the device."""
    card = card_for("finder", sources, output, minutes, seed)
    maps = [read_sound_map(file) for file in map_files(sources)]
    networks = {name: _Passes(maps, name) for name in _SHARES}
    if not networks["roads"].maps:
        raise InputError(f"{', '.join(map(str, sources))}: under {LEAST_KM} km of road")
    tensors: Arrays = {}
    before = 0.0
    with Journal(output, card) as journal:
        for name, share in _SHARES.items():
            part, seconds = (
                portion(progress, before, before := before + share),
                minutes * share * 60,
            )
            if networks[name].maps:  # else the trees of the roads serve the paths too
                trees = _trees(networks[name], journal, seconds, seed, part)
            tensors |= {f"{name}.{stage}": tensor for stage, tensor in trees.items()}
        return journal.finish(Weights(card, tensors))


def _trees(
    passes: "_Passes", journal: Journal, seconds: float, seed: int, progress: Progress
) -> Arrays:
    def sift() -> Arrays:
        progress(f"Learning to sift {passes.name}", 0)
        return {"sift": _sift(passes, rng, seconds, seed).tensor()}

    def judges() -> Arrays:
        progress(f"Learning the faults of {passes.name}", 0.3)
        fault, link = _judges(passes, Trees.from_tensor(first["sift"]), rng, seconds, seed)
        return {"fault": fault.tensor(), "link": link.tensor()}

    rng = np.random.default_rng([seed, len(journal.parts)])
    first = journal.once(f"{passes.name}.sift", sift)
    return first | journal.once(f"{passes.name}.judges", judges)


class _Passes:
    """Breaks the maps in turn. Small ones get more passes, so that every region has a say."""

    def __init__(self, maps: list[Map], name: NetworkName) -> None:
        sizes = np.array([Network(map_, name).own_km for map_ in maps])
        self.maps = [map_ for map_, km in zip(maps, sizes, strict=True) if km >= LEAST_KM]
        self.strides = np.maximum(sizes[sizes >= LEAST_KM], 500) ** 0.4
        self.name = name

    def rows(
        self,
        rng: np.random.Generator,
        seconds: float,
        measure: Callable[[Example], tuple[np.ndarray, Table]],
    ) -> Table:
        deadline, turns = time.monotonic() + seconds, np.zeros(len(self.maps))
        parts: list[Table] = []
        while not turns.all() or (
            time.monotonic() < deadline and sum(len(p["weight"]) for p in parts) < _MOST_ROWS
        ):
            turn = turns.argmin()
            turns[turn] += self.strides[turn]
            example = Example.make(self.maps[turn], self.name, rng)
            kept, table = measure(example)
            labels = zip(_LABELS, (example.fault, example.match, example.weight), strict=True)
            table |= {name: column[kept] for name, column in labels}
            parts.append({name: column.astype(np.float32) for name, column in table.items()})
        return stacked(parts)


def _sift(passes: _Passes, rng: np.random.Generator, seconds: float, seed: int) -> Trees:
    rows = passes.rows(
        rng,
        seconds * _SIFT_PASSES,
        lambda e: (np.arange(len(e.candidates)), e.survey.quick(e.candidates)),
    )
    _, match, weight = map(rows.pop, _LABELS)
    return Trees.fit(
        rows, match, weight, num_iterations=120, num_leaves=31, learning_rate=0.2, seed=seed
    )


def _judges(
    passes: _Passes, sift: Trees, rng: np.random.Generator, seconds: float, seed: int
) -> tuple[Trees, Trees]:
    """Whether a place is broken; and, where it is, which link was lost."""
    rows = passes.rows(
        rng, seconds * _CLOSE_PASSES, lambda e: closer_look(e.survey, e.candidates, sift)
    )
    fault, match, weight = map(rows.pop, _LABELS)
    settings = {"num_iterations": 300, "num_leaves": 48, "learning_rate": 0.08, "seed": seed}
    broken = fault > 0
    link = Trees.fit(rows_of(rows, broken), match[broken], fault[broken], **settings)
    return Trees.fit(rows, fault, weight, **settings), link
