"""What goes wrong: only ever to processes and disks that the benchmark has made."""

import random
import subprocess
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import psutil

from benchmarks.installation import MAPMEND, Installation, running
from benchmarks.services import Service, Services

_DISK_MB = 600
_FULL_S = 8


@contextmanager
def small_disk(folder: Path) -> Iterator[bool]:
    """Whether the folder has become one. Mounting it needs root."""
    mount = ["mount", "-t", "tmpfs", "-o", f"size={_DISK_MB}m", "tmpfs", str(folder)]
    mounted = subprocess.run(mount, capture_output=True).returncode == 0
    try:
        yield mounted
    finally:
        if mounted:
            subprocess.run(["umount", "--lazy", folder], check=True)


class Mishaps:
    """With `services`, the work is done by a `mapmend worker` of its own."""

    def __init__(self, site: Installation, services: Services | None) -> None:
        self.site, self.services = site, services
        self.counts: Counter[str] = Counter()
        self._stack = ExitStack()
        self._worker = self._start_worker() if services else None

    def kill_one(self) -> None:
        supervisor = self._worker or self.site.process
        workers, lot = psutil.Process(supervisor.pid).children(), random.random()
        if lot < 0.7 and workers:
            with suppress(psutil.NoSuchProcess):
                random.choice(workers).kill()
                self.counts["worker_kills"] += 1
        elif lot < 0.82 and self._worker:
            self._worker.kill()
            self._worker = self._start_worker()
            self.counts["worker_kills"] += 1
        else:
            self.site.process.kill()
            self.site.restart(workers=0 if self.services else 1)
            self.counts["server_kills"] += 1

    def restart(self, name: str) -> None:
        service: Service = getattr(self.services, name)
        service.close()
        time.sleep(3)
        service.start()
        self.counts[f"{name}_restarts"] += 1

    def fill(self, disk: Path) -> None:
        filler, deadline = disk / "filler", time.monotonic() + _FULL_S
        with filler.open("wb", buffering=0) as file:
            while time.monotonic() < deadline:
                try:
                    file.write(bytes(2**20))
                except OSError:
                    time.sleep(0.05)
        filler.unlink()
        if self.services and self.services.postgres.process.poll() is not None:
            self.services.postgres.start()  # it stops when it cannot write its log
        self.counts["full_disks"] += 1

    def close(self) -> None:
        self._stack.close()

    def _start_worker(self) -> subprocess.Popen[str]:
        self._stack.close()
        worker = self._stack.enter_context(running([*MAPMEND, "worker"], self.site.variables))
        assert worker.stdout and worker.stdout.readline()
        return worker
