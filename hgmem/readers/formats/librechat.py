"""LibreChat's export of one conversation, as a list or with each reply nested in its parent."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from hgmem.readers import tree, turns
from hgmem.readers.io.files import File
from hgmem.readers.reading import Format, Reading
from hgmem.records import Message

_KEYS = tree.Keys("messageId", "parentMessageId", "createdAt")
_THINKING = re.compile(r"(?s)\A\s*:::thinking\b.*?\n:::")


def recognise(file: File) -> bool:
    return file.has("messages.isCreatedByUser") or file.has("messagesTree.isCreatedByUser")


def read(reading: Reading) -> Iterator[Message]:
    return tree.conversations(reading, _conversation, key_of=lambda chat: chat.get("conversationId"))


def _conversation(reading: Reading, chat: dict[str, Any], key: str, _: str) -> Iterator[Message]:
    def turn(entry: dict[str, Any]) -> Iterator[Message]:
        role = turns.NOTICE if entry.get("error") else "user" if entry.get("isCreatedByUser") else "assistant"
        content = entry["content"] if turns.visible(entry.get("content")).strip() else entry.get("text")
        text = turns.visible(content) if role == "user" else _THINKING.sub("", turns.visible(content))
        at, id_ = entry.get("createdAt"), entry.get("messageId")
        yield from turns.said(
            reading, role, content or entry.get("content"), at, key, id_, chat.get("title"), text=text
        )

    return tree.shown(reading, _flattened(chat.get("messagesTree") or chat["messages"]), _KEYS, turn)


def _flattened(roots: list[Any]) -> list[Any]:
    entries: list[Any] = []
    nested = any(isinstance(root, dict) and root.get("children") for root in roots)
    ahead = [(root, None) for root in reversed(roots)]
    while ahead:
        entry, parent = ahead.pop()
        if nested and isinstance(entry, dict):
            entry = entry | {_KEYS.id: entry.get(_KEYS.id) or f"message-{len(entries) + 1}", _KEYS.parent: parent}
            ahead += [(child, entry[_KEYS.id]) for child in reversed(entry.get("children") or ())]
        entries.append(entry)
    return entries


FORMAT = Format("librechat", recognise, read)
