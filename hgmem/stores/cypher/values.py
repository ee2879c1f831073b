"""The Python values that go into a query and come out of it, whichever engine runs it."""

from __future__ import annotations

from collections.abc import Mapping
from datetime import UTC, date, datetime, time, timedelta
from typing import Any, NamedTuple

from hgmem import schema
from hgmem.errors import QueryError
from hgmem.text.unicode import encodable

_MAX_DEPTH = 50


class Table(NamedTuple):
    """An engine's answer, in plain values."""

    columns: list[str]
    rows: list[list[Any]]


def utc(moment: datetime) -> datetime:
    """The same instant as a plain datetime in UTC. Zoneless means UTC."""
    moment = moment.astimezone(UTC) if moment.tzinfo else moment
    return datetime.combine(moment.date(), moment.time(), UTC)


def public(label: str) -> tuple[str, ...]:
    """The schema's properties of a label, in the order in which a node's dict has them."""
    return ("id", "user_id", *schema.LABELS.get(label, {}).get("properties", ()))


def relationship(type_: str, start: Any, end: Any, properties: Mapping[str, Any]) -> dict[str, Any]:
    """`start` and `end` are the `id` properties of its nodes."""
    return {**properties, "type": type_, "start": start, "end": end}


def path(nodes: list[Any], relationships: list[Any]) -> list[Any]:
    """Nodes and relationships in turn."""
    steps = nodes[:1]
    for step in zip(relationships, nodes[1:], strict=True):
        steps.extend(step)
    return steps


def duration(months: int, days: int, seconds: int, nanoseconds: int) -> timedelta | dict[str, int]:
    """A timedelta, unless there are months, which have no fixed length."""
    if months:
        return {"months": months, "days": days, "seconds": seconds}
    return timedelta(days=days, seconds=seconds, microseconds=nanoseconds // 1000)


def parameter(name: str, value: Any, depth: int = 0) -> Any:
    """A caller's value as both engines take it."""
    import pandas as pd

    if depth > _MAX_DEPTH:
        raise QueryError(f"The parameter ${name} is nested over {_MAX_DEPTH} levels deep. Flatten it.")
    if value is None or value is pd.NaT or value is pd.NA:
        return None
    if isinstance(value, str):
        return encodable(value)
    if isinstance(value, datetime):
        return utc(value)
    if hasattr(value, "tolist"):  # numpy's arrays and numbers, and pandas' series
        return parameter(name, value.tolist(), depth + 1)
    if isinstance(value, int) and not -(2**63) <= value < 2**63:
        raise QueryError(f"The parameter ${name} does not fit in 64 bits. Pass it as a float or a string.")
    if isinstance(value, bool | int | float | date | time | timedelta):
        return value
    if isinstance(value, Mapping):
        return {parameter(name, str(key)): parameter(name, item, depth + 1) for key, item in value.items()}
    if isinstance(value, list | tuple | set | frozenset):
        return [parameter(name, item, depth + 1) for item in value]
    raise QueryError(
        f"The parameter ${name} holds a {type(value).__name__}. Pass strings, numbers, times, lists or dicts."
    )


def too_slow(timeout: float) -> QueryError:
    return QueryError(f"The query passed its time limit of {timeout:g} s. Narrow it, or raise the timeout.")


def too_many_rows(max_rows: int) -> QueryError:
    return QueryError(f"The query passed its limit of {max_rows:,} rows. Add a LIMIT, or raise the row limit.")
