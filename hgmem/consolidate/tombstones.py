"""The hashes that keep what was erased from coming back with the next export: messages, titles and chats' ids.

A user keeps them as Forgotten nodes. Once the whole user is erased, their shadow does.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import msgspec

from hgmem.consolidate import log, message_keys
from hgmem.consolidate.draft import Draft
from hgmem.consolidate.turns import Turn, timestamp
from hgmem.graph import Node, View, digest, node_id, shadow_of
from hgmem.records import Message
from hgmem.text.unicode import fold

WHATSAPP, SIGNAL, META = "whatsapp", "signal", "meta"

is_pseudonym = re.compile("erased-[0-9a-f]{20}").fullmatch


class Trace(msgspec.Struct, frozen=True, omit_defaults=True):
    """The private data of a message's tombstone, which is in the group of what the message is known by."""

    place: str = ""
    """A hash of its conversation and time. With the group, that tells the message however it is worded."""
    chat: str = ""
    """Its conversation, if that is a WhatsApp chat, whose id is a hash already."""


_trace_of = msgspec.json.Decoder(Trace).decode


def tombstone(keeper: str, *erased: str) -> Node:
    """The mark of a message's id, or of anything else."""
    return Node(node_id("Forgotten", keeper, *erased), "Forgotten", {})


def in_shadow(user_id: str, stone: Node) -> Node:
    return stone._replace(id=tombstone(shadow_of(user_id), stone.id).id)


def pseudonym(user_id: str, conversation: str) -> str:
    """What takes the place of a conversation's id that held an erased name."""
    return conversation if is_pseudonym(conversation) else f"erased-{digest(user_id, conversation)}"


def _place(user_id: str, message: Message) -> str:
    return digest(pseudonym(user_id, message.conversation), repr(timestamp(message.at)))


def _known_by(message: Message, source: str) -> str:
    """What stays when a message is edited: its id, unless that is a hash of the words."""
    if source in (WHATSAPP, SIGNAL) and message.at:
        return f"{message.at:%Y-%m-%d %H:%M} {message.speaker}"
    exact = source == META and message.at and message.at.microsecond  # its times are to the millisecond
    return repr(timestamp(message.at)) if exact else message.id


def of_messages(draft: Draft, turns: Sequence[Turn]) -> list[Node]:
    homes = draft.get({log.conversation_id(draft, turn.node.props["conversation"]) for turn in turns}).values()
    sources = {node.props["source_id"]: node.props.get("source", "") for node in homes}
    stones = []
    for turn in turns:
        message = turn.message
        source = sources.get(message.conversation, "")
        trace = Trace(_place(draft.user_id, message), message.conversation if source == WHATSAPP else "")
        group = message_keys.source_key(draft, _known_by(message, source))
        stones.append(tombstone(draft.user_id, turn.id)._replace(group=group, data=msgspec.json.encode(trace)))
    return stones


def of_title(user_id: str, conversation: Node, *, any_title: bool = False) -> Node:
    """Keeps a conversation from getting this title again, or else from getting any."""
    return _title(user_id, conversation.props["source_id"], "" if any_title else conversation.props["title"])


def _title(user_id: str, conversation: str, title: str) -> Node:
    return tombstone(user_id, "title", pseudonym(user_id, conversation), fold(title))


def of_conversation_id(user_id: str, conversation: str) -> Node:
    return tombstone(user_id, "conversation", pseudonym(user_id, conversation))


class Tombstones:
    """Those of one user, in their own graph or in their shadow's."""

    def __init__(self, user_id: str, view: View, *, shadow: bool = False) -> None:
        self._user_id, self._view, self._shadow = user_id, view, shadow
        self._any = bool(view.head.revision and view.counts().get("Forgotten"))

    def stored(self, stone: Node) -> Node | None:
        return next(iter(self._view.get([self._id(stone)]).values()), None) if self._any else None

    def exact(self, ids: Iterable[str]) -> set[str]:
        """Those of the ids that are of erased messages."""
        return self._marked((id_, tombstone(self._user_id, id_)) for id_ in ids)

    def forgotten(self, messages: Mapping[str, Message], *, whole: bool) -> set[str]:
        """The ids of those of the messages that were erased, in these words or in others.

        In a chat without ids, several messages may share a speaker and a minute. One passes for an edit only if the
        erased wording is missing from the export, which can be told only from a `whole` stretch of it.
        """
        if not self._any:
            return set()
        unedited = {self._id(tombstone(self._user_id, id_)) for id_ in messages}
        reworded = {
            id_
            for id_, stone in self._namesakes(messages)
            if (messages[id_].source not in (WHATSAPP, SIGNAL) or (whole and stone.id not in unedited))
            and _trace_of(stone.data).place == _place(self._user_id, messages[id_])
        }
        return reworded | self.exact(messages)

    def chats(self, messages: Iterable[Message]) -> set[str]:
        """The WhatsApp chats from which any of these messages may have been erased."""
        return {_trace_of(stone.data).chat for _, stone in self._namesakes({one.id: one for one in messages})} - {""}

    def masked(self, messages: Sequence[Message], *, titles: bool) -> list[Message]:
        """The messages without the conversation ids and, if asked, the titles that were erased."""
        if not self._any:
            return list(messages)
        user_id, pairs = self._user_id, {(message.conversation, message.title) for message in messages}
        renamed = self._marked((key, of_conversation_id(user_id, key)) for key, _ in pairs)
        untitled = self._marked(
            (key, _title(user_id, key, wording)) for key, title in pairs if titles and title for wording in ("", title)
        )
        return [
            replace(
                message,
                conversation=pseudonym(user_id, key) if key in renamed else key,
                title="" if key in untitled else message.title,
            )
            if (key := message.conversation) in renamed or key in untitled
            else message
            for message in messages
        ]

    def _namesakes(self, messages: Mapping[str, Message]) -> list[tuple[str, Node]]:
        """Each message's key, with every tombstone of a message that was known by the same."""
        draft, groups = Draft(self._user_id, None), defaultdict(list)
        for key, message in messages.items() if self._any else ():
            groups[message_keys.source_key(draft, _known_by(message, message.source))].append(key)
        return [(key, stone) for stone in self._view.group(["Forgotten"], groups) for key in groups[stone.group]]

    def _id(self, stone: Node) -> str:
        return in_shadow(self._user_id, stone).id if self._shadow else stone.id

    def _marked(self, stones: Iterable[tuple[str, Node]]) -> set[str]:
        keys = {self._id(stone): key for key, stone in stones} if self._any else {}
        return {keys[id_] for id_ in self._view.known(keys)}
