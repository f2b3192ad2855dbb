"""Which links are missing roads and which pieces are false.

Each link is scored alone first. A second look adds what those scores say of its rivals and of the
chain that it is part of: a row of dashes is a road if it leads somewhere.
"""

from dataclasses import dataclass

import numpy as np

from ml.geo.projection import Floats
from ml.graph.network import Ints, components
from ml.roads.extracted.features import LARGE_M, Measures
from ml.roads.locate.features.columns import pick, spread
from ml.roads.locate.features.rivalry import best_rival
from ml.runtime.trees import Table, Trees, rows_of
from ml.runtime.weights import Weights

MODEL = "extracted"
SIFTED_BELOW = 0.01


@dataclass(frozen=True)
class Chances:
    right: Floats
    """That each link restores a way between two true roads."""
    close: Floats
    """That it also keeps to the true road, which decides between rivals."""
    false: Floats
    """That each piece is no road."""


@dataclass(frozen=True)
class Judge:
    first: Trees
    right: Trees
    close: Trees
    piece: Trees

    @classmethod
    def of(cls, weights: Weights) -> "Judge":
        return cls(
            *(
                Trees.from_tensor(weights.tensors[part])
                for part in ("first", "right", "close", "piece")
            )
        )

    def tensors(self) -> dict[str, np.ndarray]:
        return {part: trees.tensor() for part, trees in vars(self).items()}

    def chances(self, measures: Measures) -> Chances:
        right = self.first.chance(measures.links)
        links, pieces = in_context(measures, right)
        kept, close = right >= SIFTED_BELOW, np.zeros(len(right))
        right[kept], close[kept] = (
            trees.chance(rows_of(links, kept)) for trees in (self.right, self.close)
        )
        return Chances(right, close, self.piece.chance(pieces) * (pieces["metres"] < LARGE_M))


def in_context(measures: Measures, score: Floats) -> tuple[Table, Table]:
    """The tables of links and of pieces, with what the first scores add to each."""
    joined, metres = measures.link_pieces, measures.pieces["metres"]
    outward = score * measures.links["joins_pieces"]
    best, total = np.zeros((2, len(metres) + 1))  # the last slot takes the padding
    np.maximum.at(best, joined, outward[:, None])
    of_end = np.zeros(measures.link_ends.max(initial=0) + 2)
    np.maximum.at(of_end, measures.link_ends, outward[:, None])
    owner = np.full(len(of_end), -1)
    owner[measures.link_ends] = np.where(measures.link_ends >= 0, joined, -1)
    np.add.at(total, owner, of_end)
    context = {"best_link": best[:-1], "linked_ends": total[:-1]}
    for least in (0.15, 0.5):
        context[f"chain_{least * 100:.0f}_m"] = _chain_length(joined[outward > least], metres)
    small = {name: np.where(metres < LARGE_M, values, np.nan) for name, values in context.items()}
    arms = {name: pick(values, joined) for name, values in small.items()}
    arms["behind_best"] = arms["best_link"] - score[:, None]
    arms["other_ends"] = arms["linked_ends"] - np.nan_to_num(pick(of_end[:-1], measures.link_ends))
    arms["lead"] = score[:, None] - best_rival(measures.link_ends, score)
    return measures.links | spread(arms) | {"score": score}, measures.pieces | context


def _chain_length(joined: Ints, metres: Floats) -> Floats:
    """The length of each piece with all that these links join it to."""
    link, slot = np.nonzero(joined >= 0)
    chain = components(joined[link, 0], joined[link, slot], len(metres))
    return np.minimum(np.bincount(chain, metres)[chain], LARGE_M)
