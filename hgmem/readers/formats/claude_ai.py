"""Claude.ai's data export: conversations with `chat_messages`."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from hgmem.readers import turns
from hgmem.readers.identity import label
from hgmem.readers.io.files import File
from hgmem.readers.reading import Format, Reading
from hgmem.readers.tree import active_branch, conversations
from hgmem.records import Message

_UNSUPPORTED = "```\nThis block is not supported on your current device yet.\n```"


def recognise(file: File) -> bool:
    return file.has("chat_messages") or file.has("conversations.chat_messages")


def read(reading: Reading) -> Iterator[Message]:
    return conversations(reading, _conversation)


def _conversation(reading: Reading, chat: dict[str, Any], key: str, position: str) -> Iterator[Message]:
    entries = list(chat["chat_messages"] or ())
    kept = _branch(entries, chat.get("current_leaf_message_uuid"))
    reading.skip(turns.BRANCH, len(entries) - len(kept))
    for index in kept:
        with reading.record(f"{position}, message {index + 1}"):
            entry = entries[index]
            role = turns.role_of(entry["sender"])
            content = entry.get("content") or entry.get("text")
            if role not in ("user", "assistant"):
                reading.skip(turns.NOTICE if role == "person" else role)
            elif not (text := turns.visible(content).replace(_UNSUPPORTED, "")).strip():
                reading.skip(turns.MEDIA if entry.get("attachments") or entry.get("files") else turns.silence(content))
            else:
                at = reading.time(entry.get("created_at"))
                yield Message(text, role, role, at, key, label(entry.get("uuid")), label(chat.get("name")))


def _branch(entries: list[Any], current: object) -> list[int]:
    """The indexes of the entries to read, in order."""
    records = [entry if isinstance(entry, dict) else {} for entry in entries]
    indexes = {str(record.get("uuid") or index): index for index, record in enumerate(records)}
    if not any(str(record.get("parent_message_uuid")) in indexes for record in records):
        return list(range(len(entries)))
    # An entry from before parents were recorded follows the one above it.
    above = dict(zip(list(indexes)[1:], indexes, strict=False))
    parents = {name: records[index].get("parent_message_uuid", above.get(name)) for name, index in indexes.items()}
    by_age = sorted(indexes, key=lambda name: str(records[indexes[name]].get("created_at") or ""))
    ages = {name: rank for rank, name in enumerate(by_age)}
    branch = [indexes[name] for name in active_branch(parents, current, ages.__getitem__)]
    return branch + [index for index, record in enumerate(records) if not record and index not in branch]


FORMAT = Format("claude-ai", recognise, read, many_files=True)
