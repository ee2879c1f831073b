"""Signal, as signal-export writes it in Markdown: `[date time] Name: words`."""

from __future__ import annotations

import re
from collections.abc import Iterator

from hgmem.readers import turns
from hgmem.readers.blocks import blocks, first_lines
from hgmem.readers.identity import one_conversation
from hgmem.readers.io import times
from hgmem.readers.io.files import File
from hgmem.readers.reading import Format, Reading
from hgmem.records import Message

_HEADER = re.compile(r"\[(?P<stamp>\d{4}-\d\d-\d\d,?\s\d\d:\d\d(?::\d\d)?)\]\s(?P<name>.{1,80}?):(?:\s(?P<words>.*))?$")
_NAMES = ("chat.md", "index.md")
_QUOTE = re.compile(r"\A\n+(?:>.*(?:\n|\Z))+|\A(?:> .*\n)+\n")
_REACTIONS = re.compile(r"(?m)^\(- .{1,2000}? -\)")
# A link to the web is somebody's words, and a link to a file is an attachment.
_ATTACHED = re.compile(r"(?m)!?\[[^\[\]\n]*\]\((?![a-z]+:)\S{1,500}\) *|^\(\( .{1,16} \)\)")
_DELETED = re.compile(
    r"(?i)[(\[]\s*(?:(?:this )?message (?:was |has been )?deleted|deleted message)[^()\[\]]{0,30}[)\]]"
)
_CALL = re.compile(r"(?:Incoming|Outgoing|Missed) (?:\w+ )?call(?: \([^()]*\))?")
_OTHER = re.compile(r"(?im)\] (?:assistant|ai|bot|user|system):|^\u200e\[|: \u200e")
"""Signs of a chat with an assistant, or of WhatsApp, whose lines may have the same shape."""


def recognise(file: File) -> bool:
    if not any(map(_HEADER.match, first_lines(file, 2))) or _OTHER.search(file.head):
        return False
    if file.path.name in _NAMES or _REACTIONS.search(file.head) or "](./media/" in file.head:
        return True
    # With none of its marks it is only a transcript, which gives the same messages.
    marked = _DELETED.search(file.head) or re.search(r": *\n\n> ", file.head)
    return bool(marked) or (file.path.suffix == ".md" and bool(re.search(r"(?m)^\[.*\] Me:|  $", file.head)))


def read(reading: Reading) -> Iterator[Message]:
    own_folder = reading.file.path.name in _NAMES
    if own_folder:
        reading.unread.pop("data.json", None)  # The same messages again.
    return one_conversation(_messages(reading, reading.file.path.parent.name if own_folder else ""))


def _messages(reading: Reading, title: str) -> Iterator[Message]:
    for found, lines in blocks(reading, _HEADER):
        body = _REACTIONS.sub("", _QUOTE.sub("", "\n".join([found["words"] or "", *lines])))
        text, attachments = _ATTACHED.subn("", body)
        name = " ".join(times.tidy(found["name"]).split())
        if _DELETED.fullmatch(text := text.strip()):
            reading.skip(turns.DELETED)
        elif _CALL.fullmatch(text):
            reading.skip(turns.NOTICE)
        elif not text:
            reading.skip(turns.MEDIA if attachments else turns.EMPTY)
        else:
            yield Message(text, name, "user" if name == "Me" else "person", reading.time(found["stamp"]), title=title)


FORMAT = Format("signal", recognise, read, many_files=True)
