"""One user's entities, items, episodes, summaries and profiles, with the look-ups that a search needs."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from hgmem.graph import Link, Node
from hgmem.recall.index.arrays import Column, Table
from hgmem.recall.index.lookups import Multimap, RowOf, hashed
from hgmem.recall.index.packed import Packed
from hgmem.text import words

LABELS = ("Entity", "Event", "Fact", "Preference", "Episode", "Summary", "Profile")

_PERIOD = 32
MOST = 500
_UNFOLLOWED = frozenset(("HAS", "QUOTES", "DRAWS_ON"))
_BATCH, _UNSETTLED, _DECODED = 1000, 50_000, 8000


class _Record(NamedTuple):
    id: str
    label: str
    props: dict[str, Any]
    links: tuple[Link, ...]


class Nodes(Table, Mapping[str, Node]):
    """Nodes by id, decoded when they are first read."""

    def __init__(self) -> None:
        self.row = RowOf()
        self._records: Packed[Any] = Packed(_Record | None)
        self._decoded: dict[int, Node] = {}

    @property
    def nbytes(self) -> int:
        return super().nbytes + 2000 * min(len(self._records), _DECODED)

    def __getitem__(self, id_: str) -> Node:
        return self.at(self.row[id_])

    def __contains__(self, id_: object) -> bool:
        return isinstance(id_, str) and id_ in self.row

    def __iter__(self) -> Iterator[str]:
        return (record.id for record in self._records if record)

    def __len__(self) -> int:
        return len(self.row)

    def at(self, row: int) -> Node:
        if (node := self._decoded.get(row)) is None:
            if len(self._decoded) > _DECODED:
                self._decoded = {}
            node = self._decoded[row] = Node(*self._records[row])
        return node

    def append(self, nodes: list[Node]) -> range:
        """Returns their rows."""
        rows = range(len(self._records), len(self._records) + len(nodes))
        self._records.extend(node[:4] for node in nodes)
        for row, node in zip(rows, nodes, strict=True):
            self.row[node.id] = row
        return rows

    def replace(self, row: int, node: Node | None) -> None:
        if node is None:
            del self.row[self.at(row).id]
        self._records[row] = node and node[:4]
        self._decoded.pop(row, None)


class Knowledge(Table):
    """Nodes by id, by label, by name and by what they link to. A look-up past its limit keeps the newest."""

    def __init__(self) -> None:
        self.nodes, self._filed, self._recency = Nodes(), Multimap(), Column(np.uint64)

    def put(self, nodes: Iterable[Node]) -> int:
        """Returns how many there were."""
        stream, taken = iter(nodes), 0
        while batch := {node.id: node for node in islice(stream, _BATCH)}.values():
            new = []
            for node in batch:
                if (row := self.nodes.row.get(node.id)) < 0:
                    new.append(node)
                else:
                    self._replace(row, node)
            self._recency.extend(np.fromiter(map(_recency, new), np.uint64), len(new))
            for row, node in zip(self.nodes.append(new), new, strict=True):
                for key in _filing(node):
                    self._filed.add(key, row)
            taken += len(batch)
            if taken % _UNSETTLED < len(batch):
                self.settle()
        return taken

    def delete(self, id_: str) -> None:
        if id_ in self.nodes:
            self._replace(self.nodes.row[id_], None)

    def holders(self, type_: str, id_: str, limit: int = MOST) -> list[Node]:
        """The nodes that hold a link of this type to a node."""
        return self._find(type_, id_, limit)

    def named(self, name: str) -> list[Node]:
        """The entities with this name or alias, given as `words.plain` has it."""
        return self._find("name", name)

    def tagged(self, tag: str, limit: int = MOST) -> list[Node]:
        """By `Preference`, `Profile`, `month`, `owner`, `binding` (constraints, instructions) or `corrected`."""
        return self._find("tag", tag, limit)

    def of(self, subject: str, what: str, limit: int = MOST) -> list[Node]:
        """A subject's facts with one predicate or, given "Preference", their preferences."""
        return self._find(f"of:{what}", subject, limit)

    def related(self, entity: str, relationship: str, limit: int = MOST) -> list[Node]:
        """The items that make a relationship of this type, with the entity at either end."""
        return self._find(f"related:{relationship}", entity, limit)

    def count(self, type_: str, id_: str) -> int:
        """How many nodes hold a link of this type to a node."""
        return self._filed.count(f"{type_}\0{id_}")

    def during(self, first: int, last: int) -> list[Node]:
        """The events that began in about these days, given as ordinals, and some that began a little outside them."""
        periods = range(first // _PERIOD - 1, last // _PERIOD + 2)
        return [event for period in periods for event in self._find("period", str(period))]

    def linked(self, node: Node, type_: str) -> list[Node]:
        """The far ends of a node's links, as far as they are known."""
        rows = map(self.nodes.row.get, sorted(node.others(type_)))
        return [self.nodes.at(row) for row in rows if row >= 0]

    def _find(self, kind: str, key: str, limit: int = MOST) -> list[Node]:
        name = f"{kind}\0{key}"
        rows = self._filed.few(name, limit) if limit > 0 else ()
        if rows is None:
            every = self._filed[name]
            rows = every[self._recency.values[every].argpartition(-limit)[-limit:]].tolist()
        return sorted(map(self.nodes.at, rows)) if rows else []  # by id, which comes first

    def _replace(self, row: int, node: Node | None) -> None:
        old, new = _filing(self.nodes.at(row)), _filing(node) if node else set()
        for key in old - new:
            self._filed.remove(key, row)
        for key in new - old:
            self._filed.add(key, row)
        self.nodes.replace(row, node)
        self._recency.values[row] = _recency(node) if node else 0


def _recency(node: Node) -> int:
    """Its day, above a hash that settles ties."""
    when = node.props.get("recorded_at") or node.props.get("start_at")
    return (when.toordinal() if when else 0) << 40 | hashed(node.id) >> 24


def _filing(node: Node) -> set[str]:
    return {f"{kind}\0{key}" for kind, key in _keys(node)}


def _keys(node: Node) -> Iterator[tuple[str, str]]:
    props = node.props
    yield from (("tag", tag) for tag in _tags(node))
    if node.label == "Entity":
        yield from (("name", words.plain(name)) for name in (props.get("name", ""), *props.get("aliases", ())))
    elif node.label == "Event" and (start := props.get("start_at") or props.get("recorded_at")):
        yield "period", str(start.toordinal() // _PERIOD)
    area = props.get("area")
    relationship = props.get("relationship")
    for type_, other, _ in node.links:
        if type_ not in _UNFOLLOWED:
            yield type_, other
        if type_ == "SUBJECT":
            kinds = (node.label, props.get("predicate"), relationship, area and f"area:{area}")
            yield from ((f"of:{kind}", other) for kind in kinds if kind)
        if relationship and type_ in ("SUBJECT", "OBJECT"):
            yield f"related:{relationship}", other


def _tags(node: Node) -> Iterator[str]:
    props = node.props
    yield node.label
    if node.label == "Summary":
        yield props.get("kind", "")
    if props.get("owner"):
        yield "owner"
    if props.get("kind") in ("constraint", "instruction"):
        yield "binding"
    if props.get("correction", "entered") != "entered":
        yield "pinned" if props["correction"] == "pinned" else "withdrawn"
    if "correction" in props or (node.label in ("Fact", "Preference") and not node.others("EVIDENCE")):
        yield "corrected"
