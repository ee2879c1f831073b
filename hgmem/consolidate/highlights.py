"""Choosing the statements that a digest or a summary is made of, and the default way of writing them down."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from datetime import datetime

import msgspec

from hgmem.consolidate.phrasing import day_name, gist
from hgmem.consolidate.turns import timestamp
from hgmem.graph import Link
from hgmem.records import Statement, Summariser

_OVERLAP = 0.6  # share of the shorter statement's words that makes two of them one


class Highlight(msgspec.Struct, frozen=True, array_like=True):
    """An attributed sentence that an episode offers to the summaries above it."""

    text: str
    at: datetime | None
    weight: float
    message: str
    about: tuple[str, ...] = ()


def choose(highlights: Iterable[Highlight], limit: int) -> list[Highlight]:
    """The weightiest, without repeats."""
    chosen: list[Highlight] = []
    seen: list[set[str]] = []
    for highlight in sorted(highlights, key=lambda one: (-one.weight, timestamp(one.at), one.text, one.message)):
        # The name and the date are shared by statements that are otherwise unlike.
        words = {word for word in gist(highlight.text.partition(" (")[0])[1:] if len(word) > 2}
        if all(len(words & other) < _OVERLAP * max(1, min(len(words), len(other))) for other in seen):
            chosen.append(highlight)
            seen.append(words)
            if len(chosen) == limit:
                break
    return chosen


def write(summariser: Summariser, chosen: Sequence[Highlight], kind: str) -> tuple[str, list[Link]]:
    """A text, and the links to the messages that it rests on."""
    text = summariser.summarise([Statement(one.text, one.at, one.weight, one.message) for one in chosen], kind=kind)
    return text, [Link("QUOTES", id_) for id_ in sorted({one.message for one in chosen})]


class Extractive:
    """The default summariser: the statements themselves, in order of time."""

    def summarise(self, statements: Sequence[Statement], *, kind: str) -> str:
        ordered = sorted(statements, key=lambda statement: timestamp(statement.at))
        if kind == "episode":
            return " ".join(_stopped(statement.text) for statement in ordered)
        return "\n".join(f"- {_dated(statement.at)}{_stopped(statement.text)}" for statement in ordered)


def _stopped(text: str) -> str:
    return text if text.endswith((".", "”", "!", "?")) else text + "."


def _dated(at: datetime | None) -> str:
    return f"{day_name(at)}: " if at else ""
