"""Ingest on a Dask cluster: a task for each user, writing straight to Neo4j.

Logs are read where the command runs, so workers need no shared disk. A task is safe to run twice, which is
all that Dask needs to survive a lost worker.
"""

from __future__ import annotations

import logging
import pkgutil
from collections.abc import Callable, Iterable
from concurrent import futures
from dataclasses import dataclass
from typing import Any

from hgmem import schema
from hgmem.errors import HgmemError, InputError, StoreError
from hgmem.pipeline.engine import Engine
from hgmem.pipeline.ingest import Ingest, Options
from hgmem.records import Message, Problem
from hgmem.results import Report
from hgmem.stores import open_store, scheme_of

CONNECT_SECONDS = 20
QUEUED_MESSAGES = 200_000  # sent ahead of the workers, which bounds memory here and on the scheduler


@dataclass(frozen=True, repr=False)  # Dask logs a failed task's arguments, and these hold a password and chats
class _Task:
    address: tuple[Any, ...]
    stages: dict[str, Any]
    options: Options
    messages: list[Message]


def _ingest(task: _Task) -> dict[str, Report]:
    try:
        engine = Engine(open_store(*task.address), **task.stages, workers=1)
        try:
            return Ingest(engine, task.options).run(task.messages)
        finally:
            engine.close()
    except HgmemError as error:
        return _failed(task.messages[0].user_id, error)


def _failed(user_id: str, error: object) -> dict[str, Report]:
    return {user_id: Report(problems=[Problem("", "", f"{error}", fatal=True)])}


def _require_hgmem(client: Any) -> None:
    """The scheduler unpickles each task too, and Dask's own error for a missing module does not name the remedy."""
    probe = pkgutil.resolve_name, "hgmem.schema:FORMAT_VERSION"
    try:
        formats = {"scheduler": client.run_on_scheduler(*probe)}
    except ImportError:
        formats = {"scheduler": None}
    formats |= {f"worker at {at}": found for at, found in client.run(*probe, on_error="return").items()}
    for place, found in formats.items():
        if found != schema.FORMAT_VERSION and not isinstance(found, OSError):  # that worker has just been lost
            raise InputError(
                f"The Dask {place} lacks this version of hgmem. Install it on the scheduler and on every worker."
            )


def _connect(scheduler: str) -> Any:
    try:
        import distributed
    except ImportError:
        raise InputError("A scheduler needs Dask. Install hgmem with its `dask` extra.") from None
    try:
        return distributed.Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError):
        raise StoreError(f"No Dask scheduler answers at {scheduler}. Check the address, and that it runs.") from None


def run(
    scheduler: str,
    address: tuple[Any, ...],
    engine: Engine,
    options: Options,
    users: Iterable[tuple[str, list[Message]]],
    progress: Callable[[int], None] | None,
) -> dict[str, Report]:
    if not scheme_of(address[0]):
        raise InputError("A cluster cannot share a file. Give a neo4j:// store, or leave the scheduler out.")
    client = _connect(scheduler)
    from distributed import KilledWorker

    reports: dict[str, Report] = {}
    running: dict[futures.Future[dict[str, Report]], tuple[str, int]] = {}

    def collect(limit: int) -> None:
        while sum(size for _, size in running.values()) > limit:
            for future in futures.wait(running, return_when=futures.FIRST_COMPLETED).done:
                user_id, size = running.pop(future)
                try:
                    done = future.result()
                except KilledWorker:
                    done = _failed(user_id, "Its task killed several workers, most likely for lack of memory.")
                reports.update(done)
                if progress:
                    progress(size)

    with client:
        _require_hgmem(client)
        if not client.nthreads():
            logging.getLogger("hgmem").warning("The scheduler has no workers yet. Waiting for one.")
        stages = {name: getattr(engine, name) for name in ("embedder", "extractor", "summariser", "ontology")}
        executor = client.get_executor(pure=False)
        for user_id, own in users:
            task = _Task(address, stages, options, own)
            running[executor.submit(_ingest, task)] = user_id, len(own)
            collect(QUEUED_MESSAGES)
        collect(0)
    return reports
