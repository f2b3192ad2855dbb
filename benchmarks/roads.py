"""The speed of the road commands beside JOSM's validator and the paper's GLCRC.

Needs Debian's `josm`. Whole commands are timed, start-up included, in turns with their rivals.
"""

import csv
import os
import shutil
import statistics
import sys
import tempfile
from pathlib import Path
from typing import Any

import osmium

from benchmarks.installation import MAPMEND
from benchmarks.timing import timed
from ml.runtime.weights import Weights

JOSM_JAR = Path(os.environ.get("JOSM_JAR", "/usr/share/josm/josm.jar"))
_JAVA_EXPORTS = (
    "java.base/sun.security.action",
    "java.desktop/com.sun.imageio.plugins.jpeg",
    "java.desktop/com.sun.imageio.spi",
)
_ROUNDS = 3
_GLCRC_TILES = 24


def run(data: Path) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as scratch:
        return _against_josm(data / "faults", Path(scratch)) | _against_glcrc(data, Path(scratch))


def has_josm() -> bool:
    return JOSM_JAR.is_file() and shutil.which("java") is not None


def josm_validate(reports: dict[Path, Path], home: Path) -> list[object]:
    """The command that writes JOSM's report on each file, with no network."""
    return [
        *("unshare", "-rn", "java", "-Djava.awt.headless=true", f"-Djosm.home={home}"),
        *(f"--add-exports={module}=ALL-UNNAMED" for module in _JAVA_EXPORTS),
        *("-jar", JOSM_JAR, "validate"),
        *(part for xml, to in reports.items() for part in ("--input", xml, "--output", to)),
    ]


def _against_josm(cases: Path, scratch: Path) -> dict[str, Any]:
    if not has_josm():
        sys.exit(f"No JOSM at {JOSM_JAR}: install Debian's josm, or set JOSM_JAR.")
    ours, theirs = {}, {}
    for source in sorted(cases.glob("*/map.osm.pbf")):
        name, report = source.parent.name, scratch / "report.geojson"
        with osmium.SimpleWriter(xml := scratch / f"{name}.osm") as writer:
            osmium.apply(source, writer)
        outputs = ["-o", scratch / "out.osm.pbf", "--findings", report]
        mend = [*MAPMEND, "roads", "mend", source, *outputs]
        validate = josm_validate({xml: report}, scratch)
        rounds = [(timed(mend).seconds, timed(validate).seconds) for _ in range(_ROUNDS)]
        ours[name], theirs[name] = map(statistics.median, zip(*rounds, strict=True))
        print(f"{name}: mapmend {ours[name]:.2f} s, JOSM {theirs[name]:.2f} s")
    return {
        "mend_seconds": round(sum(ours.values()), 2),
        "josm_seconds": round(sum(theirs.values()), 2),
        "times_faster_than_josm": round(sum(theirs.values()) / sum(ours.values()), 2),
    }


def _against_glcrc(data: Path, scratch: Path) -> dict[str, Any]:
    """Our time per tile has start-up in it. GLCRC's has not: it is the slope between two runs."""
    with (data / "holes" / "holes.csv").open() as file:
        header, *rows = csv.reader(file)
    glcrc = scratch / "glcrc.safetensors"  # its speed does not depend on what it has learnt
    mask = min((data / "massachusetts").iterdir())
    timed([*MAPMEND, "roads", "train", "--model", "glcrc", mask, "-o", glcrc, "--minutes", 0.001])
    weights = Weights.load(glcrc)
    weights.card.settings["tile"] = 256  # it sees whole tiles, as in the paper
    weights.save(glcrc)

    def inpaint(model: object, count: int) -> float:
        tiles = Path(tempfile.mkdtemp(dir=scratch))
        for row in rows[:count]:
            shutil.copy(data / "holes" / "tiles" / row[header.index("tile")], tiles)
        with (holes := scratch / "holes.csv").open("w", newline="") as file:
            csv.writer(file).writerows([header, *rows[:count]])
        command = ["roads", "inpaint", tiles, "--holes", holes, "-o", scratch / "filled"]
        return timed([*MAPMEND, *command, "--model", model, "--device", "cpu"]).seconds

    ours = statistics.median(inpaint("default", len(rows)) for _ in range(_ROUNDS)) / len(rows)
    theirs = (inpaint(glcrc, _GLCRC_TILES + 2) - inpaint(glcrc, 2)) / _GLCRC_TILES
    return {
        "inpaint_ms_per_tile": round(1000 * ours, 1),
        "glcrc_ms_per_tile": round(1000 * theirs, 1),
        "times_faster_than_glcrc": round(theirs / ours, 1),
    }
