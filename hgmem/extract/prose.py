"""Blanks out what is plainly not the speaker's own English. Every offset stays as it was."""

from __future__ import annotations

import re
from collections.abc import Iterator

from hgmem.text.sentences import sentences
from hgmem.text.words import language_of, split

_STRAIGHT = str.maketrans("’‘“”„«»\u00a0\t\r", '\'\'"""""   ')
_ALL_QUOTED = re.compile(r'\A"([^"]+)"\Z')  # with nobody else to have said it
_MARKUP = re.compile(r"```.*?(?:```|\Z)|\"\"\".*?(?:\"\"\"|\Z)|\[[^\[\]\n]{0,400}\]|</?\w[^<>\n]{0,200}>", re.S)
_NOT_PROSE = re.compile(r"^(?: *(?:>|//|\$ |\|)| {4}).*|^.*[{};] *$", re.M)
_LETTER = re.compile(r"^(?:Dear [\w .]{1,40},|(?:From|Subject): |-+ ?(?:Forwarded|Original) [Mm]essage)", re.M)
_SPEAKER_LINE = re.compile(r"^[A-Z][\w .]{0,20}: .*", re.M)
_STAGE_DIRECTION = re.compile(r"(?<![*\w])\*(?:I \w+|[a-z]+s) [^*\n]{3,200}\*(?!\*)")
_OTHER_SCRIPT = re.compile(r"[^\W\d_\u0000-\u024f\u1e00-\u1eff]")


def own_words(text: str) -> str:
    """The text with spaces for code, quoted lines, letters, transcripts, role play and other scripts."""
    text = _ALL_QUOTED.sub(r" \1 ", text.translate(_STRAIGHT))
    characters = list(text)
    for start, end in _borrowed(text):
        characters[start:end] = " " * (end - start - 1) + "\n"
    return "".join(characters)


def acting(text: str) -> bool:
    """Whether it has a stage direction, as role play does."""
    return _STAGE_DIRECTION.search(text) is not None


def _borrowed(text: str) -> Iterator[tuple[int, int]]:
    if acting(text):
        yield 0, len(text)
    for pattern in (_MARKUP, _NOT_PROSE):
        yield from (match.span() for match in pattern.finditer(text))
    if letter := _LETTER.search(text):
        yield letter.start(), len(text)
    lines = list(_SPEAKER_LINE.finditer(text))
    if len(lines) > len({line[0].partition(":")[0] for line in lines}):  # somebody speaks twice
        yield from (line.span() for line in lines)
    yield from (span for span in sentences(text) if _foreign(text[slice(*span)]))


def _foreign(sentence: str) -> bool:
    if 4 * len(_OTHER_SCRIPT.findall(sentence)) > len(sentence):
        return True
    return language_of(sentence, list(split(sentence))) != "en"
