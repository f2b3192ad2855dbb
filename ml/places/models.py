"""The models of places, by name or by their file of weights."""

from pathlib import Path

from msgspec.structs import replace

from ml.errors import InputError
from ml.places import correction, scorer
from ml.places.default import DefaultMatcher
from ml.places.dumapper1 import DuMapper1
from ml.places.ocr import Reader
from ml.places.records import Matcher
from ml.runtime.device import check_device
from ml.runtime.weights import Card, Weights, fitting, shipped_file

EMBEDDING = "dumapper-2"
_FAMILIES = {
    "default": scorer.MODEL,
    "dumapper-1": correction.MODEL,
    "dumapper-1-star": correction.MODEL,
    "dumapper-2": EMBEDDING,
    "dumapper-2-star": EMBEDDING,
}
"""For each model, what the card of its weights says."""
_SHIPPED = {scorer.MODEL: "places", correction.MODEL: "places-correction", EMBEDDING: EMBEDDING}


def load_matcher(
    model: str | Path = "default", recogniser: Path | None = None, device: str | None = None
) -> Matcher:
    """`model` is a name, a file of weights, or both, as in "dumapper-2-star:mine.safetensors"."""
    check_device(device)
    name, path = weights_file(str(model))
    if name == "default":
        return DefaultMatcher(Reader(recogniser, device), scorer.Scorer.load(path))
    weights, star = Weights.load(path), name.endswith("-star")
    with fitting(path, weights):
        if _FAMILIES[name] == correction.MODEL:
            return DuMapper1(Reader(recogniser, device), correction.Corrector.of(weights), star)
        from ml.places.dumapper2.matcher import DuMapper2

        reranker = load_matcher("dumapper-1-star", recogniser, device) if star else None
        assert reranker is None or isinstance(reranker, DuMapper1)
        return DuMapper2(weights, reranker, device)


def searches_everywhere(matcher: Matcher) -> bool:
    """DuMapper II holds the position in its vectors, and so applies no radius."""
    return not isinstance(matcher, DefaultMatcher | DuMapper1)


def weights_file(model: str) -> tuple[str, Path]:
    """The name of the model, and where its weights are."""
    if model in _FAMILIES:
        return model, shipped_file(_SHIPPED[_FAMILIES[model]])
    name, _, file = model.partition(":")
    names, path = ([name], Path(file)) if name in _FAMILIES else ([*_FAMILIES], Path(model))
    if not path.is_file():
        raise InputError(f"{model}: not a file of weights, nor one of {', '.join(_FAMILIES)}")
    card = Weights.load(path).card
    if not (suitable := [name for name in names if _FAMILIES[name] == card.model]):
        raise InputError(f"{path}: holds weights of {card.model!r}, not of {' or '.join(names)}")
    return max(suitable, key=lambda name: name == card.settings.get("runs_as")), path


def as_model(weights: Weights, name: str) -> Weights:
    """The same weights, marked to run as this model, since a starred one has none of its own."""
    return Weights(runs_as(weights.card, name), weights.tensors)


def runs_as(card: Card, name: str) -> Card:
    return replace(card, settings=card.settings | {"runs_as": name})
