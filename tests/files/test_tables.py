"""What the reader and the writer of tables do, whatever the table is for."""

import csv

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ml.errors import InputError
from ml.geo.tracks.reading import read_tracks
from ml.places.gazetteer import read_places
from ml.routes.files import read_ratings
from ml.routes.scenery import Scenery
from ml.tables.layout import SEPARATORS
from ml.tables.rows import read_table
from ml.tables.writing import write_table
from tests.files.samples import DOCUMENTS, POINTS, TABLES

COLUMNS = ("name", "size", "count")


@pytest.fixture
def table(tmp_path):
    def table(text, required=COLUMNS):
        (tmp_path / "t.csv").write_text(text, "utf-8")
        return read_table(tmp_path / "t.csv", required)

    return table


def values(table):
    columns = table.texts("name"), table.numbers("size"), table.integers("count")
    return list(zip(*columns, strict=True))


@pytest.mark.parametrize(
    ("text", "size"),
    [
        ("name;size;count\na;1,234;3", 1.234),
        ("name;size;count\na;1.234;3", 1.234),
        ("name\tsize\tcount\na\t1,234\t3,0", 1.234),
        ('name,size,count\n"1,2",1.234,3.0\nb,2.5,3', 1.234),
    ],
)
def test_the_rest_of_the_file_settles_the_decimal_mark(table, text, size):
    assert values(table(text))[0][1:] == (size, 3)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Title\nname;size\na;1", "line 2: no column is named count"),
        ("name,size,count\n\na,1", "line 3: count is empty"),
        ("name,Size,count\na,nan,3", "line 2: Size is 'nan', which is not a number"),
        ("name,size,count\na,1e999,3", "line 2: size is '1e999', which is not a number"),
        ('name,size,count\na,"1,234",3', "could be a decimal or thousands"),
        ("name;size;count\na;1,5;3\nb;1.234;3", "line 3: size is '1.234', which could be"),
        ("name;size;count\na;1.5;3\nb;1,234;3", "line 3: size is '1,234', which could be"),
        ("name;size;count\na;1;1.000", "count is '1.000', .* could be"),
    ],
)
def test_what_is_wrong_is_named(table, text, message):
    with pytest.raises(InputError, match=message):
        values(table(text))


@pytest.mark.parametrize(
    "text",
    [
        "Latitude,N/S,Longitude,E/W\n33.5,S,70.5,W",
        "GPSLatitude,GPSLatitudeRef,GPSLongitude,GPSLongitudeRef\n33.5,South,70.5,West",
        "Latitude (°S),Longitude (deg W)\n33.5,70.5",
        "Latitude (S),Longitude [degrees west]\n-33.5,-70.5",
        "lat,lon\n33 deg 30' 0.00\" S,70 deg 30' 0.00\" W",
    ],
)
def test_hemispheres_count_wherever_they_stand(table, text):
    found = table(text, ["lat", "lon"])
    assert found.positions().tolist() == [[-70.5, -33.5]]
    tracks = read_tracks(found.layout.path)
    assert (*tracks.lon, *tracks.lat) == (-70.5, -33.5)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("lat;lon;E/O\n33,5;70,5;O", "line 2: .*'O'.* is neither E nor W"),
        ("lat,lon (W)\n51.5,0.5\n51.5,-0.5", "line 3: .*'-0.5'.* has a sign"),
        ("lat,lon\n48°75'N,11°5'E", "line 2: .* is not a latitude"),
        ("lat,lon\n-16.8,180.01", "longitudes go from -180 to 180"),
        ("lat\n\nx,1.5,2.5\nx,1.5,2.6\n\nlat,lon\n1.5,2.7", "line 4: seems to be a row"),
    ],
)
def test_positions_in_doubt_are_refused(table, tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        table(text, ["lat", "lon"]).positions()
    with pytest.raises(InputError, match=message):
        read_tracks(tmp_path / "t.csv")


def test_a_quote_after_another_separator_opens_nothing(table):
    assert len(table('name,size,count\n"a, b;",1,1\n' + "c,1,1\n" * 25_000)) == 25_001


def test_a_header_with_spaces_may_be_repeated_far_down(tmp_path):
    (tmp_path / "t.csv").write_text(("ele, lat, lon\n" + "5, 48.1, 11.5\n" * 150) * 2)
    assert read_tracks(tmp_path / "t.csv").lat.tolist() == [48.1] * 300


@pytest.mark.parametrize(
    "text",
    [
        '"","route","fun"\n"1","a",4\n"2","b",3',
        "fid,route,fun\n1,a,4\n2,b,3",
        "Route, by me\n\nroute;fun\na;4\nb;3",
        "Rows,2\n\nroute,fun\na,4\nb,3",
    ],
)
def test_row_numbers_and_titles_are_no_ratings(tmp_path, text):
    (tmp_path / "t.csv").write_text(text)
    assert read_ratings(tmp_path / "t.csv", "ab") == (["fun"], [{"fun": 4}, {"fun": 3}])


def test_places_as_r_writes_them(tmp_path):
    (path := tmp_path / "t.csv").write_text('id,name,lat,lon\n1,"A",1,2\n2,NA,1,2\n')
    assert [place.names for place in read_places(path)] == [("A",)]
    path.write_text(path.read_text() + '1e+05,"B",1,2')
    with pytest.raises(InputError, match=r"line 4: id is '1e\+05'"):
        read_places(path)


def test_an_editors_deletions_count_in_utf16(tmp_path):
    text = DOCUMENTS["osm"].content.replace("</osm>", '<way id="2" action="delete"/></osm>')
    (tmp_path / "map.osm").write_text(text, "utf-16")
    assert DOCUMENTS["osm"].read(tmp_path / "map.osm") == DOCUMENTS["osm"].values


@pytest.mark.parametrize("lon", [(178, -179), (-1, 2)])
def test_an_extract_does_not_go_round_the_earth(lon):
    sides = {"west": lon, "east": lon, "south": (-17, -16), "north": (-17, -16)}
    assert Scenery(pa.table(sides)).bounds() == (lon[0], -17, lon[1], -16)


def test_ids_with_real_decimals_stay_as_they_are(table):
    assert table("id\n1.0\n1.1\n007", ["id"]).ids("id") == ["1.0", "1.1", "007"]


def test_a_name_that_fits_two_files_is_refused(table):
    with pytest.raises(InputError, match="line 2: more than one track is named '7'"):
        table("route\n7", ["route"]).looked_up("route", [("07", 1), ("007", 2)], "track")


def test_swapped_labels_are_noticed_against_the_map(tmp_path):
    (tmp_path / "labels.csv").write_text("lat,lon,bearing,label\n{},{},0,stop".format(*POINTS[0]))
    with pytest.raises(InputError, match=r"none of its labels lies on the map.*swapped"):
        TABLES["labels"].read(tmp_path / "labels.csv")


@pytest.mark.parametrize(
    ("cell", "as_text", "as_key"),
    [
        ("=1+1", "'=1+1", "'=1+1"),
        (" @SUM(A1)", "' @SUM(A1)", "' @SUM(A1)"),
        ("-cmd|' /C calc'!A0", "'-cmd|' /C calc'!A0", "'-cmd|' /C calc'!A0"),
        ("a;=1+1", "a;'=1+1", "a;'=1+1"),
        ("-a_b.jpg", "'-a_b.jpg", "-a_b.jpg"),
        ("007", "'007", "007"),
        ("123456789012", "'123456789012", "123456789012"),
        ("24/7", "'24/7", "24/7"),
        ("76", "76", "76"),
        ("'t Hoekje", "'t Hoekje", "'t Hoekje"),
        ("水獭", "水獭", "水獭"),
        (-1.5, "-1.5", "-1.5"),
    ],
)
def test_text_stays_text_and_plain_keys_stay_as_given(tmp_path, cell, as_text, as_key):
    write_table(path := tmp_path / "t.csv", ["text", "key"], [[cell, cell]], keys=["key"])
    assert list(csv.reader(path.read_text("utf-8-sig").splitlines()))[1] == [as_text, as_key]
    assert path.read_bytes().startswith(b"text") == as_text.isascii()


NAMES = st.text("aé07,;|\t\"\n =-'", min_size=1, max_size=8).map(str.strip).filter(bool)
ROWS = st.lists(st.tuples(NAMES, st.floats(-90, 90), st.integers(-(10**6), 10**6)), max_size=4)


@settings(derandomize=True, max_examples=150, deadline=None)
@given(ROWS, st.sampled_from([(), ["name"]]))
def test_what_we_write_comes_back(tmp_path_factory, rows, keys):
    write_table(path := tmp_path_factory.getbasetemp() / "ours.csv", COLUMNS, rows, keys)
    assert values(read_table(path, COLUMNS)) == rows


@settings(derandomize=True, max_examples=60, deadline=None)
@given(
    ROWS.filter(lambda rows: all("'" not in row[0] for row in rows)), st.sampled_from(SEPARATORS)
)
def test_what_others_write_comes_back(tmp_path_factory, rows, separator):
    path = tmp_path_factory.getbasetemp() / "theirs.csv"
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, delimiter=separator).writerows([COLUMNS, *rows])
    assert values(read_table(path, COLUMNS)) == rows
