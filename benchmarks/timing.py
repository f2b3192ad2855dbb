"""What a whole command costs, from its start to its exit."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from typing import Any, NamedTuple


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float
    """At its peak. A child starts with its parent's peak, so the parent must stay small."""
    output: str


def timed(command: Sequence[Any], variables: dict[str, str] | None = None, typed: str = "") -> Cost:
    """`typed` answers its questions."""
    words, environment = [*map(str, command)], os.environ | (variables or {})
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        began = time.perf_counter()
        streams: Any = {"stdin": subprocess.PIPE, "stdout": output, "stderr": errors}
        with subprocess.Popen(
            words, env=environment, start_new_session=bool(typed), bufsize=0, **streams
        ) as process:
            if typed and process.stdin:
                process.stdin.write(typed.encode())
            _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - began
        output.seek(0)
        errors.seek(0)
        if status:
            raise RuntimeError(f"{' '.join(words)} failed:\n{output.read()}{errors.read()}")
        megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 1024)
        return Cost(seconds, usage.ru_utime + usage.ru_stime, megabytes, output.read())
