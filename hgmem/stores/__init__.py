"""The databases. Each implements `hgmem.graph.Store`."""

from __future__ import annotations

import os
import re

from hgmem.errors import StoreError
from hgmem.graph import Store

_SERVER_SCHEMES = ("neo4j", "neo4j+s", "neo4j+ssc", "bolt", "bolt+s", "bolt+ssc")


def scheme_of(db: str | os.PathLike[str]) -> str:
    """The URI scheme of a server's address, or "" for a file."""
    found = re.match(r"([A-Za-z][\w+.-]+)://", db) if isinstance(db, str) else None
    return found[1].lower() if found else ""


def open_store(db: str | os.PathLike[str], auth: tuple[str, str] | None = None, database: str | None = None) -> Store:
    """Open a Neo4j server by its URI, or else a file, which is created if it is missing."""
    scheme = scheme_of(db)
    if scheme in _SERVER_SCHEMES:
        from hgmem.stores.neo4j import Neo4jStore

        return Neo4jStore(str(db), auth=auth, database=database)
    if scheme:
        raise StoreError(f"Cannot open a {scheme}:// address. Give a file's path, or a neo4j:// or bolt:// URI.")
    from hgmem.stores.sqlite import SqliteStore

    return SqliteStore(db)
