"""Keeps episodes, months, topics and profiles in step with a revision."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from hgmem import schema
from hgmem.consolidate import log, months, profiles, recutting, references, topics, written
from hgmem.consolidate.draft import Draft
from hgmem.consolidate.episodes import Stretch, contents_of, episode
from hgmem.consolidate.turns import Turn
from hgmem.graph import Node

if TYPE_CHECKING:
    from hgmem.consolidate.reviser import Reviser


def revise(
    reviser: Reviser, added: Sequence[Turn], removed: Sequence[Turn], changed: Sequence[Turn], talkers: set[str]
) -> None:
    """To follow the revision of the entities and items."""
    draft = reviser.draft
    written.withdraw(draft, removed)
    outdated, stretches = recutting.update(draft, added, removed)
    old = {node.id: node for node in outdated}
    differences = draft.differences()
    doubted = {
        id_ for pair in differences for node in pair if node and _untrue(node) for id_ in node.others("EVIDENCE")
    }
    touched = draft.get({*doubted, *(turn.id for turn in changed), *_retitled(draft, differences)})
    recut = {draft.id("Episode", stretch.turns[0].id) for stretch in stretches}
    reread = draft.get({id_ for node in touched.values() for id_ in node.others("PART_OF")} - recut)
    members = draft.get(id_ for node in reread.values() for id_ in contents_of(node.data).members)
    old |= reread
    before = {id_: contents_of(node.data) for id_, node in old.items()}
    stretches += [
        Stretch([Turn.of(members[one]) for one in before[id_].members], before[id_].previous) for id_ in reread
    ]

    doubted.update(id_ for contents in before.values() for id_ in contents.retracted)
    doubted |= {turn.id for turn in added} & {old.id for old, _ in differences if old}  # taken out and put back
    withdrawn = [node for label in schema.ITEMS for node in draft.holders(label, doubted) if _untrue(node)]
    untrue = {(link.other, link.text) for node in withdrawn for link in node.links if link.type == "EVIDENCE"}
    for id_ in old:
        draft.delete(id_)
    reviser.resolver.prefetch(references.keys_of(turn for stretch in stretches for turn in stretch.turns))
    after = {}
    for stretch in stretches:
        node = episode(draft, stretch, reviser.resolver, untrue)
        draft.put(written.carry(node, old.get(node.id)))
        after[node.id] = contents_of(node.data)
    topics.update(draft, before, after)
    months.update(draft, list(before.values()), list(after.values()))
    speakers = {id_ for turn in (*added, *removed, *changed) for id_ in turn.node.others("SAID")}
    profiles.update(draft, reviser.ontology, speakers, talkers, expiring=bool(reviser.ledger.expiring))


def _untrue(node: Node) -> bool:
    return node.props.get("correction") in ("retracted", "corrected")


def _retitled(draft: Draft, differences: Sequence[tuple[Node | None, Node | None]]) -> Iterator[str]:
    """The first message of each conversation that has gained or lost its title."""
    for old, new in differences:
        if old and new and new.label == "Conversation" and old.props.get("title") != new.props.get("title"):
            yield log.thread_of(new.data).first
