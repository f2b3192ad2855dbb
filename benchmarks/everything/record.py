"""The timings so far, and the report on them."""

import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

GOALS_S = {"help": 0.3, "demo": 15, "request": 0.2}
_MORE_QUERIES = 10
"""So many more for the large project than for the small are taken as a query for each row."""


class Timing(NamedTuple):
    seconds: float
    sort: str
    """One of help, demo, command, job, request, password (a request that hashes one) and page."""
    size: str
    name: str
    first_seconds: float
    queries: int | None

    def __str__(self) -> str:
        first = f"  (first {self.first_seconds:.3f})" * (self.first_seconds > self.seconds + 0.1)
        return f"{self.seconds:8.3f} s  {self.sort:8} {self.size:5}  {self.name}{first}"


class Record:
    def __init__(self, only: str) -> None:
        self.timings: list[Timing] = []
        self.failed: list[str] = []
        self._only = re.compile(only)

    def wants(self, sort: str, size: str, name: str) -> bool:
        return bool(self._only.search(f"{sort} {size} {name}"))

    @contextmanager
    def trying(self, size: str, name: str) -> Iterator[None]:
        """A path that fails is named at the end, and the others are still timed."""
        try:
            yield
        except Exception as error:
            self.failed.append(f"{name}, {size}")
            print(f"{name}, {size}: {error!r}", file=sys.stderr)

    def add(
        self, sort: str, size: str, name: str, rounds: list[float], queries: int | None = None
    ) -> None:
        median = sorted(rounds)[len(rounds) // 2]
        self.timings.append(Timing(median, sort, size, name, rounds[0], queries))
        print(self.timings[-1], file=sys.stderr)

    def report(self) -> dict[str, Any]:
        """Print every timing, the slowest first, and return the figures."""
        ranked = sorted(self.timings, key=lambda timing: -timing.seconds)
        print(*ranked, sep="\n")
        of = {sort: [t for t in ranked if t.sort == sort] for sort in {t.sort for t in ranked}}
        cold = [
            t for t in of.get("request", []) if t.seconds <= GOALS_S["request"] < t.first_seconds
        ]
        return {
            "failed": self.failed,
            "timed": {sort: len(own) for sort, own in sorted(of.items())},
            **{f"{sort}_seconds": round(of[sort][0].seconds, 3) for sort in GOALS_S if sort in of},
            "over_their_goal": _named([t for t in ranked if t.seconds > GOALS_S.get(t.sort, 1e9)]),
            "over_it_only_at_first": _named([t._replace(seconds=t.first_seconds) for t in cold]),
            "queries_grow": self._growing(),
            "slowest": {sort: _named(own[:10]) for sort, own in sorted(of.items())},
        }

    def _growing(self) -> dict[str, list[int]]:
        counts: dict[str, list[int]] = {}
        for timing in self.timings:
            if timing.queries is not None:
                counts.setdefault(timing.name, []).append(timing.queries)
        return {name: both for name, both in counts.items() if both[-1] - both[0] >= _MORE_QUERIES}


def _named(timings: list[Timing]) -> dict[str, float]:
    return {f"{t.name}, {t.size}" if t.size else t.name: round(t.seconds, 3) for t in timings}
