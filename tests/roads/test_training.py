import numpy as np
import pytest
from click.testing import CliRunner

from ml.geo.osm import write_osm
from ml.geo.town import generate_town
from ml.graph.network import Network
from ml.roads.breaking import break_map
from ml.roads.examine import Options, examine
from ml.roads.faults import KINDS
from ml.roads.locate import training
from ml.runtime.weights import Weights
from webapp.cli import main


@pytest.fixture(scope="module")
def town(tmp_path_factory):
    path = tmp_path_factory.mktemp("maps") / "town.osm.pbf"
    write_osm(generate_town(3).elements(), path)
    return path


def test_breaking_leaves_the_dead_ends_that_it_says_and_spares_its_input():
    sound = generate_town(3)
    broken, faults = break_map(sound, np.random.default_rng(0), per_km=3)

    def dead_ends(map_):
        network = Network(map_)
        return set(network.ids[network.degree == 1].tolist())

    assert {fault.kind for fault in faults} == set(KINDS)
    assert dead_ends(broken) - dead_ends(sound) == {end for fault in faults for end in fault.ends}
    assert all(node in broken.nodes for way in broken.ways.values() for node in way.nodes)
    assert sound == generate_town(3)


@pytest.mark.parametrize("model", ["finder", "curves"])
def test_trained_weights_stand_in_for_the_shipped_ones(town, tmp_path, model):
    output = tmp_path / "own.safetensors"
    arguments = ["roads", "train", "--model", model, str(town), "-o", str(output)]
    result = CliRunner().invoke(main, [*arguments, "--minutes", "0.06"])
    assert result.exit_code == 0, result.output
    assert Weights.load(output).card.data == ["town.osm.pbf: © OpenStreetMap contributors, ODbL"]
    broken, faults = break_map(generate_town(4), np.random.default_rng(0), per_km=1)
    findings = examine(broken, Options(model=str(output)))
    assert sum(finding.confidence > 0.5 for finding in findings) > len(faults) / 2
    assert findings != examine(broken)


def test_training_spares_its_data_and_names_a_source_that_has_none(town, tmp_path):
    def said(source, output):
        arguments = ["roads", "train", "--model", "finder", str(source), "-o", str(output)]
        return CliRunner().invoke(main, arguments).output

    (tmp_path / "._town.osm.pbf").write_text("What macOS leaves beside a file")
    assert "would overwrite an input" in said(town, town)
    assert "holds no OpenStreetMap file" in said(tmp_path, tmp_path / "own.safetensors")


def test_a_stopped_finder_keeps_the_trees_that_it_had_finished(town, tmp_path):
    output, steps = tmp_path / "finder.safetensors", []

    def stop(step, done):
        if "faults of roads" in step:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        training.train([town], output, minutes=0.01, progress=stop)
    assert not output.exists()
    training.train([town], output, minutes=0.01, progress=lambda step, _: steps.append(step))
    assert steps[0] == "Learning the faults of roads"
    assert list(tmp_path.iterdir()) == [output]
