"""Claude.ai's data export: conversations with `chat_messages`."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from hgmem.readers import tree, turns
from hgmem.readers.io.files import File
from hgmem.readers.reading import Format, Reading
from hgmem.records import Message

_KEYS = tree.Keys("uuid", "parent_message_uuid", "created_at")
_UNSUPPORTED = "```\nThis block is not supported on your current device yet.\n```"


def recognise(file: File) -> bool:
    return file.has("chat_messages") or file.has("conversations.chat_messages")


def read(reading: Reading) -> Iterator[Message]:
    return tree.conversations(reading, _conversation)


def _conversation(reading: Reading, chat: dict[str, Any], key: str, _: str) -> Iterator[Message]:
    def turn(entry: dict[str, Any]) -> Iterator[Message]:
        role, content = turns.role_of(entry["sender"]), entry.get("content") or entry.get("text")
        text = turns.visible(content).replace(_UNSUPPORTED, "")
        if not text.strip():
            content = {"type": "file"} if entry.get("attachments") or entry.get("files") else content
        yield from turns.said(
            reading, role, content, entry.get("created_at"), key, entry.get("uuid"), chat.get("name"), text=text
        )

    return tree.shown(reading, list(chat["chat_messages"] or ()), _KEYS, turn, chat.get("current_leaf_message_uuid"))


FORMAT = Format("claude-ai", recognise, read, many_files=True)
