"""Django's views in a fixed pool of threads.

Django's own handler gives each request a new thread, and so a new database connection: a cost on
every request, and with no bound on the connections. It also reads a whole file before sending it.
"""

from collections.abc import AsyncIterator, Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any

from asgiref.sync import sync_to_async
from django.core.exceptions import RequestAborted
from django.core.handlers.asgi import ASGIHandler
from django.db import close_old_connections, connection

from webapp.site.guards import view_at

THREADS = 16
_pool = ThreadPoolExecutor(THREADS, "request")
_turns = ThreadPoolExecutor(2, "turn")
"""For views with `takes_turns`. SQLite lets them write one at a time anyway. More threads would
only fight over Python's lock, and each write empties the cache of every other connection."""


class PooledHandler(ASGIHandler):
    def __init__(self) -> None:
        self.load_middleware(is_async=False)

    async def handle(self, scope: Any, receive: Any, send: Any) -> None:
        """One trip to a thread. Django's makes two more, to a new one, for its signals."""
        with suppress(RequestAborted), await self.read_body(receive) as body:
            response = await _pooled(self._respond, _pool_for(scope))(scope, body)
            try:
                await self.send_response(response, send)
            finally:
                if response.streaming:
                    await _pooled(response.close)()

    def _respond(self, scope: Any, body: Any) -> Any:
        close_old_connections()  # of this thread, if they have failed
        request, refusal = self.create_request(scope, body)
        response: Any = self.get_response(request) if request else refusal
        if response.streaming:
            response.block_size = self.chunk_size
            response.streaming_content = _piece_by_piece(response.streaming_content)
        else:
            response.close()
        return response


def _pool_for(scope: Any) -> ThreadPoolExecutor:
    writes = scope["method"] == "POST" and connection.vendor == "sqlite"
    return _turns if writes and getattr(view_at(scope["path"]), "takes_turns", False) else _pool


def _pooled(function: Callable[..., Any], pool: ThreadPoolExecutor = _pool) -> Any:
    return sync_to_async(function, thread_sensitive=False, executor=pool)


async def _piece_by_piece(pieces: Iterator[bytes]) -> AsyncIterator[bytes]:
    while (piece := await _pooled(next)(pieces, None)) is not None:
        yield piece
