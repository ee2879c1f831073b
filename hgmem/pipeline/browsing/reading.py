"""The part of a graph that may be shown: a store's less what has expired, or some nodes held in memory."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from datetime import datetime
from typing import Protocol

from hgmem import schema
from hgmem.consolidate.draft import Draft
from hgmem.consolidate.reviser import ledger_of
from hgmem.graph import Node, View


class Reading(Protocol):
    """As much of `View` as the lists and cards use."""

    def get(self, ids: Iterable[str]) -> dict[str, Node]: ...

    def holders(self, label: str, ids: Iterable[str]) -> list[Node]: ...

    def scan(self, label: str) -> Iterator[Node]: ...


def expiries(view: View, user_id: str) -> list[tuple[datetime, str]]:
    """When each message that has an expiry reaches it."""
    messages = view.scan("Message") if ledger_of(Draft(user_id, view)).expiring else ()
    return [(node.props["expires_at"], node.id) for node in messages if "expires_at" in node.props]


def concealed(view: View, expired: Collection[str]) -> frozenset[str]:
    """Some expired messages, and all that may show their words."""
    if not expired:
        return frozenset()
    messages, gone = view.get(expired).values(), set(expired)
    items = [node for label in schema.ITEMS for node in view.holders(label, expired)]
    named = Counter(id_ for node in messages for id_ in node.others("MENTIONS"))
    entities = [node for node in view.get(named).values() if "messages" not in node.props]
    return frozenset(
        [
            *expired,
            *(node.id for node in items if gone.issuperset(node.others("EVIDENCE"))),
            *(node.id for node in entities if node.props["mentions"] <= named[node.id]),
            *(id_ for node in messages for id_ in node.others("PART_OF")),
            *(node.id for node in view.holders("Summary", expired)),
        ]
    )


class Unexpired:
    """A concealed episode loses only its words, since its other messages are reached through it."""

    def __init__(self, view: View, hidden: frozenset[str]) -> None:
        self._view, self._hidden = view, hidden

    def get(self, ids: Iterable[str]) -> dict[str, Node]:
        return {node.id: node for node in self._shown(self._view.get(ids).values())}

    def holders(self, label: str, ids: Iterable[str]) -> list[Node]:
        return list(self._shown(self._view.holders(label, ids)))

    def scan(self, label: str) -> Iterator[Node]:
        return self._shown(self._view.scan(label))

    def _shown(self, nodes: Iterable[Node]) -> Iterator[Node]:
        for node in nodes:
            if node.id in self._hidden and node.label == "Episode":
                yield node._replace(props={**node.props, "title": "", "text": ""})
            elif node.id not in self._hidden:
                links = (link for link in node.links if link.other not in self._hidden or link.type == "PART_OF")
                yield node._replace(links=tuple(links)) if self._hidden else node


class Excerpt:
    def __init__(self, nodes: Iterable[Node]) -> None:
        self.nodes = {node.id: node for node in nodes}
        self._holders: defaultdict[tuple[str, str], list[Node]] = defaultdict(list)
        for node in self.nodes.values():
            for link in node.links:
                self._holders[node.label, link.other].append(node)

    def get(self, ids: Iterable[str]) -> dict[str, Node]:
        return {id_: self.nodes[id_] for id_ in ids if id_ in self.nodes}

    def holders(self, label: str, ids: Iterable[str]) -> list[Node]:
        return list({node.id: node for id_ in ids for node in self._holders.get((label, id_), ())}.values())

    def scan(self, label: str) -> Iterator[Node]:
        return (node for node in self.nodes.values() if node.label == label)
