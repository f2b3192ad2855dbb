import csv
import json
import subprocess
import sys

import numpy as np
import pytest
from click.testing import CliRunner

from ml.controls.approaches import Options
from ml.controls.default import training
from ml.controls.infer import label_approaches
from ml.controls.lesson import Lesson
from ml.geo.maps import write_map
from ml.runtime.cards import card_for
from ml.runtime.weights import SHIPPED, Weights
from webapp.cli import main


@pytest.fixture(scope="module")
def files(town, tmp_path_factory):
    (map_, truth, tracks), folder = town, tmp_path_factory.mktemp("controls")
    write_map(map_, folder / "map.osm.pbf")
    points = np.stack([tracks.trip, tracks.time, tracks.lat, tracks.lon], axis=1)
    formats, header = ["%d", "%d", "%.7f", "%.7f"], "trip,time,lat,lon"
    np.savetxt(folder / "traces.csv", points, formats, ",", header=header, comments="")
    rows = [(map_.nodes[a.node].lat, map_.nodes[a.node].lon, a.bearing, a.label) for a in truth]
    with (folder / "labels.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("lat", "lon", "bearing", "label"), *rows])
    return folder


@pytest.fixture
def run(files, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MAPMEND_MODELS", str(tmp_path))
    monkeypatch.setattr(training, "_DISTRICTS", 4)
    monkeypatch.setitem(training._SETTINGS, "num_iterations", 15)

    def run(command, *more):
        inputs = [files / "map.osm.pbf", files / "traces.csv"]
        return CliRunner().invoke(main, ["controls", command, *map(str, [*inputs, *more])])

    return run


def test_infer_writes_a_row_for_each_approach_without_torch(files, labelled, tmp_path):
    code = "from webapp.cli import main; import sys; main(standalone_mode=False)"
    code += "; assert not {'torch', 'django'} & set(sys.modules)"
    command = ["controls", "infer", files / "map.osm.pbf", files / "traces.csv"]
    subprocess.run([sys.executable, "-c", code, *command, "-o", tmp_path / "out.csv"], check=True)
    rows = list(csv.DictReader((tmp_path / "out.csv").open()))
    assert list(rows[0])[:6] == ["lat", "lon", "bearing", "label", "confidence", "passes"]
    assert [(int(r["node"]), float(r["bearing"])) for r in rows] == [
        (a.node, a.bearing) for a in labelled
    ]
    assert np.mean([r["label"] == a.label for r, a in zip(rows, labelled, strict=True)]) > 0.99


def test_the_same_traces_twice_count_once(run, files, tmp_path):
    run("infer", "-o", "once.geojson")
    run("infer", files / "traces.csv", "-o", "twice.geojson")
    once, twice = (json.loads((tmp_path / f"{n}.geojson").read_text()) for n in ("once", "twice"))
    assert once == twice
    assert {feature["geometry"]["type"] for feature in once["features"]} == {"Point"}
    assert {"stop", "signal", "none"} <= {f["properties"]["label"] for f in once["features"]}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["infer", "-o", "out.xlsx"], "ends in .csv or .geojson"),
        (["infer", "-o", "out.csv", "--model", "vgg19"], "train them with"),
        (["infer", "-o", "out.csv", "--model", "vgg"], "not a file of weights"),
        (["infer", "-o", "out.csv", "--model", SHIPPED / "finder.safetensors"], "not a model of"),
        (["train", "-o", "out", "--freeze"], "--freeze goes with --model vgg19"),
    ],
)
def test_bad_options_are_refused(run, tmp_path, arguments, message):
    result = run(*arguments)
    assert (result.exit_code, list(tmp_path.iterdir())) == (2, [])
    assert message in result.output


def test_a_window_with_no_driving_is_refused(run, tmp_path):
    result = run("infer", "-o", tmp_path / "out.csv", "--since", "2099-01-01")
    assert (result.exit_code, list(tmp_path.iterdir())) == (2, [])
    assert "outside the time window" in result.output


def test_the_traces_are_never_overwritten(run, files):
    assert "overwrite an input" in run("infer", "-o", files / "traces.csv").output


@pytest.mark.parametrize(
    ("row", "message"),
    [("1,2,3,halt", "line 2: label is 'halt'"), ("1,2,3,stop", "none of its labels lies on")],
)
def test_bad_labels_are_refused(run, tmp_path, row, message):
    (tmp_path / "known.csv").write_text(f"lat,lon,bearing,label\n{row}\n")
    result = run("train", "--labels", "known.csv", "-o", "out")
    assert result.exit_code == 2
    assert message in result.output


def test_training_writes_a_model_with_its_card(run, town, tmp_path):
    result = run("train", "-o", "own.safetensors", "--credit", "Our fleet: CC0")
    assert "threshold  coverage  accuracy" in result.output
    card, own = Weights.load(tmp_path / "own.safetensors").card, Options("own.safetensors")
    assert card.data == ["Our fleet: CC0", "Simulated traffic"]
    assert card.scores["held_out_areas"]["coverage"][1]["accuracy"] > 0.8
    assert {"stop", "none"} <= {a.label for a in label_approaches(town[0], town[2], own)}


@pytest.mark.usefixtures("run")
def test_a_stopped_training_goes_on_without_doing_anything_twice(
    town, files, tmp_path, monkeypatch
):
    def stop_late(step, done):
        if done > 0.9:
            raise KeyboardInterrupt

    lesson = Lesson.of(town[0], town[2], files / "labels.csv", card_for([], [], [], 5, 0))
    with pytest.raises(KeyboardInterrupt):
        training.train(lesson, tmp_path / "model", stop_late)
    assert [path.name for path in tmp_path.iterdir()] == ["model.checkpoint"]
    grown, fit = [], training.Trees.fit
    monkeypatch.setattr(training, "simulated", None)
    monkeypatch.setattr(training.Trees, "fit", lambda *a, **k: grown.append(1) or fit(*a, **k))
    training.train(lesson, tmp_path / "model")
    assert len(grown) == 2
    assert [path.name for path in tmp_path.iterdir()] == ["model"]
