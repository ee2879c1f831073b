"""Telegram Desktop's HTML export: `messages.html`, continued in `messages2.html` and so on."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from hgmem.readers import turns
from hgmem.readers.identity import opening
from hgmem.readers.io.files import File
from hgmem.readers.io.htmltext import parsed, text_of, whole_page
from hgmem.readers.reading import Format, Reading
from hgmem.records import Message

if TYPE_CHECKING:
    from bs4 import Tag

_PART = re.compile(r"messages\d*\.html")
_SIGN = re.compile(r"""<div [^<>]*class=["']message (?:default|service)\b""")


@dataclass
class _Chat:
    """What one page leaves for the next."""

    key: str = ""
    sender: str = ""
    author: str = ""
    """Whose words the last forward held."""


def recognise(file: File) -> bool:
    return file.head.lstrip().startswith("<") and bool(_SIGN.search(file.head))


def read(reading: Reading) -> Iterator[Message]:
    path, page = reading.file.path, parsed(whole_page(reading))
    chat = reading.once(f"telegram {path.parent}", _Chat) if _PART.fullmatch(path.name) else _Chat()
    title = _own_words(page.select_one(".page_header .text"))
    reading.date_order = "dmy"
    for entry in page.select("div.message"):
        with reading.record(f"line {entry.sourceline}"):
            if "default" not in entry.get_attribute_list("class"):
                reading.skip(turns.NOTICE)
            elif message := _message(reading, entry, chat):
                chat.key = chat.key or opening([message])
                yield replace(message, conversation=chat.key, title=title)


def _message(reading: Reading, entry: Tag, chat: _Chat) -> Message | None:
    body = _child(entry, "body") or entry
    chat.sender = _own_words(_child(body, "from_name")) or chat.sender
    if forward := _child(body, "forwarded", "body"):
        chat.author = _own_words(_child(forward, "from_name")) or chat.author
    words = _child(forward or body, "text")
    if not words or not (text := text_of(words)):
        reading.skip(turns.MEDIA if entry.find(class_="media_wrap") else turns.EMPTY)
        return None
    date = _child(body, "date")
    at = reading.time(str(date.get("title") or "").strip().partition("\n")[0]) if date else None
    id_ = str(entry.get("id") or "").removeprefix("message")
    return Message(text, chat.sender, "person", at, id=id_, forwarded=bool(forward) and chat.author != chat.sender)


def _child(parent: Tag, *classes: str) -> Tag | None:
    children = parent.find_all("div", recursive=False)
    return next((child for child in children if set(classes) <= set(child.get_attribute_list("class"))), None)


def _own_words(tag: Tag | None) -> str:
    """Without the date, or the "via @bot", that an element inside it adds to a name."""
    words = "".join(tag.find_all(string=True, recursive=False)) if tag else ""
    return " ".join(words.partition(" via @")[0].split())


FORMAT = Format("telegram-html", recognise, read, many_files=True)
