"""iMessage, as imessage-exporter writes it in text: a line for the time, one for the sender, and the words."""

from __future__ import annotations

import re
from collections.abc import Iterator

from hgmem.readers import turns
from hgmem.readers.blocks import blocks, first_lines
from hgmem.readers.identity import Numbers, digest, one_conversation
from hgmem.readers.io.files import File
from hgmem.readers.reading import Format, Reading
from hgmem.records import Message

_STAMP = r"[A-Z][a-z]{2} \d\d?, \d{4}\s{1,2}\d\d?:\d\d:\d\d\s[AP]M"
_HEADER = re.compile(rf"(?P<stamp>{_STAMP})(?:\s+[(\[].*[)\]]|\s+(?P<rest>.*))?$")
# A thread's replies are indented under its first message, and appear again in their own place.
_AFTERWORD = re.compile(rf"(?m)^(?:(?:Tapbacks|Reactions):$|[ \t]+{_STAMP})")
_EDIT = re.compile(r"(?m)^Edited .{1,80}? later: ")
_MEDIA = re.compile(r"(?:~?/|attachments/)[^:]*/[^/]+\.\w{2,30}|Attachment missing!|(?:\S+ )?Sticker from .{1,80}: .*")
_REMARK = re.compile(
    r"This message responded to an earlier message\.|.{1,80} unsent this message part.{0,80}!"
    r"|Sent with (?:Confetti|Echo|Fireworks|Balloons|Heart|Lasers|Shooting Star|Sparkles|Spotlight|Slam|Loud|Gentle"
    r"|Invisible Ink)"
)
_DELETED = "This message was deleted from the conversation!"


def recognise(file: File) -> bool:
    lines = first_lines(file, 30)
    headers = [_HEADER.match(line) for line in lines]
    # A log whose lines all go on after the time is some other transcript.
    return any(headers[:3]) and any(
        found and not found["rest"] and len(sender) < 100 and ": " not in sender
        for found, sender in zip(headers, lines[1:], strict=False)
    )


def read(reading: Reading) -> Iterator[Message]:
    return one_conversation(_messages(reading))


def _messages(reading: Reading) -> Iterator[Message]:
    numbers, title = Numbers(), reading.file.path.stem
    for stamp, sender, lines in _entries(reading):
        words = _EDIT.split(_AFTERWORD.split("\n".join(lines), 1)[0])[-1].split("\n")
        text = "\n".join(line for line in words if not _MEDIA.fullmatch(line) and not _REMARK.fullmatch(line))
        if _DELETED in lines:
            reading.skip(turns.DELETED)
        elif not text.strip():
            reading.skip(turns.MEDIA if any(map(_MEDIA.fullmatch, words)) else turns.EMPTY)
        else:
            at = reading.time(" ".join(stamp.split()))
            # Without the words, so that a message which was edited later is still the same one.
            id_ = numbers.unique(digest(sender, str(at)))
            yield Message(text, sender, "user" if sender == "Me" else "person", at, id=id_, title=title)


def _entries(reading: Reading) -> Iterator[tuple[str, str, list[str]]]:
    edited: tuple[str, str] | None = None
    for found, lines in blocks(reading, _HEADER):
        if edited and found["rest"]:  # An edited message's first wording shares a line with the time.
            yield *edited, [found["rest"], *lines]
        elif found["rest"] or not lines:
            reading.skip(turns.NOTICE)
        elif len(lines) > 1:
            yield found["stamp"], lines[0].strip(), lines[1:]
        edited = (found["stamp"], lines[0].strip()) if len(lines) == 1 and not found["rest"] else None


FORMAT = Format("imessage", recognise, read, many_files=True)
