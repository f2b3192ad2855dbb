"""A network over the ends round a hole and their pairs.

It is written once, against a few operations, so that it trains in torch and runs in numpy.
"""

from collections.abc import Callable, Mapping

import numpy as np

from ml.roads.inpaint.strokes.features import Array, Pairs

POINTS = 12
THROUGH, STEM, DEAD_END, LOOP, NOTHING = range(5)
"""What a road does in the hole: it runs to another end, stops on another road, stops by itself,
comes back to where it entered, or only brushes the rim."""
CURVES = 4
JOINED, SHARED, WELL_PLACED = 5, 6, 7
"""The verdicts on a pair: a score for each of the five kinds, then the logits that its ends are
joined somehow, that an end holds several roads, and that each of the curves is close to true."""
VERDICTS = WELL_PLACED + CURVES

_CHORD = np.stack([np.linspace(0, 1, POINTS), np.zeros(POINTS)], axis=1).astype(np.float32)
_ORDERS = np.arange(POINTS, dtype=np.float32)
_WAVES = np.cos(np.pi * _CHORD[:, :1] * _ORDERS) / (1 + _ORDERS / 2) ** 1.5
"""A curve is a sum of these. The short waves are weak, so that an unsure curve is smooth."""


class Operations:
    """The operations in numpy."""

    def __init__(self, tensors: Mapping[str, Array], pairs: Pairs) -> None:
        self.tensors, self.pairs = tensors, pairs

    def linear(self, name: str, rows: Array) -> Array:
        return rows @ self.tensors[f"{name}.weight"].T + self.tensors.get(f"{name}.bias", 0)

    def norm(self, rows: Array) -> Array:
        centred = rows - rows.mean(axis=1, keepdims=True)
        return centred / np.sqrt(np.square(centred).mean(axis=1, keepdims=True) + 1e-5)

    def relu(self, rows: Array) -> Array:
        return np.maximum(rows, 0)

    def take(self, rows: Array, index: Array) -> Array:
        return rows[index]

    def sum_by_end(self, rows: Array) -> Array:
        return np.add.reduceat(rows, self.pairs.starts)


def layer_sizes(end_inputs: int, pair_inputs: int, width: int, depth: int) -> dict[str, tuple]:
    sizes = {
        "look": (end_inputs, 2 * width),
        "seen": (2 * width, width),
        "end_in": (end_inputs, width),
        "pair_in": (pair_inputs, width),
    }
    for block in range(depth):
        for name in ("own", "reverse", "first", "second", "pair_out", "end", "heard", "end_out"):
            sizes[f"{name}{block}"] = (width, width)
    return {**sizes, "verdicts": (width, VERDICTS), "curves": (width, CURVES * POINTS * 2)}


def forward(do: Operations, of_ends: Array, of_pairs: Array, depth: int) -> tuple[Array, Array]:
    """Each pair's verdicts, and its curves as waves about its chord."""
    pairs = do.pairs
    ends, links = do.linear("end_in", of_ends), do.linear("pair_in", of_pairs)
    ends = ends + do.linear("seen", do.relu(do.linear("look", of_ends)))
    heard = links
    for block in range(depth):
        message = do.linear(f"end{block}", do.norm(ends))
        message = message + do.linear(f"heard{block}", do.sum_by_end(heard) / 3)
        ends = ends + do.linear(f"end_out{block}", do.relu(message))
        end, link = do.norm(ends), do.norm(links)
        heard = do.relu(
            do.linear(f"own{block}", link)
            + do.take(do.linear(f"reverse{block}", link), pairs.reverse)
            + do.take(do.linear(f"first{block}", end), pairs.first)
            + do.take(do.linear(f"second{block}", end), pairs.second)
        )
        links = links + do.linear(f"pair_out{block}", heard)
    offsets = do.linear("curves", links).reshape(-1, CURVES, POINTS, 2)
    return do.linear("verdicts", do.norm(links)), offsets


def curve_of(offsets: Array, span: Array, convert: Callable = np.asarray) -> Array:
    """Points in the chord's frame, in pixels. `span` must broadcast against the offsets."""
    return convert(_CHORD) * span + convert(_WAVES) @ offsets * (span / 8 + 1)


def possible(own: np.ndarray) -> np.ndarray:
    """Which kinds a pair can be: a road runs through two ends, and the other kinds have one."""
    return own[..., None] != (np.arange(JOINED) == THROUGH)
