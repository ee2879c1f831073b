"""Room on disk for graphs that are being derived or moved, so that no job holds a whole user in memory."""

from __future__ import annotations

import contextlib
import os
import sqlite3
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path

from msgspec.json import encode

from hgmem.errors import StoreError
from hgmem.graph import Change, Store, View
from hgmem.stores.sqlite import rows
from hgmem.stores.sqlite.file import MIGRATIONS
from hgmem.stores.sqlite.store import apply
from hgmem.stores.sqlite.view import SqliteView

# With no journal, SQLite does not mind that the file has lost its name.
_PRAGMAS = (
    "journal_mode = OFF",
    "synchronous = OFF",
    "temp_store = MEMORY",
    "page_size = 16384",
    "cache_size = -32768",
)
_SET_HEAD = "INSERT INTO users (id, head) VALUES (?, ?) ON CONFLICT (id) DO UPDATE SET head = excluded.head RETURNING n"


class Scratch:
    """Graphs for one thread, in one transaction that never ends. What fits in its cache never reaches the disk."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def view(self, name: str) -> View:
        return SqliteView(self._db, name)

    def write(self, name: str, work: Callable[[View], Change | None]) -> None:
        view = self.view(name)
        if change := work(view):
            [(number,)] = self._db.execute(_SET_HEAD, (name, encode(change.head)))
            apply(self._db, number, change, Counter(view.counts()))

    def drop_all(self) -> None:
        for table in ("holders", "nodes", "users"):
            self._db.execute(f"DELETE FROM {table}")


@contextlib.contextmanager
def beside(store: Store) -> Iterator[Scratch]:
    """In the store's folder if it has one that can be written, else in the system's for temporary files.

    The file is private. Except on Windows it has no name, so not even a kill leaves it behind.
    """
    folders = [path.parent for path in store.files()[:1] if os.access(path.parent, os.W_OK)]
    folder = folders[0] if folders else Path(tempfile.gettempdir())
    with contextlib.ExitStack() as stack:
        try:
            handle, name = tempfile.mkstemp(prefix="hgmem-scratch-", dir=folder)
        except OSError as error:
            raise StoreError(f"Cannot make a working file in {folder}: {error.strerror}. Check its space.") from None
        os.close(handle)
        stack.callback(Path(name).unlink, missing_ok=True)
        try:
            db = stack.enter_context(contextlib.closing(sqlite3.connect(name, isolation_level=None)))
            _prepare(db)
            with contextlib.suppress(OSError):
                os.unlink(name)
            yield Scratch(db)
        except sqlite3.Error as error:
            raise StoreError(
                f"The working file in {folder} failed: {error}. It needs as much free space as the memory takes."
            ) from error


def _prepare(db: sqlite3.Connection) -> None:
    db.create_function("pack_body", 3, rows.pack_body)
    db.create_function("link_key", 2, rows.link_key)
    for pragma in _PRAGMAS:
        db.execute(f"PRAGMA {pragma}")
    db.execute("BEGIN")
    for script in MIGRATIONS:
        for statement in script.read_text(encoding="utf-8").split(";\n"):
            db.execute(statement)
