"""Brings a database's constraints and indexes up to the current format, from `graph_schema/neo4j/`."""

from __future__ import annotations

import re
import time
from functools import partial

import neo4j
from neo4j import exceptions

from hgmem import schema
from hgmem.errors import StoreError
from hgmem.stores.neo4j.connection import Connection

_INDEXES = "SHOW INDEXES YIELD name, state WHERE name STARTS WITH 'hgmem_' RETURN name, state"
_FILES = sorted((schema.FOLDER / "neo4j").glob("*.cypher"))
VERSION = len(_FILES)
_MARKER = "hgmem_format_"
_WAIT_SECONDS = 600
_ATTEMPTS = 8


def refuse_newer(version: int) -> None:
    if version > VERSION:
        raise StoreError(f"The store has format {version}, and this hgmem reads up to {VERSION}. Upgrade hgmem.")


def migrate(connection: Connection) -> None:
    # Not a managed transaction: a server that is down at the start is reported at once, with no retries.
    with connection.session(neo4j.READ_ACCESS) as session:
        states = dict(session.run(_INDEXES).values())
    version = max((int(name.removeprefix(_MARKER)) for name in states if name.startswith(_MARKER)), default=0)
    refuse_newer(version)
    for file in _FILES[version:]:
        text = re.sub(r"(?m)^//.*", "", file.read_text(encoding="utf-8"))
        _apply(connection, [statement for statement in text.split(";") if statement.strip()])
    if version < VERSION or set(states.values()) != {"ONLINE"}:
        _await_indexes(connection)


def _apply(connection: Connection, statements: list[str]) -> None:
    with connection.session() as session:
        for attempt in range(_ATTEMPTS):
            try:
                session.execute_write(partial(_run, statements))
                return
            except exceptions.Neo4jError as error:
                # Processes that open a new database at once trip over each other's unfinished indexes.
                if ".Schema." not in (error.code or "") or attempt == _ATTEMPTS - 1:
                    raise
                time.sleep(1 + attempt)


def _run(statements: list[str], tx: neo4j.ManagedTransaction) -> None:
    for statement in statements:
        tx.run(statement).consume()


def _await_indexes(connection: Connection) -> None:
    deadline = time.monotonic() + _WAIT_SECONDS
    while True:
        states = connection.read(lambda tx: dict(tx.run(_INDEXES).values()))
        # An index on a public property may fail on another application's nodes, and hgmem does not need it.
        needed = {
            name: state
            for name, state in states.items()
            if name.endswith(("_key", "_put", "_group", "_shelf", "_page"))
        }
        if failed := [name for name, state in needed.items() if state == "FAILED"]:
            raise StoreError(
                f"Neo4j could not build the index {failed[0]}. "
                f"Drop it and every {_MARKER} index, and hgmem will create them again."
            )
        if "POPULATING" not in states.values():
            return
        if time.monotonic() > deadline:
            raise StoreError("Neo4j is still building hgmem's indexes. Try again when SHOW INDEXES has them ONLINE.")
        time.sleep(0.1)
