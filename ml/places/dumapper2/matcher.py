"""Matching a photo by the nearest vectors, and for II* by ranking the ten nearest again."""

import hashlib
from collections.abc import Sequence

import numpy as np
import torch
from scipy.special import softmax

from ml.errors import InputError
from ml.geo.projection import Plane
from ml.places.dumapper1 import DuMapper1
from ml.places.dumapper2.network import DEPTH, Embedding, geohash, shrunk
from ml.places.records import Candidate, Place, Search, Shot, Sign
from ml.runtime.device import choose_device
from ml.runtime.training import load_arrays
from ml.runtime.weights import Weights

NEIGHBOURS = 10
_PROBES_M = [(0, 0), (-50, -50), (-50, 50), (50, -50), (50, 50)]
"""Across a cell's edge every character can differ, so a photo is also looked up from there."""
_TEMPERATURE = 0.05
_WHOLE = ((0.0, 0.0), (1.0, 0.0), (1.0, 1.0), (0.0, 1.0))


class DuMapper2:
    """A `Matcher` for pictures of one sign. It knows only the places that have archived photos."""

    dimension = 2 * DEPTH

    def __init__(
        self, weights: Weights, reranker: DuMapper1 | None = None, device: str | None = None
    ) -> None:
        self._device, self._reranker = choose_device(device), reranker
        self._network = Embedding()
        load_arrays(self._network, weights.tensors)
        self._network.to(self._device).eval()
        tensors = b"".join(array.tobytes() for _, array in sorted(weights.tensors.items()))
        self.version = f"dumapper2_{hashlib.blake2b(tensors, digest_size=6).hexdigest()}"

    def embed(self, shot: Shot) -> np.ndarray:
        return self._vectors(shot.image, geohash([shot.lon, shot.lat]))[0]

    def match(
        self, shot: Shot, places: Sequence[Place], search: Search | None, thorough: bool = False
    ) -> list[Sign]:
        if search is None:
            raise InputError("DuMapper II needs archived photos of the places. These have none.")
        vectors, known = self._vectors(shot.image, _probes(shot)), {p.id: p for p in places}
        best: dict[str, float] = {}
        for vector in vectors:
            for id_, cosine in search(vector, None).items():
                if id_ in known:
                    best[id_] = max(cosine, best.get(id_, -1))
        nearest = [known[id_] for id_ in sorted(best, key=lambda id_: -best[id_])[:NEIGHBOURS]]
        if self._reranker and nearest:
            return [self._reranker.rank(shot, nearest, best)]
        shares = softmax([best[place.id] / _TEMPERATURE for place in nearest]) if nearest else []
        candidates = tuple(
            Candidate(place.id, float(share)) for place, share in zip(nearest, shares, strict=True)
        )
        return [Sign(_WHOLE, "", candidates, float(not nearest), tuple(vectors[0].tolist()))]

    @torch.inference_mode()
    def _vectors(self, image: np.ndarray, geohashes: np.ndarray) -> np.ndarray:
        inputs = (torch.tensor(a, device=self._device) for a in (shrunk(image)[None], geohashes))
        return self._network(*inputs).cpu().numpy()


def _probes(shot: Shot) -> np.ndarray:
    """The photo's own geohash, and one for each other cell of 150 m that is close by."""
    geohashes = geohash(Plane(shot.lon, shot.lat).degrees(np.array(_PROBES_M, float)))
    first = np.unique(geohashes[:, :-1], axis=0, return_index=True)[1]
    return geohashes[np.sort(first)]
