"""Runs a user's Cypher on the server, and gives its values the types that a projection's have."""

from __future__ import annotations

import threading
from collections.abc import Iterator, Mapping
from concurrent.futures import Future
from contextlib import contextmanager
from itertools import islice
from typing import Any

import neo4j
from neo4j import exceptions, graph, spatial, time, vector

from hgmem.errors import QueryError
from hgmem.graph import label_of
from hgmem.stores.cypher import values
from hgmem.stores.neo4j.connection import Connection, is_out_of_memory
from hgmem.stores.neo4j.layout import KEY

IDS = "UNWIND $elements AS element MATCH (n) WHERE elementId(n) = element RETURN element, n.id"


def run(
    connection: Connection, query: str, parameters: Mapping[str, Any], timeout: float, max_rows: int
) -> values.Table:
    """The server heeds its time limit between rows, not while it plans or works out one expression.

    So the query runs in a thread that the caller can leave behind.
    """
    answer: Future[values.Table] = Future()
    begun = threading.Event()

    @neo4j.unit_of_work(timeout=timeout)
    def work(tx: neo4j.ManagedTransaction) -> values.Table:
        begun.set()
        with _as_query_errors(timeout):
            return _fetch(tx, query, parameters, max_rows)

    def ask() -> None:
        try:
            with connection.session() as session:
                answer.set_result(session.execute_read(work))
        except Exception as error:
            answer.set_exception(error)
        finally:
            begun.set()

    threading.Thread(target=ask, name="hgmem-cypher", daemon=True).start()
    begun.wait()  # waiting for a connection is not the query's time
    try:
        return answer.result(timeout)
    except TimeoutError:
        raise values.too_slow(timeout) from None


def _fetch(tx: neo4j.ManagedTransaction, query: str, parameters: Mapping[str, Any], max_rows: int) -> values.Table:
    result = tx.run(query, dict(parameters))
    records = list(islice(result, max_rows + 1))
    if len(records) > max_rows:
        raise values.too_many_rows(max_rows)
    # A relationship comes with only the element ids of its nodes.
    ends = list(set(_ends(records)))
    ids = dict(tx.run(IDS, elements=ends).values()) if ends else {}
    return values.Table(list(result.keys()), [[_plain(value, ids) for value in record] for record in records])


@contextmanager
def _as_query_errors(timeout: float) -> Iterator[None]:
    try:
        yield
    except exceptions.Neo4jError as error:
        if "TransactionTimedOut" in (error.code or ""):
            raise values.too_slow(timeout) from None
        if is_out_of_memory(error):
            raise QueryError(
                "The query passed the server's memory limit. Narrow it, or try when it is less busy."
            ) from None
        if error.is_retryable():
            raise
        raise QueryError(error.message) from None
    except (exceptions.BrokenRecordError, ValueError, OverflowError):
        raise QueryError("The query gave a value that Python cannot hold. Return it through toString().") from None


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
            return {name: _plain(value[name], ids) for name in _shown(value)}
        case graph.Relationship():
            start, end = (ids.get(node.element_id) for node in value.nodes if node is not None)
            return values.relationship(value.type, start, end, _plain(dict(value), ids))
        case graph.Path():
            return values.path(_plain(list(value.nodes), ids), _plain(list(value.relationships), ids))
        case time.DateTime():
            return values.utc(value.to_native())
        case time.Date() | time.Time() | vector.Vector():
            return value.to_native()
        case time.Duration():
            return values.duration(value.months, value.days, value.seconds, value.nanoseconds)
        case spatial.Point():
            axes = ("longitude", "latitude", "height") if isinstance(value, spatial.WGS84Point) else "xyz"
            return dict(zip(axes, value, strict=False))
    return value


def _shown(properties: Mapping[str, Any]) -> list[str]:
    """The keys to keep, which also hides the private ones of `properties(n)` and `n {.*}`."""
    if not any(name in properties for name in (KEY, "_hgmem_user")):
        return list(properties)
    names = dict.fromkeys([*values.public(label_of(str(properties.get(KEY)))), *sorted(properties)])
    return [name for name in names if name in properties and name != "embedding" and not name.startswith(KEY)]
