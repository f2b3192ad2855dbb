import csv
import subprocess
import sys

import pytest
from click.testing import CliRunner

from tests.routes import made
from webapp.cli import main

CLIMBS = {"a": 20, "b": 40, "c": 60, "d": 400, "e": 450, "f": 500, "flat": 30, "steep": 480}
RATINGS = "route,Hard Work\na,2\nb,2\nc,2\nd,4\ne,4\nf,4\n"


@pytest.fixture
def rate(tmp_path):
    for name, climb in CLIMBS.items():
        made.write_gpx(tmp_path / f"{name}.gpx", climb, north=500 if climb > 100 else -1500)

    def rate(ratings, *more):
        (tmp_path / "ratings.csv").write_text(ratings, newline="")
        files = [tmp_path, "--ratings", tmp_path / "ratings.csv", "-o", tmp_path / "out.csv"]
        rate.arguments = ["routes", "rate", *map(str, [*files, *more])]
        result = CliRunner().invoke(main, rate.arguments, catch_exceptions=False)
        if not result.exit_code:
            rows = csv.DictReader((tmp_path / "out.csv").read_text().splitlines())
            result.rows = {row.pop("route"): row for row in rows}
        return result

    return rate


@pytest.mark.parametrize("model", ["default", "tree"])
def test_every_track_is_rated_under_the_users_names(rate, model):
    result = rate(RATINGS, "--model", model)
    assert [row["Hard Work"] for row in result.rows.values()] == list("22244424")
    assert "of 6 ratings left out in turn, 6 came back exactly" in result.output
    assert ("Vertical gain: 305 m or more -> 4" in result.output) == (model == "tree")


def test_a_quality_that_nobody_rated_stays_empty(rate):
    result = rate("route,fun,views\na,3\n")
    assert (result.rows["b"]["fun"], result.rows["b"]["views"]) == ("3", "")
    assert "views: no route has a rating" in result.output


def test_its_output_serves_as_ratings(rate, tmp_path):
    first = rate(RATINGS).rows
    again = rate((tmp_path / "out.csv").read_text()).rows
    assert [row["Hard Work"] for row in again.values()] == [r["Hard Work"] for r in first.values()]
    assert again["a"].keys() == first["a"].keys()


def test_the_output_never_replaces_a_track(rate, tmp_path):
    (tmp_path / "out.csv").write_text(track := "lat,lon\n46.5,10.5\n46.5,10.6\n")
    assert "overwrite an input" in rate(RATINGS).output
    assert (tmp_path / "out.csv").read_text() == track


def test_a_swapped_track_or_legend_is_noticed_against_the_sheet(rate, tmp_path):
    sheet = ("--topo", made.write_sheet(tmp_path / "a.tif"))
    (tmp_path / "legend.txt").write_text("class,lat,lon\nwater,10.5,46.5\n")
    said = rate(RATINGS, *sheet, "--legend", tmp_path / "legend.txt").output
    assert "none of its samples lies on a.tif" in said and "swapped" in said
    (tmp_path / "legend.txt").rename(tmp_path / "walk.csv").write_text(
        "lat,lon\n10.5,46.5\n10.51,46.5\n"
    )
    said = rate(RATINGS, *sheet).output
    assert "walk.csv: lies on none of the maps; latitude and longitude seem to be swapped" in said


@pytest.mark.parametrize(
    ("ratings", "message"),
    [
        ("route,fun\na,6\n", "line 2: fun is 6, and ratings go from 1 to 5"),
        ("route,fun\nz,3\n", "line 2: no track is named 'z'"),
        ("route,fun\na,3\na,4\n", "line 3: a has other ratings further up"),
        ("route,fun\na,\n", "holds no rating"),
        ("route,fun,views\na,3,4/5\n", "views is '4/5', which is not a number"),
        ("route,fun,Fun\na,3,3\n", "two columns are named fun"),
        ("route,,fun\na,3,3\n", "line 2: 3 is in a column without a name"),
    ],
)
def test_wrong_ratings_are_refused(rate, tmp_path, ratings, message):
    result = rate(ratings)
    assert result.exit_code == 2 and message in result.output
    assert not (tmp_path / "out.csv").exists()


def test_a_sheet_with_its_legend_and_an_elevation_model_are_used(rate, tmp_path):
    legend = "".join(f"{cover},{lon},{lat}\n" for cover, lon, lat in made.clicks())
    (tmp_path / "legend.csv").write_text("class,lon,lat\n" + legend)
    sheet, slope = made.write_sheet(tmp_path / "a.tif"), made.write_slope(tmp_path / "b.tif")
    rows = rate(RATINGS, "--topo", sheet, "--legend", tmp_path / "legend.csv", "--dem", slope).rows
    assert "Has more water beside it than the routes" in rows["steep"]["Hard Work_reasons"]
    assert "Climbs" not in rows["steep"]["Hard Work_reasons"]


def test_many_tracks_are_read_in_order_and_with_no_heavy_library(rate, tmp_path):
    rate(RATINGS)
    for number in range(40):
        made.write_gpx(tmp_path / f"z{number:02}.gpx", (30, 480)[number % 2])
    heavy = "{'torch', 'django', 'rasterio', 'scipy', 'shapely', 'cv2'}"
    code = "import sys; from webapp.cli import main; main(standalone_mode=False); "
    command = [sys.executable, "-c", f"{code}print({heavy} & set(sys.modules))", *rate.arguments]
    assert subprocess.check_output(command, text=True).endswith("set()\n")
    rows = [row.split(",") for row in (tmp_path / "out.csv").read_text().splitlines()]
    assert [row[1] for row in rows[-40:]] == ["2", "4"] * 20


def test_a_column_of_notes_and_an_earlier_output_are_passed_over(rate, tmp_path):
    clean = rate("route,fun\na,2\nb,4\n").rows
    (tmp_path / "out.csv").rename(tmp_path / "earlier.csv")
    assert rate("route,notes,day,fun\na,lovely,2024-05-17,2\nb,,,4\n").rows == clean
