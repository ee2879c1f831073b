"""State that a forked child must not share with its parent: locks, sockets, pipes and worker processes."""

from __future__ import annotations

import os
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


def _renew() -> None:
    for owner in list(_watched):
        owner.after_fork()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_renew)
