"""Cutting a message into sentences, and choosing which of its text is worth a model's time."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import NamedTuple

from hgmem.text import words
from hgmem.text.sentences import sentences

_MARKUP = re.compile(r"[*#`|_>]+|-{2,}|^\s*(?:\d+[.)]|-)\s")
_TITLE = re.compile(r"\b(?:[DJMS]r|Mr?s|St|Prof|[A-HJ-Z])\. $")  # or an initial: its full stop ends no sentence
_SHORTEST_LEAD = 45
_LONGEST_READ, _LONGEST_QUOTED = 6000, 50_000
_CHATTER = words.vocabulary("""
    hey hi hello bye wow whoa woah oh ah yeah yes yep yup nope ok okay sure thanks thank congrats haha lol agree agreed
    great good nice cool awesome amazing wonderful sounds totally definitely absolutely exactly right true glad hear
""")
_ADDRESS = re.compile(
    r"^((?i:hey|hi|hello|thanks|thank you|wow|yeah|yes|congrats|oh)),? [A-Z][a-z]+(?=[!.,?]| -)"
    r"|^((?:(?!\b[Mm]y\b|\b(?:in|to|from) [A-Z]).){3,50}), [A-Z][a-z]+(?=[!.?])"
)


class Part(NamedTuple):
    """A stretch of a message, and the text that the model is given for it."""

    start: int
    stop: int
    text: str


def parts(text: str, *, assistant: bool) -> list[Part]:
    """What to embed of a message: a person's sentences one by one, and an outline of a reply or of a huge paste."""
    if assistant or len(text) > _LONGEST_READ:
        stretch, budget, most = (4000, 450, 4) if assistant else (1000, 1000, 8)
        size = -(-len(text) // min(most, -(-len(text) // stretch))) if text else 1
        starts = range(0, max(len(text), 1), size)
        return [Part(start, start + size, _outline(text[start : start + size], budget)) for start in starts]
    spans = sentences(text)
    shortest = len(text) // 10 if len(spans) > 6 else 0
    found: list[Part] = []
    for start, stop in spans:
        # Who is greeted says nothing of the subject, yet a name moves a vector further than any other word.
        sentence = _ADDRESS.sub(lambda match: match[1] or match[2], text[start:stop]).strip()
        if all(word in words.STOP or word in _CHATTER for word, _, _ in words.split(sentence)):
            continue
        if found and len(found[-1].text) < shortest:
            found[-1] = Part(found[-1].start, stop, f"{found[-1].text} {sentence}")
        else:
            found += [Part(start, stop, sentence[i : i + 1000]) for i in range(0, len(sentence), 1000)]
    return found or [Part(0, len(text), text)]


def stretches(text: str, length: int) -> list[tuple[int, int]]:
    """The offsets of a text's sentences. One longer than `length` is cut after a comma, or else between words."""
    spans: list[tuple[int, int]] = []
    for start, stop in sentences(text[:_LONGEST_QUOTED]):
        if spans and _TITLE.search(text, *spans[-1]):
            start = spans.pop()[0]
        while stop - start > length:
            comma, space = text.rfind(", ", start + length // 2, start + length), text.rfind(" ", start, start + length)
            cut = comma + 2 if comma >= 0 else space + 1 if space >= 0 else start + length
            spans.append((start, cut))
            start = cut
        spans.append((start, stop))
    return spans


def excerpt(text: str, importance: Mapping[int, float], length: int) -> str:
    """At most about `length` characters of a text, from the sentence that holds the most important terms."""
    if len(text) <= length:
        return text
    whole, spans = sentences(text[:_LONGEST_QUOTED]), stretches(text, length)
    worth = [sum(importance.get(term, 0) for term in sorted(words.terms(text[slice(*span)]))) for span in spans]
    start = spans[worth.index(max(worth))][0]
    start = min([start, *(first for first, _ in whole if first >= len(text) - length)])  # near the end, begin sooner
    shown = _clip(text[start : start + length + 1], length)
    return ("… " if start else "") + shown.strip() + (" …" if start + len(shown) < len(text) else "")


def _outline(text: str, budget: int) -> str:
    """The opening, then the first words of evenly spaced lines, in about `budget` characters."""
    if len(text) <= budget:
        return text
    lines = _plain(text.splitlines())
    if len(lines) < 4:
        lines = _plain([text[start:stop] for start, stop in sentences(text)])
    if len(lines) < 2:
        return text[:budget]
    opening, rest = _clip(lines[0], budget // 3), lines[1:]
    room = budget - len(opening)
    count = min(len(rest), room // _SHORTEST_LEAD)
    return " ".join([opening, *(_clip(rest[i * len(rest) // count], room // count) for i in range(count))])


def _plain(lines: list[str]) -> list[str]:
    return [plain for line in lines if (plain := " ".join(_MARKUP.sub(" ", line[:1000]).split()))]


def _clip(line: str, length: int) -> str:
    return line if len(line) <= length else line[: length + 1].rsplit(" ", 1)[0]
