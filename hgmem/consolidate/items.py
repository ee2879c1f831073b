"""Event, Fact and Preference nodes. Each holds the statements behind it, so its matter can be replayed alone."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime
from typing import Any

import msgspec

from hgmem import schema
from hgmem.consolidate import events, relationships
from hgmem.consolidate.conflict_keys import UNKNOWN
from hgmem.consolidate.draft import Draft, properties
from hgmem.consolidate.phrasing import gist
from hgmem.consolidate.postings import Postings
from hgmem.consolidate.resolved_claims import ResolvedClaim
from hgmem.consolidate.supersession import replay
from hgmem.consolidate.turns import offset_of
from hgmem.consolidate.versions import Version
from hgmem.graph import Link, Node
from hgmem.ontology import Ontology

HALF_LIFE_DAYS = 180
UNFADING, PINNED = 1000.0, 2000.0  # above the salience of any date
_IMPORTANCE = 6  # half-lives by which what matters most outlasts what matters least
_NO_TIME = datetime(1970, 1, 1, tzinfo=UTC)

Edge = tuple[bool, str]
"""Under a conflict key: whether it is joined to another key, or only lists a home, and that key."""

statements_in = msgspec.json.Decoder(list[ResolvedClaim]).decode
_EDGES = msgspec.json.Decoder(list[tuple[Edge, int]])


def shelf_key(draft: Draft, subject_id: str, label: str) -> str:
    """Where a subject's current, trusted items of one label stand, by salience."""
    return draft.key("items", subject_id, label)


def update(
    draft: Draft, before: Sequence[ResolvedClaim], after: Sequence[ResolvedClaim], ontology: Ontology
) -> set[str]:
    """Swap some statements, with their conflict keys, for others, and replay all that they touch.

    Returns the subjects of the items replayed.
    """
    differences: defaultdict[str, Counter[Edge]] = defaultdict(Counter)
    for sign, statements in ((-1, before), (1, after)):
        for key, edge in (pair for said in statements for pair in _edges(said)):
            differences[key][edge] += sign
    old = Postings(draft, _EDGES)
    new = old.changed(differences)
    gone = {said.message for said in before}
    statements = list(after)
    for node, held in _connected(draft, [*before, *after], (old, new)):
        statements += [said for said in held if said.message not in gone]
        draft.delete(node.id)
    _put(draft, replay(statements, ontology), ontology)
    return {said.subject.id for said in (*before, *statements)}


def related(draft: Draft, items: Iterable[Node]) -> list[Node]:
    """These items, and all that were replayed with them."""
    statements = [said for node in items for said in statements_in(node.data)]
    return [node for node, _ in _connected(draft, statements, [Postings(draft, _EDGES)])]


def _edges(said: ResolvedClaim) -> Iterator[tuple[str, Edge]]:
    yield from ((key, (False, said.home)) for key in said.listed)
    for key in said.seeks:
        yield key, (True, said.home)
        yield said.home, (True, key)


def _connected(
    draft: Draft, statements: list[ResolvedClaim], indexes: Sequence[Postings[Edge]]
) -> list[tuple[Node, list[ResolvedClaim]]]:
    """The stored items that these statements meet, directly or not, each with its statements as they were said."""
    found: list[tuple[Node, list[ResolvedClaim]]] = []
    reached: set[str] = set()
    homes, listed = {said.home for said in statements}, {key for said in statements for key in said.listed}
    while homes or listed:
        for index in indexes:
            index.load(homes | listed)
        # Being listed under a key only counts once something seeks it.
        sought = {key for key in homes | listed for index in indexes if any(joined for joined, _ in index[key])}
        keys = (homes | sought) - reached
        reached |= keys
        loaded = [(node, [*map(_as_said, statements_in(node.data))]) for node in draft.group(schema.ITEMS, keys)]
        found += loaded
        homes = {other for key in sought & keys for index in indexes for _, other in index[key]} - reached
        listed = {key for _, held in loaded for said in held for key in said.listed} - reached
    return found


def _as_said(said: ResolvedClaim) -> ResolvedClaim:
    said = said.original or said
    return msgspec.structs.replace(said, mistaken=False) if said.mistaken else said


def _put(draft: Draft, versions: list[Version], ontology: Ontology) -> None:
    ids: dict[Version, str] = {}
    seen: Counter[tuple[str, ...]] = Counter()
    for version in versions:
        content = _identity(version.first, ontology)
        seen[content] += 1  # one can live in Porto twice
        ids[version] = draft.id(_label(version.first), *content, str(seen[content]))
    types = relationships.assign(versions, ontology)
    for version in versions:
        draft.put(_node(draft, version, ids, types.get(version), ontology))


def _identity(said: ResolvedClaim, ontology: Ontology) -> tuple[str, ...]:
    if said.former_id:
        return said.subject.id, *said.former_id
    claim, predicate = said.claim, ontology.predicates.get(said.claim.predicate, UNKNOWN)
    day = (claim.start_at or said.at or _NO_TIME).date().isoformat() if claim.layer == "event" else ""
    words = () if claim.slot or predicate.cardinality == "one" or predicate.is_tie else gist(claim.text)
    return said.home, claim.predicate, claim.polarity, str(claim.ends), day, *gist(claim.value), "", *words


def _label(said: ResolvedClaim) -> str:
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
    claim, label = said.claim, _label(version.first)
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


def _node(draft: Draft, version: Version, ids: dict[Version, str], type_: str | None, ontology: Ontology) -> Node:
    best, statements = version.best, version.statements
    label, rank = _label(version.first), salience(version)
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
        group=version.first.home,
        shelf=shelf_key(draft, best.subject.id, label) if version.trusted and not version.closed else "",
        rank=rank,
        data=msgspec.json.encode(statements),
    )
