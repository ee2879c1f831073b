"""Choosing the statements that a digest or a summary is made of, and the default way of writing them down."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from datetime import datetime

import msgspec

from hgmem.consolidate.phrasing import WORDS, day_name, gist
from hgmem.consolidate.turns import timestamp
from hgmem.graph import Link
from hgmem.records import Statement, Summariser

_OVERLAP = 0.6  # share of the shorter statement's words that makes two of them one


class Highlight(msgspec.Struct, frozen=True, array_like=True):
    """An attributed sentence that an episode offers to the summaries above it."""

    text: str
    at: datetime | None
    when: str
    weight: float
    message: str
    about: tuple[str, ...] = ()
    quoted: bool = False
    """Somebody's own words, for want of anything extracted from them."""


def choose(highlights: Iterable[Highlight], limit: int) -> list[Highlight]:
    """The weightiest, without repeats."""
    chosen: list[Highlight] = []
    seen: list[set[str]] = []
    for highlight in sorted(highlights, key=lambda one: (-one.weight, timestamp(one.at), one.text, one.message)):
        if highlight.quoted and sum(not one.quoted for one in chosen) >= limit / 2:
            continue
        # Past the name, which statements share however unlike they are.
        words = {word for word in gist(highlight.text)[1:] if len(word) > 2 and word not in WORDS["light"]}
        if all(len(words & other) < _OVERLAP * max(1, min(len(words), len(other))) for other in seen):
            chosen.append(highlight)
            seen.append(words)
            if len(chosen) == limit:
                break
    return chosen


def write(summariser: Summariser, chosen: Sequence[Highlight], kind: str) -> tuple[str, list[Link]]:
    """A text, and the links to the messages that it rests on."""
    statements = [Statement(one.text, one.at, one.when, one.weight, one.message) for one in chosen]
    text = summariser.summarise(statements, kind=kind)
    return text, [Link("QUOTES", id_) for id_ in sorted({one.message for one in chosen})]


class Extractive:
    """The default summariser: the statements themselves, in order of time."""

    def summarise(self, statements: Sequence[Statement], *, kind: str) -> str:
        ordered = sorted(statements, key=lambda statement: timestamp(statement.at))
        if kind == "episode":  # it has a date of its own
            return " ".join(_sentence(statement.text, statement.when) for statement in ordered)
        return "\n".join(f"- {_sentence(one.text, one.when or _said(one))}" for one in ordered)


def _said(statement: Statement) -> str:
    if statement.at is None:
        return ""
    return day_name(statement.at) if statement.text.endswith("”") else f"said {day_name(statement.at)}"


def _sentence(text: str, date: str) -> str:
    if date:
        return f"{text} ({date})."
    return text if text.endswith((".", "”", "!", "?")) else text + "."
