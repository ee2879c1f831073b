"""Keeps items in step with statements. Each item holds those behind it, so its matter can be replayed alone."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence

import msgspec

from hgmem import schema
from hgmem.consolidate import relationships, standing
from hgmem.consolidate.draft import Draft
from hgmem.consolidate.item_nodes import identity, label_of, node_of
from hgmem.consolidate.postings import Postings
from hgmem.consolidate.resolved_claims import ResolvedClaim, statements_in
from hgmem.consolidate.supersession import replay, resumable, resume
from hgmem.consolidate.versions import Version
from hgmem.graph import Node
from hgmem.ontology import Ontology

Edge = tuple[bool, str]
"""Under a conflict key: whether it is joined to another key, or only lists a home, and that key."""
Identity = tuple[str, ...]

_EDGES = msgspec.json.Decoder(list[tuple[Edge, int]])


def update(draft: Draft, before: Sequence[ResolvedClaim], after: Sequence[ResolvedClaim], ontology: Ontology) -> None:
    """Swap some statements, with their conflict keys, for others.

    The latest go on from the items that stand. For the rest, all that they touch is replayed.
    """
    if not before and not after:
        return
    differences: defaultdict[str, Counter[Edge]] = defaultdict(Counter)
    for sign, statements in ((-1, before), (1, after)):
        for key, edge in (pair for said in statements for pair in _edges(said)):
            differences[key][edge] += sign
    old = Postings(draft, _EDGES)
    new = old.changed(differences)
    gone, latest = {said.message for said in before}, standing.latest(draft)
    standing.retime(draft, before, after)
    appended: list[ResolvedClaim] = []
    replayed: list[ResolvedClaim] = []
    for said in after:
        (appended if said.message not in gone and resumable(said, latest, ontology) else replayed).append(said)
    unsettled = _append(draft, appended, new, ontology)

    outdated = _connected(draft, [*before, *replayed, *unsettled], (old, new))
    for node, held in outdated:
        replayed += [said for said in held if said.message not in gone]
        draft.delete(node.id)
    versions = replay(replayed, ontology)
    ids, types = _ids(draft, versions, Counter(), ontology), relationships.assign(versions, ontology)
    nodes = [node_of(draft, version, ids, types.get(version), ontology) for version in versions]
    _put(draft, [node for node, _ in outdated], nodes)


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
        nodes = draft.group(schema.ITEMS, [*keys, *map(standing.past, keys)])
        loaded = [(node, [said.as_said for said in statements_in(node.data)]) for node in nodes]
        found += loaded
        homes = {other for key in sought & keys for index in indexes for _, other in index[key]} - reached
        listed = {key for _, held in loaded for said in held for key in said.listed} - reached
    return found


def _append(
    draft: Draft, statements: list[ResolvedClaim], edges: Postings[Edge], ontology: Ontology
) -> list[ResolvedClaim]:
    """Returns the undated statements that were closed: which of those makes a relationship, only a replay can tell."""
    sought = {key for said in statements for key in said.seeks}
    edges.load(sought)
    keys = (
        {said.home for said in statements} | sought | {to for key in sought for joined, to in edges[key] if not joined}
    )
    nodes = standing.under(draft, keys)
    stored = {standing.restored(node): node for node in nodes.values()}
    # Which item makes a relationship is settled among those that show a statement of one home.
    further = {version.best.home for version in stored} - keys
    stored |= {
        standing.restored(node): node for id_, node in standing.under(draft, further).items() if id_ not in nodes
    }
    keys |= further

    lengths = {version: len(version.statements) for version in stored}
    versions = resume(stored, statements, ontology)
    begun, types = versions[len(stored) :], relationships.assign(versions, ontology)
    taken = _taken(draft, {identity(version.first, ontology) for version in begun})
    ids = {version: node.id for version, node in stored.items()} | _ids(draft, begun, taken, ontology)
    before, after = [], [node_of(draft, version, ids, types.get(version), ontology) for version in begun]
    for version, old in stored.items():
        retyped = version.best.home in keys and types.get(version) != old.props.get("relationship")
        if retyped or version.closed or len(version.statements) > lengths[version]:
            node = node_of(draft, version, ids, types.get(version), ontology)
            links = {*node.links, *(link for link in old.links if link.type == "SUPERSEDES")}
            before.append(old)
            after.append(node._replace(links=tuple(sorted(links))))
    _put(draft, before, after)
    return [version.first for version in stored if version.closed and not version.first.as_said.moment]


def _taken(draft: Draft, identities: set[Identity]) -> Counter[Identity]:
    """How many items have each identity. They are numbered with no gap, so a few probes tell."""
    found: Counter[Identity] = Counter()
    free: dict[Identity, int] = {}
    while probes := {
        one: (found[one] + free[one]) // 2 if one in free else 4 * found[one] + 1
        for one in identities
        if free.get(one) != found[one] + 1
    }:
        ids = {one: [draft.id(label, *one, str(number)) for label in schema.ITEMS] for one, number in probes.items()}
        known = draft.known(id_ for own in ids.values() for id_ in own)
        for one, number in probes.items():
            (free if known.isdisjoint(ids[one]) else found)[one] = number
    return found


def _ids(draft: Draft, versions: list[Version], taken: Counter[Identity], ontology: Ontology) -> dict[Version, str]:
    ids = {}
    for version in versions:
        content = identity(version.first, ontology)
        taken[content] += 1  # one can live in Porto twice
        ids[version] = draft.id(label_of(version.first), *content, str(taken[content]))
    return ids


def _put(draft: Draft, before: list[Node], after: list[Node]) -> None:
    standing.refile(draft, before, after)
    for node in after:
        draft.put(node)
