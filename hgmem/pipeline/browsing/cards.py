"""Nodes as the explorer's scripts read them."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from datetime import date
from typing import Any

from hgmem import filters, schema
from hgmem.consolidate import profile_page
from hgmem.consolidate.episodes import contents_of
from hgmem.consolidate.turns import local
from hgmem.explore.lifetimes import span, standing
from hgmem.graph import Node
from hgmem.ontology import Ontology
from hgmem.pipeline.browsing.reading import Reading

LABELS = (*schema.ITEMS, "Entity", "Message", "Episode", "Summary", "Conversation", "Profile")
_COPIED = (
    "text", "title", "name", "kind", "aliases", "owner", "mentions", "messages", "speaker", "role", "agent",
    "source_id", "conversation", "value", "target", "polarity", "status", "relationship", "correction",
)  # fmt: skip
_NAMED = ("SUBJECT", "OBJECT", "ABOUT", "DESCRIBES")

Card = dict[str, Any]


def cards(reading: Reading, ids: Iterable[str], ontology: Ontology) -> list[Card]:
    """In the order given, less those that do not exist."""
    found = reading.get(ids := list(ids))
    nodes = [found[id_] for id_ in ids if id_ in found and found[id_].label in LABELS]
    near = reading.get({id_ for node in nodes for id_ in _needed(node)})
    sections = profile_page.sections_of(ontology)
    return [_card(node, near, sections) for node in nodes]


def opening(episode: Node) -> str:
    """Its first message, which knows the local time."""
    return contents_of(episode.data).members[0]


def days(node: Node, near: Mapping[str, Node]) -> tuple[str, str]:
    first = near.get(opening(node)) if node.label == "Episode" else None
    start, end = span(node, first.props.get("utc_offset", 0) if first else 0)
    return _iso(start), _iso(end or (start if "invalid_at" in node.props else None))


def _iso(day: date | None) -> str:
    return day.isoformat() if day else ""


def _needed(node: Node) -> list[str]:
    if node.label == "Episode":
        return [opening(node), *node.others("PART_OF")]
    return [link.other for link in node.links if link.type in _NAMED]


def _card(node: Node, near: Mapping[str, Node], sections: dict[str, str]) -> Card:
    props, (start, end) = node.props, days(node, near)
    card = {"id": node.id, "layer": node.label, "start": start, "end": end, **{key: props.get(key) for key in _COPIED}}
    named = {type_: [_brief(near[id_]) for id_ in node.others(type_) if id_ in near] for type_ in _NAMED}
    card["subject"] = next(iter(named["SUBJECT"] + named["DESCRIBES"]), None)
    if node.label in schema.ITEMS:
        card |= {
            "object": next(iter(named["OBJECT"]), None),
            "about": named["ABOUT"],
            "standing": standing(node),
            "section": profile_page.section(node, sections),
            "when": profile_page.when(node),
            "quotes": {link.other: link.text for link in node.links if link.type == "EVIDENCE"},
        }
    elif node.label == "Message":
        at = local(props.get("at"), props.get("utc_offset"))
        card |= {
            "time": at and f"{at:%H:%M}",
            "episode": next(iter(node.others("PART_OF")), None),
            "metadata": filters.shared_metadata([props]),
        }
    elif node.label == "Episode":
        [thread] = node.others("PART_OF")
        card |= {"thread": thread, "size": len(contents_of(node.data).members)}
        card["threadTitle"] = near[thread].props.get("title") if thread in near else None
    return {name: value for name, value in card.items() if value}


def _brief(entity: Node) -> Card:
    return {"id": entity.id, "name": entity.props["name"], "kind": entity.props["kind"]}
