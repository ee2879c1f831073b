"""Recognising a WhatsApp export that starts partway through a stored chat.

A chat has no id, so it is known by its first message. But the app exports only the latest 40,000.
"""

from __future__ import annotations

from dataclasses import replace

from hgmem.consolidate.erasure import tombstone
from hgmem.consolidate.turns import message_id
from hgmem.graph import View, node_id
from hgmem.records import Message

SOURCE = "whatsapp"
COMPARED, NEEDED = 20, 3  # one or two messages may have been sent to several chats at once


def stored_conversation(user_id: str, opening: list[Message], view: View) -> str:
    """The conversation that already has these messages, else their own."""
    own, opening = opening[0].conversation, opening[:COMPARED]
    if view.known([node_id("Conversation", user_id, own)]):
        return own
    stored: list[str] = [
        node.props["source_id"] for node in view.scan("Conversation") if node.props.get("source") == SOURCE
    ]
    for conversation in sorted(stored):
        ids = [message_id(user_id, replace(message, conversation=conversation)) for message in opening]
        if len(view.known([*ids, *(tombstone(user_id, id_).id for id_ in ids)])) >= NEEDED:
            return conversation
    return own
