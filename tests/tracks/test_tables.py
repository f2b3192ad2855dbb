import pickle
from datetime import datetime

import click
import numpy as np
import pytest
from click.testing import CliRunner
from pyproj import Transformer

from ml.errors import InputError
from ml.geo.tracks.reading import MappingNeeded, TrackOptions, read_drives, read_tracks
from ml.graph.elements import Box
from tests.tracks.written import as_csv, drive, east, saved
from webapp.cli.track_options import track_options

NOON = datetime.fromisoformat("2024-05-17T12:30:05Z").timestamp()


@pytest.fixture
def read(tmp_path):
    return lambda text, **said: read_tracks(saved(tmp_path / "t.csv", text), TrackOptions(**said))


@pytest.mark.parametrize(
    "text",
    [
        "Fleet, May\n\nlat\tlng\ttimestamp\n 48.125 \t−2.5\t1715949005000\nlat\tlng\ttimestamp\n",
        'Date,Time,Lat,Long\n5/17/2024,12:30:05 PM,"48°7\'30""N",2.5W',
        "date,time,latitude,N/S,longitude,E/W,note\n20240517,123005,48.125,N,2.5,W\n",
        'time,lat,lon\n"Fri, 17 May 2024 14:30:05 +0200",48.125,-2.5,\nn/a,0,0',
    ],
)
def test_columns_as_devices_and_fleets_write_them(read, text):
    tracks = read(text)
    assert [*tracks.time, *tracks.lat, *tracks.lon] == [NOON, 48.125, -2.5]


@pytest.mark.parametrize(
    ("text", "missing", "answer"),
    [
        (
            "when,y,x\n1715949005,48.125,-2.5",
            "lat_column",
            {"lat_column": "Y", "lon_column": "x", "time_column": "when"},
        ),
        (
            "1715949005,48.125,-2.5",
            "lon_column",
            {"lat_column": "2", "lon_column": "3", "time_column": "1"},
        ),
        ("zeit,lat,lon\n2024-05-17 12:30:05,48.125,-2.5", "time_column", {"time_column": "zeit"}),
        ("time,lat,lon\n17/05/24 12:30:05,48.125,-2.5", "date_order", {"date_order": "dmy"}),
        ("time,lat,lon\n45429.5208912037,48.125,-2.5", "time_unit", {"time_unit": "excel"}),
        ("ts,lat,lon,speed\n1715949005,48.125,-2.5,30", "speed_unit", {"speed_unit": "mph"}),
        ("ts,lat,lon,ele (yd)\n1715949005,48.125,-2.5,3", "length_unit", {"elevation_column": ""}),
        ("ts,lat,latitude,lon\n1715949005,1,48.125,-2.5", "lat_column", {"lat_column": "latitude"}),
    ],
)
def test_what_is_unclear_is_asked_and_then_read(read, text, missing, answer):
    with pytest.raises(MappingNeeded) as asked:
        read(text)
    need = pickle.loads(pickle.dumps(asked.value))
    assert missing in need.missing
    assert "--" + missing.replace("_", "-") in str(need)
    assert need.rows == [text.splitlines()[-1].split(",")]
    assert len(need.columns) == len(need.rows[0])
    tracks = read(text, **answer)
    assert [*tracks.time, *tracks.lat, *tracks.lon] == [NOON, 48.125, -2.5]


def test_one_late_date_settles_the_order_of_all(read):
    early = "time,lat,lon\n" + "01/02/2024 00:00:00,1,1\n" * 50_000
    with pytest.raises(MappingNeeded, match="1 February 2024 or 2 January 2024"):
        read(early)
    assert np.ptp(read(early + "01/13/2024 00:00:00,1,1").time) == 11 * 86_400


def test_a_time_zone_applies_only_to_times_without_one(read):
    text = "time,lat,lon\n2024-05-17 14:30:05,1,1\n2024-05-17T12:30:05Z,1,1"
    assert read(text, timezone="Europe/Paris").time.tolist() == [NOON, NOON]
    assert read(text).notes == ("t.csv: the times state no zone, and were read as UTC.",)


@pytest.mark.parametrize(
    ("unit", "ten"), [("m/s", 10), ("km/h", 36), ("mph", 22.37), ("knots", 19.44)]
)
def test_the_unit_of_speed_is_measured_against_the_positions(read, unit, ten):
    header, *lines = as_csv(drive(east(np.arange(20) * 50.0))).splitlines()
    tracks = read("\n".join([f"{header},speed", *(f"{line},{ten}" for line in lines)]))
    assert tracks.speed == pytest.approx(10, abs=0.01)
    assert f"read as {unit}" in tracks.notes[0]


def test_units_in_names_and_values_that_mean_unknown(read):
    tracks = read("lat,lon,Speed (km/h),altitude_ft,course,accuracy\n1,1,36,100,90,5\n1,1,-1,,-1,0")
    values = np.array([tracks.speed, tracks.elevation, tracks.bearing, tracks.accuracy]).T
    np.testing.assert_allclose(values, [[10, 30.48, 90, 5], [np.nan] * 4], 1e-6)


def test_familiar_names_with_other_meanings(read):
    text = "lat,lon,track,heading\n1,1,10.5,N\n1,1,11.5,NE"
    with pytest.raises(MappingNeeded, match="heading holds text"):
        read(text)
    tracks = read(text, bearing_column="track")
    assert (tracks.trips, tracks.bearing.tolist()) == (1, [10.5, 11.5])


def test_mixed_vehicles_are_noticed_and_sorted_apart(read):
    rows = "".join(f"{n % 2},{NOON + 99 - n},{48 + n % 2},{2 + n / 1e4}\n" for n in range(40))
    with pytest.raises(MappingNeeded, match="several vehicles"):
        read("plate,time,lat,lon\n" + rows)
    for tracks in (
        read("id,time,lat,lon\n" + rows),
        read("plate,time,lat,lon\n" + rows, trip_column="plate"),
    ):
        assert tracks.lat.tolist() == [48] * 20 + [49] * 20
        assert (np.diff(tracks.time[:20]) == 2).all()


def test_swapped_and_projected_coordinates(read, tmp_path):
    with pytest.raises(MappingNeeded, match="swapped"):
        read("lat,lon\n-122.4,37.8")
    assert read("lat,lon\n-122.4,37.8", lat_column="lon", lon_column="lat").lat[0] == 37.8
    text = "lon,lat\n{},{}".format(*Transformer.from_crs(4326, 32610).transform(37.8, -122.4))
    with pytest.raises(MappingNeeded, match=r"projected.*--traces-crs"):
        read(text)
    assert read(text, crs="EPSG:32610").lat[0] == pytest.approx(37.8)
    with pytest.raises(InputError, match=r"none of its points lies on the map.*swapped"):
        read_drives(
            [saved(tmp_path / "a.csv", f"ts,lat,lon\n{NOON},2.3,48.8")], bounds=Box(2, 48, 3, 49)
        )


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("1715949005,1,1,\n\nTotal,1,1,", "line 4: 'Total' is not a number"),
        ("2024-02-30 10:00,1,1,", "line 2: '2024-02-30' is no date"),
        ("2024-05-17,1,1,", "line 2: '2024-05-17' is not a date with a time"),
        ("2024-05-17 10:00 CST,1,1,", "line 2: 'CST' is no time zone"),
        ("1715949005,2.5E,48.1N,", "line 2: '48.1N' is not a longitude"),
        ("1715949005,1,1,\n" * 2000 + "1715949005,48,1,2,5", "line 2002: has 5 values"),
        ("1715949005,1,1,\n" * 2000 + '1715949005,1,1,"a\n1715949005,1,1,', "line 2002: not CSV"),
    ],
    ids=lambda text: text[-20:],
)
def test_what_is_wrong_is_named(read, rows, message):
    with pytest.raises(InputError, match=f"t.csv, {message}"):
        read("time,lat,lon,note\n" + rows)


def test_files_joined_with_their_columns_in_another_order_are_refused(read):
    rows = "1,1,30,90\n" * 2000
    with pytest.raises(InputError, match="line 2002: 'lon' is not a longitude"):
        read(f"lat,lon,ele,heading\n{rows}lat,lon,heading,ele\n{rows}")


def test_times_without_seconds_are_refused_as_traces(tmp_path):
    text = "time,lat,lon\n" + "".join(
        f"2024-05-17 10:0{n // 9},1,{1 + n / 5e3}\n" for n in range(30)
    )
    with pytest.raises(InputError, match="dropped the seconds"):
        read_drives([saved(tmp_path / "a.csv", text)])


def test_the_command_line_has_every_option():
    @click.command()
    @track_options
    def command(**given):
        return given

    words = "--traces-crs EPSG:3857 --timezone Europe/Paris"
    words += " --since 2024-05-17T14:30:05 --until 2024-05-17"
    given = CliRunner().invoke(command, words, standalone_mode=False).return_value
    assert given["track_options"] == TrackOptions(crs="EPSG:3857", timezone="Europe/Paris")
    assert given["window"] == (NOON, NOON + 9.5 * 3600 - 5)
    assert CliRunner().invoke(command, "--since 01/02/2024").exit_code == 2
