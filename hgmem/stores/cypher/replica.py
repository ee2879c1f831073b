"""Keeps one projection in step with the store, and gives its queries their turns."""

from __future__ import annotations

import threading
from collections.abc import Mapping
from functools import partial
from typing import Any, NamedTuple

from hgmem.errors import QueryError
from hgmem.graph import Head, Store, View, is_shadow
from hgmem.stores.cypher import needs, values
from hgmem.stores.cypher.host import Child
from hgmem.stores.cypher.needs import Needs
from hgmem.stores.cypher.projection import Extract, extract

MIN_WEAR = 20_000
"""KGLite keeps a replaced node's space, so it loads afresh once this many more than it loaded have changed."""
_TICK_SECONDS = 0.02


class _Read(NamedTuple):
    """Of one user at one moment."""

    head: Head
    changed: Extract | None
    """What is new of the labels and kinds that are held."""
    added: Extract | None
    """All of those that are not."""


class Replica:
    """The projection of one user, or with None of all, as far as queries have needed it. Safe across threads."""

    def __init__(self, store: Store, user_id: str | None) -> None:
        self._store = store
        self._user_id = user_id
        self._lock = threading.Lock()
        self._child: Child | None = None
        self._heads: dict[str, Head] = {}
        self._held, self._room = Needs(), MIN_WEAR
        self._loading = self._closed = False

    def cypher(self, query: str, parameters: Mapping[str, Any], timeout: float, max_rows: int) -> values.Table:
        left = self._take_turn(timeout)
        try:
            return self._catch_up(needs.of(query)).cypher(query, parameters, left, max_rows)
        except TimeoutError:
            raise values.too_slow(timeout) from None
        finally:
            self._lock.release()
            if self._closed:
                self.close()

    def is_current(self) -> bool:
        return not self._loading and self._heads == self._stored_heads()

    def close(self) -> None:
        """Free the projection now, or when the query that is using it ends."""
        self._closed = True
        if self._lock.acquire(blocking=False):
            try:
                self._release()
            finally:
                self._lock.release()

    def _take_turn(self, timeout: float) -> float:
        """Returns the time that is left. Waiting for another query counts, and waiting for a load does not."""
        left = timeout
        while not self._lock.acquire(timeout=_TICK_SECONDS):
            left -= 0 if self._loading else _TICK_SECONDS
            if left <= 0:
                raise QueryError(
                    f"The query passed its time limit of {timeout:g} s waiting for another on the same memory. "
                    "Run it again when that one has ended."
                )
        return left

    def _catch_up(self, wanted: Needs) -> Child:
        self._loading = True
        try:
            heads = self._stored_heads()
            if not (self._child and self._child.alive and self._room >= 0 and self._can_follow(heads)):
                self._release()
            reads = self._reads(heads, wanted)
            if not self._can_follow(heads | {user: read.head for user, read in reads.items()}):  # erased meanwhile
                self._release()
                reads = self._reads(heads, wanted)
            return self._apply(reads, heads, wanted)
        finally:
            self._loading = False

    def _apply(self, reads: dict[str, _Read], heads: dict[str, Head], wanted: Needs) -> Child:
        changed = [read.changed for read in reads.values() if read.changed]
        added = [read.added for read in reads.values() if read.added]
        self._room += _size(added) - _size(changed)
        child, self._child = self._child or Child.empty(), None  # one that fails halfway is of no more use
        for extracts in filter(None, (changed, added)):
            child.apply(extracts, first=extracts is added)
        self._child, self._heads = child, heads | {user: read.head for user, read in reads.items()}
        self._held |= wanted
        return child

    def _reads(self, heads: dict[str, Head], wanted: Needs) -> dict[str, _Read]:
        held, missing = self._held, wanted - self._held

        def read(user: str, view: View) -> _Read:
            changed = extract(user, since[user], held, view) if held and view.head.revision > since[user] else None
            return _Read(view.head, changed, extract(user, 0, missing, view) if missing else None)

        since = {user: self._heads.get(user, Head()).revision for user in heads}
        behind = [user for user, head in heads.items() if head.revision > since[user] or missing]
        return {user: self._store.read(user, partial(read, user)) for user in behind}

    def _can_follow(self, heads: dict[str, Head]) -> bool:
        pairs = ((own, heads.get(user, Head())) for user, own in self._heads.items() if own.revision)
        return all(own.epoch == head.epoch and head.horizon <= own.revision <= head.revision for own, head in pairs)

    def _stored_heads(self) -> dict[str, Head]:
        users = self._store.users() if self._user_id is None else [self._user_id]
        return {user: self._store.read(user, lambda view: view.head) for user in users if not is_shadow(user)}

    def _release(self) -> None:
        child, self._child, self._heads = self._child, None, {}
        self._held, self._room = Needs(), MIN_WEAR
        if child:
            child.release()


def _size(extracts: list[Extract]) -> int:
    return sum(len(each.edges) + sum(map(len, each.nodes.values())) for each in extracts)
