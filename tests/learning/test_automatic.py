"""Automatic accepts."""

import numpy as np
import pytest

from tests.learning import toy
from tests.web.conftest import stored_map
from webapp.jobs.runner import work_off
from webapp.learning import autopilot, steering
from webapp.review.models import Decision


@pytest.fixture(autouse=True)
def small_steps(monkeypatch):
    for name, value in {"SAMPLE_AHEAD": 50, "AUDIT_AHEAD": 4, "_BREATH_S": 0}.items():
        monkeypatch.setattr(steering, name, value)


def turn_on(trainer, precision):
    trainer.admin.finish(
        trainer.admin.send("put", "learning/roads/automatic", {"precision": precision})
    )
    return trainer.status()["automatic"]


def review_drawn(trainer, verdicts=toy.FAULTY):
    trainer.review(trainer.open().filter(priority__gte=2), verdicts)
    autopilot.step_where_due()
    work_off(trainer.project)
    return trainer.status()["automatic"]


def test_it_samples_then_accepts_stops_when_audits_fail_and_is_undone(trainer, mapper):
    assert trainer.status()["automatic"] == {"state": "off", "accepted": 0}
    trainer.do(f"models/{trainer.sound_model()['id']}/promote", force=True)
    status = turn_on(trainer, 0.97)
    assert (status["state"], status["waiting"], status["accepted"]) == ("sampling", 50, 0)
    assert trainer.open().get(pk=mapper.next()["id"]).draw

    while status["state"] == "sampling":
        assert status["accepted"] == 0 and status["waiting"]
        status = review_drawn(trainer)
    automatic = Decision.objects.filter(automatic=True).select_related("finding")
    assert status["state"] == "accepting" and status["sample"]["low"] >= 0.97
    assert status["waiting"] == 4 and status["accepted"] == len(automatic) > 10
    assert min(each.finding.confidence for each in automatic) >= status["threshold"]
    assert np.mean([toy.FAULTY[toy.spot_of(each.finding)] for each in automatic]) >= 0.97
    assert trainer.status()["labels"] == Decision.objects.filter(automatic=False).count()

    stopped = review_drawn(trainer, np.zeros(toy.COUNT))
    assert (stopped["state"], stopped["accepted"]) == ("stopped", status["accepted"])

    trainer.do("learning/roads/automatic/undo")
    assert trainer.status()["automatic"] == {"state": "off", "accepted": 0}
    assert not any("locked" in node.tags for node in stored_map(trainer.project).nodes.values())


def test_a_model_that_is_wrong_too_often_accepts_nothing(trainer):
    status = turn_on(trainer, 0.98)
    while status["state"] == "sampling" and status["waiting"]:
        status = review_drawn(trainer, np.arange(toy.COUNT) % 4 > 0)
    assert status["state"] != "accepting" and status["accepted"] == 0


def test_a_new_model_needs_a_new_sample_and_turning_off_restores_the_queue(trainer, mapper):
    before = dict(trainer.open().values_list("id", "priority"))
    turn_on(trainer, 0.99)
    mapper.decide(mapper.next(), "skip")
    sample = trainer.status()["automatic"]["sample"]
    assert (sample["count"], sample["right"]) == (1, 0)
    trainer.admin.send("delete", "learning/roads/automatic")
    assert dict(trainer.open().values_list("id", "priority")) == before

    turn_on(trainer, 0.99)
    assert review_drawn(trainer)["sample"]["count"] > 0
    trainer.do(f"models/{trainer.sound_model()['id']}/promote", force=True)
    status = review_drawn(trainer)
    assert (status["sample"]["count"], status["waiting"]) == (0, 50)
