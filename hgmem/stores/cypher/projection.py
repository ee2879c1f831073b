"""A read-only copy of some users' graphs in KGLite, which answers Cypher where the store cannot or may not."""

from __future__ import annotations

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import Any, NamedTuple

from hgmem import schema
from hgmem.errors import QueryError
from hgmem.graph import META, Head, Relationship, View, label_of
from hgmem.stores.cypher import values

_COLUMN_TYPES = {"datetime": "zoneddatetime"}
# KGLite holds every intermediate row in memory, so a time limit alone would let a cross product exhaust it.
_MAX_WORK = 2_000_000


class Extract(NamedTuple):
    """The public part of one user's graph."""

    head: Head
    nodes: dict[str, list[dict[str, Any]]]
    edges: list[Relationship]


def extract(user_id: str, view: View) -> Extract:
    found = Extract(view.head, {}, [])
    for label in schema.LABELS:
        rows = found.nodes[label] = []
        for node in view.scan(label):
            rows.append({**node.props, "id": node.id, "user_id": user_id})
            found.edges.extend(Relationship(*edge, {"text": text} if text else {}) for *edge, text in node.edges())
            found.edges.extend(filter(None, [node.relationship()]))
    return found


class Projection:
    """Lives in the child process of `host`."""

    def __init__(self, extracts: Iterable[Extract]) -> None:
        import kglite

        kglite.set_query_warning_policy("silent")
        self._graph = kglite.KnowledgeGraph()
        extracts = list(extracts)
        self._ids: list[str] = []  # by KGLite's own node number
        for label in schema.LABELS:
            self._add_nodes(label, [row for each in extracts for row in each.nodes[label]])
        self._add_edges(edge for each in extracts for edge in each.edges)
        self._graph.read_only(True)

    def _add_nodes(self, label: str, rows: list[dict[str, Any]]) -> None:
        import pandas as pd

        if not rows:
            return
        # Without a `title` column KGLite makes one up from the id, and answers `n.name` with it.
        types = {"id": "string", "user_id": "string", "title": "string"}
        for name, spec in schema.LABELS[label]["properties"].items():
            types[name] = _COLUMN_TYPES.get(spec["type"], spec["type"])
        types |= {name: "any" for row in rows for name in row if name.startswith(META)}
        rows.sort(key=lambda row: row["id"])  # so that unordered results do not depend on the store
        frame = pd.DataFrame({name: [row.get(name) for row in rows] for name in types}, dtype=object)
        self._graph.add_nodes(frame, label, "id", column_types={k: v for k, v in types.items() if v != "any"})
        self._ids.extend(row["id"] for row in rows)

    def _add_edges(self, edges: Iterable[Relationship]) -> None:
        import pandas as pd

        # A read of a server may see half of a later commit, and KGLite would invent the missing ends.
        present = set(self._ids)
        tables = defaultdict(list)
        for start, type_, end, props in sorted(edges, key=lambda edge: edge[:3]):
            if start in present and end in present:
                tables[type_, label_of(start), label_of(end)].append({"start": start, "end": end, **props})
        for (type_, start, end), rows in tables.items():
            names = dict.fromkeys(name for row in rows for name in row)
            frame = pd.DataFrame({name: [row.get(name) for row in rows] for name in names}, dtype=object)
            types = {name: "zoneddatetime" if name.endswith("_at") else "string" for name in names}
            self._graph.add_relationships(frame, type_, start, "start", end, "end", column_types=types)

    def cypher(self, query: str, parameters: Mapping[str, Any], timeout: float, max_rows: int) -> values.Table:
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
            raise values.too_slow(timeout) from None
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
                0 <= min(start, end) <= max(start, end) < len(self._ids)
            ):
                return values.relationship(type_, self._ids[start], self._ids[end], self._plain(found))
            case {"nodes": [{"labels": _}, *rest], "relationships": list(steps)} if len(rest) == len(steps):
                return values.path(self._plain(value["nodes"]), self._plain(steps))
            case {"months": int(months), "days": int(days), "seconds": int(seconds), **other} if other.keys() <= {
                "nanoseconds"
            }:
                return values.duration(months, days, seconds, other.get("nanoseconds", 0))
        return {key: self._plain(item) for key, item in value.items()}
