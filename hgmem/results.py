"""What `Memory` hands back."""

from __future__ import annotations

import html
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from hgmem.records import Problem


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
