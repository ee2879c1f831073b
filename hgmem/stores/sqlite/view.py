"""Reading one user's nodes. Each query names its index, lest SQLite choose one that lists all of the user's."""

from __future__ import annotations

import json
import sqlite3
from collections.abc import Iterable, Iterator, Sequence

import msgspec

from hgmem import schema
from hgmem.graph import Head, Node
from hgmem.stores.sqlite.rows import COLUMNS, from_row, link_key

_EACH = "(SELECT value FROM json_each(?))"
BY_ID = f"FROM nodes INDEXED BY nodes_by_id WHERE user = ? AND id IN {_EACH}"
_GROUP = f"FROM nodes INDEXED BY nodes_by_group WHERE user = ? AND grp != '' AND grp IN {_EACH} AND label IN {_EACH}"
_SHELF = f"""
FROM nodes INDEXED BY nodes_by_shelf WHERE user = ? AND shelf != '' AND shelf = ? AND label IN {_EACH}
ORDER BY rank DESC, id LIMIT ?
"""
_HOLDERS = f"FROM nodes NOT INDEXED WHERE n IN (SELECT holder FROM holders WHERE user = ? AND key IN {_EACH})"
_SINCE = "FROM nodes INDEXED BY nodes_by_revision WHERE user = ? AND label = ? AND revision > ?"
_PAGE = "FROM nodes INDEXED BY nodes_by_id WHERE user = ? AND id > ? AND id < ? ORDER BY id LIMIT ?"

decode_head = msgspec.json.Decoder(Head).decode


def each(values: Iterable[str | int]) -> str:
    """Any number of values as one parameter."""
    return json.dumps(list(values))


class SqliteView:
    """A `View` within one transaction."""

    def __init__(self, db: sqlite3.Connection, user_id: str) -> None:
        self._db = db
        row = db.execute("SELECT n, head, counts FROM users WHERE id = ?", (user_id,)).fetchone()
        self.number: int | None = row[0] if row else None
        self.head: Head = decode_head(row[1]) if row else Head()
        self._counts: str = row[2] if row else "{}"

    def _nodes(self, source: str, *values: object) -> Iterator[Node]:
        return map(from_row, self._db.execute(f"SELECT {COLUMNS} {source}", (self.number, *values)))

    def get(self, ids: Iterable[str]) -> dict[str, Node]:
        return {node.id: node for node in self._nodes(BY_ID, each(ids))}

    def known(self, ids: Iterable[str]) -> set[str]:
        return {id_ for (id_,) in self._db.execute(f"SELECT id {BY_ID}", (self.number, each(ids)))}

    def group(self, labels: Sequence[str], keys: Iterable[str]) -> list[Node]:
        return list(self._nodes(_GROUP, each(keys), each(labels)))

    def shelf(self, labels: Sequence[str], key: str, limit: int) -> list[Node]:
        return list(self._nodes(_SHELF, key, each(labels), limit))

    def holders(self, label: str, ids: Iterable[str]) -> list[Node]:
        wanted = set(ids)
        found = self._nodes(_HOLDERS, each(link_key(label, id_) for id_ in wanted))
        return [node for node in found if node.label == label and any(link.other in wanted for link in node.links)]

    def scan(self, label: str, since: int = 0) -> Iterator[Node]:
        return self._nodes(_SINCE, label, since)

    def page(self, label: str, after: str, limit: int) -> list[Node]:
        prefix = schema.LABELS[label]["prefix"]
        return list(self._nodes(_PAGE, max(after, f"{prefix}_"), f"{prefix}`", limit))  # ` sorts just after _

    def counts(self) -> dict[str, int]:
        return dict(sorted(json.loads(self._counts).items()))
