"""A read-only copy of some users' graphs in KGLite, which answers Cypher where the store cannot or may not."""

from __future__ import annotations

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from hgmem import schema
from hgmem.errors import QueryError
from hgmem.graph import META, Relationship, View, label_of
from hgmem.stores.cypher import values
from hgmem.stores.cypher.needs import STATED, Needs

_COLUMN_TYPES = {"datetime": "zoneddatetime"}
# KGLite holds every intermediate row in memory, so a time limit alone would let a cross product exhaust it.
_MAX_WORK = 2_000_000

_NODES = "UNWIND $rows AS row MATCH (n:{label} {{id: row}}) "
_NUMBERS = _NODES + "RETURN n"
_SET = "UNWIND $rows AS row MATCH (n:{label} {{id: row.id}}) SET n += row.props"
_DELETE = _NODES + "DETACH DELETE n"
_UNLINK = _NODES + "MATCH (n){arrow}() DELETE link"
# From the object, since the subject is mostly the owner, who has the most relationships.
_UNSTATE = """
UNWIND $rows AS row MATCH (n:Entity {id: row.b}) MATCH (n)<-[stated]-() WHERE stated.item = row.item DELETE stated
"""
_RELATE = """
UNWIND $rows AS row MATCH (a:{start} {{id: row.a}}) MATCH (b:{end} {{id: row.b}})
CREATE (a)-[r:`{type}`]->(b) SET r += row.props
"""


class Extract(NamedTuple):
    """Some of the public part of what has changed in one user's graph since some revision."""

    nodes: dict[str, list[dict[str, Any]]]
    edges: list[Relationship]
    deleted: list[str]
    rewritten: list[str]
    """The items whose relationships may have changed, whether or not they are among the nodes."""


def extract(user_id: str, since: int, needs: Needs, view: View) -> Extract:
    found = Extract({}, [], [id_ for revision, id_ in view.head.deleted if 0 < since < revision], [])
    for label in needs.sources:
        rows = found.nodes[label] = []
        for node in view.scan(label, since):
            if label in needs.labels:
                rows.append({**node.props, "id": node.id, "user_id": user_id})
            for start, type_, end, text in node.edges() if needs.kinds - {STATED} else ():
                if (label_of(start), type_, label_of(end)) in needs.kinds:
                    found.edges.append(Relationship(start, type_, end, {"text": text} if text else {}))
            if STATED in needs.kinds and label in schema.ITEMS:
                found.edges.extend(filter(None, [node.relationship()]))
                found.rewritten.extend([node.id] if since else [])
    return found


def _held_by(label: str) -> Iterator[str]:
    """The patterns of the links that a node of this label holds."""
    for name, spec in schema.RELATIONSHIPS.items():
        at_end = name in schema.HELD_BY_END
        if any(pair[at_end] == label for pair in spec["pairs"]):
            yield f"<-[link:{name}]-" if at_end else f"-[link:{name}]->"


class Projection:
    """Lives in a child process. See `host`."""

    def __init__(self) -> None:
        import kglite

        kglite.set_query_warning_policy("silent")
        self._graph = kglite.KnowledgeGraph()
        self._graph.set_auto_vacuum(None)  # it would number the nodes anew
        self._ids: dict[int, str] = {}  # by KGLite's own node number
        self._gaps = False  # whether a node was ever deleted, whose number is then used again
        self._present: set[str] = set()
        self._objects: dict[str, str] = {}  # where each item's typed relationship ends
        self._graph.read_only(True)

    def apply(self, extracts: Sequence[Extract], first: bool) -> None:
        """Take in some changes, or the `first` of some labels and kinds, at a cost that depends only on their size."""
        nodes = {label: [row for each in extracts for row in each.nodes.get(label, ())] for label in schema.QUERYABLE}
        put = {row["id"] for rows in nodes.values() for row in rows}
        deleted = {id_ for each in extracts for id_ in each.deleted} - put
        self._graph.read_only(False)
        unstated = deleted.union(*(each.rewritten for each in extracts))
        self._run(_UNSTATE, [{"item": id_, "b": self._objects.pop(id_)} for id_ in unstated if id_ in self._objects])
        self._remove(put & self._present, deleted & self._present)
        for label, rows in nodes.items():
            if rows:
                self._put_nodes(label, rows, first)
        self._present |= put

        tables = defaultdict(list)
        for edge in sorted((edge for each in extracts for edge in each.edges), key=lambda edge: edge[:3]):
            # A read of a server may see half of a later commit, and KGLite would invent the missing ends.
            if edge.start in self._present and edge.end in self._present:
                tables[edge.type, label_of(edge.start), label_of(edge.end)].append(edge)
                if "item" in edge.props:
                    self._objects[edge.props["item"]] = edge.end
        for kind, edges in tables.items():
            (self._load_edges if first else self._add_edges)(*kind, edges)
        self._graph.read_only(True)

    def _remove(self, replaced: set[str], deleted: set[str]) -> None:
        """A replaced node stays, with the links that others hold to it, and loses its own."""
        self._gaps |= bool(deleted)
        for label in schema.QUERYABLE:
            self._run(_DELETE.format(label=label), [id_ for id_ in deleted if label_of(id_) == label])
            holders = [id_ for id_ in replaced if label_of(id_) == label]
            for arrow in _held_by(label):
                self._run(_UNLINK.format(label=label, arrow=arrow), holders)
        self._present -= deleted

    def _put_nodes(self, label: str, rows: list[dict[str, Any]], first: bool) -> None:
        import pandas as pd

        # Without a `title` column KGLite makes one up from the id, and answers `n.name` with it.
        types = {"id": "string", "user_id": "string", "title": "string"}
        for name, spec in schema.LABELS[label]["properties"].items():
            types[name] = _COLUMN_TYPES.get(spec["type"], spec["type"])
        rows.sort(key=lambda row: row["id"])  # so that unordered results do not depend on the store
        frame = pd.DataFrame({name: [row.get(name) for row in rows] for name in types}, dtype=object)
        self._graph.add_nodes(frame, label, "id", column_types=types, conflict_handling="replace")
        # A column has one type, and one key of metadata may have several.
        given = [(row["id"], {name: row[name] for name in row if name.startswith(META)}) for row in rows]
        self._run(_SET.format(label=label), [{"id": id_, "props": props} for id_, props in given if props])

        new = [row["id"] for row in rows if row["id"] not in self._present]
        if first and not self._gaps:
            self._ids.update(enumerate(new, len(self._ids)))
        else:
            found = self._run(_NUMBERS.format(label=label), new)
            self._ids.update((row["n"]["id"], row["n"]["properties"]["id"]) for row in found)

    def _load_edges(self, type_: str, start: str, end: str, edges: list[Relationship]) -> None:
        import pandas as pd

        rows = [{"start": edge.start, "end": edge.end, **edge.props} for edge in edges]
        names = dict.fromkeys(name for row in rows for name in row)
        frame = pd.DataFrame({name: [row.get(name) for row in rows] for name in names}, dtype=object)
        types = {name: "zoneddatetime" if name.endswith("_at") else "string" for name in names}
        self._graph.add_relationships(frame, type_, start, "start", end, "end", column_types=types)

    def _add_edges(self, type_: str, start: str, end: str, edges: list[Relationship]) -> None:
        """Slower than loading, but a second load would merge the relationships between the same two nodes."""
        rows = [{"a": edge.start, "b": edge.end, "props": edge.props} for edge in edges]
        self._run(_RELATE.format(type=type_.replace("`", "``"), start=start, end=end), rows)

    def _run(self, query: str, rows: list[Any]) -> list[dict[str, Any]]:
        if not rows:
            return []
        result: Any = self._graph.cypher(query, params={"rows": rows}, timeout_ms=0, max_work_units=2**60)
        return list(result.to_list())

    def cypher(self, query: str, parameters: Mapping[str, Any], timeout: float, max_rows: int) -> values.Table:
        """Raises TimeoutError at the time limit, and `QueryError` for all else."""
        import kglite

        try:
            result = self._graph.cypher(
                query,
                params=dict(parameters),
                timeout_ms=math.ceil(timeout * 1000),
                row_limit=max_rows + 1,
                max_work_units=max(_MAX_WORK, 20 * len(self._ids), max_rows),
                hide_structural_keys=True,
            )
            if not isinstance(result, kglite.ResultView):
                raise QueryError("FORMAT is not Cypher. Leave it out, and convert the table that comes back.")
            if len(result) > max_rows:
                raise values.too_many_rows(max_rows)
            columns = list(result.columns)
            rows = [[self._plain(row[name]) for name in columns] for row in result.to_list()]
            # KGLite leaves the closing backtick on the column of a quoted variable.
            return values.Table([re.sub(r"^([^`]+)`$", r"\1", name) for name in columns], rows)
        except kglite.CypherTimeoutError:
            raise TimeoutError from None
        except kglite.ReadOnlyError:
            raise QueryError("The query writes, and queries are read-only.") from None
        except (kglite.KgError, ValueError, OverflowError) as error:
            if re.search("max_work_units|work budget", str(error)):
                raise QueryError(
                    "The query passed its limit of intermediate rows. Narrow its patterns, or connect them."
                ) from None
            if re.search("no (FULLTEXT|VECTOR) index", str(error)):
                raise QueryError(
                    "The full-text and vector indexes exist only on Neo4j, for a query with no user. Use `search`."
                ) from None
            raise QueryError(str(error)) from None

    def _plain(self, value: Any) -> Any:
        if isinstance(value, datetime):
            return values.utc(value)
        if isinstance(value, list):
            return [self._plain(item) for item in value]
        if not isinstance(value, dict):
            return value
        # KGLite returns graph values as dicts, which only their shape tells from a query's own maps.
        match value:
            case {"id": int(), "labels": [str(label)], "properties": dict(found)} if len(value) == 3:
                return {
                    name: self._plain(found[name])
                    for name in (*values.public(label), *sorted(key for key in found if key.startswith(META)))
                    if found.get(name) is not None
                }
            case {"id": int(), "start": int(start), "end": int(end), "type": str(type_), "properties": dict(found)} if (
                start in self._ids and end in self._ids
            ):
                return values.relationship(type_, self._ids[start], self._ids[end], self._plain(found))
            case {"nodes": [{"labels": _}, *rest], "relationships": list(steps)} if len(rest) == len(steps):
                return values.path(self._plain(value["nodes"]), self._plain(steps))
            case {"months": int(months), "days": int(days), "seconds": int(seconds), **other} if other.keys() <= {
                "nanoseconds"
            }:
                return values.duration(months, days, seconds, other.get("nanoseconds", 0))
        return {key: self._plain(item) for key, item in value.items()}
