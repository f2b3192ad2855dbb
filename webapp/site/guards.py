"""What every request passes through: a limit on its size, and a policy for its page."""

import asyncio
from collections.abc import Callable
from typing import Any

import msgspec
from django.http import HttpRequest, HttpResponse
from django.urls import Resolver404, resolve

MAX_BODY_BYTES = 2 * 2**20
_POLICY = (
    "default-src 'self'; img-src 'self' data: blob: http: https:; object-src 'none'; "
    "base-uri 'none'; form-action 'self'; frame-ancestors 'none'; "
    "connect-src 'self' http://127.0.0.1:8111"  # JOSM's remote control
)

View = Callable[[HttpRequest], HttpResponse]


def content_policy(view: View) -> View:
    """Only the app's own scripts and styles run. Pictures may come from any tile server."""

    def guarded(request: HttpRequest) -> HttpResponse:
        response = view(request)
        response["Content-Security-Policy"] = _POLICY
        return response

    return guarded


def limit_body(application: Any) -> Any:
    """Refuse a body by its stated length, since Django stores all of it before any view runs."""

    async def limited(scope: Any, receive: Any, send: Any) -> None:
        headers = dict(scope["headers"])
        length = int(headers.get(b"content-length", 0))
        limit = _limit_of(scope["path"]) if length > MAX_BODY_BYTES else MAX_BODY_BYTES
        if b"transfer-encoding" in headers:
            await _refuse(send, 411, "invalid", "The request needs a Content-Length.")
        elif length > limit:
            await _refuse(send, 413, "too_large", f"The limit is {limit // 2**20:,} MB.")
        elif length > MAX_BODY_BYTES and (refusal := await _refusal_to_read(application, scope)):
            for message in refusal:
                await send(message)
        else:
            await application(scope, receive, send)

    return limited


def view_at(path: str) -> type | None:
    """The class of an API view, for what must be known before the view runs."""
    try:
        return getattr(resolve(path).func, "cls", None)
    except Resolver404:
        return None


def _limit_of(path: str) -> int:
    """A view that takes files says how large in `max_bytes`, and must also answer GET."""
    return getattr(view_at(path), "max_bytes", MAX_BODY_BYTES)


async def _refusal_to_read(application: Any, scope: Any) -> list[Any]:
    """Whoever may not list the files cannot add one, and need not send it first."""
    request: asyncio.Queue[Any] = asyncio.Queue()
    request.put_nowait({"type": "http.request"})
    reply = []

    async def note(message: Any) -> None:
        reply.append(message)

    await application(scope | {"method": "GET"}, request.get, note)
    return [] if reply[0]["status"] == 200 else reply


async def _refuse(send: Any, status: int, code: str, detail: str) -> None:
    headers = [(b"content-type", b"application/json")]
    await send({"type": "http.response.start", "status": status, "headers": headers})
    body = msgspec.json.encode({"detail": detail, "code": code})
    await send({"type": "http.response.body", "body": body})
