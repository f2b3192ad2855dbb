import numpy as np
import pytest
import torch
from safetensors.torch import save_file

from ml.controls.approaches import Options
from ml.controls.infer import label_approaches
from ml.controls.lesson import Lesson
from ml.controls.paper import network, training
from ml.controls.paper.diagrams import CELLS, METRES, Box, boxes_of
from ml.controls.streets import Streets
from ml.controls.verdicts import TOP_SPEED
from ml.errors import InputError
from ml.geo.tracks.cleaning import drives
from ml.geo.tracks.points import Tracks
from ml.runtime.cards import card_for
from tests.controls.junctions import EAST, crossroads, steady


def test_a_box_is_57_by_47_m_and_takes_accurate_points_that_run_its_way():
    d = crossroads()
    inside = [(-46, 0, 90, 5), (9, 23, 70, 5), (-20, -23, 110, np.nan)]
    outside = [(-48, 0, 90, 5), (11, 0, 90, 5), (0, 24, 90, 5), (-5, 0, 270, 5), (-6, 0, 90, 45)]
    x, y, bearing, accuracy = np.array(inside + outside).T
    lon, lat = d.plane.degrees(np.stack([x, y], axis=1)).T
    tracks = Tracks.of(lon=lon, lat=lat, bearing=bearing, accuracy=accuracy, speed=np.ones(8))
    streets = Streets(d.map)
    (box,) = boxes_of(streets, tracks, np.array([streets.find(d.ids[0, 0], EAST)]))
    assert sorted(box.metres) == pytest.approx([-46, -20, 9], abs=0.05)


def test_a_diagram_is_the_scaled_cube_root_of_silvermans_density():
    points = np.random.default_rng(0).normal([-20, 8], [8, 2], (60, 2))
    grid = np.stack(np.meshgrid(np.linspace(*METRES, CELLS), np.linspace(0, TOP_SPEED, CELLS)), -1)
    kernel = np.linalg.inv(np.cov(points.T) * len(points) ** (-1 / 3))
    offsets = grid[:, :, None] - points
    root = np.cbrt(np.exp(-(offsets @ kernel * offsets).sum(-1) / 2).sum(-1))
    expected = (root - root.min()) / np.ptp(root)
    np.testing.assert_allclose(Box(*points.T, np.arange(60)).diagram(), expected, atol=1e-5)


def test_points_at_one_steady_speed_have_a_diagram():
    diagram = Box(np.linspace(-40, 0, 9), np.full(9, 10.0), np.arange(9)).diagram()
    assert diagram.sum(axis=1).argmax() == pytest.approx(CELLS * 10 / TOP_SPEED, abs=1)


def test_vgg19_gains_one_layer_of_three_scores():
    with torch.device("meta"):
        classifier = network.Classifier(network.untrained("vgg19"))
        assert classifier(torch.zeros(2, CELLS, CELLS)).shape == (2, 3)
    assert sum(p.numel() for p in classifier.parameters()) == 143_667_240 + 3003


@pytest.mark.parametrize(("name", "save"), [("w.safetensors", save_file), ("w.pth", torch.save)])
def test_imagenet_weights_load_from_a_file(tmp_path, name, save):
    tensors = network.untrained("resnet18").state_dict()
    save(tensors, tmp_path / name)
    assert network.from_imagenet("resnet18", tmp_path / name).fc.weight.equal(tensors["fc.weight"])
    (tmp_path / name).write_text("not weights")
    with pytest.raises(InputError, match="not torchvision's weights"):
        network.from_imagenet("resnet18", tmp_path / name)


@pytest.mark.parametrize("freeze", [False, True])
def test_it_trains_and_labels_with_saliency(town, tmp_path, monkeypatch, freeze):
    monkeypatch.setattr(network, "_SIDE", 32)
    start = network.untrained("resnet18").state_dict()
    save_file(start, file := tmp_path / "imagenet.safetensors")
    streets = Streets(town[0])
    labels = np.where(
        streets.is_approach & (np.arange(len(streets)) < 120), streets.length // 1 % 3, -1
    )
    folds, card = np.arange(len(streets)) % 4, card_for([], [], [], 0.002, 0)
    lesson = Lesson(streets, drives(town[2])[0], labels.astype(int), folds, card)
    options = {"backbone": "resnet18", "backbone_weights": file, "freeze": freeze, "device": "cpu"}
    weights = training.train(lesson, tmp_path / "model", **options)
    assert np.array_equal(weights.tensors["trunk.1.weight"], start["conv1.weight"]) == freeze
    assert weights.card.scores["held_out_areas"]["coverage"][0]["coverage"] == 1

    d = crossroads()
    tracks = drives(steady(d, [(-150, 0), (150, 0)], 2, noise=1))[0]
    found = label_approaches(d.map, tracks, Options(str(tmp_path / "model"), "cpu"))
    (known,) = (approach for approach in found if approach.label != "unknown")
    assert (round(known.bearing), known.passes, known.chances["yield"]) == (EAST, 12, 0)
    assert np.max(known.evidence.saliency) == np.max(known.evidence.diagram) == 100
