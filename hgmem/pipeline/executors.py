"""Spreading model work over the local cores.

loky's workers are fresh interpreters that never import the caller's script, so they need no `__main__` guard
and work from a notebook, on macOS and on Windows.
"""

from __future__ import annotations

import contextlib
import os
import signal
import threading
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import BrokenExecutor, Future
from typing import Any

from hgmem import forks
from hgmem.consolidate.turns import Prepared
from hgmem.errors import ModelError
from hgmem.extract import skip_torch
from hgmem.pipeline.models import Models, Pair

CHUNK = 50
WORTH_STARTING = 400  # messages; fewer are done before a worker has loaded its models
IDLE_SECONDS = 60
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "RAYON_NUM_THREADS"), "1")

_models: Models  # in a worker


class Workers:
    """Prepares messages, in other processes once there are enough of them."""

    def __init__(self, count: int | None) -> None:
        self._count = count
        self._lock = threading.Lock()
        self._pool: Any = None
        self._models: Models | None = None
        forks.watch(self)

    def after_fork(self) -> None:
        forks.abandon(self._pool)
        self._lock, self._pool, self._models = threading.Lock(), None, None

    def start(self, models: Models, pairs: Sequence[Pair]) -> Iterator[list[Prepared]]:
        """Begin the work, and return its results in chunks."""
        if not pairs:
            return iter(())
        models.fetch()
        chunks = [pairs[at : at + CHUNK] for at in range(0, len(pairs), CHUNK)]
        with self._lock:
            if models != self._models and len(pairs) >= WORTH_STARTING and (models.portable or self._count):
                self._open(models)
            if models != self._models or len(chunks) == 1:
                return map(models.prepare, chunks)
            return self._results(models, chunks, self._submit(models, chunks))

    def close(self) -> None:
        pool, self._pool, self._models = self._pool, None, None
        if pool is not None:
            pool.shutdown(kill_workers=True)

    def _open(self, models: Models) -> None:
        import multiprocessing

        import loky

        count = self._count or loky.cpu_count()
        if count > 1 and not multiprocessing.current_process().daemon:  # which may have no children
            if self._pool is not None:
                self._pool.shutdown()  # once it has done what it was given
            self._pool = loky.ProcessPoolExecutor(
                count, timeout=IDLE_SECONDS, initializer=_begin, initargs=(models, os.getpid()), env=_ONE_THREAD
            )
            self._models = models

    def _submit(self, models: Models, chunks: list[Sequence[Pair]]) -> list[Future[list[Prepared]]]:
        """The death of one worker, even an idle one, breaks the whole pool for good. It is then replaced."""
        if models == self._models:
            with contextlib.suppress(BrokenExecutor):
                return [self._pool.submit(_prepare, chunk) for chunk in chunks]
        self._open(models)
        with _deaths_explained():
            return [self._pool.submit(_prepare, chunk) for chunk in chunks]

    def _results(
        self, models: Models, chunks: list[Sequence[Pair]], futures: list[Future[list[Prepared]]]
    ) -> Iterator[list[Prepared]]:
        """What a dead worker left undone gets one more try."""
        for at, future in enumerate(futures):
            if isinstance(future.exception(), BrokenExecutor):
                with self._lock:
                    again = self._submit(models, chunks[at:])
                with _deaths_explained():
                    yield from (each.result() for each in again)
                return
            yield future.result()


@contextlib.contextmanager
def _deaths_explained() -> Iterator[None]:
    try:
        yield
    except BrokenExecutor as error:
        raise ModelError(
            "A worker process died, most likely for lack of memory. Run this again with fewer workers "
            "(--workers 1); it resumes where it stopped."
        ) from error


def _begin(models: Models, parent: int) -> None:
    global _models
    _models = models
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    if models.portable:
        skip_torch()
    threading.Thread(target=_leave_with, args=(parent,), daemon=True).start()


def _leave_with(parent: int) -> None:
    """A killed parent cannot stop its workers. (On Windows they wait out the idle time instead.)"""
    while os.name == "nt" or os.getppid() == parent:
        time.sleep(0.5)
    os._exit(1)


def _prepare(pairs: Sequence[Pair]) -> list[Prepared]:
    return _models.prepare(pairs)
