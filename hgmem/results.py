"""What `Memory` hands back."""

from __future__ import annotations

import html
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from hgmem.records import Message, Problem

_PROBLEMS_SHOWN = 20
_CELL_WIDTH = 600


@dataclass(frozen=True, slots=True)
class Why:
    """Why a hit was recalled."""

    signals: Mapping[str, float] = field(default_factory=dict)
    """What each group of signals added to the score, largest first."""
    path: tuple[str, ...] = ()
    """Readable steps through the graph, from the query to the hit."""
    evidence: tuple[str, ...] = ()
    """The words that the hit rests on."""


@dataclass(frozen=True, slots=True)
class Hit:
    """One recalled memory."""

    id: str
    layer: str
    text: str
    score: float
    at: datetime | None
    speaker: str | None
    sources: tuple[str, ...]
    """The `source_id`s of the messages behind it. A message has exactly one."""
    why: Why = field(default_factory=Why)
    metadata: Mapping[str, Any] = field(default_factory=dict, hash=False)
    """A message's own, or what all of the messages behind it share."""

    def _repr_html_(self) -> str:
        return Hits([self])._repr_html_()


class Hits(list[Hit]):
    """A list of hits that a notebook shows as a table."""

    def _repr_html_(self) -> str:
        rows = [(f"{hit.score:.2f}", hit.layer, _day(hit.at), hit.speaker or "", hit.text) for hit in self]
        return _table(("score", "layer", "date", "speaker", "text"), rows) if self else "<p>Nothing recalled.</p>"


class Page(Hits):
    """Some of a listing's hits."""

    next: str | None = None
    """What to pass as `after` for the following page. None on the last."""


@dataclass(frozen=True, slots=True)
class Report:
    """What an ingest did."""

    added: int = 0
    known: int = 0
    """Messages that were stored already."""
    skipped: Mapping[str, int] = field(default_factory=dict)
    """Counts by reason."""
    problems: Sequence[Problem] = field(default_factory=list)
    notes: Sequence[str] = field(default_factory=list)
    speakers: Mapping[str, int] = field(default_factory=dict)
    """How many of the messages each one spoke."""
    ids: Sequence[str] = field(default_factory=list)
    """The ids of the messages that `add` stored or already knew, in order. An ingest leaves it empty."""

    def __str__(self) -> str:
        reasons = ", ".join(f"{count:,} {reason}" for reason, count in self.skipped.items())
        skipped = f"{sum(self.skipped.values()):,} skipped" + (f" ({reasons})" if reasons else "")
        lines = [f"{self.added:,} added, {self.known:,} already known, {skipped}."]
        lines += [f"Problem: {problem}" for problem in self.problems[:_PROBLEMS_SHOWN]]
        if len(self.problems) > _PROBLEMS_SHOWN:
            lines.append(f"... and {len(self.problems) - _PROBLEMS_SHOWN:,} more problems.")
        return "\n".join([*lines, *(f"Note: {note}" for note in self.notes)])

    def _repr_html_(self) -> str:
        return "".join(f"<p>{_escaped(line)}</p>" for line in str(self).split("\n"))


@dataclass(frozen=True, slots=True)
class Preview:
    """What a dry run found in some logs."""

    formats: Mapping[str, int]
    messages: int
    conversations: int
    speakers: Mapping[str, int]
    first: datetime | None
    last: datetime | None
    undated: int
    skipped: Mapping[str, int]
    problems: Sequence[Problem]
    notes: Sequence[str]


@dataclass(frozen=True, slots=True)
class Fact:
    """Something that holds of a person."""

    id: str
    text: str
    predicate: str
    value: str
    valid_at: datetime | None
    invalid_at: datetime | None
    confidence: float
    sources: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Preference:
    """A person's taste, constraint or standing instruction."""

    id: str
    text: str
    target: str
    polarity: str
    kind: str
    strength: float
    valid_at: datetime | None
    invalid_at: datetime | None
    confidence: float
    sources: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Profile:
    """What is known of one person. `text` holds the most salient part; the lists hold all, most salient first."""

    text: str
    facts: Sequence[Fact]
    preferences: Sequence[Preference]

    def __str__(self) -> str:
        return self.text

    def _repr_html_(self) -> str:
        # Not through Markdown, which would turn a user's words into links and images.
        name, *sections = self.text.split("\n\n")
        parts = []
        for heading, *lines in (section.split("\n") for section in sections):
            items = "".join(f"<li>{_escaped(line.removeprefix('- '))}</li>" for line in lines)
            title = f"<b>{_escaped(heading.removeprefix('## '))}</b>"
            parts.append(f'<div style="break-inside:avoid">{title}<ul>{items}</ul></div>')
        return f'<h3>{_escaped(name.removeprefix("# "))}</h3><div style="columns:22em">{"".join(parts)}</div>'


@dataclass(frozen=True, slots=True)
class Enrichment:
    """What `enrich` did, or in a dry run would do."""

    calls: int = 0
    tokens: int = 0
    """An estimate for the prompts."""
    messages: int = 0
    claims: int = 0
    summaries: int = 0
    remaining: int = 0
    """Calls that a limit or a failure left unmade."""
    dropped: Mapping[str, int] = field(default_factory=dict)
    """Claims, by reason."""
    failures: Mapping[str, int] = field(default_factory=dict)
    """Calls, by reason. What they were for keeps its local result, and the next run tries again."""
    notes: Sequence[str] = field(default_factory=list)

    def __str__(self) -> str:
        lines = [
            f"Calls: {self.calls:,}, with about {self.tokens:,} prompt tokens. "
            f"Messages read: {self.messages:,}. Claims kept: {self.claims:,}. Summaries written: {self.summaries:,}."
        ]
        lines += [f"Claims dropped: {count:,} ({reason})." for reason, count in self.dropped.items()]
        lines += [f"Calls failed: {count:,} ({reason})." for reason, count in self.failures.items()]
        if self.remaining or self.failures:
            lines.append(f"Calls left: {self.remaining + sum(self.failures.values()):,}. Run it again to go on.")
        return "\n".join([*lines, *(f"Note: {note}" for note in self.notes)])


@dataclass(frozen=True, slots=True)
class Answer:
    """An LLM's answer. `[1]` in the text cites the first source. With no sources, it says that memory holds nothing."""

    text: str
    sources: Sequence[Hit]

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True, slots=True)
class Erasure:
    """What `forget` erased, or would erase."""

    messages: Sequence[Message]
    removed: Mapping[str, int]
    """How many fewer nodes each label has."""
    edited: int = 0
    """How many titles, conversation ids, corrections and names of the owner lost an entity's name."""


def _day(at: datetime | None) -> str:
    return at.date().isoformat() if at else ""


def _escaped(text: str) -> str:
    """A dollar sign gets an element of its own, or notebooks would typeset what lies between two as maths."""
    return html.escape(text).replace("$", "<span>$</span>")


def _table(headers: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    def row(tag: str, cells: Sequence[str]) -> str:
        styles = ["white-space:nowrap"] * (len(cells) - 1) + ["white-space:pre-line"]
        tagged = (
            f'<{tag} style="text-align:left;{style}">{_escaped(cell[:_CELL_WIDTH])}</{tag}>'
            for cell, style in zip(cells, styles, strict=True)
        )
        return f"<tr>{''.join(tagged)}</tr>"

    body = "".join(row("td", cells) for cells in rows)
    return f"<table><thead>{row('th', headers)}</thead><tbody>{body}</tbody></table>"
