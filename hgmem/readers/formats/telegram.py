"""Telegram Desktop's JSON export, of one chat or of a whole account."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from hgmem.readers import turns
from hgmem.readers.identity import label, one_conversation
from hgmem.readers.io import jsonstream
from hgmem.readers.io.files import File
from hgmem.readers.reading import BadRecord, Format, Reading
from hgmem.records import Message

_SIGNS = ("messages.date_unixtime", "messages.from_id", "messages.actor_id", "messages.text_entities", "chats.list")
_MEDIA = ("photo", "file", "media_type", "poll", "location_information", "contact_information")


def recognise(file: File) -> bool:
    # An account's contacts and sessions can fill the head before any chat begins.
    account = file.has("about") and any(map(file.has, ("personal_information", "contacts.list", "profile_pictures")))
    bare = file.has("messages.type", "messages.from", "messages.date") or file.has("name", "type", "id", "messages")
    return account or (bare and not file.has("messages.role")) or any(map(file.has, (*_SIGNS, "left_chats.list")))


def read(reading: Reading) -> Iterator[Message]:
    deleted: dict[str, str] = {}
    for chat, records in jsonstream.chats(reading.file, inside=("chats", "left_chats", "list")):
        with reading.record(""):
            messages = _chat(reading, chat, records, deleted)
            yield from messages if label(chat.get("id")) else one_conversation(messages)


def _chat(
    reading: Reading, chat: dict[str, Any], records: Iterator[jsonstream.Record], deleted: dict[str, str]
) -> Iterator[Message]:
    key, title = f"telegram-{label(chat.get('id'))}", label(chat.get("name"))
    bot = label(chat.get("id")) if chat.get("type") == "bot_chat" else None
    for position, record in records:
        with reading.record(position):
            if turns.keyword(record.get("type")) == "service" or "action" in record:
                reading.skip(turns.NOTICE)
                continue
            if not (text := _text(record.get("text") or record.get("text_entities") or "")).strip():
                reading.skip(turns.MEDIA if any(kind in record for kind in _MEDIA) else turns.EMPTY)
                continue
            sender = label(record.get("from_id")).removeprefix("user")
            name = label(record.get("from")) or (title if "from" not in record and not sender else "")
            if not name:
                name = deleted.setdefault(
                    sender, f"Deleted Account {len(deleted) + 1}" if deleted else "Deleted Account"
                )
            yield Message(
                text=text,
                speaker=name,
                role="assistant" if sender == bot else "person",
                at=reading.time(record.get("date_unixtime") or record.get("date")),
                conversation=key,
                id=label(record.get("id")),
                title=title,
                forwarded="forwarded_from" in record and record["forwarded_from"] != name,
            )


def _text(value: object) -> str:
    if isinstance(value, str):
        return value
    if not isinstance(value, list):
        raise BadRecord(f"'text' is {value!r:.40}, not a string or a list")
    return "".join(piece if isinstance(piece, str) else piece.get("text") or "" for piece in value)


FORMAT = Format("telegram", recognise, read)
