"""The embedded store: one SQLite file that several processes can share."""

from hgmem.stores.sqlite.store import SqliteStore

__all__ = ["SqliteStore"]
