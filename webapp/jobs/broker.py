"""Celery's broker in a folder."""

import time
import uuid
from contextlib import suppress
from pathlib import Path
from queue import Empty
from typing import Any

from kombu.transport import filesystem
from kombu.utils.json import dumps, loads


class _Channel(filesystem.Channel):
    supports_fanout = False
    """Or kombu keeps a table in a file, which stops every worker once a kill has left it empty."""

    def _get(self, queue: str, timeout: Any = None) -> Any:
        """Kombu moves a message to the temporary folder. Across disks, two workers can both."""
        for path in sorted(Path(self.data_folder_in).glob(f"*.{queue}.msg")):
            with suppress(FileNotFoundError, ValueError):  # taken, or emptied by a power cut
                text = path.read_text()
                path.unlink()
                return loads(text)
        raise Empty

    def _put(self, queue: str, payload: Any, **_: Any) -> None:  # type: ignore[override]
        """Kombu writes a message under its final name, where a worker can find it still empty."""
        draft = Path(self.data_folder_out) / f"{time.time_ns()}_{uuid.uuid4()}"
        draft.write_text(dumps(payload))
        draft.rename(f"{draft}.{queue}.msg")


class Transport(filesystem.Transport):
    Channel = _Channel
