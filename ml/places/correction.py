"""Correcting what OCR read, by the mistakes that it made on signs whose names are known.

It is a noisy channel: the learnt chance of each mistake, times a trigram model of nearby names.
"""

import heapq
import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import zip_longest

import numpy as np
from rapidfuzz.distance import Levenshtein

from ml.runtime.weights import Card, Weights

MODEL = "dumapper-1"
_BEAM, _LONGEST = 6, 60
_UNSEEN, _TRUST = 1e-3, 20
"""The chance of a mistake that was never made, and the right readings credited to each letter."""
_NOVEL = 0.02
"""The chance of a letter that no nearby name has after the same two."""


@dataclass(frozen=True)
class Corrector:
    counts: Counter[tuple[str, str]]
    """How often each true letter was read as each letter. An empty string stands for none."""

    @classmethod
    def learn(cls, pairs: Iterable[tuple[str, str]]) -> "Corrector":
        """From folded text as it was read, each with the true name."""
        return cls(Counter(step for read, true in pairs for step in _aligned(read, true)))

    @classmethod
    def of(cls, weights: Weights) -> "Corrector":
        rows = weights.tensors["mistakes"].tolist()
        return cls(Counter({(chr(t).strip(), chr(r).strip()): max(n, 0) for t, r, n in rows}))

    def weights(self, card: Card) -> Weights:
        rows = [(ord(t or " "), ord(r or " "), n) for (t, r), n in sorted(self.counts.items())]
        return Weights(card, {"mistakes": np.array(rows, np.int32).reshape(-1, 3)})

    def correct(self, text: str, names: "Trigrams") -> str:
        beam = {"": 0.0}
        for letter in text[:_LONGEST]:
            grown: dict[str, float] = defaultdict(lambda: -math.inf)
            for start, score in beam.items():
                for added, change in self._sources(letter, start, names):
                    grown[start + added] = max(grown[start + added], score + change)
            beam = dict(heapq.nlargest(_BEAM, grown.items(), key=lambda item: item[1]))
        return next(iter(beam))

    def _sources(self, letter: str, start: str, names: "Trigrams") -> Iterator[tuple[str, float]]:
        """What may have been read as this letter: nothing, a letter, or itself after a lost one."""
        yield "", self._chance("", letter) + math.log(_NOVEL)
        for true in dict.fromkeys([letter, *names.after(start)]):
            yield true, self._chance(true, letter) + names.chance(start, true)
        for lost in names.after(start):
            cost = self._chance(lost, "") + names.chance(start, lost)
            yield lost + letter, cost + names.chance(start + lost, letter)

    def _chance(self, true: str, read: str) -> float:
        seen = self._totals[true] if true else self.counts.total()
        return math.log(
            (self.counts[true, read] + _TRUST * (true == read)) / (seen + _TRUST) + _UNSEEN
        )

    @cached_property
    def _totals(self) -> Counter[str]:
        totals: Counter[str] = Counter()
        for (true, _), count in self.counts.items():
            totals[true] += count
        return totals


class Trigrams:
    def __init__(self, names: Iterable[str]) -> None:
        self._next: dict[str, Counter[str]] = defaultdict(Counter)
        for name in names:
            for at, letter in enumerate(name):
                self._next[name[:at][-2:]][letter] += 1

    def after(self, start: str) -> Counter[str]:
        return self._next.get(start[-2:], Counter())

    def chance(self, start: str, letter: str) -> float:
        following = self.after(start)
        return math.log(following[letter] / (following.total() + 1) + _NOVEL)


def _aligned(read: str, true: str) -> Iterator[tuple[str, str]]:
    for step in Levenshtein.opcodes(true, read):
        meant, seen = true[step.src_start : step.src_end], read[step.dest_start : step.dest_end]
        if len(meant) == len(seen):
            yield from zip(meant, seen, strict=True)
        elif len(meant + seen) <= 2:  # more is a word that the sign or the name lacks
            yield from zip_longest(meant, seen, fillvalue="")
