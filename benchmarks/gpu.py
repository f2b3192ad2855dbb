"""Each network on a GPU and on the CPU: how fast it trains and answers, and whether they agree."""

import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any

import click
import numpy as np
import torch

from benchmarks.networks import Network, networks
from ml.runtime.device import describe_hardware

_SECONDS = {"cuda": 8, "cpu": 4}


def run(data: Path) -> dict[str, Any]:
    if not torch.cuda.is_available():
        raise click.ClickException("this benchmark needs a GPU")
    figures: dict[str, Any] = {name: describe_hardware(torch.device(name)) for name in _SECONDS}
    with tempfile.TemporaryDirectory() as folder:
        for name, network in networks(data):
            figures[name] = _measure(network, Path(folder))
            click.echo(f"{name}: {figures[name]}", err=True)
    return figures


def _measure(network: Network, folder: Path) -> dict[str, float]:
    figures: dict[str, float] = {}
    answers = []
    for device in _SECONDS:
        figures |= _training(network, device, folder / device)
    if not network.answerer:
        return figures
    for device in _SECONDS:
        answer = network.answerer(folder / "cuda", device)
        if device == "cuda":
            answer()  # loads the kernels
        started = time.perf_counter()
        answers.append(answer())
        milliseconds = 1000 * (time.perf_counter() - started) / len(answers[-1])
        figures[f"{device}_ms_per_answer"] = round(milliseconds, 2)
    return figures | {"largest_difference": float(f"{np.abs(np.subtract(*answers)).max():.1g}")}


def _training(network: Network, device: str, output: Path) -> dict[str, float]:
    """The pace of the later half of the steps, when the kernels are loaded and the workers run."""
    steps: list[float] = []

    def progress(step: str, _: float) -> None:
        if ", loss" in step:
            steps.append(time.time())

    with _watching_the_gpu() as busy:
        network.train(output, _SECONDS[device] / 60, device, progress)
    later = steps[len(steps) // 2 - 1 :]
    figures = {f"{device}_steps_per_s": round((len(later) - 1) / (later[-1] - later[0]), 1)}
    if device == "cuda":
        shares = [share for at, share in busy if later[0] <= at <= later[-1]]
        figures["gpu_busy"] = round(float(np.mean(shares)), 2)
    return figures


@contextmanager
def _watching_the_gpu() -> Iterator[list[tuple[float, float]]]:
    """Afterwards, the list has the share of each tenth of a second in which a kernel ran."""
    query = ["--query-gpu=timestamp,utilization.gpu", "--format=csv,noheader,nounits"]
    readings: list[tuple[float, float]] = []
    with subprocess.Popen(
        ["nvidia-smi", "--id=0", *query, "--loop-ms=100"], stdout=subprocess.PIPE, text=True
    ) as watcher:
        try:
            yield readings
        finally:
            watcher.terminate()
        for line in watcher.communicate()[0].splitlines()[:-1]:
            at, percent = line.split(", ")
            when = datetime.strptime(at, "%Y/%m/%d %H:%M:%S.%f")
            readings.append((when.timestamp(), int(percent) / 100))
