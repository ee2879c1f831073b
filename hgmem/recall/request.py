"""What is asked of an index, and which messages and items its filters let through."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime

from hgmem.errors import InputError
from hgmem.filters import Where
from hgmem.recall.features.signals import GROUPS
from hgmem.recall.index.arrays import Mask
from hgmem.recall.index.knowledge import Knowledge
from hgmem.recall.index.log import Log
from hgmem.text import words

LAYERS = ("message", "event", "fact", "preference", "episode", "summary", "profile")


@dataclass(frozen=True, slots=True)
class Request:
    """One search. Times carry their zone."""

    query: str
    now: datetime
    top_k: int = 10
    layers: Collection[str] | None = None
    as_of: datetime | None = None
    since: datetime | None = None
    until: datetime | None = None
    speaker: str | None = None
    conversation: str | None = None
    min_score: float | None = None
    without: frozenset[str] = frozenset()
    """Groups of signals to switch off."""
    where: Where | None = None

    def __post_init__(self) -> None:
        if self.layers is not None and not self.layers:
            raise InputError(f"No layer was given. Leave `layers` out, or choose from {', '.join(LAYERS)}.")
        _check("layer", self.layers or (), LAYERS)
        check_groups(self.without)

    def visible(self, log: Log) -> Mask:
        """The messages that had been said by `as_of`. Those with no time always have."""
        alive: Mask = log["alive"]
        return alive & ~(log["at"] > self.as_of.timestamp()) if self.as_of else alive.copy()

    def timely(self, log: Log) -> Mask:
        """The messages that pass the filters on time."""
        passing = self.visible(log)
        if self.since:
            passing &= log["at"] >= self.since.timestamp()
        if self.until:
            passing &= log["at"] <= self.until.timestamp()
        return passing

    def placed(self, log: Log, knowledge: Knowledge) -> Mask:
        """The messages that pass the filters on speaker and conversation."""
        passing: Mask = log["alive"].copy()
        if self.conversation is not None:
            passing &= log["conversation"] == log.conversations.get(self.conversation, -1)
        if self.speaker is not None:
            voices, wanted = +log.voices, self.speaker.casefold()
            codes = [code for name, code in log.speakers.items() if name.casefold() == wanted]
            aliased = {entity.id for entity in knowledge.named(words.plain(self.speaker))}
            said = log["alive"] & log.said_by(codes)
            passing &= said if said.any() else log.said_by([code for entity, code in voices if entity in aliased])
        return passing


def check_groups(names: Collection[str]) -> None:
    """Refuse a name that is no group of signals."""
    _check("group of signals", names, GROUPS)


def _check(what: str, given: Collection[str], known: tuple[str, ...]) -> None:
    for name in given:
        if name not in known:
            raise InputError(f"Unknown {what} {name!r}. Choose from {', '.join(known)}.")
