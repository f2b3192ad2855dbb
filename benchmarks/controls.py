"""How fast traces become labels, and how that compares with the paper's method."""

import csv
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.installation import MAPMEND
from benchmarks.timing import timed

POINTS = 10_000_000
_JITTER_DEG = 2e-5
_WEEK_S = 7 * 86_400
_PAPER_SAMPLE = 24


def run(data: Path) -> dict[str, Any]:
    map_file = data / "controls" / "train" / "map.osm.pbf"
    with tempfile.TemporaryDirectory() as folder:
        traces, labels = Path(folder, "traces.csv"), Path(folder, "labels.csv")
        _in_child("_write_copies", data / "controls" / "traces.csv.gz", traces)
        infer = [*MAPMEND, "controls", "infer", map_file, traces, "-o", labels]
        seconds, cpu_seconds, megabytes, _ = timed(infer)
        with labels.open() as file:
            known = [row for row in csv.DictReader(file) if row["label"] != "unknown"]
        paper_seconds = _paper_seconds(map_file, traces, known)
    return {
        "points": POINTS,
        "approaches": len(known),
        "seconds": round(seconds, 1),
        "cpu_seconds": round(cpu_seconds, 1),
        "points_per_second": round(POINTS / seconds),
        "peak_memory_mb": round(megabytes),
        "paper_seconds": round(paper_seconds),
        "paper_sample": _PAPER_SAMPLE,
        "times_faster_than_paper": round(paper_seconds / seconds, 1),
    }


def _in_child(function: str, *paths: Path) -> None:
    """So that this process stays small, and the command's peak memory is its own."""
    code = (
        f"import sys; from {__name__} import Path, {function}; {function}(*map(Path, sys.argv[1:]))"
    )
    subprocess.run([sys.executable, "-c", code, *paths], check=True)


def _write_copies(source: Path, target: Path) -> None:
    """The real trips again and again, each time a week later and with 2 m of fresh noise."""
    import pyarrow.csv

    from ml.geo.tracks.reading import read_tracks

    real, rng = read_tracks(source), np.random.default_rng(0)
    copy, row = np.divmod(np.arange(POINTS), len(real))
    columns = {
        "trip_id": real.trip[row] + copy * real.trips,
        "time": (real.time[row] + copy * _WEEK_S).astype("datetime64[s]"),
        "lat": (real.lat[row] + rng.normal(0, _JITTER_DEG, POINTS)).round(6),
        "lon": (real.lon[row] + rng.normal(0, _JITTER_DEG, POINTS)).round(6),
    }
    pyarrow.csv.write_csv(pyarrow.table(columns), target)


def _paper_seconds(map_file: Path, traces: Path, known: list[dict[str, str]]) -> float:
    """Scipy's KDE and VGG19 on a sample of the approaches, scaled up to all of them.

    Reading the file and collecting the boxes are not counted against it. The weights are random,
    which takes the same time. The sample is spread evenly from the least driven to the most.
    """
    import torch

    from ml.controls.paper.diagrams import boxes_of
    from ml.controls.paper.model import BATCH, PaperModel
    from ml.controls.paper.network import Classifier, untrained
    from ml.controls.streets import Streets
    from ml.geo.maps import read_map
    from ml.geo.tracks.reading import read_drives

    streets, ranked = Streets(read_map(map_file)), sorted(known, key=lambda row: int(row["passes"]))
    places = (np.arange(_PAPER_SAMPLE) + 0.5) * len(ranked) / _PAPER_SAMPLE
    rows = [ranked[int(place)] for place in places]
    links = np.array([streets.find(int(row["node"]), float(row["bearing"])) for row in rows])
    boxes = [box for box in boxes_of(streets, read_drives([traces]), links) if len(box.speed) > 2]
    model = PaperModel(Classifier(untrained("vgg19")), torch.device("cpu"))
    model.chances(boxes[0].diagram()[None])
    started = time.perf_counter()
    for start in range(0, len(boxes), BATCH):
        model.chances(np.stack([box.diagram() for box in boxes[start : start + BATCH]]))
    return (time.perf_counter() - started) * len(known) / _PAPER_SAMPLE
