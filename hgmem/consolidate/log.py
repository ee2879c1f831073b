"""The log layer: conversations, and the place of each message in one."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import msgspec

from hgmem.consolidate.draft import Draft, properties
from hgmem.consolidate.turns import UNDATED, Arrival, Turn
from hgmem.graph import Link, Node

CLOCK_SKEW = 600  # seconds by which a reply may be stamped before its prompt and still follow it


class Thread(msgspec.Struct, frozen=True):
    """The private data of a Conversation node."""

    first: str = ""
    last: str = ""
    """The messages at its ends."""
    untitled: bool = False
    """Its title was erased, and a later export must not restore it."""


thread_of = msgspec.json.Decoder(Thread).decode


def conversation_id(draft: Draft, source_id: str) -> str:
    return draft.id("Conversation", source_id)


def last_messages(draft: Draft, source_ids: set[str]) -> dict[str, Turn]:
    """The last message of each of these conversations that exists."""
    conversations = draft.get(conversation_id(draft, source_id) for source_id in source_ids)
    nodes = draft.get(thread_of(node.data).last for node in conversations.values())
    return {node.props["conversation"]: Turn.of(node) for node in nodes.values()}


def following(draft: Draft, message_ids: Iterable[str]) -> list[Turn]:
    """The message that comes next after each of these."""
    return [Turn.of(node) for node in draft.holders("Message", message_ids)]


def admit(draft: Draft, arrivals: Sequence[Arrival], arrived: int) -> list[Turn]:
    """Give each arrival its place in the order, and a conversation to be part of."""
    stored = draft.get(conversation_id(draft, arrival.message.conversation) for arrival in arrivals)
    for message in {arrival.message.conversation: arrival.message for arrival in arrivals}.values():
        node = stored.get(conversation_id(draft, message.conversation))
        describe(draft, node, message.conversation, message.title, message.source)

    times = {id_: Turn.of(node).notes.order[0] for id_, node in draft.get(_outside(arrivals)).items()}
    turns = []
    for number, arrival in enumerate(arrivals, arrived):
        previous = times.get(arrival.after, UNDATED)
        time = arrival.message.at.timestamp() if arrival.message.at else previous
        times[arrival.id] = previous if 0 < previous - time <= CLOCK_SKEW else time
        turn = Turn.arriving(arrival, (times[arrival.id], number))
        # The message before may have been erased since this one was analysed.
        turns.append(turn if not turn.notes.after or arrival.after in times else turn.alone())
    return turns


def _outside(arrivals: Sequence[Arrival]) -> set[str]:
    return {arrival.after for arrival in arrivals} - {arrival.id for arrival in arrivals} - {""}


def describe(draft: Draft, node: Node | None, source_id: str, title: str, source: str) -> None:
    """Create a conversation, or give it the title that it lacked."""
    if node is None:
        props = properties(source_id=source_id, title=title or None, source=source or None)
        links = (Link("HAS", draft.id("User")),)
        draft.put(Node(conversation_id(draft, source_id), "Conversation", props, links, data=b"{}"))
    elif title and "title" not in node.props and not thread_of(node.data).untitled:
        draft.put(node._replace(props={**node.props, "title": title}))


def untitle(draft: Draft, node: Node) -> None:
    thread = msgspec.structs.replace(thread_of(node.data), untitled=True)
    props = {name: value for name, value in node.props.items() if name != "title"}
    draft.put(node._replace(props=props, data=msgspec.json.encode(thread)))
