"""Recognising a WhatsApp export that starts partway through a chat that is stored, or was.

A chat has no id, so it is known by its first message. But the app exports only the latest 40,000.
"""

from __future__ import annotations

from collections import Counter
from dataclasses import replace
from functools import partial

import msgspec

from hgmem.consolidate import log, message_keys, tombstones
from hgmem.consolidate.draft import Draft
from hgmem.consolidate.tombstones import WHATSAPP, Tombstones
from hgmem.consolidate.turns import message_id
from hgmem.graph import Node, Store, View, shadow_of
from hgmem.records import Message

COMPARED, NEEDED = 20, 3  # one or two messages may have been sent to several chats at once
_OLDER = "chats of format 1"


def stored_conversation(store: Store, user_id: str, opening: list[Message]) -> str:
    """The conversation that has or had these messages, else their own."""
    own, opening = opening[0].conversation, opening[:COMPARED]

    def stored(view: View) -> Counter[str] | None:
        draft = Draft(user_id, view)
        if view.known([log.conversation_id(draft, own)]):
            return None
        # The source id of such a message is a hash of its speaker, minute and words.
        keys = [node.props["conversation"] for node in message_keys.by_source(draft, (one.id for one in opening))]
        homes = draft.get(log.conversation_id(draft, key) for key in keys).values()
        chats = {node.props["source_id"] for node in homes if node.props.get("source") == WHATSAPP}
        return Counter(key for key in keys if key in chats) + _erased(user_id, opening, False, view)

    if (shared := store.read(user_id, stored)) is None:
        return own
    shared += store.read(shadow_of(user_id), partial(_erased, user_id, opening, True))
    return min(
        (key for key, count in shared.items() if count >= NEEDED), key=lambda key: (key != own, key), default=own
    )


def _erased(user_id: str, opening: list[Message], shadow: bool, view: View) -> Counter[str]:
    """How many of the messages were erased from each chat."""
    stones = Tombstones(user_id, view, shadow=shadow)
    older = stones.stored(tombstones.tombstone(user_id, _OLDER))
    chats = {
        message_id(user_id, replace(message, conversation=chat)): chat
        for chat in stones.chats(opening).union(msgspec.json.decode(older.data) if older and older.data else ())
        for message in opening
    }
    return Counter(chats[id_] for id_ in stones.exact(chats))


def older_chats(user_id: str, view: View) -> list[Node]:
    """A list of the chats in a graph of format 1, whose tombstones can be found only by trying each chat in turn."""
    chats = sorted(
        node.props["source_id"] for node in view.scan("Conversation") if node.props.get("source") == WHATSAPP
    )
    listing = tombstones.tombstone(user_id, _OLDER)._replace(data=msgspec.json.encode(chats))
    return [listing] if chats and view.counts().get("Forgotten") else []
