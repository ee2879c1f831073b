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


def from_values(values: object, *, at: datetime, tally: Tally) -> Iterator[Message]:
    """The messages in a string, a dict, a Message or an iterable of those.

    Those with no time get `at`, unless they were read from a file.
    A list or tuple is checked to its end before the first message is yielded. Other iterables stream.
    """
    if isinstance(values, str | Mapping | Message):
        values = [values]
    if isinstance(values, bytes | bytearray) or not isinstance(values, Iterable) or hasattr(values, "columns"):
        raise InputError(
            f"Cannot add a {type(values).__name__}. Pass a string, a dict with 'content', or a list of those; "
            "for a file or a DataFrame, use ingest."
        )
    messages = _messages(values, at, tally)
    yield from list(messages) if isinstance(values, list | tuple) else messages


def _messages(values: Iterable[object], at: datetime, tally: Tally) -> Iterator[Message]:
    numbers = Numbers()
    for position, value in enumerate(values, 1):
        try:
            message = _message(value)
            if isinstance(message, str):
                tally.skipped[message] += 1
                continue
            when = times.parse_time(message.at) if message.at is not None else None if message.source else at
            if len(message.text) > limits.MESSAGE_CHARS:
                raise ValueError(f"its text is past the limit of {limits.MESSAGE_CHARS:,} characters. Split it")
        except (ValueError, TypeError, OverflowError, RecursionError, InputError) as error:
            raise InputError(f"message {position}: {str(error).rstrip('.')}.") from None
        text, speaker = encodable(message.text), composed(message.speaker)
        conversation = encodable(label(message.conversation)) or "default"
        stamp = when.isoformat() if when else ""
        yield Message(
            text=text,
            speaker=speaker,
            role=message.role,
            at=when,
            conversation=conversation,
            id=encodable(label(message.id)) or numbers.unique(digest(conversation, speaker, stamp, text)),
            title=encodable(message.title),
            source=encodable(message.source) or "api",
            forwarded=message.forwarded,
            agent=encodable(message.agent),
            user_id=encodable(message.user_id),
        )


def _message(value: object) -> Message | str:
    """The message, or the reason to skip it."""
    if isinstance(value, str):
        value = Message(value)
    if isinstance(value, Mapping):
        return _from_dict(value)
    if not isinstance(value, Message):
        raise TypeError(f"expected a string, a dict with 'content' or a Message, not {type(value).__name__}")
    if not isinstance(value.text, str):
        raise TypeError(f"its text must be a string, not {type(value.text).__name__}")
    if not turns.is_spoken(role := turns.role_of(value.role)):
        return role
    return replace(value, role=role, speaker=value.speaker or role) if value.text.strip() else turns.EMPTY


def _from_dict(value: Mapping[str, Any]) -> Message | str:
    given, name = label(value.get("role")).strip(), label(value.get("name", value.get("speaker"))).strip()
    role = turns.role_of(given) if given else "person" if name else "user"
    if not turns.is_spoken(role):
        return role
    calls = value.get("tool_calls") or value.get("function_call") or value.get("call_id")
    if not calls and "content" not in value and "text" not in value:
        raise ValueError(f"it has no 'content' (found: {', '.join(map(str, value)) or 'nothing'})")
    content = value.get("content", value.get("text"))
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
    )


def _time(value: Mapping[str, Any]) -> datetime | None:
    if isinstance(at := value.get("at"), str | date) and at:
        return times.parse_time(at)
    given = next((value[key] for key in ("at", "timestamp", "created_at") if value.get(key) is not None), None)
    found = times.moment(given)
    return times.parse_time(at) if at and not found else found
