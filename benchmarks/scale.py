"""A country's worth of roads through a default installation with two workers."""

import re
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import psutil

from benchmarks.installation import Client, Installation, checked
from benchmarks.tiling import Tiles

SMALL, LARGE = 100_000, 1_000_000
QUEUE = 100_000
REQUESTS = 200
_PATIENCE_S = 3600

_PAD = """
from benchmarks.copying import copy_findings
copy_findings(Finding.objects.filter(project={project}), {size})
"""


def run(data: Path) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as name:
        folder, tiles = Path(name), Tiles(data / "osm")
        small, large = (tiles.write(folder / f"{n}.osm.pbf", n) for n in (SMALL, LARGE))
        del tiles
        return measure(small, large, folder)


def measure(small: Path, large: Path, folder: Path) -> dict[str, Any]:
    with Installation.serve(folder / "small", workers=2) as site:
        project, small_s = _load(site.admin, small)
        with_two = _look_again(site.admin, project)
        site.restart(workers=1)
        with_one = _look_again(site.admin, project)
    with Installation.serve(folder / "large", workers=2) as site:
        project, large_s = _load(site.admin, large)
        api = f"/api/projects/{project}"
        findings = checked(site.admin.get(f"{api}/findings?limit=500"))
        site.shell(_PAD.format(project=project, size=QUEUE - findings["count"]))
        return {
            "minutes_for_million": round(large_s / 60, 2),
            "growth": round(large_s / small_s, 1),
            "next_finding_p95_ms": _next_finding_ms(site.admin, api),
            "map_view_p95_ms": _map_view_ms(site.admin, api, findings["results"]),
            "peak_gb": _peak_gb(site.process.pid),
            "two_worker_speedup": round(with_one / with_two, 2),
            "findings": findings["count"],
            "database_gb": round((folder / "large/mapmend.sqlite3").stat().st_size / 1e9, 2),
        }


def _load(admin: Client, path: Path) -> tuple[int, float]:
    project = admin.create_project(path.stem)
    return project, _until_done(admin, project, lambda: admin.upload(project, path))


def _look_again(admin: Client, project: int) -> float:
    """The better of two runs, since a worker's first block also loads its models."""
    path = f"/api/projects/{project}/runs"
    return min(_until_done(admin, project, lambda: admin.post(path)) for _ in range(2))


def _until_done(admin: Client, project: int, start: Callable[[], Any]) -> float:
    began = time.monotonic()
    checked(start())
    if failed := [job for job in admin.wait(project, _PATIENCE_S, 0.5) if job["state"] != "done"]:
        raise RuntimeError(failed)
    return time.monotonic() - began


def _next_finding_ms(admin: Client, api: str) -> float:
    """As the page asks: near the last one, which is then rejected."""
    waits = []
    wishes: dict[str, Any] = {}
    for _ in range(REQUESTS):
        reply = admin.post(f"{api}/next", wishes)
        finding = checked(reply)["finding"]
        waits.append(reply.elapsed.total_seconds())
        wishes = {"near": [finding["lon"], finding["lat"]]}
        checked(admin.decide(api, finding, "reject"))
    return _p95_ms(waits)


def _map_view_ms(admin: Client, api: str, places: list[dict[str, Any]]) -> float:
    """The roads and the findings of a window of 1400 × 900 px, from a country to a street."""
    rng, waits = np.random.default_rng(0), []
    for place, zoom in zip(
        rng.choice(np.array(places), REQUESTS), rng.integers(6, 19, REQUESTS), strict=True
    ):
        half = np.array([700, 450 * np.cos(np.radians(place["lat"]))]) * 360 / 256 / 2**zoom
        centre = np.array([place["lon"], place["lat"]])
        view = {"bbox": ",".join(map(str, [*centre - half, *centre + half])), "zoom": zoom}
        replies = [admin.get(f"{api}/{part}", params=view) for part in ("map", "clusters")]
        waits.append(sum(reply.elapsed.total_seconds() for reply in replies))
        [*map(checked, replies)]
    return _p95_ms(waits)


def _p95_ms(seconds: list[float]) -> float:
    return round(1000 * float(np.percentile(seconds, 95)), 1)


def _peak_gb(pid: int) -> float:
    server = psutil.Process(pid)
    statuses = [
        Path(f"/proc/{each.pid}/status").read_text() for each in [server, *server.children()]
    ]
    return round(max(map(int, re.findall(r"VmHWM:\s*(\d+)", "".join(statuses)))) * 1024 / 1e9, 2)
