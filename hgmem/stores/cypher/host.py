"""Child processes that each hold one projection.

A query that is slow, exhausts memory or overruns in native code then costs only its own user's. It also keeps KGLite
out of a process that has PyTorch and scikit-learn: on Linux the three need more thread-local storage than there is.
"""

from __future__ import annotations

import contextlib
import os
import pickle
import subprocess
import sys
import threading
import time
import warnings
import weakref
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from hgmem import forks
from hgmem.errors import QueryError
from hgmem.stores.cypher import values
from hgmem.stores.cypher.projection import Extract, Projection

GRACE_SECONDS = 5.0  # past a query's time limit, before the child is killed
MAX_SPARES = 2
_START = "import pickle, sys; sys.path[:] = pickle.load(sys.stdin.buffer); from {} import serve; serve()"

_spares: list[Child] = []  # empty ones, since starting one takes longer than loading a small graph


class Child:
    """A `Projection` in another process, for one thread at a time."""

    def __init__(self) -> None:
        self._parent = os.getpid()
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", _START.format(__name__)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            start_new_session=True,  # Ctrl-C is the parent's to handle
        )
        self.stop = weakref.finalize(self, _stop, self._process, self._parent)
        self._send(sys.path)

    @staticmethod
    def empty() -> Child:
        with contextlib.suppress(IndexError):
            while True:
                if (spare := _spares.pop()).alive:
                    return spare
        return Child()

    @property
    def alive(self) -> bool:
        return self._parent == os.getpid() and self._process.poll() is None

    def apply(self, extracts: Sequence[Extract], *, first: bool) -> None:
        try:
            self._ask("apply", extracts, first)
        except EOFError:
            raise QueryError("The Cypher engine could not start, or ran out of memory loading the graph.") from None

    def cypher(self, query: str, parameters: Mapping[str, Any], timeout: float, max_rows: int) -> values.Table:
        """Raises TimeoutError at the time limit."""
        deadline = time.monotonic() + timeout
        watchdog = threading.Timer(timeout + GRACE_SECONDS, self._process.kill)
        watchdog.start()
        try:
            table: values.Table = self._ask("cypher", query, parameters, timeout, max_rows)
        except EOFError:
            if time.monotonic() >= deadline:
                raise TimeoutError from None
            raise QueryError("The query ran out of memory. Make its lists and strings smaller.") from None
        finally:
            watchdog.cancel()
        return table

    def release(self) -> None:
        """Free the graph. The caller may not use this child again."""
        if self.alive and len(_spares) < MAX_SPARES:
            with contextlib.suppress(EOFError):
                self._ask("empty")
                _spares.append(self)
        else:
            self.stop()

    def _ask(self, *request: object) -> Any:
        """Raises EOFError if the child dies."""
        assert self._process.stdout
        try:
            self._send(request)
            answer = pickle.load(self._process.stdout)
        except BaseException as error:  # the pipes are now out of step
            self.stop()
            if isinstance(error, OSError | pickle.UnpicklingError):
                raise EOFError from error
            raise
        if isinstance(answer, Exception):
            raise answer
        return answer

    def _send(self, value: object) -> None:
        assert self._process.stdin
        pickle.dump(value, self._process.stdin)
        self._process.stdin.flush()


def _stop(process: subprocess.Popen[bytes], parent: int) -> None:
    if parent == os.getpid():
        process.kill()
        with contextlib.suppress(OSError, ValueError):
            process.communicate()
    else:
        forks.abandon(process)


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
    warnings.simplefilter("ignore")
    projection = Projection()
    with contextlib.suppress(EOFError):
        while True:
            action, *given = pickle.load(sys.stdin.buffer)
            if action == "empty":
                projection = Projection()
            pickle.dump(None if action == "empty" else _answer(getattr(projection, action), given), answers)
            answers.flush()
            del given  # a whole graph, perhaps


def _answer(work: Callable[..., object], given: list[Any]) -> object:
    try:
        return work(*given)
    except (QueryError, TimeoutError) as error:
        return error.with_traceback(None)
    except Exception as error:
        return QueryError(f"The Cypher engine failed: {type(error).__name__}: {error}")
