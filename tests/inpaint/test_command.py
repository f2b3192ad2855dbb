"""`mapmend roads inpaint`."""

import csv

import numpy as np
import pytest
import rasterio
from PIL import Image

from ml.roads.inpaint.ends import groups_of
from ml.roads.inpaint.holes import Hole, Tile
from ml.runtime.weights import Weights
from tests.inpaint.drawn import HOLE, mapmend, tile_of

HEADER = "tile,x,y,width,height\n"
ROW = "a.png,60,58,44,44\n"


@pytest.fixture
def run(tmp_path):
    (tmp_path / "tiles").mkdir()
    Image.fromarray(tile_of("crossroads").erased()).save(tmp_path / "tiles" / "a.png")

    def run(*options, rows=ROW, output="out"):
        (tmp_path / "holes.csv").write_text(HEADER + rows)
        files = (tmp_path / "tiles", "--holes", tmp_path / "holes.csv", "-o", tmp_path / output)
        return mapmend("roads", "inpaint", *files, *options)

    return run


@pytest.mark.parametrize(
    ("dtype", "black", "white"),
    [
        (bool, 0, 1),
        (np.uint8, 0, 1),
        (np.uint8, 9, 240),
        (np.uint16, 0, 65535),
        (np.uint8, (0, 0, 30), (250, 250, 200)),
        (np.uint8, (255, 255, 255, 0), (255, 255, 255, 255)),
    ],
)
def test_the_hole_is_filled_in_the_tiles_own_colours(run, tmp_path, dtype, black, white):
    before = np.array([black, white], dtype)[tile_of("crossroads").erased().astype(int)]
    Image.fromarray(before).save(tmp_path / "tiles" / "a.png")
    assert run().exit_code == 0
    after = np.array(Image.open(tmp_path / "out" / "a.png"))
    roads = (after == np.array(white, dtype)).reshape(160, 160, -1).all(axis=2)
    assert groups_of(Tile(roads, HOLE)) == [0, 0, 0, 0]
    after[HOLE.pixels] = before[HOLE.pixels]
    assert np.array_equal(after, before)


def test_a_geotiff_keeps_its_place(run, tmp_path):
    place = {"crs": "EPSG:32619", "transform": rasterio.Affine(2, 0, 300_000, 0, -2, 4_700_000)}
    path = tmp_path / "tiles" / "b.tif"
    with rasterio.open(path, "w", "GTiff", 160, 160, 1, dtype="float32", **place) as file:
        file.write(tile_of("straight").erased() * np.float32(0.9), 1)
    assert run(rows="B,60,58,44,44\n").exit_code == 0
    with rasterio.open(tmp_path / "out" / "b.tif") as file:
        assert (file.crs, file.transform) == (place["crs"], place["transform"])
        assert groups_of(Tile(file.read(1) > 0.5, HOLE)) == [0, 0]
    assert (tmp_path / "out" / "a.png").read_bytes() == (tmp_path / "tiles" / "a.png").read_bytes()


def test_several_holes_in_a_tile_even_overlapping(run, tmp_path):
    holes = [Hole(10, 55, 30, 35), Hole(60, 58, 30, 44), Hole(80, 62, 30, 36)]
    roads = tile_of("straight").roads
    for hole in holes:
        hole.paste(0, roads)
    Image.fromarray(roads).save(tmp_path / "tiles" / "a.png")
    assert run(rows="".join("a.png,{},{},{},{}\n".format(*hole) for hole in holes)).exit_code == 0
    after = np.array(Image.open(tmp_path / "out" / "a.png"))
    assert groups_of(Tile(after, Hole(5, 40, 150, 80))) == [0, 0]
    for hole in holes:
        hole.paste(0, after)
    assert np.array_equal(after, roads)


def test_every_run_gives_the_same_files_and_lists_them(run, tmp_path):
    written = []
    for output in ("one", "two"):
        assert run("--alternatives", rows="a.png,50,68,60,60\n", output=output).exit_code == 0
        written.append({file.name: file.read_bytes() for file in (tmp_path / output).iterdir()})
    assert written[0] == written[1]
    listed = list(csv.DictReader(written[0].pop("alternatives.csv").decode().splitlines()))
    assert {row["file"] for row in listed} == set(written[0])
    assert (listed[0]["file"], listed[0]["rank"]) == ("a.png", "1")


def test_an_earlier_runs_alternatives_go_and_other_files_stay(run, tmp_path):
    assert run("--alternatives").exit_code == 0
    for name in ("a.hole7.rank2.png", "other.hole1.rank2.png", "notes.txt"):
        (tmp_path / "out" / name).touch()
    assert run().exit_code == 0
    left = {file.name for file in (tmp_path / "out").iterdir()}
    assert left == {"a.png", "other.hole1.rank2.png", "notes.txt"}


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        (ROW + "b.png,1,1,9,9\n", [], "holes.csv, line 3: "),
        ("../tiles/a.png,1,1,9,9\n", [], "no PNG, TIFF or BMP tile is named"),
        ("a.png,150,1,11,9\n", [], "reaches outside a.png, which is 160 by 160"),
        ("a.png,1,1,0,9\n", [], "each side must be at least 1"),
        ("a.png,1.5,1,9,9\n", [], "x is '1.5', which is not a whole number"),
        (ROW, ["--model", "glcrc"], "mapmend roads train --model glcrc DATA"),
        (ROW, ["--model", "best"], "nor one of default, glcic, glcrc, glcrc-l"),
        (ROW, ["--model", __file__], "not a file of mapmend weights"),
        (ROW, ["--device", "gpu"], "use cpu, cuda or cuda:N"),
        (ROW, ["--device", "cuda:99"], "cuda:99 is not there"),
    ],
)
def test_bad_input_is_named_and_nothing_written(run, tmp_path, monkeypatch, rows, options, message):
    monkeypatch.setenv("MAPMEND_MODELS", str(tmp_path))
    result = run(*options, rows=rows)
    assert result.exit_code == 2
    assert message in result.output
    assert not list(tmp_path.glob("out/*"))


def test_a_broken_tile_leaves_no_output(run, tmp_path):
    (tmp_path / "tiles" / "b.png").write_bytes((tmp_path / "tiles" / "a.png").read_bytes()[:90])
    result = run(rows=ROW + "b.png,1,1,9,9\n")
    assert result.exit_code == 2
    assert "b.png: not a whole PNG" in result.output
    assert not list(tmp_path.glob("out/*"))


def test_the_tiles_are_never_overwritten(run):
    assert "choose another output folder" in run(output="tiles").output


@pytest.mark.parametrize("damage", [lambda tensor: tensor[:-1], lambda tensor: tensor * np.nan])
def test_weights_that_do_not_fit_are_refused(run, tmp_path, damage):
    weights = Weights.shipped("inpainter")
    weights.tensors["end_in.weight"] = damage(weights.tensors["end_in.weight"])
    weights.save(tmp_path / "odd.safetensors")
    result = run("--model", tmp_path / "odd.safetensors")
    assert result.exit_code == 2
    assert "odd.safetensors: " in result.output
