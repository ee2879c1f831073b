"""Replaying statements in order of date, so that each repeats, replaces or stands beside those before it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime
from itertools import islice

from hgmem.consolidate import conflicts, events, slips, ties
from hgmem.consolidate.conflict_keys import UNKNOWN, is_dose
from hgmem.consolidate.resolved_claims import ResolvedClaim
from hgmem.consolidate.turns import timestamp
from hgmem.consolidate.versions import Verdict, Version
from hgmem.ontology import Ontology

_COMPARED = 40  # the latest versions under a key that a statement is held against, unless it ends something
_SURE_ENOUGH_TO_END = 0.5


def replay(statements: Iterable[ResolvedClaim], ontology: Ontology) -> list[Version]:
    """The outcome is the same whatever order they arrived in, and whichever unrelated ones are among them."""
    state = _Replay(ontology)
    for said in slips.mended(sorted(statements, key=lambda said: said.order)):
        state.withdraw(said) if said.withdrawn else state.play(said)
    return list(state.versions)


def resumable(said: ResolvedClaim, latest: float, ontology: Ontology) -> bool:
    """It comes after that time, and needs nothing of the versions that were closed by then."""
    claim = said.claim
    if said.marks or said.former_id or claim.corrects or _is_tie(said, ontology):
        return False
    closes_events = claim.layer == "event" and claim.status in ("moved", "cancelled")
    return not closes_events and min(map(timestamp, (said.at, said.moment, _began(said)))) > latest


def resume(standing: Iterable[Version], statements: Iterable[ResolvedClaim], ontology: Ontology) -> list[Version]:
    """Go on with `resumable` statements, given all that stand under their keys. Those come first in the outcome."""
    state = _Replay(ontology)
    played = [(said, version) for version in standing for said in version.statements]
    for said, version in sorted(played, key=lambda pair: pair[0].as_said.order):
        state.versions.setdefault(version, len(state.versions))
        state.file(said, version)
    for said in sorted(statements, key=lambda said: said.order):
        state.play(said)
    return list(state.versions)


class _Replay:
    def __init__(self, ontology: Ontology) -> None:
        self.versions: dict[Version, int] = {}
        self._ontology = ontology
        # The versions that stand, by key, each in the order of its arrival there.
        self._met: defaultdict[str, dict[Version, None]] = defaultdict(dict)
        self._listed: defaultdict[str, dict[Version, None]] = defaultdict(dict)
        self._withdrawn: defaultdict[str, list[Version]] = defaultdict(list)

    def withdraw(self, said: ResolvedClaim) -> None:
        """It never held, so it closes nothing."""
        peers = [old for old in self._withdrawn[said.home] if old.first.correction == said.correction]
        peers = [old for old in peers if old.first.home == said.home]
        if version := self._judge(said, peers).repeats:
            version.add(said)
        else:
            version = self._begin(said)
            version.closed, version.invalid_at = True, version.valid_at
            for key in (said.home, *said.listed):
                self._withdrawn[key].append(version)

    def play(self, said: ResolvedClaim) -> None:
        met = self._near(self._met, said, (said.home, *said.seeks))
        listed = self._near(self._listed, said, said.seeks)
        near = sorted({*met, *listed}, key=self.versions.__getitem__)
        if _is_tie(said, self._ontology) and (ending := ties.remembered(said, met)):
            self._remember(said, ending)
            return
        said = conflicts.as_taking(said, met) if is_dose(said) and said.trusted else said
        version, replaced = verdict = self._judge(said, near)
        said = events.corroborated(said, verdict) if said.claim.layer == "event" else said
        if version is not None and version in met:
            version.add(said)
        else:
            version = self._begin(said)
            if said.claim.additional or said.claim.slot.startswith("+"):
                version.beside = any(old.first.home == said.home and not old.first.claim.ends for old in met)
        self.file(said, version)
        sure = said.trusted or (said.claim.ends and said.claim.confidence >= _SURE_ENOUGH_TO_END)
        for old in dict.fromkeys(replaced):
            if sure or not old.trusted:
                self._close(old, version, said)
        self._link_to_mistakes(said, version)

    def file(self, said: ResolvedClaim, version: Version) -> None:
        for index, keys in ((self._met, (said.home, *said.seeks)), (self._listed, said.listed)):
            for key in keys:
                index[key][version] = None

    def _near(self, index: dict[str, dict[Version, None]], said: ResolvedClaim, keys: Iterable[str]) -> list[Version]:
        limit = None if said.claim.ends else _COMPARED
        found = (old for key in keys for old in islice(reversed(index.get(key, {})), limit))
        return [old for old in found if old.first.subject.id == said.subject.id]

    def _judge(self, said: ResolvedClaim, near: list[Version]) -> Verdict:
        is_event = said.claim.layer == "event"
        near = [old for old in near if (old.first.claim.layer == "event") == is_event]
        if is_event:
            return events.judge(said, near)
        return (ties.judge if _is_tie(said, self._ontology) else conflicts.judge)(said, near, self._ontology)

    def _begin(self, said: ResolvedClaim) -> Version:
        version = Version([said], said, _began(said))
        self.versions[version] = len(self.versions)
        return version

    def _remember(self, said: ResolvedClaim, ending: Version) -> None:
        past = next((old for old in ending.supersedes if old.best.object == said.object), None)
        if past:
            past.add(said)
        else:
            past = self._begin(said)
            past.closed, past.valid_at, past.invalid_at = True, ending.valid_at, ending.valid_at
            ending.supersedes.append(past)

    def _close(self, old: Version, new: Version, said: ResolvedClaim) -> None:
        # "I moved last year" cannot reach back past the last time that the old home was stated.
        since = max(filter(None, [_began(said), old.statements[-1].moment]), default=None)
        if said is new.first:
            new.valid_at = since
        old.closed, old.invalid_at = True, since
        new.supersedes.append(old)
        for one in old.statements:
            for key in (one.home, *one.seeks, *one.listed):
                self._met[key].pop(old, None)
                self._listed[key].pop(old, None)

    def _link_to_mistakes(self, said: ResolvedClaim, version: Version) -> None:
        if not said.entered and not said.claim.corrects:
            return
        for old in (old for key in (said.home, *said.seeks) for old in self._withdrawn.get(key, ())):
            last = old.statements[-1]
            own = (last.message, last.home) == (said.message, said.home) if said.entered else last.mistaken
            if last.correction == "corrected" and own and old not in version.supersedes:
                version.supersedes.append(old)


def _is_tie(said: ResolvedClaim, ontology: Ontology) -> bool:
    return ontology.predicates.get(said.claim.predicate, UNKNOWN).is_tie and not said.claim.slot


def _began(said: ResolvedClaim) -> datetime | None:
    start = said.claim.start_at if said.claim.layer != "event" else None
    return min(start, said.at) if start and said.at else start or said.at
