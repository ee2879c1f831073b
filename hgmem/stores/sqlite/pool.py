"""Lends connections to threads, and sees that none is open when the process forks.

A child does not inherit its parent's file locks, but SQLite in the child believes that it holds them, even on new
connections to the same file. The parent may then delete the log that the child is writing to.
"""

from __future__ import annotations

import contextlib
import os
import sqlite3
import threading
import weakref
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from hgmem import forks
from hgmem.errors import StoreError

FORK_PATIENCE_SECONDS = 30.0


@dataclass(eq=False)
class _Loan:
    path: Path
    thread: int
    db: sqlite3.Connection | None = None


class _Process:
    """Every pool and loan of this process."""

    def __init__(self) -> None:
        self.changed = threading.Condition()
        self.pools: weakref.WeakSet[Pool] = weakref.WeakSet()
        self.loans: set[_Loan] = set()
        self.forking = 0
        self.unsafe: set[Path] = set()

    def may_borrow(self) -> bool:
        """A thread that holds a connection goes on, since the fork is waiting for it."""
        return not self.forking or any(loan.thread == threading.get_ident() for loan in self.loans)

    def before_fork(self) -> None:
        self.changed.acquire()
        self.forking += 1
        me = threading.get_ident()
        self.changed.wait_for(lambda: all(loan.thread == me for loan in self.loans), FORK_PATIENCE_SECONDS)
        for pool in self.pools:
            pool.close_idle()

    def in_parent(self) -> None:
        self.forking -= 1
        self.changed.notify_all()
        self.changed.release()

    def in_child(self) -> None:
        self.unsafe |= {loan.path for loan in self.loans}
        forks.abandon(self.loans)
        self.changed, self.loans, self.forking = threading.Condition(), set(), 0


_process = _Process()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_process.before_fork, after_in_parent=_process.in_parent, after_in_child=_process.in_child
    )


class Pool:
    """The connections to one file, by its resolved path."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._idle: list[sqlite3.Connection] = []
        self.closed = False
        with _process.changed:
            _process.pools.add(self)

    @contextlib.contextmanager
    def lend(self, connect: Callable[[], sqlite3.Connection], *, keep: bool) -> Iterator[sqlite3.Connection]:
        """A transaction left open on the connection is rolled back."""
        if self._path in _process.unsafe:
            raise StoreError(
                f"This process was forked in the middle of a transaction on {self._path}, so writes could be lost. "
                "Fork between calls, or start the process with multiprocessing's `spawn`."
            )
        loan = _Loan(self._path, threading.get_ident())
        reusable = False
        try:
            with _process.changed:
                _process.changed.wait_for(_process.may_borrow)
                _process.loans.add(loan)
                loan.db = self._idle.pop() if self._idle else None
            loan.db = loan.db or connect()
            try:
                yield loan.db
            finally:
                loan.db.rollback()
                reusable = keep
        finally:
            self._take_back(loan, reusable)

    def close_idle(self) -> None:
        with _process.changed:
            while self._idle:
                self._idle.pop().close()

    def close(self) -> None:
        self.closed = True
        self.close_idle()

    def _take_back(self, loan: _Loan, reusable: bool) -> None:
        with _process.changed:
            if loan.db and reusable and not self.closed:
                self._idle.append(loan.db)
            elif loan.db:
                loan.db.close()
            _process.loans.discard(loan)
            _process.changed.notify_all()
