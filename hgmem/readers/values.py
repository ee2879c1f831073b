"""Messages that a program passes in, rather than a file."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from datetime import date, datetime
from typing import Any

from hgmem.errors import InputError
from hgmem.readers import limits, turns
from hgmem.readers.identity import Numbers, composed, digest, label
from hgmem.readers.io import times
from hgmem.records import Message, Tally
from hgmem.text.unicode import encodable

_READ = (
    "content text role type name speaker at timestamp created_at id conversation title forwarded agent metadata "
    "expires_at output"
)
_PLUMBING = (
    "tool_calls function_call call_id tool_call_id invalid_tool_calls tool_call_chunks chunk_position artifact status "
    "additional_kwargs response_metadata usage_metadata annotations refusal audio phase"
)
_EXPECTED_KEYS = frozenset(f"{_READ} {_PLUMBING}".split())
"""The keys that are stored, and those that model APIs add, which nobody would look for in a memory."""


def from_values(
    values: object, *, at: datetime, tally: Tally, conversation: str | None = None, keep_tools: bool = False
) -> Iterator[Message]:
    """The messages in a string, a dict, a Message, a LangChain or Pydantic message, or an iterable of those.

    Those with no time get `at`, unless they were read from a file, and those with no conversation get
    `conversation`. A tool's results are skipped unless `keep_tools` is set.
    A list or tuple is checked to its end before the first message is yielded. Other iterables stream.
    """
    messages = _messages(listed(values), at, tally, conversation or "default", keep_tools)
    yield from list(messages) if isinstance(values, list | tuple) else messages


def listed(values: object) -> Iterator[object]:
    """Each message of one or several, with a framework's objects and wrappers turned into plain dicts."""
    if isinstance(values, str | Mapping | Message) or hasattr(values, "model_dump"):
        values = [values]
    if isinstance(values, bytes | bytearray) or not isinstance(values, Iterable) or hasattr(values, "columns"):
        raise InputError(
            f"Cannot add this {type(values).__name__}. Pass a string, a dict with 'content', or a list of those; "
            "for a file or a DataFrame, use ingest."
        )
    return map(_plain, values)


def _plain(value: Any) -> object:
    if hasattr(value, "model_dump"):
        value = value.model_dump()
    elif isinstance(value, tuple) and len(value) == 2 and turns.role_of(value[0]) != "person":
        value = {"role": value[0], "content": value[1]}
    return turns.with_role(value) if isinstance(value, Mapping) else value


def _messages(
    values: Iterable[object], at: datetime, tally: Tally, default_conversation: str, keep_tools: bool
) -> Iterator[Message]:
    numbers = Numbers()
    unknown: dict[str, None] = {}
    for position, value in enumerate(values, 1):
        try:
            message = _message(value, keep_tools)
            if isinstance(message, str):
                tally.skipped[message] += 1
                continue
            when = times.parse_time(message.at) if message.at is not None else None if message.source else at
            expiry = None if message.expires_at is None else times.parse_time(message.expires_at)
            _check(message)
        except (ValueError, TypeError, OverflowError, RecursionError, InputError) as error:
            raise InputError(f"message {position}: {str(error).rstrip('.')}.") from None
        if isinstance(value, Mapping):
            unknown |= {str(key): None for key in value if key not in _EXPECTED_KEYS and value[key] is not None}
        text, speaker = encodable(message.text), turns.signed(composed(message.speaker), message.role)
        conversation = encodable(label(message.conversation) or default_conversation)
        stamp = when.isoformat() if when else ""
        yield replace(
            message,
            text=text,
            speaker=speaker,
            at=when,
            conversation=conversation,
            id=encodable(label(message.id)) or numbers.unique(digest(conversation, speaker, stamp, text)),
            title=encodable(message.title),
            source=encodable(message.source) or "api",
            agent=encodable(message.agent),
            user_id=encodable(message.user_id),
            expires_at=expiry,
        )
    if unknown:
        note = (
            f"These keys were not stored: {encodable(', '.join(unknown))[:300]}. Put your own keys under `metadata`, "
            "and a session's or thread's id under `conversation`."
        )
        tally.notes += [note] if note not in tally.notes else []


def _check(message: Message) -> None:
    if len(message.text) > limits.MESSAGE_CHARS:
        raise ValueError(f"its text is past the limit of {limits.MESSAGE_CHARS:,} characters. Split it")
    if not isinstance(message.metadata, Mapping):
        raise TypeError(f"'metadata' must be a mapping, not {type(message.metadata).__name__}")


def _message(value: object, keep_tools: bool) -> Message | str:
    """The message, or the reason to skip it."""
    if isinstance(value, str):
        value = Message(value)
    if isinstance(value, Mapping):
        return _from_dict(value, keep_tools)
    if not isinstance(value, Message):
        raise TypeError(f"expected a string, a dict with 'content' or a Message, not {type(value).__name__}")
    if not isinstance(value.text, str):
        raise TypeError(f"its text must be a string, not {type(value.text).__name__}")
    if not turns.is_kept(role := _role(value.role, keep_tools)):
        return role
    # "user" is only the field's default, and must not make a tool's or a document's words the user's.
    speaker = role if value.speaker == "user" and not turns.is_spoken(role) else value.speaker or role
    return replace(value, role=role, speaker=speaker) if value.text.strip() else turns.EMPTY


def _role(given: str, keep_tools: bool) -> str:
    role = turns.stated_role(given)
    return "tool" if role == turns.TOOL and keep_tools else role


def _from_dict(value: Mapping[str, Any], keep_tools: bool) -> Message | str:
    given, name = label(value.get("role")).strip(), label(value.get("name", value.get("speaker"))).strip()
    role = _role(given, keep_tools) if given else "person" if name else "user"
    if not turns.is_kept(role):
        return role
    calls = value.get("tool_calls") or value.get("function_call") or value.get("call_id") or role == "tool"
    if not calls and "content" not in value and "text" not in value:
        raise ValueError(f"it has no 'content' (found: {', '.join(map(str, value)) or 'nothing'})")
    content = value.get("content", value.get("text", value.get("output")))
    if not isinstance(content, str | list | tuple | None) and not (isinstance(content, Mapping) and "type" in content):
        raise TypeError(f"'content' must be a string or a list of content blocks, not {type(content).__name__}")
    if not (text := turns.visible(content)).strip():
        return turns.TOOL if calls else turns.silence(content)
    return Message(
        text=text,
        speaker=name or (given if role == "person" else role),
        role=role,
        at=_time(value),
        conversation=label(value.get("conversation")),
        id=label(value.get("id")),
        title=label(value.get("title")),
        forwarded=bool(value.get("forwarded")),
        agent=label(value.get("agent")),
        metadata=value.get("metadata") or {},
        expires_at=value.get("expires_at"),
    )


def _time(value: Mapping[str, Any]) -> datetime | None:
    if isinstance(at := value.get("at"), str | date) and at:
        return times.parse_time(at)
    given = next((value[key] for key in ("at", "timestamp", "created_at") if value.get(key) is not None), None)
    found = times.moment(given)
    return times.parse_time(at) if at and not found else found
