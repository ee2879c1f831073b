"""WhatsApp's "Export chat" text, from Android and iOS, in any locale."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import islice

from hgmem.readers import turns
from hgmem.readers.identity import Numbers, composed, fingerprint
from hgmem.readers.io import times
from hgmem.readers.io.files import File
from hgmem.readers.markers import any_of, markers
from hgmem.readers.reading import Format, Reading
from hgmem.records import Message

_LRM = "\u200e"
_MARKS = re.compile("[\u200e\u200f\u202a-\u202e\u2066-\u2069\ufeff]")
_STYLES = {
    "ios": re.compile(r"[\u200e\u200f\u202a-\u202e\ufeff]*\[([^\[\]]{8,60})\](?::|\s-(?=\s))?\s?"),
    "android": re.compile(r"([^\[].{7,60}?)\s[-–](?:\s|$)"),
    "old ios": re.compile(r"([^\[].{7,50}?\d[:.]\d\d[^\d:]{0,8}):\s"),
}
_ISO = re.compile(r"\d{4}-\d\d-\d\d[ T]\d\d:")
_SENDER = re.compile(r"(.{1,80}?)[\xa0\u202f ]?:(?:[ \xa0]|$)")
_QUOTES = re.compile(r"""["“”„«»「」]|(?<=\s)['‘](?=\w{2})|(?<=\S)['’](?!\w)""")

_OMITTED = any_of("whatsapp", "omitted")
_EDITED = re.compile(
    rf"(?i)(?:{_LRM}<[^<>\n]{{5,60}}>|<[^<>\n]{{0,40}}{any_of('whatsapp', 'edited')}[^<>\n]{{0,40}}>)$"
)
_PLACEHOLDER = re.compile(
    rf"""(?imx)
      {_LRM}?<[^<>:\n]{{2,30}}:\s?[^<>\n]{{1,200}}\.\w{{2,5}}>                 # <attached: 00000003-PHOTO.jpg>
    | ^{_LRM}?<(?=[^<>\n]{{0,40}}{_OMITTED})[^<>\n]{{2,60}}>                   # <Media omitted>
    | ^{_LRM}?[A-Z]{{3}}-\d{{8}}-WA\d+\.\w*\s\([^()\n]{{2,40}}\)               # IMG-20250314-WA0001.jpg (...)
    | ^.{{1,200}}\s[(<]{any_of("whatsapp", "attached")}[)>]                    # Lease.pdf (file attached)
    | {_LRM}(?=[^{_LRM}\n]{{0,30}}{_OMITTED})[^{_LRM}\n]{{2,40}}$              # image omitted
    | ^{any_of("whatsapp", "media")}\s{_OMITTED}$
    | ^{_LRM}?[^\W\d]{{2,20}}\s?:\s?https://maps\.google\.com/\?q=[-\d.,]+$    # location: ...
    """
)
_FILE_NAME = re.compile(r"(?m)\A[^\n]{1,200}\.[A-Za-z]\w{1,4}(?:\s•\s[^\n]{1,30})?\s*$")
_FORWARDED = f"{_LRM}[Forwarded]"
_TITLE = re.compile(r"(?i).*WhatsApp(?:[ _-]Chat)?[ _](?:-|with|mit|met|con|com|avec|z|с)[ _](.+?)(?: \(\d+\))?")


@dataclass
class _Entry:
    line: int
    style: str
    stamp: str
    sender: str
    """Empty for a notice."""
    marked: bool
    """iOS starts the line of an attachment with U+200E."""
    lines: list[str] = field(default_factory=list)


def recognise(file: File) -> bool:
    lines = [line for line in file.head.split("\n", 200)[:200] if line.strip()]
    first = next(_entries(lines), None)
    if first is None or first.line > 5 or file.is_json:
        return False
    named = file.path.name == "_chat.txt" or "whatsapp" in file.path.name.lower()
    if not named and not any(entry.sender for entry in _entries(file.head.split("\n"))):
        return False
    # A bracketed ISO time is how any program would write a transcript, and no contact is called Assistant.
    generic = first.style != "android" and (_ISO.match(first.stamp) or "] Assistant:" in file.head)
    return not generic or _LRM in file.head or named


def read(reading: Reading) -> Iterator[Message]:
    dates = times.DateOrder()
    for entry in _entries(reading.file.lines()):
        dates.see(entry.stamp, f"line {entry.line}")
    reading.settle(dates)
    path, numbers = reading.file.path, Numbers()
    named = _TITLE.fullmatch(path.stem) or _TITLE.fullmatch(path.parent.name.removesuffix(".zip"))
    for number, entry in enumerate(_entries(reading.file.lines())):
        if number == 0 and any(line.strip() for line in islice(reading.file.head.split("\n", 9), entry.line - 1)):
            reading.problem("the text before the first dated line belongs to no message", "line 1")
        reading.position = f"line {entry.line}"
        body = composed("\n".join(entry.lines)).strip()
        text, reason = _said(entry, body.removeprefix(_FORWARDED).lstrip())
        if reason:
            reading.skip(reason)
            continue
        message = Message(
            text=text,
            speaker=entry.sender,
            role="assistant" if entry.sender == "Meta AI" else "person",
            at=reading.time(entry.stamp),
            title=named[1] if named else "",
            forwarded=body.startswith(_FORWARDED),
        )
        # Without the conversation, whose key changes when an export starts later.
        yield replace(message, id=numbers.unique(fingerprint(message)))


def _entries(lines: Iterable[str]) -> Iterator[_Entry]:
    entry = None
    for number, line in enumerate(lines, 1):
        line = line.rstrip()
        if following := _header(number, line, entry):
            if entry:
                yield entry
            entry = following
        elif entry:
            entry.lines.append(line)
    if entry:
        yield entry


def _header(number: int, line: str, previous: _Entry | None) -> _Entry | None:
    # A file keeps to one style, so a line in another is a chat that someone pasted into a message.
    for style in [previous.style] if previous else _STYLES:
        if not (found := _STYLES[style].match(line)) or not times.is_stamp(stamp := times.tidy(found[1])):
            continue
        rest = line[found.end() :]
        sender = _SENDER.match(rest)
        if sender and (style != "android" or not _inside_quotes(sender)):
            name = " ".join(_MARKS.sub("", sender[1]).replace("\u2011", "-").split())
            name = name.removeprefix("~").strip() or "Unknown"
            return _Entry(number, style, stamp, name, line.startswith(_LRM), [rest[sender.end() :]])
        if previous is None or _shape(stamp) == _shape(previous.stamp):  # Else it is a diary line in a message.
            return _Entry(number, style, stamp, "", False)
    return None


def _inside_quotes(sender: re.Match[str]) -> bool:
    """Whether the colon is part of a quoted name, as in `Imke created group "Choir: altos"`."""
    return len(_QUOTES.findall(sender[1])) % 2 == 1 and bool(_QUOTES.search(sender.string, sender.end()))


def _shape(stamp: str) -> str:
    return re.sub(r"[^-/,:]", "", stamp)


def _said(entry: _Entry, body: str) -> tuple[str, str]:
    """The words that the sender typed, or else the reason to skip the entry."""
    if not entry.sender:
        return "", turns.NOTICE
    phrases = markers("whatsapp")
    text, attachments = _PLACEHOLDER.subn("", body) if _may_hold_marker(body) else (body, 0)
    text = _EDITED.sub("", text.rstrip()).strip() if text.rstrip().endswith(">") else text.strip()
    if entry.marked and entry.style == "ios" and not attachments and _LRM in text[1:]:
        text, attachments = text.rpartition(_LRM)[0].strip(), 1  # A placeholder in a language that is not listed.
    if attachments:
        text = _FILE_NAME.sub("", text).strip()
    bare = _MARKS.sub("", text).strip()
    phrase = bare[:100].lower().replace("\xa0", " ").rstrip(".。")
    if phrase in phrases["deleted"] or phrase.startswith("this message was deleted by admin"):
        return "", turns.DELETED
    if not bare:
        return "", turns.MEDIA if attachments else turns.EMPTY
    if phrase in phrases["notices"] or phrase.startswith(tuple(phrases["encryption"])):
        return "", turns.NOTICE
    if bare.partition(":\n")[0].isupper() and phrase.partition(":\n")[0].strip() in phrases["forms"] and "\n" in bare:
        return "", turns.MEDIA
    if entry.style != "android" and text.startswith(_LRM) and not bare.startswith("@"):
        return "", turns.MEDIA if entry.marked else turns.NOTICE
    return bare, ""


def _may_hold_marker(body: str) -> bool:
    """A cheap test that spares most messages the long expression."""
    return len(body) < 32 or any(sign in body for sign in ("<", "(", _LRM, "maps.google"))


FORMAT = Format("whatsapp", recognise, read)
