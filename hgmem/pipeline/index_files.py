"""Where saved search indexes lie, and the rules that keep them private and within erasure's reach."""

from __future__ import annotations

import contextlib
import logging
import os
import tempfile
from pathlib import Path
from typing import IO, TYPE_CHECKING

from hgmem.errors import StoreError
from hgmem.graph import Store, View, digest
from hgmem.recall import Index

if TYPE_CHECKING:
    from filelock import BaseFileLock

_PATIENCE_SECONDS = 600


class IndexFiles:
    """A file for each large user, in a folder beside the store. A server's client has one only if it names one.

    To save, a process takes the folder's lock and then sees that the user's epoch still stands. To erase, it changes
    the epoch, takes the lock and deletes. So erased words cannot be saved after their erasure.
    """

    def __init__(self, store: Store) -> None:
        self._store = store
        files, named = store.files(), os.environ.get("HGMEM_INDEX_DIR")
        self.folder = Path(f"{files[0]}-index") if files else Path(named).expanduser().absolute() if named else None

    def load(self, index: Index, view: View) -> None:
        """Start an index from its file, if that is usable. One that is not may hold erased words, so it goes."""
        if self.folder is None:
            return
        path, _ = _paths(self.folder, index.user_id)
        with contextlib.suppress(OSError):
            with path.open("rb") as file:
                status = os.fstat(file.fileno())
                if not _is_ours(status) or index.load(file, view):
                    return
            with _lock(self.folder).acquire(blocking=False):
                if os.path.samestat(status, path.stat()):
                    path.unlink()

    def save(self, index: Index) -> bool:
        """Whether it was saved. It is only a cache, so a busy, full or read-only folder is no error."""
        if self.folder is None:
            return False
        path, unfinished = _paths(self.folder, index.user_id)
        try:
            _make(self.folder)
            with _lock(self.folder).acquire(blocking=False):
                if not self._store.read(index.user_id, lambda view: index.follows(view.head)):
                    return False
                unfinished.unlink(missing_ok=True)  # a killed process's
                try:
                    with open(unfinished, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
                        index.save(file)
                    unfinished.replace(path)
                finally:
                    unfinished.unlink(missing_ok=True)
        except OSError as error:
            logging.getLogger("hgmem").info("The search index was not saved in %s: %s", self.folder, error)
            return False
        return True

    def room(self) -> IO[bytes]:
        """A working file for an index that is being built. It has no name, so not even a kill leaves it behind."""
        assert self.folder
        _make(self.folder)
        return tempfile.TemporaryFile(dir=self.folder)

    def holds(self, user_id: str) -> bool:
        return self.folder is not None and os.path.exists(_paths(self.folder, user_id)[0])

    def delete(self, user_id: str) -> None:
        if self.folder is None or not os.path.isdir(self.folder):
            return
        try:
            with _lock(self.folder).acquire(timeout=_PATIENCE_SECONDS):
                for path in _paths(self.folder, user_id):
                    path.unlink(missing_ok=True)
        except OSError as error:
            raise StoreError(
                f"A saved search index in {self.folder} may still hold erased words: {error}. "
                "Delete that folder, which is only a cache, then run this again or run `hgmem scrub`."
            ) from error


def _make(folder: Path) -> None:
    folder.mkdir(0o700, parents=True, exist_ok=True)
    if not _is_ours(folder.stat()):
        raise PermissionError("it belongs to another account")


def _paths(folder: Path, user_id: str) -> tuple[Path, Path]:
    """A user's file, and the one that is written to become it."""
    return folder / f"{digest(user_id)}.index", folder / f"{digest(user_id)}.new"


def _lock(folder: Path) -> BaseFileLock:
    """Failing to acquire it is an `OSError`."""
    from filelock import FileLock

    return FileLock(folder / "lock", mode=0o600)


def _is_ours(status: os.stat_result) -> bool:
    """Another account's file could put memories in a user's mouth."""
    return not hasattr(os, "geteuid") or status.st_uid == os.geteuid()
