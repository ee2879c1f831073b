"""The branch of an edited conversation that its owner last saw."""

from __future__ import annotations

from collections.abc import Callable, Mapping


def active_branch(parents: Mapping[str, str | None], current: object, age: Callable[[str], float]) -> list[str]:
    """The nodes from the root to `current`, or to the newest leaf if that is missing. A cycle ends the walk."""
    node = current if isinstance(current, str) and current in parents else None
    if node is None and parents:
        inner = set(parents.values())
        leaves = [key for key in parents if key not in inner] or list(parents)
        node = max(reversed(leaves), key=age)
    branch: dict[str, None] = {}
    while node is not None and node in parents and node not in branch:
        branch[node] = None
        node = parents[node]
    return list(reversed(branch))
