"""The papers' models are chosen as any other is: added, promoted and rolled back."""
# ruff: noqa: F811

import pytest

from ml.controls.infer import PAPER
from ml.controls.paper import network
from ml.places.models import weights_file
from ml.runtime.training import arrays_of
from ml.runtime.weights import Card, Weights
from tests.photos import street
from tests.photos.street import photo
from tests.web.contributing import finding_of, mapper, worker  # noqa: F401
from tests.web.test_controls import reviewer  # noqa: F401
from webapp.jobs.runner import work_off
from webapp.photos import matching
from webapp.photos.matchers import matcher_of


def ready(admin, model):
    work_off(admin.project)
    model = admin.get(f"models/{model['id']}")
    assert model["ready"], model["job"]
    return model


def put_in_use(admin, model):
    assert "cannot be compared" in model["objection"]
    assert "compared" in admin.post(f"models/{model['id']}/trial", 409)["detail"]
    assert admin.post(f"models/{model['id']}/promote", 409)["code"] == "not_better"
    assert admin.finish(admin.post(f"models/{model['id']}/promote", force=True))["state"] == "done"


@pytest.mark.parametrize(
    ("name", "matcher"), [("dumapper-1", "DuMapper1"), ("dumapper-2-star", "DuMapper2")]
)
def test_a_dumapper_reads_the_undecided_photos_again(project, worker, mapper, admin, name, matcher):
    def undecided():
        (finding,) = project.findings.filter(state="open")
        return finding.model, finding.title, bool(finding.sign.record.candidates[0].features)

    sent = [worker.matched(photo("Magpie Books", x=street.BOOKS, seed=n)) for n in (1, 2)]
    mapper.decide(finding_of(mapper, sent[0]))
    work_off(project)
    by_default = undecided()
    assert name in admin.get("learning/places")["paper_models"]
    model = ready(admin, admin.post("learning/places/paper", name=name))
    assert weights_file(str(project.versions.get().path))[0] == name  # also once it is exported

    put_in_use(admin, model)
    assert type(matcher_of(project)).__name__ == matcher
    assert undecided() == (model["name"], "Magpie Books is still there", False)
    assert admin.post("learning/places/retrain")["parent"] == "default"
    admin.finish(admin.post("learning/places/rollback"))
    assert undecided() == by_default


def test_a_rollback_overtakes_the_photos_that_are_being_read(project, worker, admin, monkeypatch):
    def rolling_back(*arguments):
        monkeypatch.undo()
        admin.post("learning/places/rollback")
        return matching.signs_in(*arguments)

    put_in_use(admin, ready(admin, admin.post("learning/places/paper", name="dumapper-1")))
    monkeypatch.setattr(matching, "signs_in", rolling_back)
    worker.matched(photo("Magpie Books", x=street.BOOKS))
    assert project.findings.get(state="open").sign.record.candidates[0].features  # the default's


def test_only_shipped_models_can_be_named(worker, admin):
    assert "dumapper-2-star" in admin.post("learning/places/paper", 400, name="places")["detail"]
    assert "none" in admin.post("learning/roads/paper", 400, name="dumapper-1")["detail"]
    assert admin.get("models") == []


def test_the_papers_model_of_controls_labels_a_project(
    project, admin, reviewer, tmp_path, monkeypatch
):
    def labels():
        return list(map(bytes, project.approaches.values_list("packed", flat=True)))

    monkeypatch.setattr(network, "_SIDE", 32)
    origin = {"data": [], "licence": "", "command": "", "seed": 0, "minutes": 0, "hardware": ""}
    card = Card(model=PAPER, settings={"backbone": "resnet18"}, **origin)
    tensors = arrays_of(network.Classifier(network.untrained("resnet18")))
    Weights(card, tensors).save(path := tmp_path / "paper.safetensors")
    with path.open("rb") as file:
        sent = admin.send("post", "models", {"kind": "controls", "file": file}, format="multipart")
    by_default = labels()
    put_in_use(admin, ready(admin, sent))
    assert labels() and labels() != by_default
    admin.finish(admin.post("learning/controls/rollback"))
    assert labels() == by_default
