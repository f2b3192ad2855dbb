"""What a road check looks at, and the models that it uses."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from ml.graph.classes import NetworkName
from ml.roads.inpaint.holes import Inpainter
from ml.roads.locate.finder import Finder
from ml.roads.mend.proposals import MOST_PROPOSALS, Mender
from ml.roads.parts import parts_of
from ml.runtime.device import check_device
from ml.runtime.weights import Weights, shipped_file

LISTED_FROM = 0.2
"""Findings less likely than this are not worth a person's time."""


@dataclass(frozen=True)
class Options:
    model: str = "default"
    """An inpainter's name, or weights (a file or folder) to stand in for the shipped ones."""
    device: str | None = None
    paths: bool = False
    """Whether to look at footways and cycleways too."""
    alternatives: bool = True
    listed_from: float = LISTED_FROM

    @classmethod
    def using(cls, weights: Path | None) -> "Options":
        """None stands for the shipped ones."""
        return cls(model=str(weights or "default"))

    @property
    def networks(self) -> list[NetworkName]:
        return ["roads", "paths"] if self.paths else ["roads"]

    def finder(self, network: NetworkName) -> Finder:
        return _finder(*self._file("finder"), network)

    def weights(self, part: str) -> Weights:
        return _parts(*self._file(part))[part]

    def chosen_inpainter(self) -> Inpainter | None:
        check_device(self.device)
        is_chosen = self.model != "default" and not self._own_parts()
        return _inpainter(self.model, self.device) if is_chosen else None

    def mender(self) -> Mender:
        chosen = self.chosen_inpainter()
        if not self.alternatives:  # the shipped inpainter only ever adds alternatives
            return Mender(self.weights("curves"), chosen, bool(chosen), 1)
        inpainter = chosen or _inpainter("default", self.device)
        return Mender(self.weights("curves"), inpainter, bool(chosen), MOST_PROPOSALS)

    def _own_parts(self) -> dict[str, Path]:
        """The weights that `model` holds, other than an inpainter's."""
        if self.model == "default":
            return {}
        path = Path(self.model)
        files = (
            sorted(path.glob("*.safetensors")) if path.is_dir() else filter(Path.is_file, [path])
        )
        return {part: file for file in files for part in _parts(file, file.stat().st_mtime)}

    def _file(self, part: str) -> tuple[Path, float]:
        path = self._own_parts().get(part, shipped_file(part))
        return path, path.stat().st_mtime


@lru_cache(maxsize=2)
def _inpainter(model: str, device: str | None) -> Inpainter:
    from ml.roads.inpaint.models import load_inpainter

    return load_inpainter(model, device)


@lru_cache(maxsize=6)
def _parts(path: Path, written: float) -> dict[str, Weights]:
    return parts_of(Weights.load(path))


@lru_cache(maxsize=4)
def _finder(path: Path, written: float, network: NetworkName) -> Finder:
    return Finder.of(_parts(path, written)["finder"], network)
