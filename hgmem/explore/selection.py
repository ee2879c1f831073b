"""Choosing the part of a graph that a page holds: the upper layers first, and of the lower what fits."""

from __future__ import annotations

import heapq
import itertools
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, TypeVar

from hgmem import schema
from hgmem.explore.cards import UNCERTAIN, standing
from hgmem.graph import Node, View

T = TypeVar("T")

LIMITS = {
    "Profile": 300,
    "Summary": 1000,
    "Entity": 2000,
    "Fact": 1500,
    "Preference": 1500,
    "Event": 1500,
    "Episode": 3000,
    "Message": 15_000,
}
EVIDENCE_EACH = 5
SHOWN, AROUND = 40, 14
"""A neighbourhood draws at most `SHOWN` of the nodes asked for, and adds at most `AROUND`."""

_EPISODES_AT_ONCE = 50
# Speakers and neighbouring messages are joined to everything, and would crowd out what tells something.
_DULL = ("SAID", "NEXT", "HAS")
_NEAREST_FIRST = ("Fact", "Preference", "Event", "Entity", "Message", "Episode", "Summary")


class Overview(NamedTuple):
    nodes: dict[str, Node]
    whole: set[str]
    """The episodes whose messages are all among the nodes."""
    sizes: dict[str, int]
    """How many episodes each summary has in the store."""


def overview(view: View) -> Overview:
    """The nodes for the explorer."""
    profiles = list(view.scan("Profile"))
    described = view.get(id_ for node in profiles for id_ in node.others("DESCRIBES"))
    fame = {id_: (node.props["owner"], node.props["mentions"]) for id_, node in described.items()}
    profiles.sort(key=lambda node: (fame.get(node.others("DESCRIBES")[0], (False, 0)), node.id), reverse=True)
    del profiles[LIMITS["Profile"] :]
    nodes = _by_id(profiles)

    drawn = {id_ for node in profiles for id_ in node.others("DRAWS_ON")}
    for label in schema.ITEMS:
        nodes |= _by_id(
            heapq.nlargest(LIMITS[label], view.scan(label), key=lambda node: (node.id in drawn, node.rank, node.id))
        )
    linked = {link.other for node in nodes.values() for link in node.links}
    nodes |= _by_id(
        heapq.nlargest(
            LIMITS["Entity"],
            view.scan("Entity"),
            key=lambda node: (node.id in described, node.id in linked, node.props["mentions"], node.id),
        )
    )
    summaries = heapq.nlargest(
        LIMITS["Summary"],
        view.scan("Summary"),
        key=lambda node: (node.id in drawn, node.props["kind"] == "month", _newest(node)),
    )
    episodes, sizes = _episodes(view)
    messages, whole = _messages(view, nodes.values(), episodes)
    return Overview(nodes | _by_id(summaries) | _by_id(episodes) | messages, whole, sizes)


def _episodes(view: View) -> tuple[list[Node], dict[str, int]]:
    """The weightiest of each summary in turn, so that every month and topic can be opened."""
    shelves: defaultdict[str, list[Node]] = defaultdict(list)
    for node in sorted(map(_light, view.scan("Episode")), key=lambda node: (node.rank, _newest(node)), reverse=True):
        for summary in node.others("SUMMARIZES") or [""]:
            shelves[summary].append(node)
    chosen = list(_by_id(_in_turn(shelves.values())).values())[: LIMITS["Episode"]]
    return chosen, {summary: len(nodes) for summary, nodes in shelves.items()}


def _messages(view: View, items: Iterable[Node], episodes: Sequence[Node]) -> tuple[dict[str, Node], set[str]]:
    """The evidence of the items, and then whole episodes while there is room."""
    room = LIMITS["Message"]
    if view.counts().get("Message", 0) <= room:
        return _by_id(view.scan("Message")), {node.id for node in episodes}
    evidence = dict.fromkeys(_in_turn(node.others("EVIDENCE")[:EVIDENCE_EACH] for node in items))
    messages = _by_id(view.get(itertools.islice(evidence, room // 2)).values())
    whole: set[str] = set()
    for at in range(0, len(episodes), _EPISODES_AT_ONCE):
        members: dict[str, list[Node]] = {node.id: [] for node in episodes[at : at + _EPISODES_AT_ONCE]}
        for message in view.holders("Message", members):
            members[message.others("PART_OF")[0]].append(message)
        for episode, its in members.items():
            if len(messages) + len(its) > room:
                return messages, whole
            messages |= _by_id(its)
            whole.add(episode)
    return messages, whole


def neighbourhood(view: View, ids: Sequence[str]) -> tuple[dict[str, Node], list[str], int]:
    """The nodes for a picture of these ids, which of them are drawn, and how many neighbours found no room."""
    found = view.get(ids[:SHOWN])
    centres = {id_: found[id_] for id_ in ids[:SHOWN] if id_ in found}
    near = {id_: {link.other for link in node.links if link.type not in _DULL} for id_, node in centres.items()}
    others = view.get({id_ for ends in near.values() for id_ in ends})
    for label in _NEAREST_FIRST:
        for node in view.holders(label, centres):
            for link in node.links:
                if link.other in centres and link.type not in (*_DULL, "QUOTES"):
                    near[link.other].add(node.id)
                    others[node.id] = _light(node)
    queues = [
        sorted((others[id_] for id_ in ends if _telling(others.get(id_))), key=_nearness) for ends in near.values()
    ]
    around = [node for node in _by_id(_in_turn(queues)).values() if node.id not in centres]
    drawn = centres | _by_id(around[:AROUND])
    evidence = view.get({id_ for node in drawn.values() for id_ in node.others("EVIDENCE")[:EVIDENCE_EACH]})
    return drawn | evidence, list(drawn), len(around[AROUND:])


def _telling(node: Node | None) -> bool:
    if node is None or node.label not in _NEAREST_FIRST or standing(node) == UNCERTAIN:
        return False
    return node.label != "Entity" or node.props["kind"] != "concept" or node.props["mentions"] > 1


def _nearness(node: Node) -> tuple[int, float, str]:
    return 0 if node.label in schema.ITEMS else _NEAREST_FIRST.index(node.label), -node.rank, node.id


def _newest(node: Node) -> tuple[float, str]:
    return node.props["end_at"].timestamp() if "end_at" in node.props else 0.0, node.id


def _in_turn(queues: Iterable[Sequence[T]]) -> Iterator[T]:
    """The first of each, then the second of each, and so on."""
    places = ((at, value) for queue in queues for at, value in enumerate(queue))
    return (value for _, value in sorted(places, key=lambda place: place[0]))


def _light(node: Node) -> Node:
    return node._replace(data=b"", vector=b"", index=b"")


def _by_id(nodes: Iterable[Node]) -> dict[str, Node]:
    return {node.id: _light(node) for node in nodes}
