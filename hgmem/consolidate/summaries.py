"""Keeps episodes, months, topics and profiles in step with a revision."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from hgmem.consolidate import log, months, profiles, topics
from hgmem.consolidate.entity_resolution import OWNER
from hgmem.consolidate.episodes import contents_of, episode
from hgmem.consolidate.turns import Turn

if TYPE_CHECKING:
    from hgmem.consolidate.reviser import Reviser


def revise(
    reviser: Reviser, added: Sequence[Turn], removed: Sequence[Turn], changed: Sequence[Turn], people: set[str]
) -> None:
    draft = reviser.draft
    outdated, parts = log.update(draft, added, removed)
    recut = {node.id for node in outdated}
    reread = draft.get({id_ for turn in changed for id_ in turn.node.others("PART_OF")} - recut).values()
    members = draft.get(id_ for node in reread for id_ in contents_of(node.data).members)
    parts += [[Turn.of(members[id_]) for id_ in contents_of(node.data).members] for node in reread]
    for node in outdated:
        draft.delete(node.id)

    homes = [log.conversation_id(draft, part[0].node.props["conversation"]) for part in parts]
    conversations = draft.get(homes)
    written = [
        episode(draft, part, conversations[home], reviser.resolver, reviser.summariser)
        for part, home in zip(parts, homes, strict=True)
    ]
    for node in topics.join(draft, written, topics.current(draft)) if written else ():
        draft.put(node)
    months.update(draft, {contents_of(node.data).month for node in (*outdated, *written)}, reviser.summariser)
    profiles.update(draft, people)


def settle(reviser: Reviser) -> None:
    """Find the topics afresh."""
    topics.recluster(reviser.draft, reviser.summariser)
    owner = reviser.draft.id("Entity", OWNER)
    profiles.update(reviser.draft, [reviser.ledger.merges[owner].into if owner in reviser.ledger.merges else owner])
