"""The folder and Redis, as Celery and Channels use them."""

import asyncio
import os
import shutil
import subprocess
import sys
from contextlib import closing
from queue import Empty

import pytest
import redis

from benchmarks.services import Service, free_port
from webapp.jobs import waking
from webapp.jobs.celery import REDIS_TIMEOUTS, app, backlog, send


def test_the_folder_gives_each_message_once_and_passes_over_an_empty_one(settings, monkeypatch):
    folder = settings.DATA_FOLDER / "broker"
    monkeypatch.setattr("tempfile.tempdir", str(folder / "full-or-missing"))
    (folder / "0_cut.trial.msg").touch()
    send(7, "trial")
    assert backlog("trial") == 2
    with app.connection_for_read() as broker, broker.channel() as channel:
        assert channel._get("trial")["headers"]["argsrepr"] == "[7]"
        with pytest.raises(Empty):
            channel._get("trial")
    assert backlog("trial") == 0 and not list(folder.glob("*.exchange"))


def test_only_our_setting_names_the_broker_and_its_certificate_is_checked(tmp_path):
    variables = {
        "MAPMEND_DATA": str(tmp_path),
        "MAPMEND_REDIS_URL": "rediss://ours.invalid/0",
        "CELERY_BROKER_URL": "redis://theirs.invalid/0",
        "DJANGO_SETTINGS_MODULE": "webapp.site.settings",
    }
    code = "from webapp.jobs.celery import app; c = app.connection(); print(c.hostname, c.ssl)"
    said = subprocess.check_output([sys.executable, "-c", code], env=os.environ | variables)
    assert said.startswith(b"ours.invalid") and b"CERT_REQUIRED" in said


@pytest.mark.skipif(not shutil.which("redis-server"), reason="needs Redis")
def test_a_listener_keeps_its_line_through_a_quiet_spell(settings, tmp_path):
    port = free_port()
    settings.REDIS_URL = f"redis://127.0.0.1:{port}/0"
    command = ["redis-server", "--bind", "127.0.0.1", "--port", port]

    async def members(server):
        while not (groups := server.keys("*group*")) or not server.zcard(groups[0]):
            await asyncio.sleep(0.05)
        return server.zrange(groups[0], 0, -1)

    async def listened(server):
        listener = asyncio.create_task(waking.listen(1, woken := asyncio.Event()))
        before = await members(server)
        await asyncio.sleep(REDIS_TIMEOUTS["socket_timeout"] + 0.5)
        assert await members(server) == before
        await asyncio.to_thread(waking._send, 1)
        await woken.wait()
        listener.cancel()

    with closing(Service(command, port, cwd=tmp_path)), redis.Redis("127.0.0.1", port) as server:
        asyncio.run(asyncio.wait_for(listened(server), 60))
