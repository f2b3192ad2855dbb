"""Learning from review, through the real API and workers, with a reviewer who knows the truth.

Each of the `PARTS` is a module that says what its case is.
"""

import re
import sys
import tempfile
import time
from importlib import import_module
from pathlib import Path
from typing import Any

from benchmarks.installation import Installation

PARTS = ("roads", "controls", "places", "automatic")


def run(data: Path, only: str = "") -> dict[str, Any]:
    figures: dict[str, Any] = {}
    with tempfile.TemporaryDirectory() as scratch, Installation.serve(Path(scratch, "app")) as site:
        for part in filter(re.compile(only).search, PARTS):
            began = time.monotonic()
            own = import_module(f"{__name__}.{part}").measure(site, data, Path(scratch))
            print(f"{own} in {time.monotonic() - began:.0f} s", file=sys.stderr)
            figures |= own
    return figures
