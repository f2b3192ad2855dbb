"""Reaching Milvus: a server at a URL, or Milvus Lite in a folder whose name ends in .db.

pymilvus takes most of a second to import, so each function imports what it needs.
"""

import logging
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

TIMEOUT_S = 120
_CALLS = (
    *("create_collection", "drop_collection", "has_collection", "list_collections"),
    *("load_collection", "create_partition", "list_partitions"),
    *("insert", "delete", "flush", "search", "query_iterator"),
)


def is_server(address: str) -> bool:
    return "://" in address


def connect(address: str, token: str = "") -> Any:
    """Only one process at a time can open a folder."""
    from pymilvus import MilvusClient

    # Both complain that Lite gives no timestamps, which nothing here needs. Errors are raised.
    for name in ("pymilvus.client.iterator", "grpc._server"):
        logging.getLogger(name).setLevel(logging.CRITICAL)
    if not is_server(address):  # Lite listens on loopback, which gRPC would ask a proxy for
        return MilvusClient(address, grpc_options={"grpc.enable_http_proxy": 0})
    client = MilvusClient(address, token=token)
    for name in _CALLS:  # the client's own timeout is for connecting; a call would wait for ever
        setattr(client, name, partial(getattr(client, name), timeout=TIMEOUT_S))
    return client


def release(address: str) -> None:
    """Milvus Lite outlives its clients."""
    from milvus_lite.server_manager import server_manager_instance

    server_manager_instance.release_server(address)


@contextmanager
def temporary_client(copy_of: Path | None = None) -> Iterator[Any]:
    """Milvus Lite, in a folder that is gone afterwards."""
    with tempfile.TemporaryDirectory(prefix="mapmend-index-") as folder:
        address = str(Path(folder, "pictures.db"))
        if copy_of and copy_of.is_dir():
            shutil.copytree(copy_of, address)
        try:
            with closing(connect(address)) as client:
                yield client
        finally:
            release(address)


def is_milvus_failure(error: Exception) -> bool:
    """pymilvus lets some of gRPC's errors through, such as a timeout."""
    return type(error).__module__.startswith(("pymilvus", "grpc"))
