"""Choosing the part of a memory that a page holds, and writing its cards and lists into it."""

from __future__ import annotations

import heapq
import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, BinaryIO

from hgmem import schema
from hgmem.explore.lifetimes import NEVER_TRUE, standing
from hgmem.explore.page import Picture, page
from hgmem.graph import Node, View
from hgmem.pipeline.browsing import cards, lists
from hgmem.pipeline.browsing.live import Browser, Cache
from hgmem.pipeline.browsing.reading import Excerpt, Reading

LIMITS = {"Fact": 2000, "Preference": 2000, "Event": 2000, "Entity": 2000, "Summary": 1000, "Message": 15_000}
CHARACTERS = 10_000_000
"""Of messages, each of which is whole or absent."""
SHOWN, AROUND = 40, 14
"""A picture draws at most `SHOWN` of the nodes asked for, and adds at most `AROUND`."""

_EVIDENCE_EACH = 5
_AT_ONCE = 50
_DRAWN_LINKS = ("SUBJECT", "ABOUT", "SUPERSEDES", "EVIDENCE", "MENTIONS", "PART_OF", "SUMMARIZES")


def write_page(view: View, user_id: str, file: BinaryIO) -> None:
    browser = Browser(view, user_id, Cache())
    nodes = _knowledge(browser.reading)
    nodes += _log(browser.reading, nodes, view.counts().get("Message", 0))
    held = _held(browser, user_id, Excerpt(nodes))
    file.write(page({**held, "counts": view.counts()}).encode("ascii"))


def show(view: View, user_id: str, ids: Sequence[str]) -> Picture:
    """Draw some nodes: an entity with its typed relationships, and any other with the entities that it is about."""
    browser = Browser(view, user_id, Cache())
    reading, found = browser.reading, browser.reading.get(ids[:SHOWN])
    centres = [found[id_] for id_ in ids[:SHOWN] if id_ in found and found[id_].label in cards.LABELS]
    entities = [node.id for node in centres if node.label == "Entity"]
    typed = {node.id: node for node in _in_turn(lists.relationships(reading, id_) for id_ in entities)}
    near = [id_ for node in (*typed.values(), *centres) for id_ in _named(node) if id_ not in found]
    drawn = {node.id: node for node in centres} | reading.get(list(dict.fromkeys(near))[:AROUND])
    stated = [node for node in typed.values() if drawn.keys() >= {*node.others("SUBJECT"), *node.others("OBJECT")}]
    links = {
        (start, end): type_
        for node in drawn.values()
        for start, type_, end, _ in node.edges()
        if type_ in _DRAWN_LINKS and start in drawn and end in drawn
    }
    nodes = [*drawn.values(), *stated]
    cited = reading.get({id_ for node in nodes for id_ in node.others("EVIDENCE")[:_EVIDENCE_EACH]})
    picture = {
        "nodes": sorted(drawn),
        "centres": [node.id for node in centres],
        "relationships": [node.id for node in stated],
        "links": sorted([start, type_, end] for (start, end), type_ in links.items()),
        "more": len(ids[SHOWN:]) + len(set(near) - drawn.keys()),
    }
    held = _held(browser, user_id, Excerpt([*nodes, *cited.values()]))
    return Picture(page({**held, "picture": picture}), len(drawn))


def _held(browser: Browser, user_id: str, excerpt: Excerpt) -> dict[str, Any]:
    """A list holds the numbers of its cards."""
    shown = cards.cards(excerpt, sorted(excerpt.nodes), browser.ontology)
    number, days = {card["id"]: at for at, card in enumerate(shown)}, lists.first_days(excerpt)
    every = {}
    for id_, label in (("", ""), *((card["id"], card["layer"]) for card in shown)):
        for lister in lists.BY_LABEL.get(label, ()):
            if nodes := lister(excerpt, id_):
                every[f"{lister.__name__}/{id_}"] = [number[node.id] for node in nodes]
    shown = [{**card, "start": days[card["id"]]} if card["id"] in days else card for card in shown]
    return {"user": user_id, "cards": shown, "lists": every, **browser.terms()}


def _knowledge(reading: Reading) -> list[Node]:
    """What the profiles draw on, and then the most salient."""
    profiles = list(reading.scan("Profile"))
    nodes, linked = list(profiles), {link.other for node in profiles for link in node.links}
    for label in (*schema.ITEMS, "Summary", "Entity"):
        best = heapq.nlargest(
            LIMITS[label],
            (node for node in reading.scan(label) if standing(node) not in NEVER_TRUE),
            key=lambda node: (
                node.id in linked,
                "messages" in node.props,
                node.props.get("mentions", node.rank),
                node.id,
            ),
        )
        linked.update(link.other for node in best for link in node.links)
        nodes += best
    return nodes


def _log(reading: Reading, knowledge: list[Node], count: int) -> list[Node]:
    """The items' evidence in up to half of the room, and then the latest episodes."""
    cited = list(dict.fromkeys(_in_turn(node.others("EVIDENCE")[:_EVIDENCE_EACH] for node in knowledge)))
    evidence = (node for ids in _batches(cited) for _, node in sorted(reading.get(ids).items()))
    episodes = {node.id: node for node in lists.episodes(reading, "")}
    latest = (node for ids in _batches(list(episodes)) for node in lists.newest_first(reading.holders("Message", ids)))
    messages: dict[str, Node] = {}
    size = 0
    for share, offered in ((0.5, evidence), (1, latest)):
        for node in offered:
            if len(messages) >= share * LIMITS["Message"] or size >= share * CHARACTERS or len(messages) == count:
                break
            size += 0 if node.id in messages else len(node.props["text"])
            messages[node.id] = node._replace(data=b"", vector=b"", index=b"")
    kept = [episodes[id_] for id_ in {node.others("PART_OF")[0] for node in messages.values()} if id_ in episodes]
    return [*messages.values(), *kept, *reading.get({node.others("PART_OF")[0] for node in kept}).values()]


def _named(node: Node) -> list[str]:
    """A picture leaves out the passing mentions in a message, and what else a relationship's item is about."""
    return node.others("SUBJECT") + (node.others("OBJECT") or node.others("ABOUT"))


def _batches(ids: list[str]) -> Iterator[list[str]]:
    return (ids[at : at + _AT_ONCE] for at in range(0, len(ids), _AT_ONCE))


def _in_turn(queues: Iterable[Sequence[Any]]) -> Iterator[Any]:
    """The first of each, then the second of each, and so on."""
    return (value for row in itertools.zip_longest(*filter(None, queues)) for value in row if value is not None)
