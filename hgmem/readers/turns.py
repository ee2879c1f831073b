"""Who is speaking, and which parts of a turn were visibly said."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator, Mapping
from typing import Any

from hgmem.readers.identity import label
from hgmem.readers.reading import BadRecord, Reading
from hgmem.records import Message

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
        "user": "user human prompter humanmessage humanmessagechunk",
        "assistant": "assistant ai bot chatbot gpt chatgpt model aimessage aimessagechunk",
        SYSTEM: "system developer systemmessage",
        TOOL: "tool tools function function_call function_response function-call function-response tool_call "
        "tool_response tool_result observation ipython toolmessage functionmessage function_call_output",
    }.items()
    for word in words.split()
}
_PRODUCTS = {"claude", "gemini", "bard", "bing", "copilot", "grok", "deepseek"}
_MODEL = re.compile(  # Claude and Gemma are names too, so a number after them is not enough.
    r"(?:[\w-]+/)?(?:(?:chat)?gpt[- ]?\d|(?:claude|gemini|gemma|llama|mistral|qwen|grok|deepseek)"
    r"(?:(?:-[a-z]+)*-[a-z]?\d|[ a-z]{0,8}\d\.\d)).*"
)
_TEXT_BLOCKS = {"text", "input_text", "output_text", "refusal"}


def role_of(given: str) -> str:
    """What a role field means: `user`, `assistant`, `person`, or the reason to skip the turn."""
    word = keyword(given)
    return "assistant" if word in _PRODUCTS or is_model(word) else _ROLES.get(word, "person")


def stated_role(given: str) -> str:
    """The same where the field is known to be a role, so that `document` cannot be a heading or a name."""
    return "document" if keyword(given) == "document" else role_of(given)


def is_model(name: str) -> bool:
    """Whether a speaker is named like a model: GPT-4o, claude-3-opus."""
    return len(name) < 80 and bool(_MODEL.fullmatch(keyword(name)))


def role_of_speaker(name: str) -> str:
    """The same for a speaker's name, where Claude and Ai are more likely to be people."""
    word = keyword(name)
    if is_model(word):
        return "assistant"
    return "user" if word == "me" else "person" if name == "Ai" else _ROLES.get(word, "person")


def is_spoken(role: str) -> bool:
    return role in ("user", "assistant", "person")


def is_kept(role: str) -> bool:
    """Whether it is a role, rather than a reason to skip."""
    return is_spoken(role) or role in ("tool", "document")


def signed(speaker: str, role: str) -> str:
    """A named tool's or document's speaker says what it is, so that no prompt quotes it as a person of that name."""
    marked = speaker == role or speaker.endswith(f" ({role})")
    return f"{speaker} ({role})" if role in ("tool", "document") and not marked else speaker


def with_role(record: Mapping[str, Any]) -> Mapping[str, Any]:
    """A record with its `role`, if it is one of LangChain's, which give that as `type` and may be wrapped."""
    kind = record.get("type")
    if "role" in record or not isinstance(kind, str):
        return record
    if kind == "constructor" and isinstance(record.get("kwargs"), Mapping) and isinstance(record.get("id"), list):
        return with_role({"type": "".join(map(str, record["id"][-1:])), **record["kwargs"]})
    if isinstance(inner := record.get("data"), Mapping) and "content" in inner and len(record) == 2:
        return with_role({**inner, "type": kind})
    if kind in ("remove", "reasoning"):
        return {**record, "role": "assistant", "content": [{"type": kind}]}
    return {**record, "role": kind} if keyword(kind) in _ROLES else record


def said(
    reading: Reading,
    role: str,
    content: Any,
    at: object,
    conversation: str,
    id_: object = None,
    title: object = None,
    *,
    text: str | None = None,
) -> Iterator[Message]:
    """The message that one turn of a chat with an assistant makes, unless there is a reason to skip it.

    `text` is the content's words, where the reader has had to take something out of them.
    """
    if role not in ("user", "assistant"):
        reading.skip(NOTICE if role == "person" else role)
    elif not (text := visible(content) if text is None else text).strip():
        reading.skip(silence(content))
    else:
        yield Message(text, role, role, reading.time(at), conversation, label(id_), label(title))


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
    if "think" in kinds or "thought" in kinds or "reason" in kinds:
        return REASONING
    return MEDIA if any(kind in kinds for kind in ("image", "audio", "video", "file", "document")) else EMPTY


def keyword(value: object) -> str:
    """A value from a fixed list, as it would be without anybody's retyping."""
    return unicodedata.normalize("NFKC", str(value)).strip().rstrip(".").lower()
