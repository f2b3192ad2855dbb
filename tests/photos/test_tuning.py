"""Retraining the scorer of places on verdicts."""

from datetime import date

import pytest
from msgspec.structs import replace

from ml.errors import InputError
from ml.places.models import as_model, weights_file
from ml.places.records import Candidate, Sign
from ml.places.scorer import FEATURES
from ml.places.tagging import Verification
from ml.places.tuning import TUNING, Review, judge, retrain
from ml.runtime.weights import Weights
from tests.roads.lessons import lesson_in


def said(action, place=None):
    return Verification(action=action, place=place, day=date(2026, 1, 1))


def sign(**features):
    row = tuple(float(({"known": 1} | features).get(name, 0)) for name in FEATURES)
    return Sign((), "Text", (Candidate("node/1", 0, row),), 0)


NAMED = sign(name=1, best_word=1, first_word=1, share=1, explained=1, exact=1)
UNNAMED = sign(nearness=-1, unexplained=1)


def test_corrections_and_rejections_turn_the_answer(tmp_path):
    confirm = said("confirm", "node/1")
    reviews = [
        Review(sign=UNNAMED, seen=said("add"), target=confirm),
        Review(sign=NAMED, seen=confirm, target=None),
    ]
    before = judge(reviews, tmp_path, None)
    assert [(each.answer, each.right) for each in before] == [
        ("A new place", False),
        ("The place node/1", False),
    ]
    retrain(lesson := lesson_in(tmp_path), 20 * reviews)
    after = judge(reviews, tmp_path, lesson.output)
    assert all(each.right and each.backing < 0.5 for each in after)


def test_a_starred_model_is_known_by_its_file(tmp_path):
    path = tmp_path / "own.safetensors"
    as_model(Weights.shipped("places-correction"), "dumapper-1-star").save(path)
    TUNING.check(path)
    assert weights_file(str(path))[0] == "dumapper-1-star"
    assert weights_file(f"dumapper-1:{path}")[0] == "dumapper-1"


@pytest.mark.parametrize("name", ["places", "places-correction"])
def test_weights_without_their_tensors_are_refused(tmp_path, name):
    Weights(Weights.shipped(name).card, {}).save(tmp_path / "empty")
    with pytest.raises(InputError, match="this version's"):
        TUNING.check(tmp_path / "empty")


def test_verdicts_that_say_nothing_of_the_sign_teach_nothing():
    review = Review(sign=NAMED, seen=said("confirm", "node/1"), target=said("replace", "node/1"))
    assert review.teaches
    assert not replace(review, target=said("close", "node/1")).teaches
    assert not replace(review, seen=said("add"), target=None).teaches
    assert not replace(review, sign=replace(NAMED, candidates=())).teaches
