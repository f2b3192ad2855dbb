"""Reviews that refer to a frozen part of a map, so that each part is loaded once."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Protocol, TypeVar


class _InDistrict(Protocol):
    @property
    def district(self) -> str: ...


Item = TypeVar("Item", bound=_InDistrict)
Result = TypeVar("Result")


def by_district(reviews: Iterable[Item], folder: Path) -> dict[Path, list[Item]]:
    grouped: dict[Path, list[Item]] = {}
    for review in reviews:
        grouped.setdefault(folder / review.district, []).append(review)
    return grouped


def for_each_review(
    reviews: Sequence[Item], folder: Path, work: Callable[[Path, list[Item]], Iterable[Result]]
) -> list[Result]:
    """The work takes one district's reviews at a time. Its results come in the reviews' order."""
    results = {
        path: iter(list(work(path, own))) for path, own in by_district(reviews, folder).items()
    }
    return [next(results[folder / review.district]) for review in reviews]
