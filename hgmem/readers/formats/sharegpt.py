"""ShareGPT: message logs whose turns are `from` and `value` pairs."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from hgmem.readers.formats import messages
from hgmem.readers.io.files import File
from hgmem.readers.io.htmltext import text_of
from hgmem.readers.reading import Format, Reading
from hgmem.records import Message

# How a reply begins when it was copied from the page. Other HTML is something that the assistant wrote.
_RENDERED = ('<div class="markdown', "<div><p>", "<p>")


def recognise(file: File) -> bool:
    return any(file.has(f"{key}.from", f"{key}.value") for key in messages.LISTS)


def read(reading: Reading) -> Iterator[Message]:
    for message in messages.read(reading):
        rendered = message.role == "assistant" and message.text.startswith(_RENDERED) and message.text.endswith(">")
        yield replace(message, text=text_of(message.text)) if rendered else message


FORMAT = Format("sharegpt", recognise, read)
