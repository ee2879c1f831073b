"""What the tagger says of a message. training/extractor/GUIDE.md defines every label."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

KEPT = 0.3
"""A clause with less confidence gives no claim."""
NOT_OWN = ("if", "other")
TASTES = ("taste", "rule", "instruction")


@dataclass(frozen=True, slots=True)
class Mark:
    """A mention, a pronoun, or words that have a role."""

    start: int
    end: int
    kind: str
    role: str = ""
    sign: str = ""
    sureness: float = 1.0
    """Of its role."""
    refers: tuple[int, int] | None = None
    """What a pronoun stands for."""
    borrowed: bool = False
    """`refers` is in the message before."""
    clarity: float = 1.0
    """How sure it is that these words, no more and no fewer, are a mention of this kind."""
    hint: str = ""
    """A role that it may have, although it more likely has none."""


@dataclass(frozen=True, slots=True)
class Clause:
    """A stretch of words that states one memory."""

    start: int
    end: int
    layer: str
    stance: str
    area: str
    importance: float
    features: tuple[float, ...]
    """What `confidence` is calibrated on."""
    confidence: float
    moved: tuple[int, int, int, int] | None = None
    """Of a relative clause: its noun's offsets, where its own words begin, and where in those the noun belongs."""
    subject_at: int | None = None
    """The offset of its grammatical subject, if that is a noun, "he" or "she"."""


class Tags(NamedTuple):
    clauses: list[Clause]
    marks: list[Mark]
