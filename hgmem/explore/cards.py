"""Nodes as the pictures present them: a caption, a colour, local dates and whether they still hold."""

from __future__ import annotations

from collections.abc import Mapping
from datetime import UTC, date, datetime, timedelta
from typing import Any

from hgmem.graph import Node

COLOURS = {
    "Profile": "#334155",
    "Summary": "#7c3aed",
    "Episode": "#2563eb",
    "Fact": "#15803d",
    "Preference": "#db2777",
    "Event": "#c2690a",
    "Entity": "#0e8a94",
    "Message": "#64748b",
}
TEXT_LENGTH = 2000
ENDED, UNCERTAIN = "ended", "uncertain"

_NO_TIME = datetime(1970, 1, 1, tzinfo=UTC)  # the `invalid_at` of what was replaced at an unknown time
_DETAILS = ("kind", "predicate", "polarity", "status", "speaker", "agent", "aliases", "confidence", "source_id")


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
    if node.props.get("correction") in ("retracted", "corrected"):
        return str(node.props["correction"])
    if "invalid_at" in node.props:
        return ENDED
    return UNCERTAIN if "confidence" in node.props and not node.shelf else ""


def cards(nodes: Mapping[str, Node]) -> dict[str, Any]:
    """The nodes and the relationships among them, as the page's script reads them."""
    number = {id_: at for at, id_ in enumerate(nodes)}
    return {
        "nodes": [_card(node, nodes) for node in nodes.values()],
        "edges": [
            [number[start], type_, number[end], *([text] if type_ == "EVIDENCE" else [])]
            for node in nodes.values()
            for start, type_, end, text in node.edges()
            if start in number and end in number
        ],
    }


def _card(node: Node, nodes: Mapping[str, Node]) -> dict[str, Any]:
    props = node.props
    linked = [nodes[link.other] for link in node.links if link.other in nodes]
    # Only messages and events record their zone, so the rest take that of a message they rest on.
    offsets = [other.props["utc_offset"] for other in linked if "utc_offset" in other.props]
    start, end = span(node, offsets[0] if offsets and props.get("kind") != "month" else 0)
    text = props.get("text", "")
    title = props.get("title") or props.get("name") or ""
    if node.label == "Profile":
        heading, _, text = text.partition("\n")
        title = heading.removeprefix("# ")
    card = {
        "id": node.id,
        "layer": node.label,
        "title": title[:200] or ("" if text else node.label),
        "text": text[:TEXT_LENGTH].strip() if node.label == "Message" else text.strip(),
        "cut": max(len(text) - TEXT_LENGTH, 0) if node.label == "Message" else 0,
        "start": start and start.isoformat(),
        "end": end and end.isoformat(),
        "standing": standing(node),
        "pinned": props.get("correction") == "pinned",
        "owner": node.label == "Entity" and props["owner"],
        "rank": _rank(node),
        "evidence": len(node.others("EVIDENCE")),
        **{name: props.get(name) for name in _DETAILS},
    }
    return {name: value for name, value in card.items() if value}


def _rank(node: Node) -> float:
    """What orders the nodes of one layer, or those of one day."""
    if node.label == "Episode" and "start_at" in node.props:
        return float(node.props["start_at"].timestamp())
    return float(node.props.get("position", node.props.get("mentions", node.rank)))
