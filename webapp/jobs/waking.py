"""Telling the web processes, through Redis, that a project has news.

They read the rows anyway, so a call that is lost, or that has no Redis to go to, only costs time.
"""

import asyncio
from contextlib import suppress
from functools import cache, partial
from typing import TYPE_CHECKING

from asgiref.sync import async_to_sync
from django.conf import settings
from django.db import transaction

from webapp.jobs.celery import REDIS_TIMEOUTS

if TYPE_CHECKING:  # Redis takes 0.1 s to import, which those who have none are spared
    from channels_redis.core import RedisChannelLayer


def wake(project_id: int | None) -> None:
    if project_id and settings.REDIS_URL:
        transaction.on_commit(partial(_send, project_id))


async def listen(project_id: int, woken: asyncio.Event) -> None:
    """Set the event at each call of `wake`, until cancelled."""
    while settings.REDIS_URL:
        from redis import RedisError

        layer = _layer(settings.REDIS_URL)
        with suppress(RedisError, OSError):
            channel = await layer.new_channel()
            await layer.group_add(_group(project_id), channel)
            try:
                async with asyncio.timeout(layer.group_expiry):  # and then it joins again
                    while await layer.receive(channel):
                        woken.set()
            finally:
                with suppress(RedisError, OSError):  # or that would swallow a cancellation
                    await layer.group_discard(_group(project_id), channel)
        await asyncio.sleep(1)


def _send(project_id: int) -> None:
    from redis import RedisError

    with suppress(RedisError, OSError):
        async_to_sync(_layer(settings.REDIS_URL).group_send)(_group(project_id), {"type": "news"})


@cache
def _layer(url: str) -> "RedisChannelLayer":
    """Not Channels' default layer, with which a failure of Redis would close every socket."""
    from channels_redis.core import RedisChannelLayer

    host = {"address": url, **REDIS_TIMEOUTS}
    layer = RedisChannelLayer([host], prefix=f"mapmend-{settings.INSTALLATION}")
    layer.brpop_timeout = 1  # its own 5 s is redis-py's timeout too, and a quiet spell would fail
    return layer


def _group(project_id: int) -> str:
    return f"project-{project_id}"
