"""What a fact, preference or event says of its own standing."""

from __future__ import annotations

from collections.abc import Mapping
from datetime import datetime, timedelta, timezone
from typing import Any

from hgmem.graph import Node
from hgmem.records import CONFIDENT


def withdrawn(item: Node) -> bool:
    """The user said that it is wrong."""
    return item.props.get("correction") in ("retracted", "corrected")


def plainly_holds(item: Node) -> bool:
    """Nothing has replaced it. One with no time needs a look at the graph to tell."""
    return "recorded_at" in item.props and "invalid_at" not in item.props and not withdrawn(item)


def weak(item: Node) -> bool:
    """The extractor was unsure, and the user has not vouched for it."""
    return bool(item.props.get("confidence", 1.0) < CONFIDENT and item.props.get("correction") != "pinned")


def local(props: Mapping[str, Any], *names: str) -> datetime | None:
    """The first of these times that a node has, in the zone where it was said."""
    at: datetime | None = next((props[name] for name in names if name in props), None)
    return at.astimezone(timezone(timedelta(minutes=props["utc_offset"]))) if at and props.get("utc_offset") else at


def began(item: Node) -> datetime | None:
    """When it began to hold or took place, or failing that when it was said."""
    return local(item.props, "valid_at", "start_at", "recorded_at")


def begun(item: Node, as_of: datetime | None) -> bool:
    """By `as_of` it held, or had happened, or had been planned."""
    at = began(item)
    if item.label == "Event" and (said := item.props.get("recorded_at")):
        at = said if item.props.get("status") == "planned" or not at else min(at, said)
    return as_of is None or at is None or at <= as_of


def by_salience(item: Node) -> tuple[bool, bool, float, str]:
    """A sort key: pinned items first and weak ones last."""
    props = item.props
    return props.get("correction") != "pinned", weak(item), -props.get("salience", 0.0), props["text"]
