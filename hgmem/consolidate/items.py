"""Event, Fact and Preference nodes. Each holds the statements behind it, so its matter can be replayed alone."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime

import msgspec

from hgmem import schema
from hgmem.consolidate.draft import Draft, properties
from hgmem.consolidate.phrasing import CORE
from hgmem.consolidate.resolved_claims import ResolvedClaim
from hgmem.consolidate.supersession import FactVersion, conflict_key, pool, replay, slot_key
from hgmem.consolidate.turns import offset_of
from hgmem.graph import Link, Node

HALF_LIFE_DAYS = 180
UNFADING, PINNED = 1000.0, 2000.0  # above the salience of any date
_CORE_WEIGHT = 16  # where somebody lives outlasts small news by four half-lives
_NO_TIME = datetime(1970, 1, 1, tzinfo=UTC)

statements_in = msgspec.json.Decoder(list[ResolvedClaim]).decode


def shelf_key(draft: Draft, subject_id: str, label: str) -> str:
    """Where a subject's current, trusted items of one label stand, by salience."""
    return draft.key("items", subject_id, label)


def update(draft: Draft, before: Sequence[ResolvedClaim], after: Sequence[ResolvedClaim]) -> set[str]:
    """Swap some statements for others, and replay the matters they touch. Returns the subjects."""
    gone = {said.message for said in before}
    dirty = {_group(draft, said) for said in (*before, *after)}
    subjects = {said.subject.id for said in (*before, *after) if said.claim.polarity or said.claim.ends}
    stored = _load(draft, dirty | {_rivals(draft, subject) for subject in subjects})

    # A subject's claims with a rival slot are few. They share a group, and are replayed together with those slots.
    family: dict[str, str] = {}
    for said in (*after, *(said for pairs in stored.values() for _, statements in pairs for said in statements)):
        if said.claim.rival_slot:
            family[draft.key(said.subject.id, *slot_key(said.claim.rival_slot))] = _rivals(draft, said.subject.id)
    dirty = {family.get(key, key) for key in dirty}
    stored |= _load(draft, {key for key, head in family.items() if head in dirty} - stored.keys())

    matters: defaultdict[str, list[ResolvedClaim]] = defaultdict(list)
    for key, pairs in stored.items():
        for node, statements in pairs if family.get(key, key) in dirty else ():
            matters[family.get(key, key)] += [said for said in statements if said.message not in gone]
            draft.delete(node.id)
    for said in after:
        key = _group(draft, said)
        matters[family.get(key, key)].append(said)
    for statements in matters.values():
        _put(draft, replay(statements))
    return {said.subject.id for said in (*before, *after)}


def _rivals(draft: Draft, subject_id: str) -> str:
    return draft.key(subject_id, "rivals")


def _group(draft: Draft, said: ResolvedClaim) -> str:
    if said.claim.rival_slot:
        return _rivals(draft, said.subject.id)
    if pool(said):
        return draft.key(said.subject.id, "pool", pool(said))
    return draft.key(said.subject.id, *conflict_key(said))


def _load(draft: Draft, keys: Iterable[str]) -> dict[str, list[tuple[Node, list[ResolvedClaim]]]]:
    groups: dict[str, list[tuple[Node, list[ResolvedClaim]]]] = {key: [] for key in keys}
    for node in draft.group(schema.ITEMS, groups):
        groups[node.group].append((node, statements_in(node.data)))
    return groups


def _put(draft: Draft, runs: list[FactVersion]) -> None:
    ids: dict[FactVersion, str] = {}
    seen: Counter[tuple[str, ...]] = Counter()
    for run in runs:
        claim = run.first.claim
        content = (run.first.subject.id, *conflict_key(run.first), "", claim.polarity, str(claim.ends), *run.value)
        seen[content] += 1  # one can live in Porto twice
        ids[run] = draft.id(claim.layer.title(), *content, str(seen[content]))
    for run in runs:
        draft.put(_node(draft, run, ids))


def salience(run: FactVersion) -> float:
    """In doublings: a repeat or a use adds weight, and each half-life of age takes one away.

    Age is counted from a fixed date rather than from now, so the order stays right without any rewriting.
    """
    claim = run.first.claim
    weight = sum(said.claim.confidence + 2 * said.uses for said in run.statements)
    weight *= (_CORE_WEIGHT if claim.predicate in CORE else 1) * (1 + claim.strength)
    if any(said.correction == "pinned" for said in run.statements):
        freshness = PINNED
    elif claim.kind in ("constraint", "instruction"):
        freshness = UNFADING
    else:
        last = max((said.at for said in run.statements if said.at), default=_NO_TIME)
        freshness = (last - _NO_TIME).total_seconds() / 86400 / HALF_LIFE_DAYS
    return round(freshness + math.log2(max(weight, 0.01)), 6)


def _node(draft: Draft, run: FactVersion, ids: dict[FactVersion, str]) -> Node:
    best = max(run.statements, key=lambda said: said.claim.confidence)
    claim, label, rank = best.claim, best.claim.layer.title(), salience(run)
    # Undated statements can replace each other too, and a null `invalid_at` would say that both still hold.
    lifetime = properties(
        valid_at=run.valid_at,
        invalid_at=(run.invalid_at or _NO_TIME) if run.closed else None,
        correction=next((said.correction for said in run.statements if said.correction), None),
    )
    if label == "Event":
        own = properties(start_at=claim.start_at, end_at=claim.end_at, status=claim.status)
    elif label == "Fact":
        own = {"predicate": claim.predicate, "value": claim.value, **lifetime}
    else:
        strength = run.statements[-1].claim.strength
        own = {"target": claim.value, "polarity": claim.polarity, "kind": claim.kind, "strength": strength, **lifetime}
    recorded_at = min((said.at for said in run.statements if said.at), default=None)
    own |= properties(utc_offset=offset_of(claim.start_at or best.at))
    links = {
        Link("SUBJECT", best.subject.id),
        *(Link("ABOUT", who.id) for said in run.statements for who in said.about),
        *(Link("EVIDENCE", *pair) for pair in {said.message: said.quote for said in run.statements}.items()),
        *(Link("SUPERSEDES", ids[old]) for old in run.supersedes),
    }
    return Node(
        ids[run],
        label,
        properties(text=best.text, **own, recorded_at=recorded_at, confidence=claim.confidence, salience=rank),
        tuple(sorted(links)),
        group=_group(draft, best),
        shelf=shelf_key(draft, best.subject.id, label) if run.trusted and not run.closed else "",
        rank=rank,
        data=msgspec.json.encode(run.statements),
    )
