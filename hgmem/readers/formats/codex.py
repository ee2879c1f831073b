"""Codex rollouts, which record most turns twice: as an event, and as an item sent to the model."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from hgmem.readers import turns
from hgmem.readers.identity import label
from hgmem.readers.io import jsonstream
from hgmem.readers.io.files import File
from hgmem.readers.reading import Format, Reading
from hgmem.records import Message

_EVENTS = {"user_message": "user", "UserMessage": "user", "agent_message": "assistant", "AgentMessage": "assistant"}
_INJECTED = re.compile(
    r"(?s)# AGENTS\.md instructions.*|Warning: apply_patch was requested.*|</?image\b[^<>]*>"
    r"|<(?:environment_context|user_instructions|permissions|turn_aborted|user_shell_command|skill)\b.*"
)
_WRAPPED = re.compile(r"(?s)<([\w-]{1,30}[-_][a-z]{1,20})>.*</\1>")
"""Any other context that Codex adds for the model. An event holds only what was typed, tags and all."""
_REQUEST = re.compile(r"(?m)^## My request(?: for Codex)?:")


@dataclass
class _Turn:
    channel: str
    role: str
    content: Any
    id: str


def recognise(file: File) -> bool:
    if file.has("type", "payload"):
        return bool(re.search(r'"type"\s*:\s*"(session_meta|response_item|event_msg)"', file.head))
    return file.has("record_type", "instructions")  # The first versions wrote bare items.


def read(reading: Reading) -> Iterator[Message]:
    has_events = _has_user_events(reading.quiet())
    session, delegated = "", False
    copies: dict[str, Counter[str]] = {}
    """For each text since the other side last spoke, how often each channel has carried it."""
    speaking = ""
    for position, line in jsonstream.records(reading, checked=True):
        with reading.record(position):
            if line.get("type") == "session_meta" or "instructions" in line:
                meta = line.get("payload", line)
                session = session or label(meta.get("id") or meta.get("session_id"))
                delegated = delegated or (isinstance(meta.get("source"), dict) and "subagent" in meta["source"])
                continue
            if isinstance(turn := _turn(line), str):
                reading.skip(turn)
            elif delegated:
                reading.skip(turns.TOOL)
            elif turn.role == "user" and turn.channel == "item" and has_events:
                reading.skip(turns.REPEAT if _words(turn) else turns.HIDDEN)
            elif not (text := _words(turn)):
                reading.skip(turns.HIDDEN if turns.visible(turn.content) else turns.silence(turn.content))
            else:
                if turn.role != speaking:
                    speaking, copies = turn.role, {}
                counts = copies.setdefault("".join(text.split()), Counter())
                emitted = max(counts.values(), default=0)
                counts[turn.channel] += 1
                if counts[turn.channel] <= emitted:
                    reading.skip(turns.REPEAT)
                else:
                    yield Message(text, turn.role, turn.role, reading.time(line.get("timestamp")), session, turn.id)


def _has_user_events(quiet: Reading) -> bool:
    found = False
    for position, line in jsonstream.records(quiet, checked=True):
        with quiet.record(position):
            turn = _turn(line)
            found = found or (isinstance(turn, _Turn) and turn.role == "user" and turn.channel != "item")
    return found


def _turn(line: dict[str, Any]) -> _Turn | str:
    """What a line says, or the reason to skip it."""
    payload = line.get("payload", line)
    if line.get("type") == "event_msg":
        item = payload["item"] if payload.get("type") == "item_completed" else payload
        if (role := _EVENTS.get(item.get("type"))) and item.get("kind", "plain") == "plain":
            content = item.get("message", item.get("content", item.get("text")))
            return _Turn(payload["type"], role, content, label(item.get("id")))
    elif line.get("type") in ("response_item", "message") and "role" in payload:
        role = turns.role_of(payload["role"])
        return _Turn("item", role, payload["content"], label(payload.get("id"))) if turns.is_spoken(role) else role
    kind = str(payload.get("type")).lower()
    return turns.REASONING if "reasoning" in kind else turns.TOOL if "call" in kind else turns.NOTICE


def _words(turn: _Turn) -> str:
    if turn.role != "user":
        return turns.visible(turn.content).partition("<oai-mem-citation>")[0].strip()
    blocks = turn.content if isinstance(turn.content, list) else [turn.content]
    texts = (turns.visible(block).strip() for block in blocks)
    # An editor puts its open files and selection before the request.
    typed = (_REQUEST.split(text)[-1].strip() if text.startswith(("#", "<")) else text for text in texts)
    own = (text for text in typed if not _INJECTED.fullmatch(text))
    return turns.visible([text for text in own if turn.channel != "item" or not _WRAPPED.fullmatch(text)])


FORMAT = Format("codex", recognise, read, many_files=True)
