"""The web server and its workers, as one foreground process."""

import gc
import signal
import socket
import threading
from collections.abc import Callable
from contextlib import suppress

import uvicorn
from django.conf import settings
from django.urls import get_resolver

from ml.errors import InputError
from webapp.evidence.importer import importer_classes
from webapp.jobs.runner import YOUNG_OBJECTS
from webapp.review.kind import kind_classes
from webapp.site.supervisor import chores_running, workers_running


def listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        cause = str(error.strerror).partition(" (while")[0]
        raise InputError(
            f"Cannot listen on {host}:{port}: {cause}. Choose another with --port."
        ) from error
    # Connections inherit this. Without it, each reply waits 40 ms between its head and its body.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def serve(listener: socket.socket, queues: list[str], announce: Callable[[str], None]) -> None:
    """Run until Ctrl+C. `announce` is given the app's address, in a thread of its own."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), workers_running(queues), chores_running():
        from webapp.site.asgi import application

        # Every view, kind and importer is imported now, which spares the first visitor the wait.
        get_resolver().check()
        kind_classes()
        importer_classes()
        gc.freeze()  # or each full collection goes through them all, while every request waits
        gc.set_threshold(YOUNG_OBJECTS)
        config = uvicorn.Config(
            application,
            lifespan="off",
            log_config=None,
            access_log=False,
            server_header=False,
            ws_per_message_deflate=False,
            ws_max_size=1024,
            timeout_graceful_shutdown=3,
        )
        threading.Thread(target=announce, args=[_address(listener)], daemon=True).start()
        uvicorn.Server(config).run([listener])


def _address(listener: socket.socket) -> str:
    host = "[::1]" if listener.family == socket.AF_INET6 else "127.0.0.1"
    return settings.PUBLIC_URL or f"http://{host}:{listener.getsockname()[1]}"
