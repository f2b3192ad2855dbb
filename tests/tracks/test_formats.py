import gzip
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.parquet
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st

from ml.errors import InputError
from ml.geo import markup
from ml.geo.tracks import archives
from ml.geo.tracks.points import Tracks
from ml.geo.tracks.reading import read_drives, read_tracks
from tests.tracks.written import START, WRITERS, as_gpx, as_nmea, drive, east, saved, zipped

DRIVE = drive(east(np.arange(20) * 50.0) + np.arange(20)[:, None], elevation=np.arange(20) + 100.0)
PLACES = st.tuples(st.floats(-179.9, 179.9), st.floats(0.01, 89), st.integers(-400, 8000))


@pytest.mark.parametrize("name", WRITERS)
@settings(derandomize=True, max_examples=8, deadline=None)
@given(st.lists(PLACES, min_size=2, max_size=4), st.sampled_from(["", ".gz"]))
def test_what_was_written_comes_back(tmp_path_factory, name, places, packing):
    lon, lat, elevation = np.transpose(places)
    given = Tracks.of(lon=lon, lat=lat, elevation=elevation, time=START + 20 * np.arange(len(lon)))
    read = read_tracks(
        saved(tmp_path_factory.getbasetemp() / (name + packing), WRITERS[name](given))
    )
    assert read.trips == 1
    for column in ("time", "lon", "lat", "elevation"):
        np.testing.assert_allclose(getattr(read, column), getattr(given, column), 0, 1e-6)


@pytest.mark.parametrize("name", WRITERS)
@settings(derandomize=True, max_examples=25, deadline=None)
@given(st.floats(0, 1), st.binary(max_size=3), st.sampled_from([0, 1, 9, 10**6]))
def test_a_damaged_file_is_read_or_refused(tmp_path_factory, name, where, junk, lost):
    data = saved(path := tmp_path_factory.getbasetemp() / name, WRITERS[name](DRIVE)).read_bytes()
    at = int(where * len(data))
    with suppress(InputError):
        tracks = read_tracks(saved(path, data[:at] + junk + data[at + lost :]))
        assert len(tracks) <= len(DRIVE)
        assert (abs(tracks.lat) <= 90).all()


def test_one_drive_in_every_format_counts_once(tmp_path):
    files = {f"folder/{name}": write(DRIVE) for name, write in WRITERS.items()}
    files["b.gpx.gz"] = gzip.compress(as_gpx(DRIVE).encode())
    files |= {"photo.jpg": b"\xff", "__MACOSX/._a.gpx": b"\0"}
    kept = read_drives([zipped(tmp_path / "all.zip", files)])
    assert (kept.trips, len(kept)) == (1, 20)
    assert "passed over: 1." in kept.notes[-2]


def test_gpx_keeps_segments_and_what_the_device_measured(tmp_path):
    point = (
        '<trkpt lat="1" lon="2"><hdop>2</hdop><extensions><x:speed>7</x:speed></extensions></trkpt>'
    )
    segments = f"<trkseg>{point}{point}</trkseg><trkseg/><trkseg>{point}</trkseg>"
    text = f'<gpx xmlns:x="x"><trk>{segments}</trk><rte><rtept lat="3" lon="4"/></rte></gpx>'
    tracks = read_tracks(saved(tmp_path / "a.gpx", text))
    assert tracks.trip.tolist() == [0, 0, 0, 1]
    assert tracks.resumed.tolist() == [False, False, True, False]
    assert (tracks.speed[0], tracks.accuracy[0]) == (7, 10)
    with pytest.raises(InputError, match=r"a\.gpx: the points have no times"):
        read_drives([tmp_path / "a.gpx"])


@pytest.mark.parametrize("name", ["a.gpx", "a.tcx", "a.kml"])
def test_xml_comes_whole_across_the_blocks_in_which_it_is_read(tmp_path, monkeypatch, name):
    monkeypatch.setattr(markup, "_BLOCK", 7)
    tracks = read_tracks(saved(tmp_path / name, WRITERS[name](DRIVE)))
    for column in ("time", "lon", "elevation"):
        np.testing.assert_allclose(getattr(tracks, column), getattr(DRIVE, column), 0, 1e-6)


def test_nmea_counts_damaged_sentences_and_converts_knots(tmp_path):
    lines = as_nmea(DRIVE).splitlines()
    lines[5], lines[-1] = lines[5].replace(",S,", ",N,"), lines[-1][:30]
    tracks = read_tracks(saved(tmp_path / "log.txt", "\n".join(lines).encode("utf-16")))
    assert len(tracks) == 18
    assert tracks.speed[0] == pytest.approx(5.144, abs=1e-3)
    assert tracks.notes == ("log.txt: sentences that are damaged were left out: 2.",)


def test_geoparquet_points(tmp_path):
    geometry = shapely.to_wkb(shapely.points(DRIVE.lon, DRIVE.lat))
    pyarrow.parquet.write_table(pa.table({"geometry": geometry, "ts": DRIVE.time}), tmp_path / "a")
    tracks = read_tracks(tmp_path / "a")
    assert (tracks.lon.tolist(), tracks.time.tolist()) == (DRIVE.lon.tolist(), DRIVE.time.tolist())


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('<!DOCTYPE gpx [<!ENTITY a "1">]><gpx><trk>&a;</trk></gpx>', "declares XML entities"),
        ('<!DOCTYPE gpx [<!ENTITY a SYSTEM "other.txt">]><gpx>&a;</gpx>', "declares XML entities"),
        ("<gpx>" + "<a>" * 300 + "</a>" * 300 + "</gpx>", "nested too deeply"),
        ('{"a":' * 5000, "not a GeoJSON"),
        ("<osm/>", "not GPX, TCX or KML"),
        ('<gpx>\n<trk><trkpt lat="x" lon="1"/></trk></gpx>', "line 2: 'x' is not a latitude"),
        ("<kml><Placemark><Track><when/></Track></Placemark></kml>", "1 times for 0 positions"),
        (as_gpx(DRIVE)[:-30], "cut short"),
        (gzip.compress(as_gpx(DRIVE).encode())[:-30], "cut short"),
        (gzip.compress(gzip.compress(gzip.compress(b"x"))), "over 2 deep"),
        (gzip.compress(bytes(40 * 2**20), 4), "over 200 times its size"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 30 else "",
)
def test_refusals_name_the_file_and_the_cause(tmp_path, content, message):
    with pytest.raises(InputError, match=f"^upload.*{message}"):
        read_tracks(saved(tmp_path / "upload", content))


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (["../a.gpx"], "leads out of it"),
        (["/a.gpx"], "leads out of it"),
        (["C:\\a.gpx"], "leads out of it"),
        (["a.gpx", "b.gpx", "c.gpx"], "over 2 files"),
        (["a.jpg"], "no file of tracks"),
        (["in/a.gpx"], "a.gpx: is XML, but not"),
    ],
)
def test_zip_files_that_are_refused(tmp_path, monkeypatch, names, message):
    monkeypatch.setattr(archives, "MAX_MEMBERS", 2)
    with pytest.raises(InputError, match=f"^all.zip: .*{message}"):
        read_tracks(zipped(tmp_path / "all.zip", dict.fromkeys(names, "<a/>")))
