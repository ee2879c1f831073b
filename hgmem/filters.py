"""A caller's metadata on messages, and the `where` filters that choose messages by it."""

from __future__ import annotations

import math
import numbers
import operator
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from datetime import UTC, date, datetime
from typing import Any, TypeAlias

from hgmem.errors import InputError
from hgmem.text.unicode import encodable

Scalar: TypeAlias = str | int | float | bool

META = "meta_"
"""Starts the name of each Message property that holds metadata."""
OWN_KEYS = ("agent", "conversation")
"""The properties of a message that `where` can name besides its metadata."""
MAX_KEYS, MAX_VALUES, MAX_LENGTH = 64, 1000, 4096

_KEY = re.compile(r"\w[\w.-]{0,63}")
_BOUNDS: dict[str, Callable[[Any, Any], bool]] = {
    "gt": operator.gt,
    "gte": operator.ge,
    "lt": operator.lt,
    "lte": operator.le,
}
_LISTS = (list, tuple, set, frozenset)


@dataclass(frozen=True, slots=True)
class Condition:
    """What one property of a message must be."""

    property: str
    """As stored: `agent`, `conversation` or `meta_<key>`."""
    choices: frozenset[tuple[str, Scalar]] | None = None
    """The values that it may equal, each with its kind, so that True is not 1. None allows any."""
    bounds: tuple[tuple[str, Scalar], ...] = ()

    def accepts(self, value: object) -> bool:
        """A missing value (None) never passes, and a list passes if any of its values does."""
        if isinstance(value, list | tuple):
            return any(map(self.accepts, value))
        if not isinstance(value, str | int | float):
            return False
        kind = _kind(value)
        return (self.choices is None or (kind, value) in self.choices) and all(
            kind == _kind(bound) and _BOUNDS[name](value, bound) for name, bound in self.bounds
        )


@dataclass(frozen=True, slots=True)
class Where:
    """Conditions that a message must all meet. It is hashable, so a mask can be cached under it."""

    conditions: tuple[Condition, ...]

    @classmethod
    def parse(cls, where: object) -> Where | None:
        """The filter that a caller's mapping states, or None if there is none or it is empty."""
        if where is None:
            return None
        entries = _entries(where, "where")
        return cls(tuple(_condition(key, entries[key]) for key in sorted(entries))) if entries else None

    def matches(self, props: Mapping[str, Any]) -> bool:
        """Whether a Message node with these properties passes."""
        return all(condition.accepts(props.get(condition.property)) for condition in self.conditions)


def metadata(given: object) -> dict[str, Any]:
    """A caller's metadata as both stores can hold it. Times become ISO strings, and None is left out."""
    checked: dict[str, Any] = {}
    for key, value in ({} if given is None else _entries(given, "metadata")).items():
        if key in OWN_KEYS:
            raise InputError(f"{key!r} cannot be a metadata key. Give it as the message's own `{key}`.")
        if isinstance(value, _LISTS):
            checked[key] = _uniform(_scalars(value, f"metadata {key!r}"), key)
        elif value is not None:
            checked[key] = _scalar(value, f"metadata {key!r}")
    return checked


def shared_metadata(messages: Iterable[Mapping[str, Any]]) -> dict[str, Any]:
    """The metadata that Message nodes with these properties all have in common."""
    first, *rest = list(messages) or [{}]
    return {
        name.removeprefix(META): value
        for name, value in first.items()
        if name.startswith(META) and all(props.get(name) == value for props in rest)
    }


def expired(props: Mapping[str, Any], now: datetime) -> bool:
    """Whether a Message node with these properties is past its `expires_at`."""
    return "expires_at" in props and bool(props["expires_at"] <= now)


def _entries(given: object, what: str) -> Mapping[str, Any]:
    if not isinstance(given, Mapping):
        raise InputError(f"{what} must be a mapping such as {{'app': 'mail'}}, not {type(given).__name__}.")
    if len(given) > MAX_KEYS:
        raise InputError(f"{what} has {len(given):,} keys, and the limit is {MAX_KEYS}.")
    for key in given:
        if not isinstance(key, str) or not _KEY.fullmatch(key):
            raise InputError(
                f"{repr(key)[:80]} cannot be a key of {what}. Use up to 64 letters, digits, '_', '.' and '-'."
            )
    return given


def _condition(key: str, wanted: object) -> Condition:
    what, own = f"where {key!r}", key in OWN_KEYS
    tests = wanted if isinstance(wanted, Mapping) else {"in": wanted}
    tests = {str(name).removeprefix("$"): value for name, value in tests.items()}
    if not tests or tests.keys() - {"eq", "in", *_BOUNDS}:
        raise InputError(f"{what} takes a value, a list of values, or a range with gt, gte, lt and lte.")
    allowed = [
        # An agent or a conversation that was given as a number is stored as a string.
        frozenset((_kind(one), one) for one in (map(str, values) if own else values))
        for values in (_scalars(tests[name], what) for name in ("eq", "in") if name in tests)
    ]
    bounds = tuple((name, _scalar(tests[name], what)) for name in _BOUNDS if name in tests)
    return Condition(key if own else META + key, frozenset.intersection(*allowed) if allowed else None, bounds)


def _kind(value: Scalar) -> str:
    return "boolean" if isinstance(value, bool) else "string" if isinstance(value, str) else "number"


def _scalars(given: object, what: str) -> list[Scalar]:
    values = given if isinstance(given, _LISTS) else [given]
    if len(values) > MAX_VALUES:
        raise InputError(f"{what} has {len(values):,} values, and the limit is {MAX_VALUES:,}.")
    checked = [_scalar(value, what) for value in values]
    return sorted(checked, key=repr) if isinstance(given, set | frozenset) else checked


def _scalar(value: object, what: str) -> Scalar:
    if isinstance(value, datetime):  # in one zone, so that the strings sort as the times do
        return (value.astimezone(UTC) if value.tzinfo else value.replace(tzinfo=UTC)).isoformat()
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, bool):
        return value
    if isinstance(value, str):
        if len(value) > MAX_LENGTH:
            raise InputError(f"{what} has {len(value):,} characters, and the limit is {MAX_LENGTH:,}.")
        return encodable(str.__str__(value))
    if isinstance(value, numbers.Integral):
        if not -(2**63) <= int(value) < 2**63:
            raise InputError(f"{what} is a number too large for 64 bits. Give it as a string.")
        return int(value)
    if isinstance(value, numbers.Real) and math.isfinite(value):
        return float(value)
    raise InputError(f"{what} must be a string, a finite number, a boolean or a time, not {repr(value)[:60]}.")


def _uniform(values: list[Scalar], key: str) -> list[Scalar]:
    """Neo4j's lists hold one type."""
    if len(set(map(_kind, values))) > 1:
        raise InputError(f"metadata {key!r} mixes types. A list holds only strings, only numbers or only booleans.")
    return [float(value) for value in values] if any(isinstance(value, float) for value in values) else values
