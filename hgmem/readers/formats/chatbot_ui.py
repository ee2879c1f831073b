"""Chatbot UI's export: a `history` of chats, beside folders and prompts that are not speech."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from hgmem.readers import tree, turns
from hgmem.readers.io.files import File
from hgmem.readers.reading import Format, Reading
from hgmem.records import Message


def recognise(file: File) -> bool:
    return file.has("history.messages.role", "history.messages.content")


def read(reading: Reading) -> Iterator[Message]:
    return tree.conversations(reading, _conversation, "history", _key)


def _key(chat: dict[str, Any]) -> object:
    """Early versions numbered the chats, and another export would use the same numbers."""
    return None if str(chat.get("id")).isdigit() else chat.get("id")


def _conversation(reading: Reading, chat: dict[str, Any], key: str, position: str) -> Iterator[Message]:
    reading.skip(turns.SYSTEM, bool(chat.get("prompt")))
    for number, turn in enumerate(chat["messages"] or (), 1):
        with reading.record(f"{position}, message {number}"):
            yield from turns.said(
                reading, turns.role_of(turn["role"]), turn["content"], None, key, None, chat.get("name")
            )


FORMAT = Format("chatbot-ui", recognise, read)
