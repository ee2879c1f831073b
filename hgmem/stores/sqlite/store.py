"""Transactions on the embedded store."""

from __future__ import annotations

import os
import sqlite3
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from msgspec.json import encode

from hgmem.errors import StoreError
from hgmem.graph import Change, View, is_shadow
from hgmem.stores.sqlite.file import File, patiently
from hgmem.stores.sqlite.view import COLUMNS, SqliteView, decode_head, decode_links, each

T = TypeVar("T")

_SCRUB_PATIENCE_SECONDS = 60

_SET_HEAD = "INSERT INTO users (id, head) VALUES (?, ?) ON CONFLICT (id) DO UPDATE SET head = excluded.head"
_STORED = "SELECT id, n, links FROM nodes WHERE +user = ? AND id IN (SELECT value FROM json_each(?))"
_PUT = f"""
INSERT INTO nodes (n, user, revision, {COLUMNS}) VALUES ({", ".join("?" * 13)})
ON CONFLICT (n) DO UPDATE SET {", ".join(f"{name} = excluded.{name}" for name in f"revision, {COLUMNS}".split(", "))}
"""


class SqliteStore:
    """A `Store` in one file. Its write-ahead log lets readers go on while one process writes."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self._file = File(path)

    def read(self, user_id: str, work: Callable[[View], T]) -> T:
        with self._file.connection() as db:
            db.execute("BEGIN")
            return work(SqliteView(db, user_id))

    def write(self, user_id: str, work: Callable[[View], Change | None]) -> None:
        with self._file.connection() as db:
            patiently(db, "BEGIN IMMEDIATE")
            change = work(SqliteView(db, user_id))
            if change is not None:
                _apply(db, user_id, change)
                db.commit()

    def drop(self, user_id: str) -> None:
        with self._file.connection() as db:
            patiently(db, "BEGIN IMMEDIATE")
            user = (SqliteView(db, user_id).number,)
            db.execute("DELETE FROM holders WHERE other IN (SELECT id FROM nodes WHERE user = ?)", user)
            db.execute("DELETE FROM nodes WHERE user = ?", user)
            db.execute("DELETE FROM users WHERE n = ?", user)
            db.commit()

    def scrub(self) -> None:
        with self._file.connection() as db:
            # `secure_delete` zeroes a row where it last stood, but not the copies left when pages were rebalanced.
            patiently(db, "VACUUM")
            deadline = time.monotonic() + _SCRUB_PATIENCE_SECONDS
            while db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
                if time.monotonic() > deadline:
                    raise StoreError(
                        f"The memories are erased, but another process is still reading {self._file.path}, so old "
                        "bytes remain in the file. Run the same forget again when that process has finished."
                    )
                time.sleep(0.05)

    def users(self) -> list[str]:
        with self._file.connection() as db:
            return sorted(id_ for (id_,) in db.execute("SELECT id FROM users"))

    def model(self) -> str:
        with self._file.connection() as db:
            rows = db.execute("SELECT id, head FROM users ORDER BY n")
            return next((decode_head(head).model for id_, head in rows if not is_shadow(id_)), "")

    def files(self) -> tuple[Path, ...]:
        path = self._file.path.resolve()
        return tuple(path.with_name(path.name + suffix) for suffix in ("", "-wal", "-shm", "-journal"))

    def close(self) -> None:
        self._file.close()


def _apply(db: sqlite3.Connection, user_id: str, change: Change) -> None:
    db.execute(_SET_HEAD, (user_id, encode(change.head)))
    user = SqliteView(db, user_id).number
    touched = each([*change.delete, *(node.id for node in change.put)])
    number: dict[str, int] = {}
    held: set[tuple[str, int]] = set()
    for id_, n, links in db.execute(_STORED, (user, touched)):
        number[id_] = n
        held.update((link.other, n) for link in decode_links(links))
    db.executemany("DELETE FROM nodes WHERE n = ?", [(number[id_],) for id_ in change.delete if id_ in number])

    last = max([db.execute("SELECT coalesce(max(n), 0) FROM nodes").fetchone()[0], *number.values()])
    fresh = (node.id for node in change.put if node.id not in number)
    number |= {id_: n for n, id_ in enumerate(fresh, last + 1)}
    db.executemany(
        _PUT,
        (
            (number[id_], user, change.head.revision, id_, label, encode(props), encode(links), *rest)
            for id_, label, props, links, *rest in change.put
        ),
    )
    holds = {(link.other, number[node.id]) for node in change.put for link in node.links}
    db.executemany("DELETE FROM holders WHERE other = ? AND holder = ?", sorted(held - holds))
    db.executemany("INSERT OR IGNORE INTO holders VALUES (?, ?)", sorted(holds - held))
