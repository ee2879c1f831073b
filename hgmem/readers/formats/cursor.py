"""Cursor's agent transcripts, as JSON Lines or as the older text."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from hgmem.readers import turns
from hgmem.readers.blocks import blocks, first_lines
from hgmem.readers.identity import one_conversation
from hgmem.readers.io import jsonstream
from hgmem.readers.io.files import File
from hgmem.readers.reading import Format, Reading
from hgmem.records import Message

_TURN = re.compile(r"(user|assistant):$")
_QUERY = re.compile(r"(?s)<user_query>(.*?)(?:</user_query>|\Z)")
_STAMP = re.compile(r"<timestamp>([^<]*\d:\d\d[^<]*)</timestamp>")
_CONTEXT = re.compile(r"(?s)(?:\A|(?<=>))\s*<(timestamp|[a-z]+(?:_[a-z]+)+)\b[^<>]*>.*?(?:</\1>|\Z)")
_WORK = re.compile(r"(?m)^\[(?:Thinking|Tool call|Tool result)\].*(?:\n[ \t]+.*)*\n*|(?s:<think>.*?(?:</think>|\Z))")


def recognise(file: File) -> bool:
    marked = "<user_query>" in file.head or "agent-transcripts" in file.path.parts
    if file.is_json:
        return marked and file.has("role", "message.content")
    return marked and any(map(_TURN.match, first_lines(file, 1)))


def read(reading: Reading) -> Iterator[Message]:
    return one_conversation(_from_json(reading) if reading.file.is_json else _from_text(reading))


def _from_json(reading: Reading) -> Iterator[Message]:
    for position, line in jsonstream.records(reading):
        with reading.record(position):
            if "role" in line:
                yield from _turn(reading, turns.role_of(line["role"]), line["message"]["content"])
            else:
                reading.skip(turns.NOTICE)


def _from_text(reading: Reading) -> Iterator[Message]:
    for found, lines in blocks(reading, _TURN):
        text = "\n".join(lines)
        if found[1] == "assistant":
            text, steps = _WORK.subn("", text)
            if steps and not text.strip():
                reading.skip(turns.TOOL)
                continue
        yield from _turn(reading, found[1], text)


def _turn(reading: Reading, role: str, content: Any) -> Iterator[Message]:
    text, stamp = turns.visible(content).strip(), None
    if reading.file.path.parent.name == "subagents":  # There the "user" is the main agent.
        role = turns.TOOL
    elif role == "user" and text:
        stamp = _STAMP.search(text.partition("<user_query>")[0])
        text = "\n\n".join(query.strip() for query in _QUERY.findall(text)) or _CONTEXT.sub("", text)
        role = role if text.strip() else turns.HIDDEN
    else:
        text = text.removesuffix("[REDACTED]")  # It stands for the model's reasoning.
    return turns.said(reading, role, content, stamp and stamp[1], "", text=text)


FORMAT = Format("cursor", recognise, read, many_files=True)
