"""Matching photos beside stock OCR, and the picture search among a million places."""

import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
from scipy.spatial import KDTree

from benchmarks.installation import MAPMEND
from benchmarks.timing import timed
from ml.geo.projection import Plane
from ml.places.index import PictureIndex
from ml.places.milvus import temporary_client
from ml.places.models import load_matcher
from ml.places.queries import read_queries
from ml.places.records import RADIUS_M

PLACES = 1_000_000
PER_KM2 = 1000
"""A city centre, everywhere: 70 places within 150 m of each photo."""
BATCH, BATCHES = 200, 10
STEP_M = 12


def run(data: Path) -> dict[str, Any]:
    return against_ocr(data / "places") | search()


def against_ocr(folder: Path) -> dict[str, Any]:
    """Whole commands, start-up included, on the same cores."""
    figures: dict[str, Any] = {}
    ours = theirs = 0.0
    for name in ("storefronts", "signs"):
        case = folder / name / "dev"
        with tempfile.TemporaryDirectory() as scratch:
            files = [case / "places.csv", case / "photos.csv", "-o", Path(scratch, "out.csv")]
            own = timed([*MAPMEND, "places", "match", *files]).seconds
        stock, *_, right = timed([sys.executable, "-m", "benchmarks.stock_ocr", case])
        photos, ours, theirs = len(read_queries(case / "photos.csv")), ours + own, theirs + stock
        figures[name] = {
            "photos_per_second": round(photos / own, 2),
            "ocr_photos_per_second": round(photos / stock, 2),
            "ocr_sr@1": round(float(right), 3),
        }
    return {"times_faster_than_ocr": round(theirs / ours, 2)} | figures


def search(places: int = PLACES) -> dict[str, float]:
    """A batch is one person's walk. The worst case is one in which no two photos are near."""
    rng, plane, size = np.random.default_rng(0), Plane(8, 50), load_matcher().dimension
    half = 500 * (places / PER_KM2) ** 0.5
    xy, vectors = rng.uniform(-half, half, (places, 2)), _units(rng, places, size)
    turns = np.cumsum(rng.normal(0, 0.3, (BATCHES, BATCH)), axis=1)
    steps = STEP_M * np.stack([np.cos(turns), np.sin(turns)], axis=-1)
    walks = rng.uniform(-half, half, (BATCHES, 1, 2)) * 0.8 + np.cumsum(steps, axis=1)
    scattered = rng.uniform(-half, half, (BATCHES, BATCH, 2))
    tree, figures, recalls = KDTree(xy), {}, []
    with temporary_client() as client:
        index = PictureIndex(client, "million", "generated", size)
        index.add(range(places), vectors, plane.degrees(xy))
        for name, batches in {"search": walks, "scattered_search": scattered}.items():
            seconds = 0.0
            for batch in batches:
                queries, began = _units(rng, BATCH, size), time.perf_counter()
                found = index.search(queries, plane.degrees(batch), RADIUS_M)
                seconds += time.perf_counter() - began
                for query, near, hits in zip(
                    queries, tree.query_ball_point(batch, RADIUS_M), found, strict=True
                ):
                    exact = np.take(near, np.argsort(-vectors[near] @ query)[:10])
                    recalls += list(np.isin(exact, [hit.key for hit in hits]))
            figures[f"{name}_ms_per_photo"] = round(1000 * seconds / BATCH / BATCHES, 2)
    return figures | {"recall_at_10": round(float(np.mean(recalls)), 4)}


def _units(rng: np.random.Generator, count: int, size: int) -> np.ndarray:
    vectors = rng.standard_normal((count, size), np.float32)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    return vectors
