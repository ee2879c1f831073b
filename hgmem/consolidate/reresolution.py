"""Finding the entities whose references have come to mean something else."""

from __future__ import annotations

from collections.abc import Collection

from hgmem.consolidate import kinds, names
from hgmem.consolidate.entity_resolution import CAPITALISED_NOUN, NOUN, EntityResolver, concept
from hgmem.consolidate.references import BEINGS, Ref, name_key, self_key


def moved(old: EntityResolver, new: EntityResolver, changed: Collection[Ref]) -> set[str]:
    """The entities that some reference meant before the count of these changed, and now means no longer."""
    pending, seen, ids = {ref.key for ref in changed if ref.key}, set[str](), set[str]()
    related = {ref for ref in changed if not ref.key}
    introduced = {ref.key for ref in changed if ref.kind == "self"}
    while pending:
        seen |= pending
        old.prefetch(pending)
        new.prefetch(pending)
        dependents: set[str] = set()
        for key in pending:
            before, after = old.senses(key), new.senses(key)
            if before == after and key not in introduced:
                continue
            ids |= {old.entity(sense).id for ref, sense in before.items() if after.get(ref, sense) != sense}
            nouns = (noun for noun in (NOUN, CAPITALISED_NOUN) if before.get(noun) != after.get(noun))
            ids |= {old.entity(before.get(noun) or concept(key)).id for noun in nouns}
            related |= {ref for ref in (*before, *after) if ref.speaker and ref.kind in BEINGS}
            dependents |= _dependents(key, [*before, *after]) | {ref.key for ref in old.postings[self_key(key)]}
        old.postings.load(map(name_key, dependents))
        pending = {key for key in dependents - seen if old.postings[name_key(key)]}
    unnamed = {peer for ref in _one_of_each(related) for peer in old.peers(ref) if not peer.key}
    ids |= {old.entity(old.sense(ref)).id for ref in unnamed if old.sense(ref) != new.sense(ref)}
    return ids | _resettled(old, new)


def _dependents(key: str, refs: list[Ref]) -> set[str]:
    """The names whose meaning may turn on this one's."""
    if not any(kinds.kind_of(ref) in BEINGS for ref in refs):
        return set()
    surname = names.surname_after_title(key) or key.rpartition(" ")[2]
    speakers = {names.key(ref.speaker) for ref in refs if ref.kind == "self"}
    return {*names.short_forms(key), *(names.titled(surname) if " " in key else ()), *speakers}


def _one_of_each(refs: set[Ref]) -> set[Ref]:
    return {ref._replace(name="", note="") for ref in refs}


def _resettled(old: EntityResolver, new: EntityResolver) -> set[str]:
    """The entities that the user has merged, parted or given a kind."""
    before, after = old.settings, new.settings
    ids = {id_ for id_, _ in before.kinds.items() ^ after.kinds.items()}
    ids |= {id_ for pair in before.merges.items() ^ after.merges.items() for id_ in pair}
    return ids | {id_ for id_, _ in before.targets.items() ^ after.targets.items()}
