"""What the reader and the writer of tables do, whatever the table is for."""

import csv

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ml.errors import InputError
from ml.tables.layout import SEPARATORS
from ml.tables.rows import read_table
from ml.tables.writing import write_table
from tests.files.samples import POINTS, TABLES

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


def test_hemispheres_may_have_columns_of_their_own(table):
    found = table("Latitude,N/S,Longitude,E/W\n33.5,S,70.5,W", ["lat", "lon"])
    assert found.positions().tolist() == [[-70.5, -33.5]]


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
