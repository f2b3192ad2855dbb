"""Retraining the default on verdicts."""

import msgspec
import numpy as np
import pytest
from msgspec.structs import replace

from ml.controls.approaches import ENOUGH_PASSES
from ml.controls.corrections import Correction
from ml.controls.default.model import DefaultModel
from ml.controls.findings import compare
from ml.controls.infer import label_with
from ml.controls.matching import Matcher
from ml.controls.passes import find_passes
from ml.controls.streets import Streets
from ml.controls.traffic import Fleet, Habits, simulate
from ml.controls.tuning import check_weights
from ml.controls.tuning.reviews import District, Review
from ml.controls.tuning.training import retrain
from ml.errors import InputError
from ml.graph.map import Map
from ml.learning.areas import held_out
from ml.runtime.weights import SHIPPED, Weights
from tests.roads.lessons import lesson_in

LORRIES = Fleet(15, 5), Habits(pace=0.7, acceleration=0.8, braking=1, hold_ups_per_km=3)


def errors_before_and_after(map_, truth, tracks, folder):
    """In the held-out areas, after a reviewer has decided every finding in the others."""
    true, streets = {(a.node, round(a.bearing)): a.label for a in truth}, Streets(map_)

    def labelled(weights):
        return label_with(DefaultModel.of(weights), map_, tracks, evidence=False)

    def errors(approaches):
        held = [a for a in approaches if a.passes >= ENOUGH_PASSES and held_out([a.lon, a.lat])[0]]
        return sum(a.label != true.get((a.node, round(a.bearing)), a.label) for a in held)

    def review(finding):
        seen = msgspec.convert(finding.proposals[0].detail, Correction)
        arms = tuple(replace(arm, label=true[arm.node, round(arm.bearing)]) for arm in seen.arms)
        return Review(district="d", seen=seen, target=replace(seen, arms=arms))

    District(streets, find_passes(Matcher(streets), tracks)[0]).save(folder / "d")
    before = labelled(Weights.shipped("controls"))
    reviews = [review(f) for f in compare(map_, before) if not held_out([f.lon, f.lat])[0]]
    retrain(lesson := lesson_in(folder), reviews)
    return errors(before), errors(labelled(Weights.load(lesson.output)))


@pytest.mark.parametrize("tagged", [True, False])
def test_another_fleet_is_learnt_whether_or_not_the_map_has_its_controls(town, tmp_path, tagged):
    map_, truth, _ = town
    tracks = simulate(map_, truth, np.random.default_rng(1), 700, *LORRIES)
    if not tagged:
        map_ = Map({id_: replace(node, tags={}) for id_, node in map_.nodes.items()}, map_.ways)
    before, after = errors_before_and_after(map_, truth, tracks, tmp_path)
    assert after <= 2 / 3 * before and before >= 10


def test_a_fleet_that_the_model_knows_is_not_unlearnt(town, tmp_path):
    before, after = errors_before_and_after(*town, tmp_path)
    assert after <= before
    check_weights(tmp_path / "tuned.safetensors")


def test_weights_that_do_not_fit_are_refused(tmp_path):
    shipped = Weights.shipped("controls")
    Weights(shipped.card, shipped.tensors | {"blend": np.ones(1)}).save(tmp_path / "cut")
    for path, cause in {
        tmp_path / "cut": "does not fit",
        SHIPPED / "finder.safetensors": "holds a finder",
    }.items():
        with pytest.raises(InputError, match=cause):
            check_weights(path)
