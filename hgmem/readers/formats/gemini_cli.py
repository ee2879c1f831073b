"""Gemini CLI's sessions: one JSON object, or JSON Lines with a header and a line for each message."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from hgmem.readers import turns
from hgmem.readers.identity import label
from hgmem.readers.io import jsonstream
from hgmem.readers.io.files import File
from hgmem.readers.reading import Format, Reading
from hgmem.records import Message

_ROLES = {"user": "user", "gemini": "assistant"}
_FILES = "--- Content from referenced files ---"
"""From here on, a prompt holds the files that it named with @."""


def recognise(file: File) -> bool:
    return file.has("sessionId", "projectHash")


def read(reading: Reading) -> Iterator[Message]:
    header: dict[str, Any] = {}
    entries: dict[str, jsonstream.Record] = {}  # A message is written again when it grows.
    for position, entry in _records(reading):
        with reading.record(position):
            if "projectHash" in entry or "sessionId" in entry:
                header = entry
            elif any(key.startswith("$") for key in entry):
                reading.skip(turns.NOTICE)
            else:
                entries[label(entry.get("id")) or position] = position, entry
    for position, entry in entries.values():
        with reading.record(position):
            role = _ROLES.get(turns.keyword(entry["type"]), turns.NOTICE)
            content = entry.get("content") or [{"type": key} for key in ("toolCalls", "thoughts") if entry.get(key)]
            text = turns.visible(entry.get("displayContent") or content)
            yield from turns.said(
                reading,
                turns.TOOL if header.get("kind") == "subagent" else role,
                content,
                entry.get("timestamp"),
                label(header.get("sessionId")),
                entry.get("id"),
                header.get("summary"),
                text=text.partition(_FILES)[0] if role == "user" else text,
            )


def _records(reading: Reading) -> Iterator[jsonstream.Record]:
    for position, record in jsonstream.records(reading):
        yield position, record
        if isinstance(record, dict) and isinstance(record.get("messages"), list):
            yield from ((f"{position}, message {n}", entry) for n, entry in enumerate(record["messages"], 1))


FORMAT = Format("gemini-cli", recognise, read, many_files=True)
