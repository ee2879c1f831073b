"""Opening the file: recognising it, migrating it, connecting to it and explaining failures."""

from __future__ import annotations

import contextlib
import os
import sqlite3
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import TypeVar

from hgmem import forks, schema, store_files
from hgmem.errors import StoreError
from hgmem.stores.sqlite import rows
from hgmem.stores.sqlite.pool import Pool

T = TypeVar("T")

APPLICATION_ID = 0x68676D6D  # "hgmm"
PATIENCE_SECONDS = 600  # another process may be rebuilding a large memory
MIGRATIONS = sorted((schema.FOLDER / "sqlite").glob("*.sql"))

_PRAGMAS = (
    "secure_delete = ON",
    "temp_store = MEMORY",  # keeps users' words out of the system's temp folder
    "trusted_schema = OFF",
    "page_size = 16384",  # a message's row is about 2 kB, so a smaller page wastes much of its end
    "cache_size = -65536",
)
_scratch_lock = forks.Lock()

_REMEDIES = {
    sqlite3.SQLITE_NOTADB: "is not an hgmem store. Name another file, or a new one to start a store.",
    sqlite3.SQLITE_CORRUPT: "is damaged. Restore it from a backup, or ingest the logs into a new file.",
    sqlite3.SQLITE_FULL: "cannot grow: the disk is full. Free some space and run this again; nothing stored is lost.",
    sqlite3.SQLITE_IOERR: "cannot be read or written. Check the disk and its free space, then run this again.",
    sqlite3.SQLITE_READONLY: "is read-only. Check the permissions of the file and its folder.",
    sqlite3.SQLITE_CANTOPEN: "cannot be opened. Check that it is a file, and the permissions of it and its folder.",
    sqlite3.SQLITE_BUSY: "is locked by another process. Let that finish, then run this again.",
}


def error_code(error: sqlite3.Error) -> int:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF


def patiently(db: sqlite3.Connection, statement: str) -> None:
    """Wait for a lock in short turns, since Ctrl-C cannot interrupt SQLite's own waiting."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while True:
        try:
            db.execute(statement)
        except sqlite3.OperationalError as error:
            if error_code(error) != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.01)
        else:
            return


class File:
    """A store's file. Each thread that uses it borrows a connection of its own."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        if os.fspath(path) in ("", ":memory:"):
            raise StoreError("A store needs a file. Give a path such as chats.hgmem.")
        self.path = Path(path).expanduser().absolute()
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            if not self.path.exists():
                self.path.touch(mode=0o600)  # SQLite gives its log the same permissions
        except (OSError, ValueError) as error:
            raise StoreError(f"Cannot create {self.path}: {error}. Choose another path.") from None
        self._real = self.path.resolve()
        self._log = Path(f"{self._real}-wal")
        self.paths = self._real, self._log, Path(f"{self._real}-shm"), Path(f"{self._real}-journal")
        self._pool = Pool(self._real)
        store_files.register(self, self.paths)
        try:
            self._migrate()
        except BaseException:
            self.close()
            raise

    @contextlib.contextmanager
    def connection(self) -> Iterator[sqlite3.Connection]:
        """Lend a connection. A transaction left open on it is rolled back."""
        if self._pool.closed:
            raise StoreError(f"{self.path} has been closed. Open a new Memory to go on.")
        # One that was opened read-only would stay so, whatever became of the permissions.
        writable = self._writable()
        try:
            with self._pool.lend(partial(self._connect, writable), keep=writable) as db:
                yield db
        except sqlite3.Error as error:
            raise StoreError(f"{self.path} {_REMEDIES.get(error_code(error), f'failed: {error}')}") from error

    def read(self, work: Callable[[sqlite3.Connection], T]) -> T:
        """Run `work` on one state of the file. With no locks, it is run again if another account wrote meanwhile."""
        while True:
            stamp = None if self._writable() else self._stamp()
            try:
                with self.connection() as db:
                    db.execute("BEGIN")
                    result = work(db)
            except StoreError:
                if stamp is None or stamp == self._stamp():
                    raise
            else:
                if stamp is None or stamp == self._stamp():
                    return result

    @contextlib.contextmanager
    def scratch_beside(self, db: sqlite3.Connection) -> Iterator[None]:
        """Let SQLite's scratch files, which hold users' words and may outgrow memory, lie in the store's folder."""
        with _scratch_lock:  # the setting is the whole process's
            before = db.execute("PRAGMA temp_store_directory").fetchone()
            # Where the folder is refused, or SQLite was built without the setting, scratch stays in memory.
            with contextlib.suppress(sqlite3.OperationalError, UnicodeError):
                db.execute(f"PRAGMA temp_store_directory = {_literal(self._real.parent)}")
                if db.execute("PRAGMA temp_store_directory").fetchone():
                    db.execute("PRAGMA temp_store = FILE")
            try:
                yield
            finally:
                db.rollback()
                db.execute("PRAGMA temp_store = MEMORY")
                db.execute(f"PRAGMA temp_store_directory = {_literal(before[0] if before else '')}")

    def close(self) -> None:
        self._pool.close()
        store_files.release(self)

    def _writable(self) -> bool:
        return os.access(self._real, os.W_OK) and os.access(self._real.parent, os.W_OK)

    def _stamp(self) -> tuple[int, int] | None:
        """What changes with the file, or None if it has a log, through which SQLite itself keeps readers safe."""
        with contextlib.suppress(OSError):
            if not self._log.exists():
                status = self._real.stat()
                return status.st_mtime_ns, status.st_size
        return None

    def _connect(self, writable: bool) -> sqlite3.Connection:
        # Even to read, SQLite would create a log, unless it is told that the file cannot change.
        frozen = not writable and self._stamp() is not None
        name = f"{self._real.as_uri()}?immutable=1" if frozen else self._real
        db = sqlite3.connect(name, timeout=2, isolation_level=None, check_same_thread=False, uri=frozen)
        try:
            for pragma in _PRAGMAS:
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
        if version > len(MIGRATIONS):
            raise StoreError(
                f"{self.path} has format version {version}, from a newer hgmem; this one reads up to "
                f"{len(MIGRATIONS)}. Upgrade hgmem to open it."
            )
        return int(version)

    def _migrate(self) -> None:
        """One transaction, so that a kill leaves the old format whole."""
        found = self.read(self._version)
        if found == len(MIGRATIONS):
            return
        if found and not self._writable():
            raise StoreError(
                f"{self.path} has format version {found} and is read-only, so it cannot be upgraded. "
                "Open it once with the right to write to it and its folder, or open a copy."
            )
        with self.connection() as db, self.scratch_beside(db):
            db.create_function("pack_body", 3, rows.pack_body)
            db.create_function("link_key", 2, rows.link_key)
            patiently(db, "PRAGMA journal_mode = WAL")
            patiently(db, "BEGIN IMMEDIATE")
            for script in MIGRATIONS[self._version(db) :]:  # another process may have got here first
                # Not `executescript`, which would commit first.
                for statement in script.read_text(encoding="utf-8").split(";\n"):
                    db.execute(statement)
            db.execute(f"PRAGMA application_id = {APPLICATION_ID}")
            db.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")
            db.commit()
            if found:
                with contextlib.suppress(sqlite3.OperationalError):  # it only gives back the old tables' space
                    db.execute("VACUUM")
                    db.execute("PRAGMA wal_checkpoint(TRUNCATE)")


def _literal(text: object) -> str:
    """A pragma takes no parameters."""
    return "'" + str(text).replace("'", "''") + "'"
