"""Checking an installation, while it runs or not. Looking changes nothing."""

from collections.abc import Iterator

from webapp.upkeep.doctor import files, history, index, jobs, services
from webapp.upkeep.doctor.fault import Fault


def examine(services_only: bool = False) -> Iterator[tuple[str, list[Fault]]]:
    """Each subject with its faults. Without a database there is nothing more to check."""
    unusable = list(services.database_faults())
    yield "Database", unusable
    unreached = list(services.milvus_faults())
    yield "Other services", [*services.broker_faults(), *unreached]
    if unusable or services_only:
        return
    checks = {
        "Storage": services.storage_faults,
        "Files": files.faults,
        "Jobs": jobs.faults,
        "Picture index": index.faults,
        "Maps and their history": history.faults,
    }
    if unreached:
        del checks["Picture index"]
    for subject, check in checks.items():
        yield subject, list(check())
