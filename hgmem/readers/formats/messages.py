"""Message logs in JSON or JSON Lines: OpenAI's and Anthropic's `messages` arrays, or one record for each message."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any

from hgmem.readers import columns, doubts, turns
from hgmem.readers.identity import Numbers, label, one_conversation, opening
from hgmem.readers.io import jsonstream, times
from hgmem.readers.io.files import File
from hgmem.readers.ordering import instant, oldest_first
from hgmem.readers.reading import BadRecord, Format, Reading
from hgmem.records import Message

LISTS = ("messages", "conversations", "conversation", "turns", "history", "chat", "dialogue", "contents", "items")
"""The keys under which a record may hold a whole conversation."""
_WRAPPERS = ("conversations", "data", "chats", "sessions")
_BARE_KEYS = {"content", "at", "timestamp", "created_at", "id", "conversation", "title", "agent", "user_id"}
_TEXT_KEYS = ("content", "parts", "text")
_LANGCHAIN = re.compile(r'"type"\s*:\s*"(?:human|ai)"|"(?:Human|AI)Message"')
_FLAGS = {"isuser": "user", "ishuman": "user", "isbot": "assistant", "isai": "assistant", "isassistant": "assistant"}


@dataclass
class _Survey:
    """What only the whole file can tell."""

    dates: times.DateOrder = field(default_factory=times.DateOrder)
    owners: columns.Owners = field(default_factory=columns.Owners)
    span: list[object] = field(default_factory=list)
    """The first and last times of the records that are single messages."""


def recognise(file: File) -> bool:
    lists = [f"{key}." for key in LISTS]
    for prefix in ("", "data.", *lists, *(f"{outer}.{inner}" for outer in _WRAPPERS for inner in lists)):
        keys = [key.removeprefix(prefix) for key in file.keys if key.startswith(prefix)]
        found = columns.candidates((key for key in keys if "." not in key), {})
        if ("text" in found or "parts" in keys) and ("role" in found or "speaker" in found):
            return True
    if any(key.endswith("content") for key in file.keys) and _LANGCHAIN.search(file.head):
        return True
    return _is_bare({key for key in file.keys if "." not in key})


def read(reading: Reading) -> Iterator[Message]:
    nested = [outer for outer in _WRAPPERS if any(reading.file.has(f"{outer}.{inner}") for inner in LISTS)]
    wrappers = nested or ["data"] * any(reading.file.has(f"data.{key}") for key in ("role", "speaker", "sender"))
    survey = _survey(reading.quiet(), wrappers)
    reading.settle(survey.dates)
    owned = "user" in reading.columns or survey.owners.are_owners()
    messages = _doubted(reading, _messages(reading, wrappers, owned))
    span = [instant(at) for value in survey.span if (at := reading.quiet().time(value))]
    yield from _keyed(_reversed(messages) if span and span[0] > span[-1] else messages)


def _doubted(reading: Reading, messages: Iterator[Message]) -> Iterator[Message]:
    """The messages, and after them a warning if the file seems to have been misread."""
    people, roles = Counter[str](), set[str]()
    reading.shared["unread"] = unread = doubts.Unread()
    for message in messages:
        if message.role == "person":
            people[message.speaker] += 1
        else:
            roles.add(message.role)
        yield message
    unread.report(reading)
    keys = columns.candidates({key.rpartition(".")[2] for key in reading.file.keys}, reading.columns)
    only_name = keys.get("speaker") == ["name"] and "at" not in keys and "speaker" not in reading.columns
    doubts.about_speakers(reading, people, roles, only_name=only_name)


def _unread(reading: Reading) -> doubts.Unread:
    return reading.once("unread", doubts.Unread)


def _is_bare(keys: Collection[str]) -> bool:
    """Whether a record is a dict as `Memory.add` takes it, with no role or name. Then the user is speaking."""
    return "content" in keys and _BARE_KEYS.issuperset(keys)


def _records(reading: Reading, wrappers: list[str], rest: jsonstream.Rest | None = None) -> Iterator[jsonstream.Record]:
    for position, record in jsonstream.records(reading, *wrappers, checked=True, rest=rest):
        yield position, record | {"role": "user"} if isinstance(record, dict) and _is_bare(record) else record


def _survey(quiet: Reading, wrappers: list[str]) -> _Survey:
    survey = _Survey()
    for position, record in _records(quiet, wrappers):
        listed = _listed(record)
        for turn in (record, *(listed or ())):
            if not isinstance(turn, dict):
                continue
            fields = _fields(turn, quiet.columns)
            survey.dates.see(fields.get("at"), position, position if listed else str(fields.get("conversation")))
            if "text" in fields:
                survey.owners.see(*(str(fields.get(name, "")) for name in ("user", "speaker", "role")))
            if listed is None and "at" in fields:
                survey.span[1:] = [fields["at"]]
    return survey


def _messages(reading: Reading, wrappers: list[str], owned: bool) -> Iterator[Message]:
    numbers = Numbers()
    users: dict[str, str] = {}
    for position, record in _records(reading, wrappers, _unread(reading).see):
        with reading.record(position):
            if (listed := _listed(record)) is not None:
                yield from _conversation(reading, record if isinstance(record, dict) else {}, listed, numbers, owned)
            elif message := _turn(reading, record, {}, owned):
                if message.user_id:
                    users[message.conversation] = message.user_id
                elif message.role == "assistant" and message.conversation in users:  # Replies often leave it out.
                    message = replace(message, user_id=users[message.conversation])
                yield message


def _reversed(messages: Iterable[Message]) -> Iterator[Message]:
    """A log that runs newest first has to be held whole."""
    conversations: dict[tuple[str, str], list[Message]] = {}
    for message in messages:
        conversations.setdefault((message.conversation, message.user_id), []).append(message)
    for listed in conversations.values():
        yield from oldest_first(listed)


def _keyed(messages: Iterable[Message]) -> Iterator[Message]:
    """Records that name no conversation make one for each user, known by its opening."""
    keys: dict[str, str] = {}
    held: dict[str, Message] = {}
    for message in messages:
        user = message.user_id
        if message.conversation:
            yield message
        elif user in keys:
            yield replace(message, conversation=keys[user])
        elif first := held.pop(user, None):
            keys[user] = opening([first, message])
            yield from (replace(each, conversation=keys[user]) for each in (first, message))
        else:
            held[user] = message
    yield from (replace(message, conversation=opening([message])) for message in held.values())


def _listed(record: Any) -> list[Any] | None:
    """The turns of a record that is a whole conversation."""
    if isinstance(record, dict) and "role" not in record:
        return next((record[key] for key in LISTS if isinstance(record.get(key), list)), None)
    return record if isinstance(record, list) else None


def _conversation(
    reading: Reading, chat: dict[str, Any], listed: list[Any], numbers: Numbers, owned: bool
) -> Iterator[Message]:
    outer = _fields({key: value for key, value in chat.items() if not isinstance(value, list | dict)}, reading.columns)
    key = label(outer.get("id"))
    shared = {
        # A small number is the record's place in this file, and would be the same in the next.
        "conversation": outer.get("conversation", "" if key.isdigit() and len(key) < 7 else key),
        "title": outer.get("title"),
        "owner": chat.get(reading.columns.get("user", "user_id")),
        "at": outer.get("at"),
    }
    reading.skip(turns.SYSTEM, bool(chat.get("system")))
    replies = [choice.get("message") for choice in (chat.get("choices") or ())[:1] if isinstance(choice, dict)]
    _unread(reading).see(chat, mapped=["choices", *(key for key in LISTS if chat.get(key) is listed)])
    doubts.about_branches(reading, listed)
    position, messages = reading.position, []
    for number, turn in enumerate([*listed, *replies], 1):
        with reading.record(f"{position}, message {number}"):
            if message := _turn(reading, turn, shared, owned):
                messages.append(message)
    yield from messages if all(each.conversation for each in messages) else one_conversation(messages, numbers)


def _turn(reading: Reading, record: Any, shared: Mapping[str, Any], owned: bool) -> Message | None:
    if not isinstance(record, dict):
        raise BadRecord(f"expected an object with 'role' and 'content', not {record!r:.40}")
    record = _unwrapped(record)
    fields = {**shared, **_fields(record, reading.columns)}
    name, given, role = _who(record, fields)
    calls = any(record.get(key) for key in ("tool_calls", "function_call", "call_id"))
    if not turns.is_kept(role) or record.get("type") == "reasoning" or (calls and not fields.get("text")):
        reading.skip(role if not turns.is_kept(role) else turns.TOOL if calls else turns.REASONING)
        return None
    if "text" not in (keys := _keys(tuple(record), tuple(reading.columns.items()))):
        raise BadRecord(f"the message has no 'content' (found: {', '.join(record)[:200] or 'nothing'})")
    if not name and not given:
        raise BadRecord(f"the message has no 'role' or 'name' (found: {', '.join(record)[:200]})")
    text = turns.visible(fields.get("text"))
    _unread(reading).see(record, text, [key for part, key in keys.items() if part != "text"])
    if role == "assistant" and text.lstrip().startswith("<think>"):
        text = text.partition("</think>")[2]
    if not text.strip():
        reading.skip(turns.silence(fields.get("text")))
        return None
    return Message(
        text=text,
        speaker=name or (given if role == "person" or turns.is_model(given) else role),
        role=role,
        at=reading.time(fields.get("at")),
        conversation=label(fields.get("conversation")),
        id=label(fields.get("id")),
        title=label(fields.get("title")),
        forwarded=record.get("forwarded") is True,
        agent=record["agent"] if isinstance(record.get("agent"), str) else "",
        user_id=label(fields["user"] if owned and "user" in fields else fields.get("owner")),
    )


def _unwrapped(record: dict[str, Any]) -> dict[str, Any]:
    """LangChain gives the role as `type`. Elsewhere a named speaker's `type` may be anything."""
    named = _fields(record, {}).get("speaker") and record.get("type") not in ("human", "ai", "tool")
    return record if "role" in record or named else dict(turns.with_role(record))


def _who(record: dict[str, Any], fields: dict[str, Any]) -> tuple[str, str, str]:
    """The speaker's name, the role as it is given, and what that means."""
    speaker = fields.get("speaker")
    if isinstance(speaker, dict):
        fields.setdefault("role", speaker.get("role"))
        speaker = speaker.get("name") or speaker.get("username") or speaker.get("id")
    name, given = label(speaker).strip(), label(fields.get("role")).strip()
    if not given and ("value" in record or turns.role_of_speaker(name) != "person"):
        name, given = "", name  # ShareGPT's `from` and the like hold a role or a name, as they please.
    role = "user" if given.lower() == "me" else turns.stated_role(given)
    if role == "person" and turns.keyword(record.get("type")) in ("system", "service", "notice"):
        return name, given, turns.NOTICE
    if role == "person":
        flags = (_FLAGS.get(columns.plain(key)) for key, value in record.items() if value is True)
        if flagged := next(filter(None, flags), None):
            return name or given, given, flagged
    return name, given, role


def _fields(record: dict[str, Any], given: Mapping[str, str]) -> dict[str, Any]:
    keys = _keys(tuple(record), tuple(given.items()))
    return {name: record[key] for name, key in keys.items() if record[key] is not None}


@lru_cache(maxsize=256)
def _keys(keys: tuple[str, ...], given: tuple[tuple[str, str], ...]) -> dict[str, str]:
    usual = next(({"text": key} for key in _TEXT_KEYS if key in keys), {})
    return {name: min(tied) for name, tied in columns.candidates(keys, usual | dict(given)).items()}


FORMAT = Format("messages", recognise, read)
