"""Downloading a box from an Overpass server, within the rules that public servers set."""

import html
import mmap
import re
import time
from importlib.metadata import version
from pathlib import Path
from urllib.parse import urlsplit

import requests

from ml.errors import InputError
from ml.graph.elements import Box
from ml.runtime.progress import Progress

QUERY_S = 180
MAX_REPLY_BYTES = 512 * 2**20
MAX_WAIT_S = 300
PAUSES_S = (30, 30, 60, 120)
"""Before each further try, unless the server asks for more. Trying within 30 s can bring a ban."""

_CONNECT_S = 15
_PATIENCE_S = 30
"""A server may hold a query for 15 s before it starts it."""
_SMALLER = "Draw a smaller box, or import an extract."
_ERROR = re.compile(rb"<remark>(.*?)</remark>|Error</strong>:(.*?)</p>", re.DOTALL)
_BUSY = re.compile("too busy|rate_limited|duplicate_query")
_SLOT = re.compile(r"Slot available after: \S+, in -?(\d{1,6}) seconds")


class _Busy(Exception):
    def __init__(self, seconds: int = 0) -> None:
        self.seconds = seconds


class Server:
    def __init__(self, url: str, progress: Progress) -> None:
        """`url` ends in /api or in /api/interpreter. It may hold a key, so no message quotes it."""
        parts = urlsplit(url)
        folder = parts.path.rstrip("/").removesuffix("/interpreter")
        self._urls = {
            name: parts._replace(path=f"{folder}/{name}").geturl()
            for name in ("interpreter", "status")
        }
        self.name = parts.hostname or ""
        self._progress = progress
        self._headers = {
            "User-Agent": f"mapmend/{version('mapmend')} (map review; one box a query)"
        }

    def download(self, box: Box, path: Path) -> None:
        """Write all that the box holds as OSM XML, or raise `InputError`."""
        waited, pause = 0, self._until_slot()
        for usual in (*PAUSES_S, None):
            if (waited := waited + pause) > MAX_WAIT_S:
                break
            self._wait(pause)
            try:
                return self._try(box, path)
            except _Busy as busy:
                if usual is None:
                    break
                pause = max(self._until_slot(), usual, busy.seconds)
        raise self._error("is too busy just now. Try again in a few minutes.")

    def is_shared(self) -> bool:
        """False for a server that says that it limits nobody."""
        return not re.search(r"^Rate limit: 0$", self._status(), re.MULTILINE)

    def _status(self) -> str:
        """Not every server has this page."""
        try:
            reply = requests.get(
                self._urls["status"],
                headers=self._headers,
                timeout=_CONNECT_S,
                allow_redirects=False,
            )
        except requests.RequestException:
            return ""
        return reply.text if reply.status_code == 200 else ""

    def _until_slot(self) -> int:
        status = self._status()
        if re.search(r"^[1-9]\d* slots? available now", status, re.MULTILINE):
            return 0
        return min(map(int, _SLOT.findall(status)), default=0)

    def _wait(self, seconds: int) -> None:
        for left in range(seconds, 0, -1):
            self._progress(f"{self.name} is busy. Trying in {left} s", 0)
            time.sleep(1)

    def _try(self, box: Box, path: Path) -> None:
        self._progress(f"Asking {self.name}", 0.05)
        try:
            with requests.post(
                self._urls["interpreter"],
                {"data": query(box)},
                headers=self._headers,
                timeout=(_CONNECT_S, QUERY_S + _PATIENCE_S),
                stream=True,
                allow_redirects=False,
            ) as reply:
                if reply.status_code in (429, 502, 503, 504):
                    after = reply.headers.get("Retry-After", "")
                    raise _Busy(int(after) if re.fullmatch(r"[0-9]{1,9}", after) else 0)
                self._save(reply, path)
        except requests.ReadTimeout as error:
            raise self._error(f"did not answer in time. {_SMALLER}") from error
        except requests.RequestException as error:
            raise self._error("cannot be reached. Check MAPMEND_OVERPASS_URL.") from error
        self._check(path, reply.status_code)

    def _save(self, reply: requests.Response, path: Path) -> None:
        with path.open("wb") as file:
            try:
                for chunk in reply.iter_content(2**16):
                    file.write(chunk)
                    if (size := file.tell()) > MAX_REPLY_BYTES:
                        raise self._error(f"sends over {MAX_REPLY_BYTES >> 20} MB. {_SMALLER}")
                    self._progress(
                        f"Downloading: {size / 1e6:,.0f} MB", 0.1 + size / (size + 3e7) / 2
                    )
            except requests.RequestException as error:
                raise self._cut_off() from error

    def _check(self, path: Path, status: int) -> None:
        """A query that fails once its reply has begun has status 200, and ends in a remark."""
        start, end, said = _excerpts(path)
        if _BUSY.search(said):
            raise _Busy
        if "timed out" in said:
            raise self._error(f"ran out of time, and sent only a part. {_SMALLER}")
        if "out of memory" in said:
            raise self._error(f"ran out of memory, and sent only a part. {_SMALLER}")
        if said:
            raise self._error(f"could not send it all, and says: {said}")
        if status in (403, 406):
            raise self._error("has shut this machine out. Use another, or import an extract.")
        if status != 200:
            raise self._error(f"answered with status {status}. Check MAPMEND_OVERPASS_URL.")
        if start and b"<osm" not in start:
            raise self._error("did not send OpenStreetMap data. Check MAPMEND_OVERPASS_URL.")
        if not end.rstrip().endswith(b"</osm>"):
            raise self._cut_off()

    def _cut_off(self) -> InputError:
        return self._error("broke off its reply, so none of it is used. Try again.")

    def _error(self, what: str) -> InputError:
        return InputError(f"The Overpass server {self.name} {what}")


def query(box: Box) -> str:
    """As OpenStreetMap's own download: whole ways, and the relations that hold any of it."""
    inside = f"({box.south:.7f},{box.west:.7f},{box.north:.7f},{box.east:.7f})"
    return (
        f"[out:xml][timeout:{QUERY_S}];"
        f"(node{inside};way{inside};);(._;node(w););(._;rel(bn);)->.some;"
        "(.some;rel(bw.some););out meta;"
    )


def _excerpts(path: Path) -> tuple[bytes, bytes, str]:
    """A reply's start, its end, and the error that it reports."""
    if not path.stat().st_size:
        return b"", b"", ""
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as reply:
        at = max(reply.find(b"<remark>"), reply.find(b"Error</strong>"))
        error = _ERROR.match(reply[at : at + 2000]) if at >= 0 else None
        said = (error[1] or error[2] or b"").decode(errors="replace") if error else ""
        return reply[:1000], reply[-100:], html.unescape(said).strip()[:300]
