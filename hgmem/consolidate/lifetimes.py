"""How statements about one matter repeat and replace each other over time."""

from __future__ import annotations

import functools
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime

from hgmem.consolidate.phrasing import gist, same_value
from hgmem.consolidate.statements import WITHDRAWN, Said


@dataclass(eq=False)
class Run:
    """A statement and its repeats: one item."""

    statements: list[Said]
    value: tuple[str, ...]
    trusted: bool
    valid_at: datetime | None
    closed: bool = False
    invalid_at: datetime | None = None
    supersedes: list[Run] = field(default_factory=list)

    @functools.cached_property
    def matter(self) -> tuple[str, ...]:
        return matter(self.first)

    @property
    def first(self) -> Said:
        return self.statements[0]


def matter(said: Said) -> tuple[str, ...]:
    """What a statement is about. Only statements on one matter, of one subject, can be repeats."""
    claim = said.claim
    if claim.layer == "event":
        day = claim.start_at or said.at
        return "event", claim.status, day.date().isoformat() if day else "", *gist(claim.text)
    if not claim.slot:
        return claim.layer, *gist(claim.text)
    return slot_matter(claim.slot)


def slot_matter(slot: str) -> tuple[str, ...]:
    family, _, topic = slot.partition(":")
    return "slot", family, *gist(topic)


def replay(statements: Iterable[Said]) -> list[Run]:
    """Play one subject's statements in order of date, whatever order they arrived in."""
    runs: list[Run] = []
    standing: list[Run] = []
    for said in sorted(statements, key=lambda said: said.order):
        value = gist(said.claim.value)
        withdrawn = said.correction in WITHDRAWN
        peers = [run for run in runs if run.first.correction == said.correction] if withdrawn else standing
        run = next((run for run in peers if _repeats(said, value, run)), None)
        if run is None:
            run = Run([said], value, said.trusted, _began(said))
            runs.append(run)
            if withdrawn:  # it never held
                run.closed, run.invalid_at = True, run.valid_at
                continue
            standing.append(run)
        else:
            run.statements.append(said)
            run.trusted |= said.trusted
            if withdrawn:
                continue
        if said.marks and said.marks[0].action == "entered":
            wrong = [old for old in runs if old.first.correction == "corrected" and old not in run.supersedes]
            run.supersedes += [old for old in wrong if old.statements[-1].message == said.message]
        for old in [old for old in standing if old is not run and _replaces(said, value, old)]:
            _close(old, run, said)
            standing.remove(old)
    return runs


def _began(said: Said) -> datetime | None:
    start = said.claim.start_at
    return min(start, said.at) if start and said.at else start or said.at


def _close(old: Run, new: Run, said: Said) -> None:
    # "I moved last year" cannot reach back past the last time that the old home was stated.
    since = max(filter(None, [_began(said), old.statements[-1].moment]), default=None)
    if said is new.first:
        new.valid_at = since
    old.closed, old.invalid_at = True, since
    new.supersedes.append(old)


def _repeats(said: Said, value: tuple[str, ...], run: Run) -> bool:
    new, old = said.claim, run.first.claim
    if matter(said) != run.matter or bool(new.rival_slot) != bool(old.rival_slot):
        return False
    if new.layer == "event" or not new.slot:
        return True
    same_sense = (new.layer, new.ends, new.polarity) == (old.layer, old.ends, old.polarity)
    # Where the slot names the target, as a taste's does, another wording of the target is the same target.
    return same_sense and (same_value(value, run.value) or new.slot.startswith("taste:"))


def _replaces(said: Said, value: tuple[str, ...], run: Run) -> bool:
    new, old = said.claim, run.first.claim
    if not new.slot or (run.trusted and not said.trusted and not new.ends):
        return False
    if matter(said) != run.matter:
        rivals = slot_matter(new.rival_slot) == run.matter or slot_matter(old.rival_slot) == matter(said)
        return rivals and (new.polarity, new.ends) != (old.polarity, old.ends)
    if new.ends and old.ends:
        return False
    if new.ends or old.ends:
        return not value or not run.value or same_value(value, run.value) or ":" in new.slot
    return True
