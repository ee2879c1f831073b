"""Who is speaking, and which parts of a turn were visibly said."""

from __future__ import annotations

import unicodedata
from collections.abc import Mapping
from typing import Any

from hgmem.readers.reading import BadRecord

SYSTEM = "system prompt"
TOOL = "tool call or result"
REASONING = "reasoning"
HIDDEN = "hidden instruction"
NOTICE = "service notice"
MEDIA = "media only"
DELETED = "deleted"
EMPTY = "empty"
BRANCH = "abandoned branch"
REPEAT = "repeated in the export"

_ROLES = {
    word: role
    for role, words in {
        "user": "user human prompter humanmessage",
        "assistant": "assistant ai bot chatbot gpt chatgpt model aimessage",
        SYSTEM: "system developer systemmessage",
        TOOL: "tool tools function function_call function_response function-call function-response tool_call "
        "tool_response tool_result observation ipython toolmessage",
    }.items()
    for word in words.split()
}
_PRODUCTS = {"claude", "gemini", "bard", "bing", "copilot", "grok", "deepseek"}
_TEXT_BLOCKS = {"text", "input_text", "output_text", "refusal"}


def role_of(label: str) -> str:
    """What a role field means: `user`, `assistant`, `person`, or the reason to skip the turn."""
    word = keyword(label)
    return "assistant" if word in _PRODUCTS else _ROLES.get(word, "person")


def role_of_speaker(name: str) -> str:
    """The same for a speaker's name, where Claude and Ai are more likely to be people."""
    word = keyword(name)
    return "user" if word == "me" else "person" if name == "Ai" else _ROLES.get(word, "person")


def is_spoken(role: str) -> bool:
    return role in ("user", "assistant", "person")


def visible(content: Any) -> str:
    """The words in a string, a content block or a list of them."""
    if content is None or content != content:
        return ""
    if isinstance(content, str):
        return content
    if isinstance(content, list | tuple):
        return "\n\n".join(text for block in content if (text := visible(block)).strip())
    if isinstance(content, Mapping):
        if content.get("thought") or keyword(content.get("type") or "text") not in _TEXT_BLOCKS:
            return visible(content.get("transcript"))
        keys = ("text", "value", "refusal", "parts", "content")
        return visible(next((content[key] for key in keys if key in content), None))
    if isinstance(content, int | float):
        return str(content)
    raise BadRecord(f"the content is a {type(content).__name__}, not text or a list of content blocks")


def silence(content: Any) -> str:
    """Why content with no visible words is skipped."""
    blocks = content if isinstance(content, list | tuple) else [content]
    kinds = " ".join(str(block.get("type", list(block))) for block in blocks if isinstance(block, Mapping)).lower()
    if "tool" in kinds or "function" in kinds:
        return TOOL
    if "think" in kinds or "reason" in kinds:
        return REASONING
    return MEDIA if any(kind in kinds for kind in ("image", "audio", "video", "file", "document")) else EMPTY


def keyword(label: object) -> str:
    """A value from a fixed list, as it would be without anybody's retyping."""
    return unicodedata.normalize("NFKC", str(label)).strip().rstrip(".").lower()
