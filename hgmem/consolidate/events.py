"""Event coreference: mentions of one event become one, and a plan is carried out, moved or called off."""

from __future__ import annotations

from dataclasses import replace
from datetime import datetime, timedelta

import msgspec

from hgmem.consolidate.conflict_keys import attribute_of
from hgmem.consolidate.phrasing import same_value, stems
from hgmem.consolidate.resolved_claims import ResolvedClaim
from hgmem.consolidate.versions import Verdict, Version
from hgmem.records import CONFIDENT

_AFTERMATH = timedelta(days=7)  # in which an undated report may be of a dated event
_ALIKE, _NEARLY_THE_SAME = 0.6, 0.8  # shares of the shorter text's words
_OF_CHANGING = frozenset(stems("move postpone push reschedule cancel"))
_OF_PLANNING = _OF_CHANGING.union(stems("plan going want intend hope call"))


def judge(said: ResolvedClaim, near: list[Version]) -> Verdict:
    status = said.claim.status
    if said.former_id:
        return Verdict(next((old for old in near if old.first.former_id == said.former_id), None))
    fitting = [old for old in near if (old.best.claim.status == "cancelled") == (status == "cancelled")]
    repeated = next((old for old in reversed(fitting) if _same_time(said, old) and _same_event(said, old.best)), None)
    if status not in ("moved", "cancelled"):
        return Verdict(repeated)
    plans = [old for old in near if old is not repeated and _is_open(old, said) and _same_plan(said, old.best)]
    if status == "cancelled" and said.claim.start_at:
        plans = [old for old in plans if _same_time(said, old)] or plans
    likeness = {old: len(_words(said) & _words(old.best)) for old in plans}
    best = [old for old in plans if likeness[old] == max(likeness.values())]
    # Of two that fit as well, neither is closed, unless they are on one day and so are one plan told twice.
    return Verdict(repeated, tuple(best) if len({dates(old)[0] for old in best} - {None}) <= 1 else ())


def corroborated(said: ResolvedClaim, verdict: Verdict) -> ResolvedClaim:
    """A doubtful change of plan is believed if it says so outright, and names a plan that is known."""
    if said.trusted or not any(old.trusted and _called_alike(said, old.best) for old in verdict.replaces):
        return said
    if said.words.isdisjoint(_OF_CHANGING):
        return said
    return msgspec.structs.replace(
        said, claim=replace(said.claim, confidence=CONFIDENT), original=said.original or said
    )


def dates(version: Version) -> tuple[datetime | None, datetime | None]:
    """The narrowest span that was given, preferring a report to a plan."""
    spans = [
        (not said.trusted, said.claim.status != "happened", said.claim.end_at - said.claim.start_at, said.order, said)
        for said in version.statements
        if said.claim.start_at and said.claim.end_at
    ]
    claim = min(spans, key=lambda span: span[:4])[-1].claim if spans else version.best.claim
    return claim.start_at, claim.end_at


def _is_open(plan: Version, said: ResolvedClaim) -> bool:
    end = dates(plan)[1]
    past = end is not None and said.at is not None and end + _AFTERMATH < said.at
    return plan.best.claim.status in ("planned", "moved") and not past


def _same_time(said: ResolvedClaim, version: Version) -> bool:
    claim, (start, end) = said.claim, dates(version)
    planned = version.best.claim.status != "happened"
    if claim.status == "happened" and planned and said.message == version.best.message:
        return False  # "I booked a flight, and I fly on Monday"
    if claim.start_at and start:
        return claim.start_at <= (end or start) and start <= (claim.end_at or claim.start_at)
    if claim.status == "moved":
        return False
    if start and said.at:  # undated: the plan that is still ahead, or a report of what has just been
        if claim.status == "happened":
            return start <= said.at <= (end or start) + _AFTERMATH
        return planned and said.at <= (end or start)
    last = version.statements[-1].at
    if planned:
        return claim.status != "happened" or _overlap(said, version.best) >= _NEARLY_THE_SAME
    soon = said.at is None or last is None or said.at - last <= timedelta(days=1)
    return claim.status == "happened" and soon


def _words(said: ResolvedClaim) -> frozenset[str]:
    return said.words - _OF_PLANNING


def _overlap(one: ResolvedClaim, other: ResolvedClaim) -> float:
    ours, theirs = _words(one), _words(other)
    return len(ours & theirs) / min(len(ours), len(theirs)) if ours and theirs else float(one.words == other.words)


def _apart(one: ResolvedClaim, other: ResolvedClaim) -> bool:
    """Each names somebody or something that the other does not: a flight to Riga, and a flight to Oslo."""

    def own(said: ResolvedClaim, than: ResolvedClaim) -> bool:
        things = [stems(who.name) for who in said.about if who not in than.about]
        return any(than.words.isdisjoint(words[-1:]) for words in (*things, attribute_of(said)[:-1]) if words)

    return own(one, other) and own(other, one)


def _called_alike(one: ResolvedClaim, other: ResolvedClaim) -> bool:
    ours, theirs = attribute_of(one), attribute_of(other)
    if ours and theirs:
        return same_value(ours, theirs)
    return bool(ours and ours[-1] in other.words) or bool(theirs and theirs[-1] in one.words)


def _same_event(said: ResolvedClaim, other: ResolvedClaim) -> bool:
    if _apart(said, other):
        return False
    planned = "happened" not in (said.claim.status, other.claim.status)
    carried_out = said.claim.status != other.claim.status
    if (planned or carried_out) and _called_alike(said, other) and (said.claim.start_at or other.claim.start_at):
        return True
    dated = said.claim.start_at is not None and other.claim.start_at is not None
    return _overlap(said, other) >= (_ALIKE if dated else _NEARLY_THE_SAME)


def _same_plan(said: ResolvedClaim, other: ResolvedClaim) -> bool:
    shared = not set(said.about).isdisjoint(other.about) and not (said.claim.attribute and other.claim.attribute)
    return not _apart(said, other) and (_called_alike(said, other) or shared or _overlap(said, other) >= _ALIKE)
