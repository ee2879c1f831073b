"""The log layer: the order of each conversation, and its cutting into episodes."""

from __future__ import annotations

import bisect
from collections import defaultdict
from collections.abc import Mapping, Sequence

import msgspec

from hgmem.consolidate import segmentation
from hgmem.consolidate.draft import Draft, properties
from hgmem.consolidate.episodes import contents_of
from hgmem.consolidate.turns import UNDATED, Arrival, Order, Turn, relinked
from hgmem.graph import Link, Node

CLOCK_SKEW = 600  # seconds by which a reply may be stamped before its prompt and still follow it
_TAIL = segmentation.LOOKAHEAD + 2


class Thread(msgspec.Struct, frozen=True):
    """The private data of a Conversation node."""

    tail: tuple[str, ...] = ()
    """Its last episodes, which are all that appending has to read."""
    last: str = ""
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


def update(draft: Draft, added: Sequence[Turn], removed: Sequence[Turn]) -> tuple[list[Node], list[Sequence[Turn]]]:
    """Reorder and recut each conversation from its first change.

    Returns the episodes that are outdated, and the messages of each that takes their place.
    """
    changes: defaultdict[str, list[Turn]] = defaultdict(list)
    for turn in (*added, *removed):
        changes[conversation_id(draft, turn.node.props["conversation"])].append(turn)
    conversations = draft.get(changes)
    tails = draft.get(id_ for node in conversations.values() for id_ in thread_of(node.data).tail)
    gone = {turn.id for turn in removed}
    outdated: list[Node] = []
    fresh: list[Sequence[Turn]] = []
    for id_, turns in changes.items():
        kept, redone = _divide(draft, conversations[id_], tails, min(turn.notes.order for turn in turns))
        members = draft.get(member for node in redone for member in contents_of(node.data).members)
        rest = [Turn.of(node) for node in members.values()] + [turn for turn in turns if turn.id not in gone]
        parts = _place(draft, sorted(rest, key=lambda turn: turn.notes.order), kept)
        _close(draft, conversations[id_], kept, parts)
        outdated += redone
        fresh += parts
    return outdated, fresh


def _divide(draft: Draft, conversation: Node, tails: Mapping[str, Node], first: Order) -> tuple[list[Node], list[Node]]:
    """The episodes that a change at `first` leaves alone (the last few at least), and those that it may alter."""
    episodes = [tails[id_] for id_ in thread_of(conversation.data).tail]
    at = _restart(episodes, first)
    if episodes and at == 0 and contents_of(episodes[0].data).position > 0:
        episodes = draft.group(["Episode"], [conversation.id])
        episodes.sort(key=lambda node: contents_of(node.data).position)
        at = _restart(episodes, first)
    return episodes[:at], episodes[at:]


def _restart(episodes: list[Node], first: Order) -> int:
    """The last episode whose start was decided without looking as far ahead as `first`."""
    at = bisect.bisect_left(episodes, first, key=lambda node: contents_of(node.data).last)
    clear = 0
    while at > 0 and clear < segmentation.LOOKAHEAD:
        at -= 1
        clear += len(contents_of(episodes[at].data).members)
    return at


def _place(draft: Draft, turns: list[Turn], kept: list[Node]) -> list[Sequence[Turn]]:
    previous, position = "", 0
    if kept:
        before = contents_of(kept[-1].data)
        previous, position = before.members[-1], before.position + len(before.members)
    parts: list[Sequence[Turn]] = []
    for part in segmentation.split(turns):
        placed = []
        for turn in part:
            links = [Link("PART_OF", draft.id("Episode", part[0].id)), *([Link("NEXT", previous)] if previous else [])]
            node = relinked(turn.node, ("PART_OF", "NEXT"), links)
            placed.append(Turn(node._replace(props={**node.props, "position": position}), turn.notes))
            draft.put(placed[-1].node)
            previous, position = turn.id, position + 1
        parts.append(placed)
    return parts


def _close(draft: Draft, conversation: Node, kept: list[Node], parts: list[Sequence[Turn]]) -> None:
    episodes = [node.id for node in kept] + [draft.id("Episode", part[0].id) for part in parts]
    if not episodes:
        draft.delete(conversation.id)
        return
    last = parts[-1][-1].id if parts else contents_of(kept[-1].data).members[-1]
    thread = msgspec.structs.replace(thread_of(conversation.data), tail=tuple(episodes[-_TAIL:]), last=last)
    draft.put(conversation._replace(data=msgspec.json.encode(thread)))
