"""Gemini's part of Google Takeout: My Activity, as JSON or as a web page."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import TYPE_CHECKING

from hgmem.readers import turns
from hgmem.readers.identity import opening
from hgmem.readers.io import jsonstream
from hgmem.readers.io.files import File
from hgmem.readers.io.htmltext import parsed, text_of, whole_page
from hgmem.readers.markers import any_of
from hgmem.readers.ordering import instant
from hgmem.readers.reading import Format, Reading
from hgmem.records import Message

if TYPE_CHECKING:
    from bs4 import Tag
    from bs4.element import PageElement

_PRODUCT = re.compile("Gemini|Bard")
_LINK = re.compile(r"gemini\.google\.com/(?:u/\d+/)?(?:app|gem/[\w-]+)/([\w-]+)")
_CARD = '<div class="outer-cell'
_STAMP = re.compile(r"(?=.*\d{4})(?=.*\d[:.]\d\d[:.]\d\d).{12,60}")
_ATTACHED = re.compile(r"(?:Attached \d+ files?\.|\d+ generated images?\.?|Audio included\.|-[\s\xa0]+<a href=.*)")
_PAUSE = timedelta(minutes=30)


@dataclass
class _Activity:
    title: str
    answer: str
    at: datetime | None
    conversation: str


def recognise(file: File) -> bool:
    if file.has("header", "title", "time"):
        return (
            bool(re.search(r'"header"\s*:\s*"[^"]{0,40}(Gemini|Bard)', file.head)) or "Takeout" not in file.path.parts
        )
    return _CARD in file.head and bool(
        re.search(r'--title">[^<]{0,40}(Gemini|Bard)|gemini\.google\.com/app', file.head)
    )


def read(reading: Reading) -> Iterator[Message]:
    activities = list(_from_json(reading) if reading.file.is_json else _from_html(reading))[::-1]
    if all(activity.at for activity in activities):
        activities.sort(key=_instant)
    prefix = _prefix(activities)
    chats: dict[str, list[Message]] = defaultdict(list)
    guessed, last = "", None
    for activity in activities:
        if not (found := prefix.match(activity.title)):
            reading.skip(turns.NOTICE)
            continue
        prompt = Message(activity.title[found.end() :], at=activity.at)
        if not activity.conversation:
            reading.note(
                "some prompts have no link to their chat, so a pause of 30 minutes is taken to start a new one"
            )
            if last is None or _instant(activity) - last > _PAUSE:
                guessed = opening([prompt])
            last = _instant(activity)
        key = activity.conversation or guessed
        chats[key].append(replace(prompt, conversation=key))
        if activity.answer:
            chats[key].append(Message(activity.answer, "assistant", "assistant", activity.at, key))
    for messages in chats.values():
        yield from messages


def _instant(activity: _Activity) -> datetime:
    return instant(activity.at or datetime(1970, 1, 1))


def _prefix(activities: list[_Activity]) -> re.Pattern[str]:
    """What marks a title as a prompt. In an unlisted language, that is how the answered ones begin."""
    known = re.compile(rf"{any_of('gemini', 'prefixes')}(?:\s|$)")
    answered = [activity.title for activity in activities if activity.answer and not known.match(activity.title)]
    if not answered or 2 * len(answered) < sum(bool(known.match(activity.title)) for activity in activities):
        return known
    for pattern, least in ((r"[^:：\n]{2,30}[:：]", 1), (r"\S+\s", 3)):
        starts = Counter(found[0] for title in answered if (found := re.match(pattern, title)))
        for start, count in starts.most_common(1):
            if count >= least and 2 * count > len(answered):
                return re.compile(f"{known.pattern}|{re.escape(start)}")
    return known if any(known.match(activity.title) for activity in activities) else re.compile("")


def _from_json(reading: Reading) -> Iterator[_Activity]:
    for position, record in jsonstream.records(reading):
        with reading.record(position):
            if not _PRODUCT.search(f"{record.get('header')} {record.get('products')}"):
                reading.skip("another product's activity")
                continue
            answer = "\n\n".join(text_of(item.get("html") or "") for item in record.get("safeHtmlItem") or ())
            link = _LINK.search(f"{record.get('details')} {record.get('titleUrl')}")
            at = reading.time(record.get("time"))
            yield _Activity(record["title"].strip(), answer.strip(), at, link[1] if link else "")


def _from_html(reading: Reading) -> Iterator[_Activity]:
    # Years of activity are one page, so its cards are parsed one at a time.
    for number, card in enumerate(whole_page(reading).split(_CARD)[1:], 1):
        with reading.record(f"entry {number}"):
            entry = parsed(_CARD + card)
            header = entry.find(class_="header-cell")
            if header and not _PRODUCT.search(header.get_text()):
                reading.skip("another product's activity")
                continue
            body, *rest = entry.find_all(class_="content-cell")
            lines, answer = _lines(body)
            stamp = lines.pop() if len(lines) > 1 and _STAMP.fullmatch(_words(lines[-1]).strip()) else []
            said = [_words(line) for line in lines if not _ATTACHED.fullmatch("".join(map(str, line)).strip())]
            linked = [*rest, header, *(node for node in lines[0] if not isinstance(node, str))]
            link = _LINK.search(" ".join(map(str, linked)))
            at = reading.time(_words(stamp))
            yield _Activity("\n".join(said).strip(), text_of(answer), at, link[1] if link else "")


def _lines(cell: Tag) -> tuple[list[list[PageElement]], Tag]:
    """A cell holds the title's lines, the time on a line of its own, and then the answer."""
    lines: list[list[PageElement]] = [[]]
    starts = [0]
    for index, node in enumerate(cell.contents):
        name = getattr(node, "name", None)
        if name == "p":
            break
        if name == "br":
            lines.append([])
            starts.append(index)
        else:
            lines[-1].append(node)
    starts.append(starts[-1] + len(lines[-1]) + (len(lines) > 1))
    stamps = [number for number, line in enumerate(lines) if number and _STAMP.fullmatch(_words(line).strip())]
    end = stamps[-1] + 1 if stamps else len(lines)
    for node in cell.contents[: starts[end]]:
        node.extract()
    return lines[:end], cell


def _words(line: list[PageElement]) -> str:
    return "".join(node.get_text() for node in line)


FORMAT = Format("gemini", recognise, read, many_files=True)
