"""A user's graph with changes pencilled over it."""

from __future__ import annotations

import secrets
from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from typing import Any

from hgmem.graph import Change, Head, Node, View, digest, node_id

DELETIONS_KEPT = 2000  # a cache that is further behind than this reloads instead of catching up


def properties(**values: Any) -> dict[str, Any]:
    """A node's properties as they are stored: times in UTC, and nothing for a missing value."""
    return {
        name: value.astimezone(UTC) if isinstance(value, datetime) else value
        for name, value in values.items()
        if value is not None
    }


class Draft:
    """Reads see the pending changes, and only real differences reach the store.

    With no view, it starts from an empty graph.
    """

    def __init__(self, user_id: str, view: View | None) -> None:
        self.user_id = user_id
        self._view = view
        self._stored: dict[str, Node | None] = {}
        self._pending: dict[str, Node | None] = {}
        self._pending_by_key: defaultdict[str, set[str]] = defaultdict(set)

    def id(self, label: str, *content: str) -> str:
        return node_id(label, self.user_id, *content)

    def key(self, *content: str) -> str:
        """A key for a group or a shelf."""
        return digest(self.user_id, *content)

    def get(self, ids: Iterable[str]) -> dict[str, Node]:
        ids = list(ids)
        missing = {id_ for id_ in ids if id_ not in self._pending and id_ not in self._stored}
        if missing and self._view is not None:
            self._stored |= dict.fromkeys(missing) | self._view.get(missing)
        found = (self._pending[id_] if id_ in self._pending else self._stored.get(id_) for id_ in ids)
        return {node.id: node for node in found if node is not None}

    def known(self, ids: Iterable[str]) -> set[str]:
        """Those of the ids that exist."""
        ids = set(ids)
        pending = {id_ for id_ in ids if id_ in self._pending}
        stored = self._view.known(ids - pending) if self._view is not None else set()
        return stored | {id_ for id_ in pending if self._pending[id_]}

    def one(self, id_: str) -> Node | None:
        return self.get([id_]).get(id_)

    def group(self, labels: Sequence[str], keys: Iterable[str]) -> list[Node]:
        keys = set(keys)
        stored = self._view.group(labels, keys) if self._view is not None and keys else []
        pending = [node for key in keys for node in self._pending_under(key) if node.group == key]
        return self._merged(stored, pending)

    def shelf(self, labels: Sequence[str], key: str, limit: int) -> list[Node]:
        outdated = sum(self._stored.get(id_) is not None for id_ in self._pending_by_key.get(key, ()))
        stored = self._view.shelf(labels, key, limit + outdated) if self._view is not None else []
        nodes = self._merged(stored, [node for node in self._pending_under(key) if node.shelf == key])
        return sorted(nodes, key=lambda node: (-node.rank, node.id))[:limit]

    def holders(self, label: str, ids: Iterable[str]) -> list[Node]:
        ids = set(ids)
        if not ids:
            return []
        stored = self._view.holders(label, ids) if self._view is not None else []
        pending = [node for node in self._pending_with(label) if any(link.other in ids for link in node.links)]
        return self._merged(stored, pending)

    def scan(self, label: str) -> list[Node]:
        return self._merged(list(self._view.scan(label)) if self._view is not None else [], self._pending_with(label))

    def put(self, node: Node) -> None:
        """Add or replace a node. A stored one must have been read through this draft first."""
        self._set(node.id, node)

    def delete(self, id_: str) -> None:
        self._set(id_, None)

    def nodes(self) -> dict[str, Node]:
        """Everything that was put."""
        return {id_: node for id_, node in self._pending.items() if node is not None}

    def differences(self) -> list[tuple[Node | None, Node | None]]:
        """Each node that has changed so far, as stored and as it is now."""
        pairs = ((self._stored.get(id_), node) for id_, node in self._pending.items())
        return [(old, new) for old, new in pairs if old != new]

    def change(self, model: str, *, drop_caches: bool = False) -> Change | None:
        """What to commit, or None if nothing differs."""
        put = [node for id_, node in self.nodes().items() if node != self._stored.get(id_)]
        delete = [id_ for id_, node in self._pending.items() if node is None and self._stored.get(id_) is not None]
        if not put and not delete:
            return None
        head = self._view.head if self._view is not None else Head()
        return Change(advance(head, model, delete, drop_caches=drop_caches), put, delete)

    def _set(self, id_: str, node: Node | None) -> None:
        self._pending[id_] = node
        for version in (node, self._stored.get(id_)):
            for key in (version.group, version.shelf) if version else ():
                if key:
                    self._pending_by_key[key].add(id_)

    def _pending_under(self, key: str) -> list[Node]:
        return [node for id_ in self._pending_by_key.get(key, ()) if (node := self._pending[id_])]

    def _pending_with(self, label: str) -> list[Node]:
        return [node for node in self._pending.values() if node and node.label == label]

    def _merged(self, stored: list[Node], pending: list[Node]) -> list[Node]:
        self._stored.update((node.id, node) for node in stored)
        return [node for node in stored if node.id not in self._pending] + pending


def advance(head: Head, model: str, delete: Sequence[str] = (), *, drop_caches: bool = False) -> Head:
    """The head after one more commit."""
    revision = head.revision + 1
    if drop_caches or not head.epoch:
        return Head(revision, secrets.token_hex(8), model, unscrubbed=head.unscrubbed)
    deleted, horizon = head.deleted + tuple((revision, id_) for id_ in delete), head.horizon
    if len(deleted) > DELETIONS_KEPT:
        horizon = deleted[-DELETIONS_KEPT - 1][0]
        deleted = tuple(deletion for deletion in deleted if deletion[0] > horizon)
    return Head(revision, head.epoch, model, deleted, horizon, unscrubbed=head.unscrubbed)
