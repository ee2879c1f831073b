"""One user's graph within a transaction.

Every query names its index: on a young database the planner would scan the label, and keep that plan as it grows.
Every answer is one list in one record, since the driver spends more on a record than on a node's values.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import Any, TypeVar

import neo4j

from hgmem import schema
from hgmem.graph import Head, Node, label_of
from hgmem.stores.neo4j import layout
from hgmem.stores.neo4j.connection import Overtaken

T = TypeVar("T")

CHUNK = 2_000
_LAST_REVISION = 2**64 - 1

BY_KEY = """
UNWIND $batch.items AS id
MATCH (n:{label} {{_hgmem: id}}) USING INDEX SEEK n:{label}(_hgmem)
WHERE n.user_id = $user_id
"""
BY_PUT = """
MATCH (n:{label}) USING INDEX SEEK n:{label}(_hgmem_put)
WHERE n._hgmem_put > $after AND n._hgmem_put <= $last
"""
GET = BY_KEY + "RETURN collect({columns})"
KNOWN = BY_KEY + "RETURN collect(id)"
HOLDERS = (
    BY_KEY
    + """
WITH DISTINCT n
MATCH (n)-[link:{types}]-(holder)
WITH DISTINCT holder._hgmem AS id WHERE id STARTS WITH $prefix
RETURN collect(id)
"""
)
GROUP = """
UNWIND $batch.items AS key
MATCH (n:{label} {{_hgmem_group: key}}) USING INDEX SEEK n:{label}(_hgmem_group)
RETURN collect({columns})
"""
SHELF = """
MATCH (n:{label}) USING INDEX SEEK n:{label}(_hgmem_shelf)
WHERE n._hgmem_shelf STARTS WITH $prefix
WITH n ORDER BY n._hgmem_shelf LIMIT $limit
RETURN collect({columns})
"""
PAGE = """
MATCH (n:{label}) USING INDEX SEEK n:{label}(user_id, _hgmem)
WHERE n.user_id = $user_id AND n._hgmem > $after
WITH n ORDER BY n.user_id, n._hgmem LIMIT $limit
RETURN collect({columns})
"""
SINCE = BY_PUT + "RETURN collect(n._hgmem)"
COUNT = BY_PUT + "RETURN count(n)"


@cache
def render(template: str, label: str, types: str = "") -> str:
    return template.format(label=label, columns=layout.columns(label), types=types)


def chunks(items: Sequence[T]) -> Iterator[Sequence[T]]:
    return (items[start : start + CHUNK] for start in range(0, len(items), CHUNK))


def batch(items: Sequence[Any]) -> dict[str, Any]:
    """A list as a parameter. Were it bare, Neo4j would plan the query again for each order of its size."""
    return {"items": items}


def by_label(ids: Iterable[str]) -> Iterator[tuple[str, Sequence[str]]]:
    """Each id once, in chunks of one label."""
    lists = defaultdict(list)
    for id_ in dict.fromkeys(ids):
        if id_.isascii() and (label := label_of(id_)):
            lists[label].append(id_)
    return ((label, chunk) for label, found in lists.items() for chunk in chunks(found))


def put_range(user_id: str, since: int = 0) -> dict[str, str]:
    """The parameters of `BY_PUT`."""
    return {"after": layout.put_key(user_id, since), "last": layout.put_key(user_id, _LAST_REVISION)}


@cache
def _held_types(holder: str, other: str) -> str:
    """The relationship types by which one label holds links to another, as Cypher."""
    return "|".join(
        name
        for name, spec in schema.RELATIONSHIPS.items()
        if ([other, holder] if name in schema.HELD_BY_END else [holder, other]) in spec["pairs"]
    )


class Neo4jView:
    """Implements `graph.View`."""

    def __init__(
        self, tx: neo4j.ManagedTransaction, user_id: str, head: Head, counts: dict[str, int] | None = None
    ) -> None:
        self._tx = tx
        self._user_id = user_id
        self.head = head
        self._counts = counts

    def get(self, ids: Iterable[str]) -> dict[str, Node]:
        return {node.id: node for label, chunk in by_label(ids) for node in self._nodes(GET, label, batch=batch(chunk))}

    def known(self, ids: Iterable[str]) -> set[str]:
        return {id_ for label, chunk in by_label(ids) for id_ in self._list(render(KNOWN, label), batch=batch(chunk))}

    def group(self, labels: Sequence[str], keys: Iterable[str]) -> list[Node]:
        hashed = [layout.group_key(self._user_id, key) for key in dict.fromkeys(keys)]
        return [
            node
            for label in dict.fromkeys(labels)
            for chunk in chunks(hashed)
            for node in self._nodes(GROUP, label, batch=batch(chunk))
        ]

    def shelf(self, labels: Sequence[str], key: str, limit: int) -> list[Node]:
        prefix = layout.shelf_prefix(self._user_id, key)
        nodes = [
            node for label in dict.fromkeys(labels) for node in self._nodes(SHELF, label, prefix=prefix, limit=limit)
        ]
        return sorted(nodes, key=lambda node: (-node.rank, node.id))[:limit]

    def holders(self, label: str, ids: Iterable[str]) -> list[Node]:
        wanted = set(ids)
        prefix = schema.LABELS[label]["prefix"]
        neighbours: list[str] = []
        for other, chunk in by_label(wanted):
            if types := _held_types(label, other):
                neighbours += self._list(render(HOLDERS, other, types), batch=batch(chunk), prefix=prefix)
        # A neighbour may be at the other end of such a link, or be joined by a relationship that a user added.
        return [node for node in self.get(neighbours).values() if any(link.other in wanted for link in node.links)]

    def scan(self, label: str, since: int = 0) -> Iterator[Node]:
        for chunk in chunks(self._list(render(SINCE, label), **put_range(self._user_id, since))):
            yield from self._nodes(GET, label, batch=batch(chunk))

    def page(self, label: str, after: str, limit: int) -> list[Node]:
        return self._nodes(PAGE, label, after=after, limit=limit)

    def counts(self) -> dict[str, int]:
        if not self.head.revision:
            return {}
        if self._counts is not None:
            return dict(self._counts)
        # Format 1 kept no counts. They are stored from the user's next commit on.
        found = {label: self._one(render(COUNT, label), **put_range(self._user_id)) for label in schema.LABELS}
        return {label: count for label, count in sorted(found.items()) if count}

    def _one(self, query: str, **parameters: Any) -> Any:
        return self._tx.run(query, parameters, user_id=self._user_id).single(strict=True)[0]

    def _list(self, query: str, **parameters: Any) -> list[Any]:
        # With no head the user has nothing, or is being dropped and must already look empty.
        return self._one(query, **parameters) if self.head.revision else []

    def _nodes(self, template: str, label: str, **parameters: Any) -> list[Node]:
        rows = self._list(render(template, label), **parameters)
        if any(row[-1] is None for row in rows):
            raise Overtaken
        return [layout.from_row(label, row) for row in rows]
