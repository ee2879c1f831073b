"""ChatGPT's data export: conversations whose `mapping` is a tree of edits and regenerations."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from typing import Any

from hgmem.readers import turns
from hgmem.readers.identity import label
from hgmem.readers.io import times
from hgmem.readers.io.files import File
from hgmem.readers.reading import Format, Reading
from hgmem.readers.tree import active_branch, conversations
from hgmem.records import Message

_UNSPOKEN = {
    "thoughts": turns.REASONING,
    "reasoning_recap": turns.REASONING,
    "user_editable_context": turns.HIDDEN,
    "model_editable_context": turns.HIDDEN,
    "app_pairing_content": turns.HIDDEN,
    "system_error": turns.NOTICE,
    "execution_output": turns.TOOL,
    "computer_output": turns.TOOL,
    "tether_quote": turns.TOOL,
    "tether_browsing_display": turns.TOOL,
    "sonic_webpage": turns.TOOL,
}
_SPAN = re.compile("( ?)\ue200([^\ue200\ue201]*)(?:\ue201|\\Z)")
_MARK = re.compile(r"[\ue200-\ue206]| ?【\d+(?::\d+)?†[^【】]*】| ?:?contentReference\[oaicite:\d+\]\{index=\d+\}")


def recognise(file: File) -> bool:
    return any(re.fullmatch(r"(conversations\.)?mapping\.[^.]+\.(message|parent)", key) for key in file.keys) or (
        file.has("mapping") and (file.has("current_node") or file.has("create_time"))
    )


def read(reading: Reading) -> Iterator[Message]:
    return conversations(reading, _conversation)


def _conversation(reading: Reading, chat: dict[str, Any], key: str, position: str) -> Iterator[Message]:
    nodes = {}
    for name, node in chat["mapping"].items():
        if isinstance(node, dict):
            nodes[name] = node
        else:
            reading.problem("the node is not an object", f"{position}, node {name}")
    listed = {child: name for name, node in nodes.items() for child in node.get("children") or ()}
    parents = {name: node.get("parent") or listed.get(name) for name, node in nodes.items()}

    def age(name: str) -> float:
        # A reply with no time of its own is as new as the prompt that it answers.
        stamps = (nodes.get(each or "", {}).get("message") for each in (name, parents[name]))
        return max((times.number(m.get("create_time")) or 0 for m in stamps if isinstance(m, dict)), default=0)

    branch = active_branch(parents, chat.get("current_node"), age)
    reading.skip(turns.BRANCH, sum(bool(nodes[name].get("message")) for name in nodes.keys() - branch))
    for name in branch:
        if not (message := nodes[name].get("message")):
            continue
        with reading.record(f"{position}, node {name}"):
            role = turns.role_of(message["author"]["role"])
            content = message.get("content") or {}
            if reason := _unspoken(message, role, content):
                reading.skip(reason)
            elif not (text := _text(content, role)).strip():
                reading.skip(turns.MEDIA if content.get("content_type") == "multimodal_text" else turns.EMPTY)
            else:
                at = reading.time(message.get("create_time"))
                yield Message(text, role, role, at, key, label(message.get("id") or name), label(chat.get("title")))


def _unspoken(message: dict[str, Any], role: str, content: dict[str, Any]) -> str | None:
    metadata = message.get("metadata") or {}
    if role not in ("user", "assistant"):
        return turns.TOOL if role == "person" else role
    if message.get("recipient") not in (None, "all"):
        return turns.TOOL
    if metadata.get("is_visually_hidden_from_conversation") or metadata.get("is_user_system_message"):
        return turns.HIDDEN
    if message.get("channel") == "analysis" or metadata.get("is_thinking_preamble_message"):
        return turns.REASONING
    return _UNSPOKEN.get(content.get("content_type", ""))


def _text(content: dict[str, Any], role: str) -> str:
    parts = content.get("parts") or [content.get("text")]
    if isinstance(parts, str):
        parts = [parts]
    words = (part.get("text") if isinstance(part, dict) else part for part in parts)
    text = "\n".join(part for part in words if isinstance(part, str) and part)
    return _MARK.sub("", _SPAN.sub(_shown, text)) if role == "assistant" or "\ue201" in text else text


def _shown(span: re.Match[str]) -> str:
    """What the page shows in the line for a marker: an entity's name or a link's label, else nothing."""
    kind, *fields = span[2].split("\ue202")
    if kind in ("url", "link_title", "video") and fields:
        return span[1] + fields[0]
    if kind.endswith("entity") and fields:
        try:
            return f"{span[1]}{json.loads(fields[0])[1]}"
        except (ValueError, LookupError, TypeError):
            pass
    return span[1] if span.string[span.end() : span.end() + 1].isalnum() else ""


FORMAT = Format("chatgpt", recognise, read, many_files=True)
