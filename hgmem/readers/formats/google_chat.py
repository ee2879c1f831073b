"""Google Chat's part of Takeout: a `messages.json` in a folder for each space or direct chat."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC
from typing import Any

from hgmem.errors import InputError
from hgmem.readers import turns
from hgmem.readers.identity import label
from hgmem.readers.io import jsonstream
from hgmem.readers.io.files import File
from hgmem.readers.reading import Format, Reading
from hgmem.records import Message

_FOLDER = re.compile(r"(?:DM|Space) ([\w-]{6,})")


def recognise(file: File) -> bool:
    return file.has("messages.creator.name") and any(map(file.has, ("messages.created_date", "messages.message_id")))


def read(reading: Reading) -> Iterator[Message]:
    folder, title = reading.file.path.parent, _title(reading)
    named = _FOLDER.fullmatch(folder.name)
    space = named[1] if named else folder.name if folder.parent.name == "Groups" else ""
    for position, record in jsonstream.records(reading, "messages"):
        with reading.record(position):
            id_ = label(record.get("message_id"))
            # A message's id begins with its space's, which serves for a file taken out of its folder.
            space = space or (id_.partition("/")[0] if "/" in id_ else "")
            if (text := turns.visible(record.get("text"))).strip():
                yield replace(
                    _message(reading, record, text), conversation=space and f"google-chat-{space}", id=id_, title=title
                )
            elif "message_state" in record or "deletion_metadata" in record:
                reading.skip(turns.DELETED)
            else:
                reading.skip(turns.MEDIA if record.get("attached_files") else turns.EMPTY)


def _message(reading: Reading, record: dict[str, Any], text: str) -> Message:
    creator = record["creator"]
    at = reading.time(record.get("created_date") or record.get("updated_date"))
    role = "assistant" if turns.keyword(creator.get("user_type")) == "bot" else "person"
    name = label(creator.get("name") or creator.get("email"))
    return Message(text, name, role, at and at.replace(tzinfo=at.tzinfo or UTC))


def _title(reading: Reading) -> str:
    if not (file := reading.file.beside("group_info.json")):
        return ""
    side = replace(reading, file=file)
    try:
        for position, info in jsonstream.records(side):
            with side.record(position):
                return label(info.get("name"))
    except InputError as error:
        side.give_up(error)
    return ""


FORMAT = Format("google-chat", recognise, read, many_files=True)
