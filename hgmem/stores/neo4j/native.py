"""Runs a user's Cypher on the server, and gives its values the types that a projection's have."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Any

import neo4j
from neo4j import exceptions, graph, spatial, time

from hgmem.errors import QueryError
from hgmem.stores.cypher import values
from hgmem.stores.neo4j.connection import Connection, is_out_of_memory
from hgmem.stores.neo4j.layout import KEY

IDS = "UNWIND $elements AS element MATCH (n) WHERE elementId(n) = element RETURN element, n.id"


def run(
    connection: Connection, query: str, parameters: Mapping[str, Any], timeout: float, max_rows: int
) -> values.Table:
    def work(tx: neo4j.ManagedTransaction) -> values.Table:
        try:
            result = tx.run(query, dict(parameters))
            columns = list(result.keys())
            records = list(islice(result, max_rows + 1))
            if len(records) > max_rows:
                raise values.too_many_rows(max_rows)
            # A relationship comes with only the element ids of its nodes.
            ends = list(set(_ends(records)))
            ids = dict(tx.run(IDS, elements=ends).values()) if ends else {}
            return values.Table(columns, [[_plain(value, ids) for value in record] for record in records])
        except exceptions.Neo4jError as error:
            code = error.code or ""
            if "TransactionTimedOut" in code:
                raise values.too_slow(timeout) from None
            if is_out_of_memory(error):
                raise QueryError("The query passed the server's memory limit. Narrow its patterns.") from None
            if error.is_retryable():
                raise
            raise QueryError(error.message) from None
        except (ValueError, OverflowError) as error:
            raise QueryError(f"The query gave a value that Python cannot hold: {error}.") from None

    with connection.session() as session:
        return session.execute_read(neo4j.unit_of_work(timeout=timeout)(work))


def _ends(value: Any) -> Iterator[str]:
    if isinstance(value, graph.Relationship):
        yield from (node.element_id for node in value.nodes if node is not None)
    elif isinstance(value, list | neo4j.Record | graph.Path | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _ends(item)


def _plain(value: Any, ids: Mapping[str, Any]) -> Any:
    match value:
        case str() | int() | float() | None:
            return value
        case list():
            return [_plain(item, ids) for item in value]
        case graph.Node() | dict():
            hidden = (KEY, "embedding") if KEY in value else (KEY,)
            return {name: _plain(item, ids) for name, item in value.items() if not name.startswith(hidden)}
        case graph.Relationship():
            start, end = (ids.get(node.element_id) for node in value.nodes if node is not None)
            return values.relationship(value.type, start, end, _plain(dict(value), ids))
        case graph.Path():
            return values.path(_plain(list(value.nodes), ids), _plain(list(value.relationships), ids))
        case time.DateTime():
            return values.utc(value.to_native())
        case time.Date() | time.Time():
            return value.to_native()
        case time.Duration():
            return values.duration(value.months, value.days, value.seconds, value.nanoseconds)
        case spatial.Point():
            axes = ("longitude", "latitude", "height") if isinstance(value, spatial.WGS84Point) else "xyz"
            return dict(zip(axes, value, strict=False))
    return value
