import csv
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner
from PIL import Image

from ml.places import training
from ml.places.queries import read_queries, read_truth
from ml.places.rendering import Shop, sign_photo
from ml.runtime.weights import SHIPPED, Weights
from tests.photos.camera import saved
from webapp.cli import main

PLACES = """id,name,lat,lon,photos
1,Otter Books,47.0001,8,otter.jpg
2,肯德基,47,8.0001,kentaro.jpg
3,Heron Cafe,47,8,
4,Otter Books,47.1,8,
"""
SIGNS = {"known.jpg": "Otter Books", "other/new.jpg": "Trezo Cycles", "pictured.jpg": "Kentaro"}


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("walk/other").mkdir(parents=True)
    for name, text in SIGNS.items():
        picture = Image.fromarray(sign_photo(Shop(text), 1))
        Path("walk", name).write_bytes(saved(picture, (8, 47), sideways=name == "known.jpg"))
    for name, text in ("otter.jpg", "Otter Books"), ("kentaro.jpg", "Kentaro"):
        Image.fromarray(sign_photo(Shop(text), 2)).save(name)
    Path("places.csv").write_text(PLACES, encoding="utf-8")
    Path("walk/photos.csv").write_text("photo,lat,lon\n" + "".join(f"{n},47,8\n" for n in SIGNS))
    Path("truth.csv").write_text("photo,place_id\nknown.jpg,1\nother/new.jpg,\npictured.jpg,2\n")


def run(line):
    return CliRunner().invoke(main, ["places", *line.split()])


def firsts(path="out.csv"):
    rows = csv.DictReader(Path(path).read_text("utf-8").splitlines())
    return {row["photo"]: row["place_id"] for row in rows if row["rank"] == "1"}


def test_match_gives_the_same_from_a_table_and_from_exif_without_torch():
    code = "from webapp.cli import main; import sys; main(standalone_mode=False)"
    code += "; assert not {'torch', 'django'} & set(sys.modules)"
    command = ["places", "match", "places.csv", "walk/photos.csv", "-o", "out.csv"]
    subprocess.run([sys.executable, "-c", code, *command], check=True)
    assert firsts() == {"known.jpg": "1", "other/new.jpg": "", "pictured.jpg": "2"}
    assert run("match places.csv walk -o again.csv").exit_code == 0
    assert Path("again.csv").read_text() == Path("out.csv").read_text()
    truth = {"known.jpg": {"1"}, "other/new.jpg": set(), "pictured.jpg": {"2"}}
    assert read_truth(Path("out.csv")) == truth


def test_a_folders_photos_without_a_position_are_named_and_the_others_matched():
    assert "left out: 2 (kentaro.jpg, otter.jpg)" in run("match places.csv . -o out.csv").output
    assert firsts()["walk/known.jpg"] == "1"


def test_a_thorough_match_names_what_it_read():
    assert run("match places.csv walk -o out.csv --thorough").exit_code == 0
    rows = csv.DictReader(Path("out.csv").read_text("utf-8").splitlines())
    assert {row["photo"]: row["text"].title() for row in rows} == SIGNS


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("train places.csv . -o out.csv", "kentaro.jpg: has no GPS position"),
        ("match places.csv bad.csv -o out.csv", "bad.csv, line 2: truth.csv: is not a JPEG"),
        ("match lost.csv walk -o out.csv", "lost.jpg: no such file, but place 1 names it"),
        ("match places.csv walk -o places.csv", "would overwrite an input"),
        ("match places.csv walk -o out.csv --model best", "best: not a file of weights, nor one"),
        (f"match places.csv walk -o out.csv --model {SHIPPED}/finder.safetensors", "weights of"),
        ("train -o out.csv", "either PLACES or --rendered"),
        ("train places.csv -o out.csv", "needs PHOTOS"),
        ("train lost.csv walk -o out.csv", "truth.csv: no place has the id '2'"),
    ],
)
def test_bad_input_is_named_and_nothing_is_written(line, message):
    Path("bad.csv").write_text("photo,lat,lon\ntruth.csv,47,8\n")
    Path("lost.csv").write_text("id,name,lat,lon,photos\n1,Otter,47,8,lost.jpg\n")
    result = run(line)
    assert (result.exit_code, Path("out.csv").exists()) == (2, False)
    assert message in result.output


def test_training_resumes_after_a_stop_and_its_weights_match(monkeypatch):
    counts, match_all = [], training.match_all

    def interrupted_once(matcher, places, queries):
        counts.append(len(queries))
        for signs in match_all(matcher, places, queries):
            yield signs
            if len(counts) == 1:
                raise KeyboardInterrupt

    monkeypatch.setattr(training, "match_all", interrupted_once)
    line = "train places.csv walk -o own.safetensors"
    assert run(line).exit_code == 1
    assert "left by another run" in run(f"{line} --seed 1").output
    assert (run(line).exit_code, counts) == (0, [3, 2])
    assert Weights.load(Path("own.safetensors")).card.scores["cross_validated"]["photos"] == 3
    assert not Path("own.safetensors.checkpoint").exists()
    assert run("match places.csv walk -o out.csv --model own.safetensors").exit_code == 0
    assert firsts()["known.jpg"] == "1"


def test_the_name_correction_trains_on_the_archive():
    assert run("train places.csv --model dumapper-1 -o own.safetensors").exit_code == 0
    assert Weights.load(Path("own.safetensors")).card.scores["pairs"] == 1
    line = "match places.csv walk -o out.csv --model dumapper-1-star:own.safetensors"
    assert run(line).exit_code == 0
    assert firsts()["known.jpg"] == "1"


def test_training_needs_no_files():
    assert run("train --rendered 10 -o own.safetensors --minutes 0.0001").exit_code == 0
    card = Weights.load(Path("own.safetensors")).card
    assert (card.model, card.scores["before"]["photos"]) == ("places", 1)


def test_swapped_positions_and_a_photo_in_place_of_a_table_are_named():
    Path("walk/photos.csv").write_text("photo,lat,lon\nknown.jpg,8,47\n")
    assert "seem to be swapped" in run("match places.csv walk/photos.csv -o out.csv").output
    assert "give its folder" in run("match places.csv walk/known.jpg -o out.csv").output
    assert not Path("out.csv").exists()
    assert "ends in .csv" in run("match places.csv walk -o out.geojson").output


def test_a_heading_of_minus_one_is_none_and_other_negatives_count():
    Path("walk/photos.csv").write_text(
        "photo,lat,lon,heading\nknown.jpg,47,8,-1\npictured.jpg,47,8,-90"
    )
    assert [query.heading for query in read_queries(Path("walk/photos.csv"))] == [None, 270]
