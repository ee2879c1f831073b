"""A meeting's transcript in WebVTT: Teams writes `<v Name>words</v>`, and Zoom `Name: words`."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from html import unescape
from itertools import groupby

from hgmem.readers import turns
from hgmem.readers.identity import composed, digest
from hgmem.readers.io.files import File
from hgmem.readers.reading import Format, Reading
from hgmem.records import Message

_TIMING = re.compile(r"\s*[\d:.,]+\s*-->\s*[\d:.,]+")
_NOT_SPEECH = re.compile(r"(?:WEBVTT|NOTE|STYLE|REGION)(?:\s|$)")
_VOICE = re.compile(r"<v(?:\.[^\s<>]+)?\s([^<>]*)>")
_TAG = re.compile(r"</?(?:[cibuv]|ruby|rt|lang)(?:[.\s][^<>]*)?>|<[\d:.]+>")
_LABEL = re.compile(r"([^:：]{1,80}?)\s?(?::(?:\s|$)|：)(.*)")
_OPENING_CUES = 20


def recognise(file: File) -> bool:
    return bool(re.match(r"\s*WEBVTT(?:\s|$)", file.head[:100]))


def read(reading: Reading) -> Iterator[Message]:
    cues = list(_cues(reading))
    voiced = any(_VOICE.search(words) for words in cues)
    said = [pair for words in cues for pair in _voices(words)] if voiced else _labelled(cues)
    unnamed = sum(not name for name, _ in said)
    if 2 * unnamed > len(said):
        raise reading.failure(
            "most of its cues name no speaker, as in subtitles. Download the meeting's transcript, which has the names."
        )
    if unnamed:
        reading.note("some cues name no speaker, and are kept under the name Unknown")
    # A recording does not grow, and many meetings open alike.
    key = "chat-" + digest(*(part for pair in said[:_OPENING_CUES] for part in pair))
    yield from (Message(text, name, "person", conversation=key) for name, text in said)


def _cues(reading: Reading) -> Iterator[str]:
    """The words of each cue, on one line."""
    for blank, run in groupby(enumerate(reading.file.lines(), 1), key=lambda pair: not pair[1].strip()):
        numbers, lines = zip(*run, strict=True)
        starts = [index for index, line in enumerate(lines) if _TIMING.match(line)]
        if not starts and not blank and _NOT_SPEECH.match(lines[0].lstrip()):
            reading.skip(turns.NOTICE, not lines[0].lstrip().startswith("WEBVTT"))
        elif not starts and not blank:
            reading.problem("the block has no line of `start --> end`", f"line {numbers[0]}")
        for start, end in zip(starts, [*starts[1:], len(lines)], strict=False):
            numbered = end < len(lines) and lines[end - 1].strip().isdigit()  # The blank line between cues is lost.
            if words := " ".join(composed("".join(lines[start + 1 : end - numbered])).split()):
                yield words
            else:
                reading.skip(turns.EMPTY)


def _voices(words: str) -> list[tuple[str, str]]:
    parts = ["", *_VOICE.split(words)]
    pairs = zip(parts[::2], map(_shown, parts[1::2]), strict=True)
    return [(unescape(name).strip(), text) for name, text in pairs if text]


def _labelled(cues: list[str]) -> list[tuple[str, str]]:
    texts = [_shown(words) for words in cues]
    labels = [_LABEL.fullmatch(text) for text in texts]
    counts = Counter(found[1] for found in labels if found)
    # A cue with no name may still hold a colon.
    names = {name for name, count in counts.items() if count > 1 or not _is_phrase(name)}
    return [
        (found[1], found[2].strip()) if found and found[1] in names else ("", text)
        for found, text in zip(labels, texts, strict=True)
    ]


def _is_phrase(name: str) -> bool:
    return sum(word.isalpha() and word.islower() for word in name.split()) > 2


def _shown(words: str) -> str:
    return unescape(_TAG.sub("", words)).strip()


FORMAT = Format("webvtt", recognise, read)
