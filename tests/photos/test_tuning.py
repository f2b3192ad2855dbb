"""Retraining the scorer of places on verdicts."""

from datetime import date

from msgspec.structs import replace

from ml.places.records import Candidate, Sign
from ml.places.scorer import FEATURES
from ml.places.tagging import Verification
from ml.places.tuning import Review, judge, retrain
from tests.roads.lessons import lesson_in


def said(action, place=None):
    return Verification(action=action, place=place, day=date(2026, 1, 1))


def sign(**features):
    row = tuple(float(({"known": 1} | features).get(name, 0)) for name in FEATURES)
    return Sign((), "Text", (Candidate("node/1", 0, 10, row),), 0)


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


def test_verdicts_that_say_nothing_of_the_sign_teach_nothing():
    review = Review(sign=NAMED, seen=said("confirm", "node/1"), target=said("replace", "node/1"))
    assert review.teaches
    assert not replace(review, target=said("close", "node/1")).teaches
    assert not replace(review, seen=said("add"), target=None).teaches
    assert not replace(review, sign=replace(NAMED, candidates=())).teaches
