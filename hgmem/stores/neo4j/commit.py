"""Writes a change's nodes and relationships, in chunks within one transaction."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime
from functools import cache
from typing import Any

import neo4j

from hgmem import schema
from hgmem.errors import StoreError
from hgmem.graph import Change, Link, Node, Relationship
from hgmem.stores.neo4j import layout
from hgmem.stores.neo4j.view import BY_KEY, batch, by_label, chunks, render

MAX_DIMENSIONS = 4096  # of Neo4j's vector index

# Nodes are found by key once. After that their element ids, which need no index, serve for the whole transaction.
LOCATE = BY_KEY + "RETURN collect([id, elementId(n)])"
FIND = BY_KEY + "RETURN collect([elementId(n), {columns}])"
SET_METADATA = "UNWIND $batch.items AS row MATCH (n) WHERE elementId(n) = row[0] SET n += row[1]"
DELETE = "UNWIND $batch.items AS element MATCH (n) WHERE elementId(n) = element DETACH DELETE n"
# The procedure stores 32-bit floats, where SET would store 64.
EMBED = """
UNWIND $batch.items AS row
MATCH (n) WHERE elementId(n) = row[0]
CALL db.create.setNodeVectorProperty(n, 'embedding', row[1])
"""
UNEMBED = "UNWIND $batch.items AS element MATCH (n) WHERE elementId(n) = element REMOVE n.embedding"
LINK = """
UNWIND $batch.items AS row
MATCH (holder) WHERE elementId(holder) = row[0]
MATCH (other) WHERE elementId(other) = row[1]
CREATE (holder){arrow}(other)
"""
# The WITH keeps the planner from starting at the other node, which may have a hundred thousand relationships.
UNLINK = """
UNWIND $batch.items AS row
MATCH (holder) WHERE elementId(holder) = row[0]
MATCH (holder){arrow}(other)
WITH row, link, other WHERE elementId(other) = row[1] AND coalesce(link.text, '') = coalesce(row[2], '')
DELETE link
"""
STATE = """
UNWIND $batch.items AS row
MATCH (subject) WHERE elementId(subject) = row.start
MATCH (object) WHERE elementId(object) = row.end
CREATE (subject)-[:`{type}` {{
    item: row.item, role: row.role, valid_at: datetime(row.valid_at), invalid_at: datetime(row.invalid_at)
}}]->(object)
"""
# From the object, since the subject is mostly the owner, who has the most relationships of every type.
UNSTATE = """
UNWIND $batch.items AS row
MATCH (object) WHERE elementId(object) = row.end
MATCH (object)<-[stated:`{type}`]-() WHERE stated.item = row.item
DELETE stated
"""


@cache
def _create(label: str) -> str:
    cells = ", ".join(f"{name}: {cell}" for name, cell in layout.assignments(label).items())
    return f"UNWIND $batch.items AS row CREATE (n:{label} {{{cells}}}) RETURN collect([row[0], elementId(n)])"


@cache
def _replace(label: str) -> str:
    """Sets only hgmem's properties, so that those a user added stay."""
    cells = ", ".join(f"{name}: {cell}" for name, cell in layout.assignments(label).items())
    return f"UNWIND $batch.items AS row MATCH (n) WHERE elementId(n) = row[-1] SET n += {{{cells}}}"


def _arrow(type_: str, properties: str = "") -> str:
    if type_ not in schema.RELATIONSHIPS:
        raise ValueError(f"{type_!r} is not a relationship of the schema")
    return f"<-[link:{type_}{properties}]-" if type_ in schema.HELD_BY_END else f"-[link:{type_}{properties}]->"


_NOTHING = Node("", "", {})


class Commit:
    """Applies one change, but for its head."""

    def __init__(self, tx: neo4j.ManagedTransaction, user_id: str, user_element: str, change: Change) -> None:
        self._tx = tx
        self._user_id = user_id
        self._change = change
        self._put = {node.id: node for node in change.put}
        # The User node exists from the moment it is locked, before it has its key.
        self._elements = {node.id: user_element for node in change.put if node.label == "User"}
        self._stored: dict[str, Node] = {}

    def apply(self) -> None:
        doomed = [id_ for id_ in self._change.delete if id_ not in self._put]
        self._find([*self._put, *doomed])
        removed, added = self._link_changes()
        unstated, stated = self._relationship_changes()
        self._locate(
            [link.other for _, link in (*removed, *added)]
            + [id_ for each in (*unstated, *stated) for id_ in (each.start, each.end)]
        )

        self._state(unstated, UNSTATE)
        self._relate(removed, UNLINK, "")
        self._run(DELETE, [self._elements.pop(id_) for id_ in dict.fromkeys(doomed) if id_ in self._elements])
        self._write_nodes()
        self._embed(node for node in self._put.values() if node.vector != self._stored.get(node.id, _NOTHING).vector)
        self._relate(added, LINK, " {text: row[2]}")
        self._state(stated, STATE)
        self._set_metadata()

    def counts(self, before: dict[str, int]) -> dict[str, int]:
        """How many nodes each label has, once the change is applied."""
        counts = Counter(before)
        counts.update(node.label for node in self._put.values())
        return counts - Counter(node.label for node in self._stored.values())

    def _run(self, query: str, rows: Sequence[Any]) -> None:
        for chunk in chunks(rows):
            self._tx.run(query, batch=batch(chunk), user_id=self._user_id).consume()

    def _find(self, ids: Iterable[str]) -> None:
        for label, chunk in by_label(ids):
            (rows,) = self._tx.run(render(FIND, label), batch=batch(chunk), user_id=self._user_id).single(strict=True)
            for element, row in rows:
                node = layout.from_row(label, row)
                self._elements[node.id], self._stored[node.id] = element, node

    def _locate(self, ids: Iterable[str]) -> None:
        for label, chunk in by_label(id_ for id_ in ids if id_ not in self._put and id_ not in self._elements):
            (rows,) = self._tx.run(render(LOCATE, label), batch=batch(chunk), user_id=self._user_id).single(strict=True)
            self._elements.update(rows)

    def _relationship_changes(self) -> tuple[list[Relationship], list[Relationship]]:
        """The typed relationships to remove and to add."""
        old = {id_: found for id_, node in self._stored.items() if (found := node.relationship())}
        new = {id_: found for id_, node in self._put.items() if (found := node.relationship())}
        return (
            [found for id_, found in old.items() if new.get(id_) != found],
            [found for id_, found in new.items() if old.get(id_) != found],
        )

    def _state(self, relationships: list[Relationship], template: str) -> None:
        tables = defaultdict(list)
        for start, type_, end, props in relationships:
            if start in self._elements and end in self._elements:
                row = {name: each.isoformat() if isinstance(each, datetime) else each for name, each in props.items()}
                tables[type_].append(row | {"start": self._elements[start], "end": self._elements[end]})
        for type_, rows in tables.items():
            if not type_.isidentifier():
                raise StoreError(f"{type_!r} cannot name a relationship type. Use letters, digits and underscores.")
            self._run(template.format(type=type_), rows)

    def _set_metadata(self) -> None:
        rows = []
        for id_, node in self._put.items():
            old, new = layout.metadata(self._stored.get(id_, _NOTHING)), layout.metadata(node)
            if old or new:
                rows.append([self._elements[id_], dict.fromkeys(old) | new])  # null removes a property
        self._run(SET_METADATA, rows)

    def _link_changes(self) -> tuple[list[tuple[str, Link]], list[tuple[str, Link]]]:
        """The (holder, link) pairs to remove and to add. Removing one takes all its copies."""
        removed: list[tuple[str, Link]] = []
        added: list[tuple[str, Link]] = []
        for id_, node in self._put.items():
            before = self._stored.get(id_, _NOTHING).links
            if not before:
                added.extend((id_, link) for link in node.links)
            elif before != node.links:
                old, new = Counter(before), Counter(node.links)
                removed.extend((id_, link) for link in old if old[link] != new[link])
                added.extend((id_, link) for link in node.links if old[link] != new[link])
        return removed, added

    def _write_nodes(self) -> None:
        put = layout.put_key(self._user_id, self._change.head.revision)
        for label, ids in by_label(self._put):
            new, old = [], []
            for id_ in ids:
                row = layout.to_row(self._put[id_], self._user_id, put)
                if id_ in self._elements:
                    old.append([*row, self._elements[id_]])
                else:
                    new.append(row)
            self._run(_replace(label), old)
            if new:
                (created,) = self._tx.run(_create(label), batch=batch(new), user_id=self._user_id).single(strict=True)
                self._elements.update(created)

    def _embed(self, nodes: Iterable[Node]) -> None:
        import numpy as np

        for chunk in chunks(list(nodes)):
            rows, cleared = [], []
            for node in chunk:
                vector = np.frombuffer(node.vector, "<f2", len(node.vector) // 2)
                if vector.any() and np.isfinite(vector).all() and len(vector) <= MAX_DIMENSIONS:
                    rows.append([self._elements[node.id], vector.tolist()])
                else:
                    cleared.append(self._elements[node.id])
            self._run(EMBED, rows)
            self._run(UNEMBED, cleared)

    def _relate(self, links: list[tuple[str, Link]], template: str, properties: str) -> None:
        tables = defaultdict(list)
        for holder, (type_, other, text) in links:
            if other in self._elements:  # somebody may have deleted it by hand
                tables[type_].append([self._elements[holder], self._elements[other], text or None])
        for type_, rows in tables.items():
            self._run(template.format(arrow=_arrow(type_, properties)), rows)
