"""Transactions on the embedded store."""

from __future__ import annotations

import os
import sqlite3
import time
from collections import Counter
from collections.abc import Callable
from itertools import islice
from pathlib import Path
from typing import TypeVar

from msgspec.json import encode

from hgmem import schema
from hgmem.errors import StoreError
from hgmem.graph import Change, View, is_shadow
from hgmem.stores.sqlite.file import File, error_code, patiently
from hgmem.stores.sqlite.rows import COLUMNS, from_row, link_key, to_row
from hgmem.stores.sqlite.view import BY_ID, SqliteView, decode_head, each

T = TypeVar("T")

_SCRUB_PATIENCE_SECONDS = 60
_BATCH = 5_000

_SET_HEAD = """
INSERT INTO users (id, head) VALUES (?, ?) ON CONFLICT (id) DO UPDATE SET head = excluded.head
"""
_OUTDATED = "SELECT id FROM users WHERE json_extract(CAST(head AS TEXT), '$.format') < ?"
_PUT = f"""
INSERT INTO nodes (n, user, revision, {COLUMNS}) VALUES ({", ".join("?" * 12)})
ON CONFLICT (n) DO UPDATE SET
{", ".join(f"{name} = excluded.{name}" for name in ["revision", *COLUMNS.split(", ")[1:]])}
"""


class SqliteStore:
    """A `Store` in one file. Its write-ahead log lets readers go on while one process writes."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self._file = File(path)

    def read(self, user_id: str, work: Callable[[View], T]) -> T:
        return self._file.read(lambda db: work(SqliteView(db, user_id)))

    def write(self, user_id: str, work: Callable[[View], Change | None]) -> None:
        with self._file.connection() as db:
            patiently(db, "BEGIN IMMEDIATE")
            view = SqliteView(db, user_id)
            change = work(view)
            if change is not None:
                made = db.execute(_SET_HEAD, (user_id, encode(change.head))).lastrowid
                apply(db, view.number or made, change, Counter(view.counts()))
                db.commit()

    def drop(self, user_id: str) -> None:
        with self._file.connection() as db:
            patiently(db, "BEGIN IMMEDIATE")
            user = (SqliteView(db, user_id).number,)
            db.execute("DELETE FROM holders WHERE user = ?", user)
            db.execute("DELETE FROM nodes WHERE user = ?", user)
            db.execute("DELETE FROM users WHERE n = ?", user)
            db.commit()

    def scrub(self) -> None:
        with self._file.connection() as db:
            try:
                # `secure_delete` zeroes a row where it last stood, but not the copies left when pages were rebalanced.
                with self._file.scratch_beside(db):
                    patiently(db, "VACUUM")
                self._empty_log(db)
            except sqlite3.Error as error:
                if error_code(error) not in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR):
                    raise
                raise StoreError(
                    f"The memories are erased, but old bytes remain in {self._file.path}: {error}. Wiping them needs "
                    "free space of twice the file's size on its disk. Make room, then run `hgmem scrub`."
                ) from error

    def users(self) -> list[str]:
        return self._file.read(lambda db: sorted(id_ for (id_,) in db.execute("SELECT id FROM users")))

    def outdated(self) -> list[str]:
        return self._file.read(lambda db: sorted(id_ for (id_,) in db.execute(_OUTDATED, (schema.FORMAT_VERSION,))))

    def model(self) -> str:
        def first(db: sqlite3.Connection) -> str:
            rows = db.execute("SELECT id, head FROM users ORDER BY n")
            return next((decode_head(head).model for id_, head in rows if not is_shadow(id_)), "")

        return self._file.read(first)

    def files(self) -> tuple[Path, ...]:
        return self._file.paths

    def close(self) -> None:
        self._file.close()

    def _empty_log(self, db: sqlite3.Connection) -> None:
        deadline = time.monotonic() + _SCRUB_PATIENCE_SECONDS
        while db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
            if time.monotonic() > deadline:
                raise StoreError(
                    f"The memories are erased, but another process is still reading {self._file.path}, so old "
                    "bytes remain in the file. Run `hgmem scrub` when that process has finished."
                )
            time.sleep(0.05)


def apply(db: sqlite3.Connection, user: int | None, change: Change, counts: Counter[str]) -> None:
    """Write a change's nodes a batch at a time, since a whole user's may be streaming in."""
    nodes, delete = iter(change.put), change.delete
    while (batch := list(islice(nodes, _BATCH))) or delete:
        _apply(db, user, Change(change.head, batch, delete), counts)
        delete = ()


def _apply(db: sqlite3.Connection, user: int | None, change: Change, counts: Counter[str]) -> None:
    put = {node.id: node for node in change.put}
    number: dict[str, int] = {}
    held: set[tuple[int, int]] = set()
    for row in db.execute(f"SELECT n, {COLUMNS} {BY_ID}", (user, each([*change.delete, *put]))):
        old = from_row(row[1:])
        number[old.id] = row[0]
        counts[old.label] -= 1
        held.update((link_key(old.label, link.other), row[0]) for link in old.links)
    last = db.execute("SELECT coalesce(max(n), 0) FROM nodes").fetchone()[0]
    db.executemany("DELETE FROM nodes WHERE n = ?", [(n,) for id_, n in number.items() if id_ not in put])

    number |= {id_: n for n, id_ in enumerate((id_ for id_ in put if id_ not in number), last + 1)}
    db.executemany(_PUT, ((number[id_], user, change.head.revision, *to_row(node)) for id_, node in put.items()))
    holds = {(link_key(node.label, link.other), number[id_]) for id_, node in put.items() for link in node.links}
    gone, new = ([(user, *pair) for pair in sorted(pairs)] for pairs in (held - holds, holds - held))
    db.executemany("DELETE FROM holders WHERE user = ? AND key = ? AND holder = ?", gone)
    db.executemany("INSERT OR IGNORE INTO holders VALUES (?, ?, ?)", new)
    counts.update(node.label for node in put.values())
    db.execute("UPDATE users SET counts = ? WHERE n = ?", (encode(+counts).decode(), user))
