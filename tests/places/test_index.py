"""The picture index, in a real Milvus Lite."""

import os
import signal
import sys
from contextlib import closing

import numpy as np
import pytest

from benchmarks.services import Service, free_port
from ml.geo.projection import Plane
from ml.places import milvus
from ml.places.index import PictureIndex, drop
from ml.places.milvus import temporary_client


@pytest.fixture(scope="module")
def client():
    with temporary_client() as client:
        yield client


def units(rng, count):
    vectors = rng.normal(size=(count, 8))
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


@pytest.mark.parametrize("centre", [(8, 50), (180, -17), (0, 89.999)])
def test_it_finds_what_an_exact_search_within_the_radius_finds(client, centre):
    rng, plane = np.random.default_rng(0), Plane(*centre)
    xy, vectors = rng.uniform(-600, 600, (1500, 2)), units(rng, 1500)
    at, queries = rng.uniform(-750, 750, (60, 2)), units(rng, 60)
    index = PictureIndex(client, "exact", str(centre), 8)
    index.add(range(1500), vectors, plane.degrees(xy))
    for point, query, hits in zip(
        at, queries, index.search(queries, plane.degrees(at), 150), strict=True
    ):
        metres, keys = np.linalg.norm(xy - point, axis=1), [hit.key for hit in hits]
        sure = np.flatnonzero((metres < 149) | ((metres < 151) & np.isin(range(1500), keys)))
        assert keys == list(sure[np.argsort(-vectors[sure] @ query)[:10]])
        assert [hit.similarity for hit in hits] == pytest.approx(vectors[keys] @ query, abs=1e-5)


def test_versions_never_mix_and_what_is_removed_is_gone(client):
    old, new, other = (PictureIndex(client, *name, 8) for name in ("a1", "a2", "b1"))
    vectors, here = np.eye(8), [(8, 50)]
    old.add([1, 2], vectors[:2], here * 2)
    new.add([3], vectors[:1], here)
    other.add([4], vectors[:1], here)
    old.remove([1])
    assert [[hit.key for hit in each.search(vectors[:1], here, 10)[0]] for each in (old, new)] == [
        [2],
        [3],
    ]
    count = len(client.list_collections())
    new.drop_other_versions()
    assert (len(client.list_collections()), new.keys()) == (count - 1, {3})
    drop(client, "a")
    assert (len(client.list_collections()), other.keys()) == (count - 2, {4})


def test_workers_that_share_an_index_see_each_others_pictures(client):
    first, second, third = (PictureIndex(client, "shared", "1", 8) for _ in "abc")
    vectors, here = np.eye(8), [(8, 50)]
    first.add([1], vectors[:1], here)
    second.add([2], vectors[1:2], here)
    assert third.keys() == {1, 2}
    assert [hit.key for hit in third.search(vectors[:1], here, 10, 10_000)[0]] == [1, 2]


def test_lite_is_reached_past_a_proxy_that_the_environment_names(monkeypatch):
    monkeypatch.setenv("grpc_proxy", f"http://127.0.0.1:{free_port()}")
    monkeypatch.setenv("no_grpc_proxy", "elsewhere.invalid")
    with temporary_client() as client:
        assert client.list_collections() == []


def test_a_server_that_hangs_is_given_up(tmp_path, monkeypatch):
    monkeypatch.setattr(milvus, "TIMEOUT_S", 0.5)
    port = free_port()
    command = [sys.executable, "-m", "milvus_lite", "server", "--data-dir", tmp_path]
    with (
        closing(Service([*command, "--host", "127.0.0.1", "--port", port], port)) as server,
        closing(milvus.connect(f"http://127.0.0.1:{port}")) as client,
    ):
        server.process.send_signal(signal.SIGSTOP)
        os.waitpid(server.process.pid, os.WUNTRACED)
        with pytest.raises(Exception, match=r"(?i)deadline") as caught:
            PictureIndex(client, "hung", "1", 8)
    assert milvus.is_milvus_failure(caught.value)
