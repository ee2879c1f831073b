"""When a node held, in local days, and whether it still does."""

from __future__ import annotations

from datetime import UTC, date, datetime, timedelta

from hgmem.graph import Node

ENDED, UNCERTAIN = "ended", "uncertain"
NEVER_TRUE = ("retracted", "corrected")

_NO_TIME = datetime(1970, 1, 1, tzinfo=UTC)  # the `invalid_at` of what was replaced at an unknown time


def day(at: datetime | None, utc_offset: int = 0) -> date | None:
    if at is None or at == _NO_TIME:
        return None
    try:
        return (at + timedelta(minutes=utc_offset)).date()
    except OverflowError:
        return at.date()


def span(node: Node, utc_offset: int = 0) -> tuple[date | None, date | None]:
    """The first and last local day. What still holds has no last day."""
    props = node.props
    start = props.get("at") or props.get("start_at") or props.get("valid_at") or props.get("recorded_at")
    end = props.get("invalid_at") if node.label in ("Fact", "Preference") else props.get("end_at") or start
    utc_offset = props.get("utc_offset", utc_offset)
    return day(start, utc_offset), day(end, utc_offset)


def standing(node: Node) -> str:
    """Why an item is not to be taken as true today, or "" if it is."""
    if node.props.get("correction") in NEVER_TRUE:
        return str(node.props["correction"])
    if "invalid_at" in node.props:
        return ENDED
    return UNCERTAIN if "confidence" in node.props and not node.shelf else ""
