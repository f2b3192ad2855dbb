"""The shared training loop, on a line fit and a clock that ticks a second a step."""

import os
from contextlib import closing
from itertools import count, islice, repeat
from multiprocessing import active_children
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from msgspec.structs import replace

from ml.errors import InputError
from ml.runtime import feeding, training
from ml.runtime.muon import Muon
from ml.runtime.training import Phase, Plan, arrays_of, fit
from ml.runtime.weights import Card, Weights, checkpoint_of

needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
CARD = Card(model="line", data=[], licence="", command="", seed=0, minutes=3, hardware="")


@pytest.fixture(autouse=True)
def clock(monkeypatch):
    monkeypatch.setattr(training, "time", SimpleNamespace(monotonic=count().__next__))


def stopping(at):
    def progress(_, done):
        if done >= at:
            raise KeyboardInterrupt

    return progress


def learn(output, stop_at=2.0, seed=0, device="cpu", dtypes=None):
    torch.manual_seed(0)
    line = torch.nn.Linear(1, 1).to(device)
    optimisers = [Muon([line.weight], 0.1, 0), torch.optim.Adam([line.bias], 0.2)]

    def stream(_):
        return repeat({"x": np.linspace(-2, 2, 32, dtype=np.float32)[:, None]})

    def step(batch, descend):
        x = batch["x"]
        if dtypes is not None:
            dtypes.add(line(x).dtype)
        descend((line(x) - (2 * x - 1)).square().mean(), optimisers)

    phases = [Phase("long", step, 3), Phase("short", step, 1)]
    plan = Plan(line, optimisers, stream, phases, lambda card: Weights(card, arrays_of(line)))
    return fit(plan, replace(CARD, seed=seed), output, torch.device(device), stopping(stop_at))


def assert_learnt(weights):
    assert weights.tensors["weight"].item() == pytest.approx(2, abs=0.1)
    assert weights.tensors["bias"].item() == pytest.approx(-1, abs=0.1)


def test_the_budget_is_spent_and_shared_among_the_phases(tmp_path):
    weights = learn(tmp_path / "line")
    assert_learnt(weights)
    assert (weights.card.minutes, weights.card.settings["steps"]) == (3, {"long": 135, "short": 45})
    assert [file.name for file in tmp_path.iterdir()] == ["line"]


def test_a_stopped_run_ends_exactly_as_an_unbroken_one(tmp_path):
    for stop_at in (0.3, 0.9):
        with pytest.raises(KeyboardInterrupt):
            learn(tmp_path / "stopped", stop_at)
        assert not (tmp_path / "stopped").exists()
    resumed, unbroken = learn(tmp_path / "stopped"), learn(tmp_path / "unbroken")
    assert resumed.card == unbroken.card
    np.testing.assert_equal(resumed.tensors, unbroken.tensors)


def test_the_moments_of_a_convolution_come_back_in_its_own_layout(tmp_path):
    def train(output, stop_at):
        torch.manual_seed(0)
        layer = torch.nn.Conv2d(3, 2, 3).to(memory_format=torch.channels_last)
        optimisers = [torch.optim.Adam(layer.parameters(), 0.01, fused=True)]
        pixels = np.random.default_rng(0).random((1, 3, 5, 5), np.float32)

        def step(batch, descend):
            descend((layer(batch["x"]) - 9).square().mean(), optimisers)

        finish, stream = (lambda card: Weights(card, arrays_of(layer))), repeat({"x": pixels})
        plan = Plan(layer, optimisers, lambda _: stream, [Phase("only", step)], finish)
        return fit(plan, replace(CARD, minutes=0.2), output, torch.device("cpu"), stopping(stop_at))

    with pytest.raises(KeyboardInterrupt):
        train(tmp_path / "stopped", 0.5)
    resumed, unbroken = train(tmp_path / "stopped", 2), train(tmp_path / "unbroken", 2)
    np.testing.assert_equal(resumed.tensors, unbroken.tensors)


def test_another_runs_checkpoint_is_refused_and_kept(tmp_path):
    with pytest.raises(KeyboardInterrupt):
        learn(tmp_path / "line", 0.1)
    saved = checkpoint_of(tmp_path / "line").read_bytes()
    with pytest.raises(InputError, match="another model, data, seed or settings"):
        learn(tmp_path / "line", seed=1)
    assert checkpoint_of(tmp_path / "line").read_bytes() == saved


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=needs_gpu)])
def test_mixed_precision_learns_too(tmp_path, monkeypatch, device, dtype):
    monkeypatch.setattr(training, "fast_dtype", lambda _: dtype)
    dtypes = set()
    assert_learnt(learn(tmp_path / "line", device=device, dtypes=dtypes))
    assert dtypes == {dtype}


def test_workers_make_other_batches_than_each_other_and_end_with_the_feed(monkeypatch):
    def stream(rng):
        while True:
            yield {"x": rng.random(1), "process": np.array([os.getpid()])}

    monkeypatch.setattr(feeding, "_workers_for", lambda _: 2)
    before = active_children()
    with closing(feeding.feed(stream, [0], torch.device("cpu"))) as batches:
        seen = list(islice(batches, 40))
    assert len({batch["x"].item() for batch in seen}) == 40
    assert os.getpid() not in {batch["process"].item() for batch in seen}
    assert active_children() == before
