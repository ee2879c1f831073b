"""Open WebUI's export: chats whose `history` is a tree of messages by id."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from hgmem.readers import tree, turns
from hgmem.readers.io.files import File
from hgmem.readers.reading import Format, Reading
from hgmem.records import Message

_KEYS = tree.Keys("id", "parentId", "timestamp")
# A <details> with no type is something that the assistant wrote, unless its summary says that it is a thought.
_UNSPOKEN = re.compile(
    r"(?s)<details(?:\s[^<>]{0,200}?\btype=|>\s*<summary>Th(?:ought|inking)).*?(?:</details>\s*|\Z)"
    r"|\A\s*<think>.*?(?:</think>|\Z)"
)


def recognise(file: File) -> bool:
    signs = ("chat.history.messages", "chat.history.currentId", "history.currentId")
    return any(map(file.has, signs)) or file.has("chat.messages.role", "chat.messages.content")


def read(reading: Reading) -> Iterator[Message]:
    return tree.conversations(reading, _conversation)


def _conversation(reading: Reading, record: dict[str, Any], key: str, _: str) -> Iterator[Message]:
    def turn(entry: dict[str, Any]) -> Iterator[Message]:
        role, content = turns.role_of(entry["role"]), entry.get("content")
        text = turns.visible(content)
        if role == "assistant" and text != (text := _UNSPOKEN.sub("", text)) and not text.strip():
            role = turns.REASONING
        yield from turns.said(reading, role, content, entry.get("timestamp"), key, entry.get("id"), title, text=text)

    chat = record.get("chat") or record
    title, history = record.get("title") or chat.get("title"), chat.get("history") or {}
    nodes = (history.get("messages") or {}).items()
    entries = [{"id": id_, **node} if isinstance(node, dict) else node for id_, node in nodes]
    return tree.shown(reading, entries or list(chat.get("messages") or ()), _KEYS, turn, history.get("currentId"))


FORMAT = Format("open-webui", recognise, read)
