"""Zoom's saved chat: `TIME From NAME to Everyone:`, with the words after it or indented below."""

from __future__ import annotations

import re
from collections.abc import Iterator

from hgmem.readers import turns
from hgmem.readers.blocks import blocks, first_lines, settle_dates
from hgmem.readers.identity import one_conversation
from hgmem.readers.io import times
from hgmem.readers.io.files import File
from hgmem.readers.reading import Format, Reading
from hgmem.records import Message

_HEADER = re.compile(
    r"(?P<stamp>(?:\d{1,4}[-/.]\d\d?[-/.]\d{1,4},?\s)?\d\d?:\d\d(?::\d\d)?(?:\s?[AaPp][Mm])?)"
    r"\s+From\s+(?P<who>\S.{0,200}?)\s?:(?:\s(?P<words>.*))?$"
)
_RECIPIENT = re.compile(r"(?i)(.*\S)\s+to\s+\S.*")
_REACTION = re.compile(r'(?s)Reacted to ["“].*["”] with .{1,16}|Removed an? .{1,16} reaction from ["“].*')
_REPLY = re.compile(r'\AReplying to ["“](?s:.{0,200}?)["”]:?\n')


def recognise(file: File) -> bool:
    return not file.is_json and any(map(_HEADER.match, first_lines(file, 3)))


def read(reading: Reading) -> Iterator[Message]:
    settle_dates(reading, _HEADER)
    return one_conversation(_messages(reading))


def _messages(reading: Reading) -> Iterator[Message]:
    for found, lines in blocks(reading, _HEADER):
        text = "\n".join([found["words"] or "", *(re.sub(r"^(?:\t| {1,8})", "", line) for line in lines)]).strip()
        if _REACTION.fullmatch(text):
            reading.skip(turns.NOTICE)
            continue
        addressed = _RECIPIENT.fullmatch(found["who"])
        at = reading.time(found["stamp"]) if times.numeric_date(found["stamp"]) else None
        yield Message(_REPLY.sub("", text), addressed[1] if addressed else found["who"], "person", at)


FORMAT = Format("zoom-chat", recognise, read)
