"""Keeps projections in one child process, shared by every memory in this one.

A query that exhausts memory or overruns in native code then costs only the child. It also keeps KGLite out of a
process that has PyTorch and scikit-learn: on Linux the three together need more thread-local storage than there is.
"""

from __future__ import annotations

import atexit
import contextlib
import itertools
import os
import pickle
import subprocess
import sys
import threading
import time
import weakref
from collections.abc import Iterable, Mapping
from typing import Any

from hgmem.errors import QueryError
from hgmem.stores.cypher import values
from hgmem.stores.cypher.projection import Extract, Projection

GRACE_SECONDS = 5.0  # past a query's time limit, before the child is killed
_START = "import pickle, sys; sys.path[:] = pickle.load(sys.stdin.buffer); from {} import serve; serve()"


class _Child:
    def __init__(self) -> None:
        self.parent = os.getpid()
        self.unwanted: list[int] = []
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-c", _START.format(__name__)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            start_new_session=True,  # Ctrl-C is the parent's to handle
        )
        self._send(sys.path)
        atexit.register(self.stop)

    @property
    def alive(self) -> bool:
        return self.parent == os.getpid() and self.process.poll() is None

    def ask(self, *request: object) -> Any:
        """Raises EOFError if the child dies."""
        assert self.process.stdout
        try:
            self._send(([self.unwanted.pop() for _ in range(len(self.unwanted))], *request))
            answer = pickle.load(self.process.stdout)
        except BaseException as error:  # the pipes are now out of step
            self.stop()
            if isinstance(error, OSError | pickle.UnpicklingError):
                raise EOFError from error
            raise
        if isinstance(answer, QueryError):
            raise answer
        return answer

    def stop(self) -> None:
        if self.parent == os.getpid():
            self.process.kill()
            with contextlib.suppress(OSError, ValueError):
                self.process.communicate()

    def _send(self, value: object) -> None:
        assert self.process.stdin
        pickle.dump(value, self.process.stdin)
        self.process.stdin.flush()


_lock = threading.Lock()  # the child answers one request at a time
_numbers = itertools.count()
_child: _Child | None = None


class Hosted:
    """A `Projection` in the child."""

    def __init__(self, extracts: Iterable[Extract]) -> None:
        global _child
        self._number = next(_numbers)
        with _lock:
            self._child = _child = _child if _child and _child.alive else _Child()
            weakref.finalize(self, self._child.unwanted.append, self._number)
            try:
                self._child.ask("build", self._number, list(extracts))
            except EOFError:
                raise QueryError("The Cypher engine could not start, or ran out of memory loading the graph.") from None

    @property
    def alive(self) -> bool:
        return self._child.alive

    def cypher(self, query: str, parameters: Mapping[str, Any], timeout: float, max_rows: int) -> values.Table:
        with _lock:
            if not self.alive:
                raise QueryError("Another query stopped the Cypher engine. Run this one again.")
            deadline = time.monotonic() + timeout
            watchdog = threading.Timer(timeout + GRACE_SECONDS, self._child.process.kill)
            watchdog.start()
            try:
                table: values.Table = self._child.ask("query", self._number, (query, parameters, timeout, max_rows))
            except EOFError:
                if time.monotonic() >= deadline:
                    raise values.too_slow(timeout) from None
                raise QueryError("The query ran out of memory. Make its lists and strings smaller.") from None
            finally:
                watchdog.cancel()
        return table


def sweep() -> None:
    """Free the projections that nobody holds any more now, rather than with the next query."""
    with _lock, contextlib.suppress(EOFError):
        if _child and _child.alive and _child.unwanted:
            _child.ask("sweep", 0, None)


def serve() -> None:
    """The child's life, which ends when its parent's does."""
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # nothing that a library prints may reach the pipe
    if sys.platform == "linux":
        import resource

        most = max(2**32, os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") // 3)
        with contextlib.suppress(ValueError):  # a lower limit is set already
            resource.setrlimit(resource.RLIMIT_DATA, (most, most))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # a core file would hold users' words
    projections: dict[int, Projection] = {}
    with contextlib.suppress(EOFError):
        while True:
            pickle.dump(_answer(projections, *pickle.load(sys.stdin.buffer)), answers)
            answers.flush()


def _answer(projections: dict[int, Projection], unwanted: list[int], action: str, number: int, given: Any) -> object:
    for old in unwanted:
        projections.pop(old, None)
    try:
        if action == "build":
            projections[number] = Projection(given)
        return projections[number].cypher(*given) if action == "query" else None
    except QueryError as error:
        return error
    except Exception as error:
        return QueryError(f"The Cypher engine failed: {type(error).__name__}: {error}")
