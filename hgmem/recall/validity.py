"""Whether a fact, preference or event holds, and what took its place."""

from __future__ import annotations

from datetime import datetime

from hgmem.graph import Node
from hgmem.recall.knowledge import Knowledge


def withdrawn(item: Node) -> bool:
    """The user said that it is wrong."""
    return item.props.get("correction") in ("retracted", "corrected")


def weak(item: Node) -> bool:
    """The extractor was unsure, and the user has not vouched for it."""
    return bool(item.props.get("confidence", 1.0) < 0.6 and item.props.get("correction") != "pinned")


def began(item: Node) -> datetime | None:
    """When it began to hold or took place, or failing that when it was said."""
    at: datetime | None = item.props.get("valid_at") or item.props.get("start_at") or item.props.get("recorded_at")
    return at


def begun(item: Node, as_of: datetime | None) -> bool:
    """By `as_of` it held, or had happened, or had been planned."""
    at = began(item)
    if item.label == "Event" and (said := item.props.get("recorded_at")):
        at = said if item.props.get("status") == "planned" or not at else min(at, said)
    return as_of is None or at is None or at <= as_of


def closed(item: Node, moment: datetime) -> bool:
    """It had stopped holding by then."""
    return "invalid_at" in item.props and item.props["invalid_at"] <= moment


def superseded(item: Node, knowledge: Knowledge, as_of: datetime | None, now: datetime) -> bool:
    """It is closed. Where messages have no times, only the link from its successor says so."""
    if "invalid_at" in item.props:
        return closed(item, as_of or now)
    return bool(knowledge.holders("SUPERSEDES", item.id))


def successor(item: Node, knowledge: Knowledge, as_of: datetime | None, now: datetime) -> Node | None:
    """What holds in the place of an item that no longer does."""
    seen = {item.id}
    while later := [node for node in knowledge.holders("SUPERSEDES", item.id) if node.id not in seen]:
        item = min(later, key=withdrawn)
        seen.add(item.id)
        if not withdrawn(item) and not superseded(item, knowledge, as_of, now):
            return item if begun(item, as_of) else None
    return None
