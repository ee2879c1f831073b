"""How statements about one matter repeat and replace each other over time."""

from __future__ import annotations

import functools
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime

from hgmem.consolidate.phrasing import WORDS, gist, same_value
from hgmem.consolidate.resolved_claims import WITHDRAWN, ResolvedClaim

POOLS = ("pet", "partner", "course")
"""Families of slots that are replayed together, since an ending need not say which it means: "my dog died"."""
_STAGES = {kind: number for number, kinds in enumerate(WORDS["stages"]) for kind in kinds}


@dataclass(eq=False)
class FactVersion:
    """A statement and its repeats: one item."""

    statements: list[ResolvedClaim]
    value: tuple[str, ...]
    trusted: bool
    valid_at: datetime | None
    beside: bool = False
    """Joined another value of its slot ("I'm also a photographer"), so only an ending that names it closes it."""
    closed: bool = False
    invalid_at: datetime | None = None
    supersedes: list[FactVersion] = field(default_factory=list)

    @functools.cached_property
    def conflict_key(self) -> tuple[str, ...]:
        return conflict_key(self.first)

    @property
    def first(self) -> ResolvedClaim:
        return self.statements[0]


def conflict_key(said: ResolvedClaim) -> tuple[str, ...]:
    """What a statement is about. Only statements on one matter, of one subject, can be repeats."""
    claim = said.claim
    if claim.layer == "event":
        day = claim.start_at or said.at
        return "event", claim.status, day.date().isoformat() if day else "", *gist(claim.text)
    if not claim.slot:
        return claim.layer, *gist(claim.text)
    return slot_key(claim.slot)


def slot_key(slot: str) -> tuple[str, ...]:
    family, _, topic = slot.partition(":")
    return "slot", family.removeprefix("+"), *gist(topic)


def pool(said: ResolvedClaim) -> str:
    family = said.claim.slot.partition(":")[0]
    return family if family in POOLS and said.claim.layer == "fact" else ""


def replay(statements: Iterable[ResolvedClaim]) -> list[FactVersion]:
    """Play one subject's statements in order of date, whatever order they arrived in."""
    runs: list[FactVersion] = []
    standing: list[FactVersion] = []
    for said in sorted(statements, key=lambda said: said.order):
        value = gist(said.claim.value)
        withdrawn = said.correction in WITHDRAWN
        peers = [run for run in runs if run.first.correction == said.correction] if withdrawn else standing
        run = next((run for run in peers if _repeats(said, value, run)), None)
        if run is None and not withdrawn and _remembers(said, value, runs):
            continue
        if run is None:
            run = FactVersion([said], value, said.trusted, _began(said))
            runs.append(run)
            if withdrawn:  # it never held
                run.closed, run.invalid_at = True, run.valid_at
                continue
            if said.claim.slot.startswith("+"):
                run.beside = any(old.conflict_key == run.conflict_key and not old.first.claim.ends for old in standing)
            standing.append(run)
        else:
            run.statements.append(said)
            run.trusted |= said.trusted
            if withdrawn:
                continue
        if said.marks and said.marks[0].action == "entered":
            wrong = [old for old in runs if old.first.correction == "corrected" and old not in run.supersedes]
            run.supersedes += [old for old in wrong if old.statements[-1].message == said.message]
        others = [old for old in standing if old is not run]
        if pool(said):
            replaced = _replaced_in_pool(said, value, others)
        else:
            replaced = [old for old in others if _replaces(said, value, old) and not _coexist(said, run, old)]
        for old in replaced:
            _close(old, run, said)
            standing.remove(old)
    return runs


def _began(said: ResolvedClaim) -> datetime | None:
    start = said.claim.start_at
    return min(start, said.at) if start and said.at else start or said.at


def _close(old: FactVersion, new: FactVersion, said: ResolvedClaim) -> None:
    # "I moved last year" cannot reach back past the last time that the old home was stated.
    since = max(filter(None, [_began(said), old.statements[-1].moment]), default=None)
    if said is new.first:
        new.valid_at = since
    old.closed, old.invalid_at = True, since
    new.supersedes.append(old)


def _repeats(said: ResolvedClaim, value: tuple[str, ...], run: FactVersion) -> bool:
    new, old = said.claim, run.first.claim
    if conflict_key(said) != run.conflict_key or bool(new.rival_slot) != bool(old.rival_slot):
        return False
    if new.layer == "event" or not new.slot:
        return True
    same_sense = (new.layer, new.ends, new.polarity) == (old.layer, old.ends, old.polarity)
    if pool(said) in ("pet", "partner"):
        return same_sense and value == run.value
    # Where the slot names the target, as a taste's does, another wording of the target is the same target.
    return same_sense and (same_value(value, run.value) or new.slot.startswith("taste:"))


def _replaces(said: ResolvedClaim, value: tuple[str, ...], run: FactVersion) -> bool:
    new, old = said.claim, run.first.claim
    if not new.slot or (run.trusted and not said.trusted and not new.ends):
        return False
    if conflict_key(said) != run.conflict_key:
        rivals = slot_key(new.rival_slot) == run.conflict_key or slot_key(old.rival_slot) == conflict_key(said)
        return rivals and (new.polarity, new.ends) != (old.polarity, old.ends)
    if new.ends and old.ends:
        return False
    if new.ends or old.ends:
        # The slot says which thing is meant, unless the ending is more exact: "I sold my Fiat" spares a Honda.
        exact = run.conflict_key[1] == "owns" and not set(run.conflict_key[2:]) & set(value if new.ends else run.value)
        return not value or not run.value or same_value(value, run.value) or (":" in new.slot and not exact)
    return True


def _coexist(said: ResolvedClaim, run: FactVersion, old: FactVersion) -> bool:
    """Whether two runs in one slot hold side by side, as a job and a sideline do."""
    if old.first.claim.ends:
        return False
    if said.claim.ends:
        return old.beside and not (run.value and same_value(run.value, old.value))
    return said.claim.slot.startswith("+") or run.beside or old.beside


def _kinds(said: ResolvedClaim) -> set[str]:
    """Of a pet or partner. The slot lists them, with `named` if the value is a name and `several` for a number."""
    return set(conflict_key(said)[2:]) - {"named", "several"}


def _name(said: ResolvedClaim) -> tuple[str, ...]:
    return gist(said.claim.value) if "named" in conflict_key(said) else ()


def _may_be_one(one: ResolvedClaim, other: ResolvedClaim) -> bool:
    kinds_fit = not _kinds(one) or not _kinds(other) or bool(_kinds(one) & _kinds(other))
    return kinds_fit and (not _name(one) or not _name(other) or same_value(_name(one), _name(other)))


def _remembers(said: ResolvedClaim, value: tuple[str, ...], runs: list[FactVersion]) -> bool:
    """File a mention of a pet that is gone with its past: "I miss my dog Rex" does not bring him back."""
    entered = bool(said.marks) and said.marks[0].action == "entered"
    if pool(said) != "pet" or said.claim.ends or not _name(said) or entered:
        return False
    known = [run for run in runs if _name(run.first) == value and run.first.correction not in WITHDRAWN]
    known = [run for run in known if pool(run.first) == "pet" and _may_be_one(said, run.first)]
    # Only an ending that names the pet is sure enough to outweigh what is said later.
    endings = [run for run in known if run.first.claim.ends]
    if past := next((run for ending in endings for run in ending.supersedes if run in known), None):
        past.statements.append(said)
    elif ending := next((run for run in endings if _kinds(run.first)), None):
        runs.append(FactVersion([said], value, said.trusted, ending.valid_at, closed=True, invalid_at=ending.valid_at))
        ending.supersedes.append(runs[-1])
    else:
        return False
    return True


def _replaced_in_pool(said: ResolvedClaim, value: tuple[str, ...], standing: list[FactVersion]) -> list[FactVersion]:
    runs = [run for run in standing if pool(run.first) == pool(said)]
    held = [run for run in runs if not run.first.claim.ends]
    if pool(said) == "course":
        if said.claim.ends and not conflict_key(said)[2:]:
            return held
        ended = [run for run in runs if not run.conflict_key[2:] and said.trusted and not said.claim.ends]
        return ended + [run for run in runs if _replaces(said, value, run)]
    if said.claim.ends:
        return _meant(said, held)
    if not said.trusted:
        return []
    # A girlfriend becomes a wife, a couple may get back together, and a new dog ends having none.
    same = [run for run in runs if _name(run.first) == _name(said) and (_name(said) or run.first.claim.ends)]
    if pool(said) == "pet":
        return [
            run for run in same if run.first.claim.ends and not _name(said) and run.conflict_key == conflict_key(said)
        ]
    return [run for run in same if (_may_be_one(said, run.first) if run not in held else _advances(said, run.first))]


def _advances(new: ResolvedClaim, old: ResolvedClaim) -> bool:
    before, after = (max((_STAGES.get(kind, 0) for kind in _kinds(said)), default=0) for said in (old, new))
    return after > before


def _meant(ending: ResolvedClaim, held: list[FactVersion]) -> list[FactVersion]:
    """The pets or partners that an ending is about. If it could be either of two, it closes neither."""
    if _name(ending):
        found = [run for run in held if _name(run.first) and _may_be_one(ending, run.first)]
        kinds = {kind for run in found for kind in _kinds(run.first)} or _kinds(ending)
    else:
        found, kinds = [], _kinds(ending)
    alike = [run for run in held if _kinds(run.first) & kinds]
    if "several" in conflict_key(ending):
        return alike
    names = {_name(run.first) for run in (*alike, *found)} | {_name(ending)}
    nameless = [run for run in alike if not _name(run.first)]
    ambiguous = len(names - {()}) > 1 or len(nameless) > 1 or any("several" in run.conflict_key for run in alike)
    # "Anna and I broke up" is not known to be about "I have a boyfriend".
    return found if ambiguous or (not found and _name(ending) and len(kinds) > 1) else alike
