"""Discord channels, as DiscordChatExporter writes them in JSON."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from hgmem.readers import turns
from hgmem.readers.identity import label
from hgmem.readers.io import jsonstream
from hgmem.readers.io.files import File
from hgmem.readers.reading import Format, Reading
from hgmem.records import Message

# Types that the exporter has no name for appear as Discord's numbers. 20 and 23 are a bot's answers to commands.
_SPEECH = {"default", "reply", "chatinputcommand", "contextmenucommand", "0", "19", "20", "23"}


def recognise(file: File) -> bool:
    return file.has("guild", "channel.id") or file.has("messages.author.discriminator", "messages.timestampEdited")


def read(reading: Reading) -> Iterator[Message]:
    holders: dict[str, str] = reading.once("discord names", dict)
    for export, records in jsonstream.chats(reading.file):
        worded = blank = 0
        for position, record in records:
            with reading.record(position):
                channel = export.get("channel") or {}
                key = f"discord-{label(channel['id'])}" if channel.get("id") else ""
                forwarded = not record.get("content") and (record.get("forwardedMessage") or {}).get("content")
                text, number = forwarded or record["content"] or "", label(record.get("id"))
                if turns.keyword(record.get("type") or 0) not in _SPEECH:
                    reading.skip(turns.NOTICE)
                    continue
                if not text.strip():
                    media = any(record.get(kind) for kind in ("attachments", "embeds", "stickers"))
                    reading.skip(turns.MEDIA if media else turns.EMPTY)
                    blank += not media
                    continue
                worded += 1
                if number and reading.repeats(key, number, text):
                    reading.skip(turns.REPEAT)
                    continue
                author = record["author"]
                yield Message(
                    text=text,
                    speaker=_name(author, holders),
                    role="assistant" if author.get("isBot") else "person",
                    at=reading.time(record.get("timestamp")),
                    conversation=key,
                    id=number,
                    title=label(channel.get("name")),
                    forwarded=bool(forwarded),
                )
        if blank and not worded:
            raise reading.failure(
                "every message's content is empty, so the exporting bot lacked permission to read it. "
                "Switch on its Message Content Intent and export again."
            )


def _name(author: dict[str, Any], holders: dict[str, str]) -> str:
    """The nickname, with the account's name added if somebody else already goes by it."""
    name, identity = label(author.get("nickname") or author["name"]), label(author.get("id"))
    if holders.setdefault(name, identity) == identity:
        return name
    return f"{name} ({identity if author.get('name') in (name, None) else author['name']})"


FORMAT = Format("discord", recognise, read, many_files=True)
