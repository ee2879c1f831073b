"""Claude Code's session transcripts, in which most `user` lines were written by the program."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from hgmem.readers import turns
from hgmem.readers.identity import label
from hgmem.readers.io import jsonstream
from hgmem.readers.io.files import File
from hgmem.readers.reading import Format, Reading
from hgmem.records import Message

_TAGS = (
    r"system-reminder|(?:local-)?command-[a-z]+|bash-(?:input|stdout|stderr)|ide_[a-z_]+|task-notification"
    r"|user-prompt-submit-hook|teammate-message|agent-notification|bash-notification|tick|persisted-output"
)
# Only from the start of a line: someone who asks about such a tag writes it inside a sentence.
_INJECTED = re.compile(rf"(?ms)(?:^|(?<=>))[ \t]*<({_TAGS})\b[^<>]*>.*?(?:</\1>|\Z)")
_NOTICES = (
    "[Request interrupted by user",
    "Caveat: The messages below were generated",
    "This session is being continued from a previous conversation",
    "Stop hook feedback:",
)


def recognise(file: File) -> bool:
    if not file.has("type"):
        return False
    if any(map(file.has, ("parentUuid", "leafUuid", "snapshot.trackedFileBackups"))):
        return True
    speaks = re.search(r'"type"\s*:\s*"(user|assistant)"', file.head)
    bookkeeping = file.has("sessionId") and not file.has("role") and not (speaks or file.has("text"))
    return bool(speaks and file.has("message.content")) or (bookkeeping and file.path.suffix == ".jsonl")


def read(reading: Reading) -> Iterator[Message]:
    title = session = ""
    for position, line in jsonstream.records(reading):
        with reading.record(position):
            kind = turns.keyword(line.get("type"))
            session = label(line.get("sessionId") or line.get("session_id")) or session
            title = label(line.get("customTitle") or line.get("aiTitle")) or title
            if kind == "summary":
                title = title or label(line.get("summary"))
            if kind in ("user", "assistant"):
                message = line["message"]
                role, content = kind, message if isinstance(message, str) else message["content"]
            elif kind == "attachment" and line["attachment"].get("type") == "queued_command":
                line = line | line["attachment"]
                role, content = "user", line["prompt"]
            else:
                reading.skip(turns.NOTICE)
                continue
            text = _typed(content) if role == "user" else turns.visible(content)
            uuid = label(line.get("uuid"))
            if reason := _unspoken(line, content, text):
                reading.skip(reason)
            elif uuid and reading.repeats("claude-code", uuid, text):
                reading.skip(turns.REPEAT)
            else:
                yield Message(text, role, role, reading.time(line.get("timestamp")), session, uuid, title)


def _typed(content: Any) -> str:
    blocks = content if isinstance(content, list) else [content]
    return turns.visible([_INJECTED.sub("", turns.visible(block)).strip() for block in blocks])


def _unspoken(line: dict[str, Any], content: Any, text: str) -> str | None:
    origin = line.get("origin")
    if line.get("isSidechain") or line.get("parent_tool_use_id"):
        return turns.TOOL
    if not text.strip():
        return turns.HIDDEN if turns.visible(content).strip() else turns.silence(content)
    if line.get("isMeta") or line.get("isCompactSummary") or line.get("commandMode", "prompt") != "prompt":
        return turns.HIDDEN
    if line["type"] != "assistant" and isinstance(origin, dict) and origin.get("kind", "human") != "human":
        return turns.HIDDEN
    synthetic = isinstance(line.get("message"), dict) and line["message"].get("model") == "<synthetic>"
    return turns.NOTICE if synthetic or line.get("isApiErrorMessage") or text.startswith(_NOTICES) else None


FORMAT = Format("claude-code", recognise, read, many_files=True)
