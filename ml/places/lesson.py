"""What `mapmend places train` is asked to learn from, and which trainer takes it."""

import hashlib
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from ml.errors import InputError
from ml.places.default import DefaultMatcher
from ml.places.gazetteer import read_places
from ml.places.models import EMBEDDING, runs_as, weights_file
from ml.places.ocr import Reader
from ml.places.queries import Query, pixels_of, read_queries, read_truth
from ml.places.records import Place
from ml.places.rendering.town import archives, town
from ml.places.scorer import Scorer
from ml.places.training import train_correction, train_default
from ml.runtime.cards import card_for
from ml.runtime.device import check_device
from ml.runtime.progress import Progress
from ml.runtime.weights import Card, Weights

_RENDERED = "Signs and storefronts rendered by mapmend (MIT)"


@dataclass(frozen=True)
class Lesson:
    """The command's options."""

    model: str
    places: Path | None
    photos: Path | None
    truth: Path | None
    rendered: int | None
    start: Path | None
    calibrate: bool
    minutes: float
    seed: int
    credit: Sequence[str]
    recogniser: Path | None
    device: str | None

    @property
    def files(self) -> list[Path]:
        return list(filter(None, [self.places, self.photos, self._truth, self.recogniser]))

    def train(self, command: Sequence[str], output: Path, progress: Progress) -> Weights:
        check_device(self.device)
        start = self._start()
        if self._plain == EMBEDDING:
            from ml.places.dumapper2.training import train

            archive = [pictures for _, pictures in self._archive()]
            weights = Weights.load(start) if start else None
            return train(archive, self._card(command), output, weights, self.device, progress)
        reader = Reader(self.recogniser, self.device)
        if self.model != "default":
            named = [(place, each) for place, pictures in self._archive() for each in pictures]
            return train_correction(reader, named, self._card(command), output, progress)
        matcher = DefaultMatcher(reader, Scorer.load(start) if start else Scorer.first_guess())
        with tempfile.TemporaryDirectory(prefix="mapmend-town-") as folder:
            places, answers = self._labelled(Path(folder))
            card = self._card(command)
            return train_default(matcher, places, answers, card, output, self.calibrate, progress)

    @property
    def _plain(self) -> str:
        return self.model.removesuffix("-star")

    @property
    def _truth(self) -> Path | None:
        return self.truth or (self.photos and self.places and self.places.with_name("truth.csv"))

    def _start(self) -> Path | None:
        if self.start:
            return weights_file(f"{self.model}:{self.start}")[1]
        return None if self.rendered or self._plain == "dumapper-1" else weights_file(self.model)[1]

    def _labelled(self, folder: Path) -> tuple[list[Place], dict[Query, set[str]]]:
        if not (self.places and self.photos and self._truth):
            return town(self.rendered or 0, self.seed, folder)
        places, queries = read_places(self.places), read_queries(self.photos)
        truth = read_truth(self._truth, [query.name for query in queries])
        if unknown := set().union(*truth.values()) - {place.id for place in places}:
            raise InputError(f"{self._truth}: no place has the id {min(unknown)!r}")
        queries = [query for query in queries if query.name in truth]
        if not queries:
            raise InputError(f"{self._truth}: names none of the photos in {self.photos}")
        order = np.random.default_rng(self.seed).permutation(len(queries))
        return places, {queries[row]: truth[queries[row].name] for row in order}

    def _archive(self) -> list[tuple[Place, list[Callable[[], np.ndarray]]]]:
        if not self.places:
            shops = archives(self.rendered or 0, self.seed)
            return [(Place(name, (name,), 0, 0), views) for name, views in shops]
        places = [place for place in read_places(self.places) if place.photos]
        if not places:
            raise InputError(f"{self.places}: names no archived photos, which {self.model} needs")
        return [(place, [partial(pixels_of, path) for path in place.photos]) for place in places]

    def _card(self, command: Sequence[str]) -> Card:
        credits = [_RENDERED] if self.rendered else self.credit
        card, start = card_for(self.files, credits, command, self.minutes, self.seed), self._start()
        inputs = b"".join(f.read_bytes() for f in (*self.files, start) if f and f.is_file())
        settings = {"rendered": self.rendered, "inputs": hashlib.sha256(inputs).hexdigest()[:16]}
        data = dict.fromkeys([*(Weights.load(start).card.data if start else ()), *card.data])
        card = replace(card, model=self._plain, data=list(data), settings=settings)
        return runs_as(card, self.model)
