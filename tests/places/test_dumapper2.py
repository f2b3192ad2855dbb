"""DuMapper II: its parts as the paper has them, and the shipped embedding on rendered signs."""

from functools import partial

import numpy as np
import pytest
import torch
from msgspec.structs import replace

from ml.errors import InputError
from ml.places.dumapper2.network import MARGIN, geohash, triplet_loss
from ml.places.dumapper2.training import train
from ml.places.models import load_matcher
from ml.places.records import Place, Shot
from ml.places.rendering import Shop, invent_names, sign_photo
from ml.runtime.weights import Weights

NAMES = invent_names(8, 5)


def test_the_geohash_is_the_usual_one():
    spelled = "".join(
        "0123456789bcdefghjkmnpqrstuvwxyz"[n] for n in geohash([10.40744, 57.64911])[0]
    )
    assert spelled == "u4pruydq"


def test_the_loss_draws_a_place_together_and_pushes_others_off():
    right, swapped = torch.eye(2), torch.eye(2).flip(0)
    assert triplet_loss(right, right) == 0
    assert triplet_loss(right, swapped) == pytest.approx(1 + MARGIN)


@pytest.mark.parametrize("model", ["dumapper-2", "dumapper-2-star"])
def test_a_place_is_found_across_an_edge_where_every_character_differs(model):
    matcher, step = load_matcher(model, device="cpu"), 2e-5
    assert (geohash([step, step]) != geohash([-step, -step])).all()
    places = [Place(name, (name,), step, step) for name in NAMES[:1]]
    places += [Place(name, (name,), -step, -step) for name in NAMES[1:]]
    archive = {p.id: matcher.embed(Shot(sign_photo(Shop(p.id), 1), p.lon, p.lat)) for p in places}

    def search(vector, _):
        return {id_: float(vector @ archived) for id_, archived in archive.items()}

    (sign,) = matcher.match(Shot(sign_photo(Shop(NAMES[0]), 2), -step, -step), places, search)
    assert sign.candidates[0].place_id == NAMES[0]


@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_training_on_an_archive_makes_another_version(tmp_path, device):
    if device == "cuda" and not torch.cuda.is_available():
        pytest.skip("needs a GPU")
    shipped, path = Weights.shipped("dumapper-2"), tmp_path / "own.safetensors"
    archive = [[partial(sign_photo, Shop(name), 1)] for name in NAMES[:3]]
    card = replace(shipped.card, minutes=0.002)
    train(archive, card, path, shipped, device)
    own, usual = load_matcher(path, device=device), load_matcher("dumapper-2", device="cpu")
    assert own.version != usual.version
    shot = Shot(archive[0][0](), 8, 50)
    assert 0.5 < np.dot(own.embed(shot), usual.embed(shot)) < 1
    with pytest.raises(InputError, match="at least two places"):
        train(archive[:1], card, path)
    with pytest.raises(InputError, match="needs archived photos"):
        usual.match(shot, [], None)
