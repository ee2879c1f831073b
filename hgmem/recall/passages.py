"""Cutting a message into sentences, and choosing which of its text is worth a model's time."""

from __future__ import annotations

import re
from collections.abc import Mapping
from itertools import pairwise

from hgmem.recall import words

_BREAK = re.compile(r"(?<=[^\d\s][.!?])\s+|(?<=\d\d[.!?])\s+|(?<=[。！？])|\n\s*")
_MARKUP = re.compile(r"[*#`|_>]+|-{2,}|^\s*(?:\d+[.)]|-)\s")
_SHORTEST_LEAD = 45


def sentences(text: str) -> list[tuple[int, int]]:
    """The offsets of each sentence or line. Together they cover the text."""
    cuts = sorted({0, len(text), *(match.end() for match in _BREAK.finditer(text))})
    return list(pairwise(cuts))


def passages(text: str, *, assistant: bool) -> list[str]:
    """The texts to embed for a message: all that a person wrote, within reason, and an outline of a reply."""
    stretch, budget, most = (4000, 450, 4) if assistant else (1000, 1000, 8)
    if len(text) <= budget:
        return [text]
    count = min(most, -(-len(text) // stretch))
    size = -(-len(text) // count)
    return [_outline(text[start : start + size], budget) for start in range(0, len(text), size)]


def excerpt(text: str, importance: Mapping[int, float], length: int) -> str:
    """At most about `length` characters of a text, from the sentence that holds the most important terms."""
    if len(text) <= length:
        return text
    spans = [(i, min(i + length, stop)) for start, stop in sentences(text[:50_000]) for i in range(start, stop, length)]
    worth = [sum(importance.get(term, 0) for term in sorted(words.terms(text[slice(*span)]))) for span in spans]
    start = spans[worth.index(max(worth))][0]
    start = min(first for first, _ in spans if first >= min(start, len(text) - length))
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
