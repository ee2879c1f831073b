"""Where a replay left off, so that a statement later than all others meets only the items that still stand."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

import msgspec

from hgmem import schema
from hgmem.consolidate.draft import Draft
from hgmem.consolidate.postings import Postings
from hgmem.consolidate.resolved_claims import ResolvedClaim, statements_in
from hgmem.consolidate.turns import UNDATED, timestamp
from hgmem.consolidate.versions import Version
from hgmem.graph import Node, digest

_ARRIVALS = 256  # the messages whose statements' times share a node

_VISITORS = msgspec.json.Decoder(list[tuple[tuple[str], int]])
_times_in = msgspec.json.Decoder(list[tuple[float, int]]).decode


def past(home: str) -> str:
    """The group of a home's closed items. The others have the home itself."""
    return digest("past", home)


def under(draft: Draft, keys: set[str]) -> dict[str, Node]:
    """The items that stand under these conflict keys: those at home there, and those that sought them."""
    visitors = Postings(draft, _VISITORS)
    visitors.load(map(_visited, keys))
    visiting = draft.get(id_ for key in keys for (id_,) in visitors[_visited(key)])
    return {node.id: node for node in draft.group(schema.ITEMS, keys)} | visiting


def restored(node: Node) -> Version:
    """A standing item as the replay left it, but for what it superseded."""
    first, *others = statements_in(node.data)
    version = Version([first], first, node.props.get("valid_at"), first.beside)
    for said in others:
        version.add(said)
    return version


def refile(draft: Draft, before: Iterable[Node], after: Iterable[Node]) -> None:
    """Follow a change from some items to others."""
    differences: defaultdict[str, Counter[tuple[str]]] = defaultdict(Counter)
    old, new = ({node.id: node for node in side} for side in (before, after))
    for sign, side, other in ((-1, old, new), (1, new, old)):
        for node in side.values():
            if "invalid_at" not in node.props and node != other.get(node.id):
                for key in {key for said in statements_in(node.data) for key in (said.home, *said.seeks)} - {
                    node.group
                }:
                    differences[_visited(key)][node.id,] += sign
    Postings(draft, _VISITORS).changed(differences)


def _visited(key: str) -> str:
    return f"visitors:{key}"


def latest(draft: Draft) -> float:
    """A time that no stored statement comes after."""
    return max((node.rank for node in draft.shelf(["Posting"], draft.key("times"), 1)), default=UNDATED)


def retime(draft: Draft, before: Sequence[ResolvedClaim], after: Sequence[ResolvedClaim]) -> None:
    """Swap some statements for others in what `latest` reads."""
    differences: defaultdict[str, Counter[float]] = defaultdict(Counter)
    for sign, statements in ((-1, before), (1, after)):
        for said in statements:
            id_ = draft.id("Posting", "times", str(said.arrival // _ARRIVALS))
            differences[id_][timestamp(said.at or said.moment)] += sign
    stored = draft.get(differences)
    for id_, difference in differences.items():
        if times := Counter(dict(_times_in(stored[id_].data)) if id_ in stored else ()) + difference:
            data = msgspec.json.encode(sorted(times.items()))
            draft.put(Node(id_, "Posting", {}, shelf=draft.key("times"), rank=max(times), data=data))
        else:
            draft.delete(id_)
