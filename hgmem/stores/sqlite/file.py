"""Opening the file: recognising it, migrating it, lending connections and explaining failures."""

from __future__ import annotations

import contextlib
import os
import sqlite3
import time
from collections.abc import Iterator
from pathlib import Path

from hgmem import schema
from hgmem.errors import StoreError

APPLICATION_ID = 0x68676D6D  # "hgmm"
PATIENCE_SECONDS = 600  # another process may be rebuilding a large memory

_REMEDIES = {
    sqlite3.SQLITE_NOTADB: "is not an hgmem store. Name another file, or a new one to start a store.",
    sqlite3.SQLITE_CORRUPT: "is damaged. Restore it from a backup, or ingest the logs into a new file.",
    sqlite3.SQLITE_FULL: "cannot grow: the disk is full. Free some space and run this again; nothing stored is lost.",
    sqlite3.SQLITE_IOERR: "cannot be read or written. Check the disk and its free space, then run this again.",
    sqlite3.SQLITE_READONLY: "is read-only. Check the permissions of the file and its folder.",
    sqlite3.SQLITE_CANTOPEN: "cannot be opened. Check that it is a file, and the permissions of it and its folder.",
    sqlite3.SQLITE_BUSY: "is locked by another process. Let that finish, then run this again.",
}


def _code(error: sqlite3.Error) -> int:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF


def patiently(db: sqlite3.Connection, statement: str) -> None:
    """Wait for a lock in short turns, since Ctrl-C cannot interrupt SQLite's own waiting."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while True:
        try:
            db.execute(statement)
        except sqlite3.OperationalError as error:
            if _code(error) != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.01)
        else:
            return


class File:
    """A store's file, with a pool of connections so that each thread has its own."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        if os.fspath(path) in ("", ":memory:"):
            raise StoreError("A store needs a file. Give a path such as chats.hgmem.")
        self.path = Path(path).expanduser().absolute()
        self._idle: list[sqlite3.Connection] = []
        self._closed = False
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            if not self.path.exists():
                self.path.touch(mode=0o600)  # SQLite gives its log the same permissions
        except (OSError, ValueError) as error:
            raise StoreError(f"Cannot create {self.path}: {error}. Choose another path.") from None
        try:
            self._migrate()
        except BaseException:
            self.close()
            raise

    @contextlib.contextmanager
    def connection(self) -> Iterator[sqlite3.Connection]:
        """Lend a connection. A transaction left open on it is rolled back."""
        if self._closed:
            raise StoreError(f"{self.path} has been closed. Open a new Memory to go on.")
        try:
            try:
                db = self._idle.pop()
            except IndexError:
                db = self._connect()
            try:
                yield db
            finally:
                db.rollback()
                if self._closed:
                    db.close()
                else:
                    self._idle.append(db)
        except sqlite3.Error as error:
            raise StoreError(f"{self.path} {_REMEDIES.get(_code(error), f'failed: {error}')}") from error

    def close(self) -> None:
        self._closed = True
        while self._idle:
            self._idle.pop().close()

    def _connect(self) -> sqlite3.Connection:
        db = sqlite3.connect(self.path, timeout=2, isolation_level=None, check_same_thread=False)
        try:
            for pragma in ("secure_delete = ON", "cache_size = -65536", "trusted_schema = OFF", "page_size = 8192"):
                patiently(db, f"PRAGMA {pragma}")
        except BaseException:
            db.close()
            raise
        return db

    def _version(self, db: sqlite3.Connection) -> int:
        application, version, tables = db.execute(
            "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_master)"
            " FROM pragma_application_id, pragma_user_version"
        ).fetchone()
        if application != APPLICATION_ID and (application or version or tables):
            raise StoreError(f"{self.path} {_REMEDIES[sqlite3.SQLITE_NOTADB]}")
        if version > schema.FORMAT_VERSION:
            raise StoreError(
                f"{self.path} has format version {version}, from a newer hgmem; this one reads up to "
                f"{schema.FORMAT_VERSION}. Upgrade hgmem to open it."
            )
        return int(version)

    def _migrate(self) -> None:
        with self.connection() as db:
            if self._version(db) == schema.FORMAT_VERSION:
                return
            patiently(db, "PRAGMA journal_mode = WAL")
            patiently(db, "BEGIN IMMEDIATE")
            done = self._version(db)  # another process may have got here first
            for script in sorted((schema.FOLDER / "sqlite").glob("*.sql"))[done:]:
                # Not `executescript`, which would commit first.
                for statement in script.read_text(encoding="utf-8").split(";\n"):
                    db.execute(statement)
            db.execute(f"PRAGMA application_id = {APPLICATION_ID}")
            db.execute(f"PRAGMA user_version = {schema.FORMAT_VERSION}")
            db.commit()
