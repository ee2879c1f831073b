"""Users' heads and locks, which live on their User nodes."""

from __future__ import annotations

import json
import secrets
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import neo4j

from hgmem import schema
from hgmem.errors import StoreError
from hgmem.graph import Change, Head, Node, View, is_shadow
from hgmem.stores.cypher.values import Table
from hgmem.stores.neo4j import migrations, native
from hgmem.stores.neo4j.commit import Commit
from hgmem.stores.neo4j.connection import Connection, Overtaken
from hgmem.stores.neo4j.view import BY_PUT, Neo4jView, put_range, render

T = TypeVar("T")

DROP_BATCH = 5_000
LOAD_BATCH, LOAD_IN_STAGES = 2_000, 10_000  # nodes; a larger transaction can outgrow a small server

# A User node with no head is one whose drop has begun, or whose loading has not finished.
HEAD = """
MATCH (u:User {_hgmem_user: $user_id}) USING INDEX SEEK u:User(_hgmem_user)
RETURN u._hgmem_format, u._hgmem_head, u._hgmem_counts
"""
# The head is read by a second statement, so that it is surely read after the lock is held.
LOCK = "MERGE (u:User {_hgmem_user: $user_id}) SET u._hgmem_lock = true REMOVE u._hgmem_lock RETURN elementId(u)"
SET_HEAD = """
MERGE (u:User {_hgmem_user: $user_id})
SET u._hgmem_format = $format, u._hgmem_head = $head, u._hgmem_model = $model, u._hgmem_counts = $counts
"""
# Marks a load in stages as one process's own. Whoever starts to drop the user clears it.
SET_LOADER = "MATCH (u:User {_hgmem_user: $user_id}) SET u._hgmem_loader = $loader"
LOADER = "MATCH (u:User {_hgmem_user: $user_id}) RETURN u._hgmem_loader"
DROP_SOME = BY_PUT + "WITH n LIMIT $limit DETACH DELETE n RETURN count(*)"
DROP_USER = "MATCH (u:User {_hgmem_user: $user_id}) DETACH DELETE u"
EVERY_USER = "MATCH (u:User) USING INDEX u:User(_hgmem_user) WHERE u._hgmem_user IS NOT NULL "
USERS = EVERY_USER + "AND u._hgmem_head IS NOT NULL RETURN collect(u._hgmem_user)"
HALF_DROPPED = EVERY_USER + "AND u._hgmem_head IS NULL RETURN collect(u._hgmem_user)"
OUTDATED = EVERY_USER + "AND u._hgmem_format < $format AND u._hgmem_head IS NOT NULL RETURN collect(u._hgmem_user)"
MODEL = EVERY_USER + "AND u._hgmem_model <> '' RETURN u._hgmem_model LIMIT 1"

_unpack_head = msgspec.msgpack.Decoder(Head).decode
# Messages go first, so that no one batch has to detach all the relationships of a much-mentioned entity.
_DROP_ORDER = sorted(schema.LABELS.keys() - {"User"}, key=lambda label: (label != "Message", label == "Entity", label))


class _NoChange(Exception):
    """Rolls back, since taking the lock may have created the User node."""


class _HalfDropped(Exception):
    """An interrupted drop must be finished before the user is written again."""


class Neo4jStore:
    """Implements `graph.Store`. A lost connection is retried for `retry_seconds`."""

    def __init__(
        self,
        uri: str,
        auth: tuple[str, str] | None = None,
        database: str | None = None,
        *,
        retry_seconds: float = 30.0,
    ) -> None:
        self._connection = Connection(uri, auth, database, retry_seconds)
        try:
            migrations.migrate(self._connection)
        except BaseException:
            self.close()
            raise

    def read(self, user_id: str, work: Callable[[View], T]) -> T:
        return self._connection.read(lambda tx: work(_view(tx, user_id) or Neo4jView(tx, user_id, Head())))

    def write(self, user_id: str, work: Callable[[View], Change | None]) -> None:
        loader = secrets.token_hex(8)

        def transaction(tx: neo4j.ManagedTransaction) -> Change | None:
            """Returns the change if it is still to be loaded."""
            element, view = _lock(tx, user_id)
            if view is None:
                raise _HalfDropped
            change = work(view)
            if change is None:
                raise _NoChange
            if not view.head.revision and len(change.put) > LOAD_IN_STAGES:
                _set_head(tx, user_id, None)
                tx.run(SET_LOADER, user_id=user_id, loader=loader).consume()
                return change
            before, commit = view.counts(), Commit(tx, user_id, element, change)
            commit.apply()
            _set_head(tx, user_id, change.head, commit.counts(before))
            return None

        while True:
            try:
                with suppress(_NoChange):
                    if large := self._connection.write(transaction):
                        self._load(user_id, large, loader)
                return
            except _HalfDropped:
                self._finish_drop(user_id)

    def _load(self, user_id: str, change: Change, loader: str) -> None:
        """Write a new user's graph in many transactions. It has no head, and so stays hidden, until the last."""

        def stage(nodes: Sequence[Node], tx: neo4j.ManagedTransaction) -> None:
            element, _ = _lock(tx, user_id)
            if tx.run(LOADER, user_id=user_id).single(strict=True)[0] != loader:
                raise StoreError("Another process wrote or erased while this user was being loaded. Run this again.")
            Commit(tx, user_id, element, Change(change.head, nodes)).apply()
            if not nodes:
                _set_head(tx, user_id, change.head, Counter(node.label for node in change.put))
                tx.run(SET_LOADER, user_id=user_id, loader=None).consume()

        # Bare nodes first, so that every link finds its far end.
        for nodes in ((Node(node.id, node.label, {}) for node in change.put), iter(change.put)):
            while batch := list(islice(nodes, LOAD_BATCH)):
                self._connection.write(partial(stage, batch))
        self._connection.write(partial(stage, ()))

    def drop(self, user_id: str) -> None:
        """The user vanishes in one commit. Their nodes then go in batches, which any server has the memory for."""

        def begin(tx: neo4j.ManagedTransaction) -> None:
            _lock(tx, user_id)
            _set_head(tx, user_id, None)

        self._connection.write(begin)
        self._finish_drop(user_id)

    def scrub(self) -> None:
        """Finish any interrupted drop. Neo4j gives a client no way to wipe its files."""
        for user_id in self._values(HALF_DROPPED)[0]:
            self._finish_drop(user_id)

    def users(self) -> list[str]:
        return sorted(self._values(USERS)[0])

    def outdated(self) -> list[str]:
        return sorted(self._connection.read(lambda tx: tx.run(OUTDATED, format=schema.FORMAT_VERSION).value())[0])

    def model(self) -> str:
        return next(iter(self._values(MODEL)), "")

    def cypher(self, query: str, parameters: Mapping[str, Any], timeout: float, max_rows: int) -> Table:
        """Run a query that the guard has passed."""
        return native.run(self._connection, query, parameters, timeout, max_rows)

    def files(self) -> tuple[Path, ...]:
        return ()

    def close(self) -> None:
        self._connection.close()

    def _values(self, query: str) -> list[Any]:
        return self._connection.read(lambda tx: tx.run(query).value())

    def _finish_drop(self, user_id: str) -> None:
        with suppress(_NoChange):
            while self._connection.write(partial(_drop_batch, user_id)):
                pass


def _view(tx: neo4j.ManagedTransaction, user_id: str, *, locked: bool = False) -> Neo4jView | None:
    """None while the user is being dropped."""
    record = tx.run(HEAD, user_id=user_id).single()
    if record is None and locked:
        raise Overtaken
    version, head, counts = record or (None, None, "")
    if version is None:
        return Neo4jView(tx, user_id, Head())
    migrations.refuse_newer(version)
    if not head:
        return None
    if version == 1:  # whose heads name no format, and which kept no counts
        return Neo4jView(tx, user_id, replace(_unpack_head(head), format=1))
    return Neo4jView(tx, user_id, _unpack_head(head), json.loads(counts))


def _lock(tx: neo4j.ManagedTransaction, user_id: str) -> tuple[str, Neo4jView | None]:
    element = tx.run(LOCK, user_id=user_id).single(strict=True)[0]
    return element, _view(tx, user_id, locked=True)


def _set_head(
    tx: neo4j.ManagedTransaction, user_id: str, head: Head | None, counts: dict[str, int] | None = None
) -> None:
    packed = msgspec.msgpack.encode(head) if head else None
    model = head.model if head and not is_shadow(user_id) else None
    counted = None if counts is None else json.dumps(counts, sort_keys=True)
    version = head.format if head else migrations.VERSION
    tx.run(SET_HEAD, user_id=user_id, format=version, head=packed, model=model, counts=counted).consume()


def _drop_batch(user_id: str, tx: neo4j.ManagedTransaction) -> bool:
    """Whether anything is left."""
    if _lock(tx, user_id)[1] is not None:
        raise _NoChange  # another process has finished the drop
    tx.run(SET_LOADER, user_id=user_id, loader=None).consume()
    room = DROP_BATCH
    for label in _DROP_ORDER:
        room -= tx.run(render(DROP_SOME, label), put_range(user_id), limit=room).single(strict=True)[0]
        if not room:
            return True
    tx.run(DROP_USER, user_id=user_id).consume()
    return False
