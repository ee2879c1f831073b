"""Messenger and Instagram, from Meta's "Download your information" in JSON."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from hgmem.errors import InputError
from hgmem.readers import turns
from hgmem.readers.identity import composed, label
from hgmem.readers.io import jsonstream
from hgmem.readers.io.files import File
from hgmem.readers.markers import markers
from hgmem.readers.ordering import oldest_first
from hgmem.readers.reading import Format, Reading
from hgmem.records import Message

_PART = re.compile(r"message_\d+\.json")
_ALL_PAIRS = re.compile("(?:[\x00-\x7f]++|[Ã-Æ][\x80-\xbf])*+")
_MEDIA = ("photos", "videos", "audio_files", "gifs", "files", "sticker", "share", "media")
_EVENTS = {"call", "subscribe", "unsubscribe", "placeholder"}


def recognise(file: File) -> bool:
    return (
        file.has("messages.sender_name", "messages.timestamp_ms")
        or file.has("participants", "threadName")
        or file.has("participants", "thread_path")
        or file.has("participants", "messages.senderName")
    )


def read(reading: Reading) -> Iterator[Message]:
    names = [name for name in reading.unread if _PART.fullmatch(name) and _PART.fullmatch(reading.file.path.name)]
    threads: dict[str, list[Message]] = {}
    for file in [reading.file, *(replace(reading.unread.pop(name)) for name in names)]:
        part = replace(reading, file=file)
        try:
            for message in _part(part):
                threads.setdefault(message.conversation, []).append(message)
        except InputError as error:
            if not names:
                raise
            part.give_up(error)
    for messages in threads.values():
        yield from oldest_first(messages, newest_first=not reading.file.has("threadName"))


def _part(reading: Reading) -> Iterator[Message]:
    for thread, records in jsonstream.chats(reading.file):
        # The folder before the thread's name changes when it is archived.
        key = str(thread.get("thread_path") or "").rpartition("/")[2]
        title = _repaired(str(thread.get("title") or thread.get("threadName") or ""))
        for position, record in records:
            with reading.record(position):
                name = _repaired(label(record.get("sender_name") or record.get("senderName")))
                text = _repaired(record.get("content") or record.get("text") or "")
                if reason := _unspoken(record, name, text):
                    reading.skip(reason)
                    continue
                at = reading.time(record.get("timestamp_ms", record.get("timestamp")))
                role = "assistant" if name == "Meta AI" else "person"
                yield Message(text, name, role, at, key and f"meta-{key}", title=title)


def _repaired(text: str) -> str:
    """Meta escapes each byte of UTF-8 as if it were a letter of Latin-1."""
    if text.isascii():
        return text
    import ftfy

    text = composed(text)
    # ftfy wants more evidence than a lone "Å¡" gives, but where every accent is such a pair there is no doubt.
    if _ALL_PAIRS.fullmatch(text):
        return text.encode("latin-1").decode()
    return ftfy.fix_encoding(text, decode_inconsistent_utf8=False)


def _generated(kind: str, ending: str) -> re.Pattern[str]:
    return re.compile(f"(?i)(?:{'|'.join(markers('meta')[kind])}){ending}".replace("NAME", "\0"))


_GENERATED = {turns.NOTICE: _generated("notices", r"\.?"), turns.MEDIA: _generated("attachments", r"\.")}


def _unspoken(record: dict[str, Any], name: str, text: str) -> str | None:
    if record.get("is_unsent") or record.get("isUnsent"):
        return turns.DELETED
    if "call_duration" in record or str(record.get("type")).lower() in _EVENTS:
        return turns.NOTICE
    if not (text := text.strip()):
        return turns.MEDIA if any(record.get(kind) for kind in _MEDIA) else turns.EMPTY
    # A generated sentence is about its own sender, which tells it from "Sam sent a photo" said by somebody else.
    for subject in (name, name.partition(" ")[0], *markers("meta")["you"]):
        if text.lower().startswith(f"{subject.lower()} "):
            text = "\0" + text[len(subject) :]
            break
    else:
        if "share" in record and text.endswith(" sent an attachment."):  # Instagram may name the account instead.
            return turns.MEDIA
    return next((reason for reason, pattern in _GENERATED.items() if pattern.fullmatch(text)), None)


FORMAT = Format("meta", recognise, read, many_files=True)
