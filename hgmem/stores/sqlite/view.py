"""Reading one user's nodes from their rows."""

from __future__ import annotations

import json
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from typing import Any

import msgspec

from hgmem import schema
from hgmem.graph import Head, Link, Node

COLUMNS = "id, label, props, links, grp, shelf, rank, data, vector, idx"
# The unary plus keeps SQLite from choosing the index that lists all of a user's nodes.
_SELECT = f"SELECT {COLUMNS} FROM nodes WHERE +user = ? AND "
_EACH = "(SELECT value FROM json_each(?))"

_decode_props = msgspec.json.Decoder(dict[str, Any]).decode
decode_links = msgspec.json.Decoder(tuple[Link, ...]).decode
decode_head = msgspec.json.Decoder(Head).decode


def _node(row: tuple[Any, ...]) -> Node:
    props = _decode_props(row[2])
    for name in schema.TIMES[row[1]]:
        if name in props:
            props[name] = datetime.fromisoformat(props[name])
    return Node(row[0], row[1], props, decode_links(row[3]), *row[4:])


def each(values: Iterable[str]) -> str:
    """Any number of strings as one parameter."""
    return json.dumps(list(values))


class SqliteView:
    """A `View` within one transaction."""

    def __init__(self, db: sqlite3.Connection, user_id: str) -> None:
        self._db = db
        row = db.execute("SELECT n, head FROM users WHERE id = ?", (user_id,)).fetchone()
        self.number: int | None = row[0] if row else None
        self.head: Head = decode_head(row[1]) if row else Head()

    def _nodes(self, condition: str, *values: object) -> list[Node]:
        return [_node(row) for row in self._db.execute(_SELECT + condition, (self.number, *values))]

    def get(self, ids: Iterable[str]) -> dict[str, Node]:
        return {node.id: node for node in self._nodes(f"id IN {_EACH}", each(ids))}

    def known(self, ids: Iterable[str]) -> set[str]:
        rows = self._db.execute(f"SELECT id FROM nodes WHERE +user = ? AND id IN {_EACH}", (self.number, each(ids)))
        return {id_ for (id_,) in rows}

    def group(self, labels: Sequence[str], keys: Iterable[str]) -> list[Node]:
        return self._nodes(f"grp != '' AND grp IN {_EACH} AND label IN {_EACH}", each(keys), each(labels))

    def shelf(self, labels: Sequence[str], key: str, limit: int) -> list[Node]:
        condition = f"shelf != '' AND shelf = ? AND label IN {_EACH} ORDER BY rank DESC, id LIMIT ?"
        return self._nodes(condition, key, each(labels), limit)

    def holders(self, label: str, ids: Iterable[str]) -> list[Node]:
        return self._nodes(f"label = ? AND n IN (SELECT holder FROM holders WHERE other IN {_EACH})", label, each(ids))

    def scan(self, label: str, since: int = 0) -> Iterator[Node]:
        query = f"SELECT {COLUMNS} FROM nodes WHERE user = ? AND label = ? AND revision > ?"
        return map(_node, self._db.execute(query, (self.number, label, since)))

    def page(self, label: str, after: str, limit: int) -> list[Node]:
        prefix = schema.LABELS[label]["prefix"]
        return self._nodes("id > ? AND id < ? ORDER BY id LIMIT ?", max(after, f"{prefix}_"), f"{prefix}`", limit)

    def counts(self) -> dict[str, int]:
        return dict(self._db.execute("SELECT label, count(*) FROM nodes WHERE user = ? GROUP BY label", (self.number,)))
