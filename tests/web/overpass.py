"""A local server that answers as a real one does, going by Overpass's source and its operators."""

import re
import tempfile
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qs

from ml.geo.osm import write_osm
from ml.graph.elements import Box, children

FREE = "Rate limit: 2\n2 slots available now.\n"
PREAMBLE = (
    b'<osm version="0.6" generator="Overpass API 0.7.62">\n'
    b'<note>Made available under ODbL.</note>\n<meta osm_base="2024-05-01T10:00:00Z"/>\n'
)


def taken(seconds):
    slot = f"Slot available after: 2024-05-01T10:00:00Z, in {seconds} seconds.\n"
    return f"Rate limit: 2\n{slot}"


def error_page(text):
    return f'<html><p><strong style="color:#FF0000">Error</strong>: {text} </p></html>'.encode()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        statuses = self.server.statuses
        status = statuses.pop(0) if statuses else FREE
        self._send(200 if self.path == "/api/status" else 404, status.encode())

    def do_POST(self):
        (query,) = parse_qs(self.rfile.read(int(self.headers["Content-Length"])).decode())["data"]
        self.server.asked.append((self.path, self.headers["User-Agent"], query))
        if self.headers["User-Agent"].startswith("python-"):
            return self._send(406, b"<html>Not Acceptable</html>")
        mishaps = self.server.mishaps
        reply = self._reply(query)
        self._send(*(mishaps.pop(0)(reply) if mishaps else (200, reply)))

    def _reply(self, query):
        south, west, north, east = map(float, re.search(r"node\((.*?)\)", query)[1].split(","))
        map_, box = self.server.map, Box(west, south, east, north)
        keys = {("node", id_) for id_, node in map_.nodes.items() if box.holds(node.lon, node.lat)}
        ways = {("way", id_) for id_, way in map_.ways.items() if keys & children(way)}
        keys = keys.union(ways, *(children(map_.get(key)) for key in ways))
        keys |= {("relation", id_) for id_, each in map_.relations.items() if keys & children(each)}
        with tempfile.TemporaryDirectory() as folder:
            write_osm((p for p in map_.elements() if p[0] in keys), path := Path(folder, "a.osm"))
            xml = re.sub(rb"<osm .*>\n", PREAMBLE, path.read_bytes())
        return xml if "out meta" in query else re.sub(rb' version="\d+"', b"", xml)

    def _send(self, status, body, headers=None):
        self.send_response(status)
        for name, value in ({"Content-Length": len(body)} | (headers or {})).items():
            self.send_header(name, value)
        self.end_headers()
        with suppress(ConnectionError):  # the client may have refused it by its length
            self.wfile.write(body)

    def log_message(self, *_):
        pass


@contextmanager
def overpass_server(map_):
    """Each of its `mishaps` spoils one reply, and each of its `statuses` answers one question."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.map, server.asked, server.mishaps, server.statuses = map_, [], [], []
        server.url = f"http://127.0.0.1:{server.server_port}/api/interpreter"
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
