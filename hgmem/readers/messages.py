"""Message logs in JSON or JSON Lines: OpenAI's and Anthropic's `messages` arrays, or one record for each message."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import lru_cache
from typing import Any

from hgmem.readers import columns, jsonstream, times, turns
from hgmem.readers.files import File
from hgmem.readers.identity import Numbers, label, one_conversation, opening
from hgmem.readers.reading import BadRecord, Format, Reading
from hgmem.records import Message, Tally

_LISTS = ("messages", "conversations", "conversation", "turns", "history", "chat", "dialog", "dialogue", "contents")
_TEXT_KEYS = ("content", "parts", "text", "value")


def recognise(file: File) -> bool:
    for prefix in ("", "conversations.messages.", *(f"{key}." for key in _LISTS)):
        keys = [key.removeprefix(prefix) for key in file.keys if key.startswith(prefix)]
        found = columns.candidates((key for key in keys if "." not in key), {})
        if ("text" in found or "parts" in keys) and ("role" in found or "speaker" in found):
            return True
    return False


def read(reading: Reading) -> Iterator[Message]:
    wrappers = ["conversations"] if reading.file.has("conversations.messages") else []
    reading.settle(_dates(replace(reading, tally=Tally()), wrappers))
    numbers = Numbers()
    loose = _Loose()
    for position, record in jsonstream.records(reading, *wrappers, checked=True):
        with reading.record(position):
            if (listed := _listed(record)) is None:
                if message := _turn(reading, record, {}):
                    yield from loose.add(message)
            else:
                yield from _conversation(reading, record if isinstance(record, dict) else {}, listed, numbers)
    yield from loose.release()


class _Loose:
    """Keys the records that name no conversation: one conversation for each user, known by its opening."""

    def __init__(self) -> None:
        self._keys: dict[str, str] = {}
        self._held: dict[str, Message] = {}

    def add(self, message: Message) -> Iterator[Message]:
        user = message.user_id
        if message.conversation:
            yield message
        elif user in self._keys:
            yield replace(message, conversation=self._keys[user])
        elif first := self._held.pop(user, None):
            self._keys[user] = opening([first, message])
            yield from (replace(each, conversation=self._keys[user]) for each in (first, message))
        else:
            self._held[user] = message

    def release(self) -> Iterator[Message]:
        return (replace(message, conversation=opening([message])) for message in self._held.values())


def _dates(quiet: Reading, wrappers: list[str]) -> times.DateOrder:
    dates = times.DateOrder()
    for position, record in jsonstream.records(quiet, *wrappers, checked=True):
        listed = _listed(record)
        for turn in (record, *(listed or ())):
            if isinstance(turn, dict):
                fields = _fields(turn, quiet.columns)
                dates.see(fields.get("at"), position, position if listed else str(fields.get("conversation")))
    return dates


def _listed(record: Any) -> list[Any] | None:
    """The turns of a record that is a whole conversation."""
    if isinstance(record, dict):
        return next((record[key] for key in _LISTS if isinstance(record.get(key), list)), None)
    return record if isinstance(record, list) else None


def _conversation(reading: Reading, chat: dict[str, Any], listed: list[Any], numbers: Numbers) -> Iterator[Message]:
    outer = _fields({key: value for key, value in chat.items() if not isinstance(value, list | dict)}, reading.columns)
    shared = {
        "conversation": outer.get("conversation", outer.get("id")),
        "title": outer.get("title"),
        "user": chat.get(reading.columns.get("user", "user_id")),
        "at": outer.get("at"),
    }
    reading.skip(turns.SYSTEM, bool(chat.get("system")))
    replies = [choice.get("message") for choice in (chat.get("choices") or ())[:1]]
    position, messages = reading.position, []
    for number, turn in enumerate([*listed, *replies], 1):
        with reading.record(f"{position}, message {number}"):
            if message := _turn(reading, turn, shared):
                messages.append(message)
    yield from messages if all(each.conversation for each in messages) else one_conversation(messages, numbers)


def _turn(reading: Reading, record: Any, shared: Mapping[str, Any]) -> Message | None:
    if not isinstance(record, dict):
        raise BadRecord(f"expected an object with 'role' and 'content', not {record!r:.40}")
    fields = {**shared, **_fields(record, reading.columns)}
    speaker = fields.get("speaker")
    if isinstance(speaker, dict):
        fields.setdefault("role", speaker.get("role"))
        speaker = speaker.get("name") or speaker.get("username") or speaker.get("id")
    name, given = label(speaker).strip(), label(fields.get("role")).strip()
    # ShareGPT's `from` and the like hold a role or a name, as they please.
    labelled = turns.role_of if "value" in record else turns.role_of_speaker
    role = turns.role_of(given) if given else labelled(name)
    if not turns.is_spoken(role):
        reading.skip(role)
        return None
    if any(record.get(key) for key in ("tool_calls", "function_call", "call_id")) and not fields.get("text"):
        reading.skip(turns.TOOL)
        return None
    if "text" not in fields and not any(key in record for key in _TEXT_KEYS):
        raise BadRecord(f"the message has no 'content' (found: {', '.join(record)[:200] or 'nothing'})")
    if not name and not given:
        raise BadRecord(f"the message has no 'role' or 'name' (found: {', '.join(record)[:200]})")
    if not (text := turns.visible(fields.get("text"))).strip():
        reading.skip(turns.silence(fields.get("text")))
        return None
    return Message(
        text=text,
        speaker=name or given if role == "person" else name if name and given else role,
        role=role,
        at=reading.time(fields.get("at")),
        conversation=label(fields.get("conversation")),
        id=label(fields.get("id")),
        title=label(fields.get("title")),
        forwarded=record.get("forwarded") is True,
        agent=record["agent"] if isinstance(record.get("agent"), str) else "",
        user_id=label(fields.get("user")),
    )


def _fields(record: dict[str, Any], given: Mapping[str, str]) -> dict[str, Any]:
    keys = _keys(tuple(record), tuple(given.items()))
    return {field: record[key] for field, key in keys.items() if record[key] is not None}


@lru_cache(maxsize=256)
def _keys(keys: tuple[str, ...], given: tuple[tuple[str, str], ...]) -> dict[str, str]:
    usual = {"text": key for key in reversed(_TEXT_KEYS[:3]) if key in keys}
    return {field: min(tied) for field, tied in columns.candidates(keys, usual | dict(given)).items()}


FORMAT = Format("messages", recognise, read)
