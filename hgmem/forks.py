"""State that a forked child must not share with its parent: locks, sockets, pipes and worker processes."""

from __future__ import annotations

import os
import threading
import weakref
from typing import Protocol


class Renewable(Protocol):
    def after_fork(self) -> None:
        """Let go of what belongs to the parent, without closing it. Runs in the child, which has one thread."""


_watched: weakref.WeakSet[Renewable] = weakref.WeakSet()
_inherited: list[object] = []


def watch(owner: Renewable) -> None:
    _watched.add(owner)


def abandon(resource: object) -> None:
    """Keep something of the parent's from being collected in the child, which might close it for both."""
    _inherited.append(resource)


class Lock:
    """A lock that is free in a forked child, where the thread that held it is gone."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        watch(self)

    def after_fork(self) -> None:
        self._lock = threading.Lock()

    def __enter__(self) -> None:
        self._lock.acquire()

    def __exit__(self, *_: object) -> None:
        self._lock.release()


def _renew() -> None:
    for owner in list(_watched):
        owner.after_fork()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_renew)
