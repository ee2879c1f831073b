"""GitHub Copilot CLI's sessions: `events.jsonl`, with a line for each event."""

from __future__ import annotations

import re
from collections.abc import Iterator

from hgmem.readers import turns
from hgmem.readers.identity import label
from hgmem.readers.io import jsonstream
from hgmem.readers.io.files import File
from hgmem.readers.reading import Format, Reading
from hgmem.records import Message

_ROLES = {"user.message": "user", "assistant.message": "assistant", "assistant.reasoning": turns.REASONING}
_EVENT = re.compile(r'"type"\s*:\s*"(?:session\.start|(?:user|assistant)\.message)"')


def recognise(file: File) -> bool:
    return file.has("type", "data") and bool(_EVENT.search(file.head))


def read(reading: Reading) -> Iterator[Message]:
    folder = reading.file.path.parent
    session = folder.name if folder.parent.name == "session-state" else ""
    for position, event in jsonstream.records(reading):
        with reading.record(position):
            kind, data = turns.keyword(event["type"]), event.get("data") or {}
            if kind == "session.start":
                session = label(data.get("sessionId")) or session
            role = _ROLES.get(kind, turns.TOOL if kind.startswith("tool") else turns.NOTICE)
            if role == "user" and str(data.get("source") or event.get("source")).startswith("skill-"):
                role = turns.HIDDEN
            elif data.get("parentToolCallId") or event.get("parentToolCallId"):
                role = turns.TOOL
            content = data.get("content") or [{"type": "tool"}] * bool(data.get("toolRequests"))
            yield from turns.said(reading, role, content, event.get("timestamp"), session, event.get("id"))


FORMAT = Format("copilot-cli", recognise, read, many_files=True)
