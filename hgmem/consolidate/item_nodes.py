"""The Event, Fact or Preference node that a version becomes."""

from __future__ import annotations

import math
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

import msgspec

from hgmem.consolidate import events, standing
from hgmem.consolidate.conflict_keys import UNKNOWN
from hgmem.consolidate.draft import Draft, properties
from hgmem.consolidate.phrasing import gist
from hgmem.consolidate.resolved_claims import ResolvedClaim
from hgmem.consolidate.turns import offset_of
from hgmem.consolidate.versions import Version
from hgmem.graph import Link, Node
from hgmem.ontology import Ontology

HALF_LIFE_DAYS = 180
UNFADING, PINNED = 1000.0, 2000.0  # above the salience of any date
_IMPORTANCE = 6  # half-lives by which what matters most outlasts what matters least
_NO_TIME = datetime(1970, 1, 1, tzinfo=UTC)


def shelf_key(draft: Draft, subject_id: str, label: str) -> str:
    """Where a subject's current, trusted items of one label stand, by salience."""
    return draft.key("items", subject_id, label)


def identity(said: ResolvedClaim, ontology: Ontology) -> tuple[str, ...]:
    """What an item's id is made from, with its number among those that have the same."""
    if said.former_id:
        return said.subject.id, *said.former_id
    claim, predicate = said.claim, ontology.predicates.get(said.claim.predicate, UNKNOWN)
    day = (claim.start_at or said.at or _NO_TIME).date().isoformat() if claim.layer == "event" else ""
    words = () if claim.slot or predicate.cardinality == "one" or predicate.is_tie else gist(claim.text)
    return said.home, claim.predicate, claim.polarity, str(claim.ends), day, *gist(claim.value), "", *words


def label_of(said: ResolvedClaim) -> str:
    """That a taste has ended is a fact, lest it be counted among the tastes."""
    return (
        "Fact"
        if said.claim.ends and not said.former_id and said.claim.layer == "preference"
        else said.claim.layer.title()
    )


def salience(version: Version) -> float:
    """In doublings: a repeat or a use adds weight, and each half-life of age takes one away.

    Age is counted from a fixed date rather than from now, so the order stays right without any rewriting.
    """
    claim, statements = version.best.claim, version.statements
    weight = sum(said.claim.confidence + 2 * said.uses for said in statements) * (1 + claim.strength)
    if any(said.correction == "pinned" for said in statements):
        freshness = PINNED
    elif claim.kind in ("constraint", "instruction") and not claim.ends:
        freshness = UNFADING
    else:
        last = max((said.at for said in statements if said.at), default=_NO_TIME)
        freshness = (last - _NO_TIME).total_seconds() / 86400 / HALF_LIFE_DAYS
    return round(freshness + math.log2(max(weight, 0.01)) + _IMPORTANCE * _importance(version), 6)


def _importance(version: Version) -> float:
    return float(max(said.claim.importance for said in version.statements if said.trusted == version.trusted))


def _own_properties(version: Version, ontology: Ontology) -> dict[str, Any]:
    said = version.best
    claim, label = said.claim, label_of(version.first)
    if label == "Event":
        start, end = events.dates(version)
        status = "planned" if claim.status == "moved" else claim.status
        return properties(start_at=start, end_at=end, status=status, utc_offset=offset_of(start or said.at))
    own = properties(valid_at=version.valid_at, utc_offset=offset_of(claim.start_at or said.at))
    if label == "Fact":
        predicate = ontology.predicates.get(claim.predicate, UNKNOWN).stored_as or claim.predicate
        ended = claim.ends and claim.predicate in ontology.predicates
        return own | properties(
            predicate="no_longer" if ended else predicate, value=claim.value, role=said.role or None
        )
    strength = float(version.statements[-1].claim.strength)
    return own | {"target": claim.value, "polarity": claim.polarity, "kind": claim.kind, "strength": strength}


def node_of(draft: Draft, version: Version, ids: Mapping[Version, str], type_: str | None, ontology: Ontology) -> Node:
    best, statements = version.best, version.statements
    label, rank = label_of(version.first), salience(version)
    first = msgspec.structs.replace(version.first, beside=True) if version.beside else version.first
    corrections = {said.correction for said in statements} - {""}
    props = properties(
        text=best.text,
        **_own_properties(version, ontology),
        # Undated statements can replace each other too, and a null `invalid_at` would say that both still hold.
        invalid_at=(version.invalid_at or _NO_TIME) if version.closed else None,
        correction="pinned" if "pinned" in corrections else min(corrections, default=None),
        recorded_at=min((said.at for said in statements if said.at), default=None),
        confidence=float(max(said.claim.confidence for said in statements)),
        salience=rank,
        importance=_importance(version),
        area=best.claim.area or None,
        relationship=type_,
    )
    links = {
        Link("SUBJECT", best.subject.id),
        *([Link("OBJECT", best.object.id)] if best.object else []),
        *(Link("ABOUT", who.id) for said in statements for who in said.about),
        *(Link("EVIDENCE", *pair) for pair in {said.message: said.quote for said in statements}.items()),
        *(Link("EVIDENCE", *said.mends) for said in statements if said.mends),
        *(
            Link("SUPERSEDES", ids[old])
            for old in version.supersedes
            if (old.first.claim.layer == "event") == (label == "Event")
        ),
    }
    return Node(
        ids[version],
        label,
        props,
        tuple(sorted(links)),
        group=standing.past(version.first.home) if version.closed else version.first.home,
        shelf=shelf_key(draft, best.subject.id, label) if version.trusted and not version.closed else "",
        rank=rank,
        data=msgspec.json.encode([first, *statements[1:]]),
    )
