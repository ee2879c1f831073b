"""Which items make a typed relationship between their subject and their object."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable

from hgmem.consolidate.conflict_keys import UNKNOWN
from hgmem.consolidate.ties import is_former
from hgmem.consolidate.versions import Version
from hgmem.ontology import Ontology


def assign(versions: Iterable[Version], ontology: Ontology) -> dict[Version, str]:
    """The type for each version that makes one. Of several that say the same at one time, the first does."""
    types: dict[Version, str] = {}
    made: defaultdict[tuple[object, ...], set[object]] = defaultdict(set)
    for version in sorted(versions, key=lambda version: _is_event(version) and not version.best.claim.start_at):
        said = version.best
        if said.object and (type_ := _type(version, ontology)):
            occasions = made[said.home, said.subject.id, type_, said.object.id, version.closed]
            # Visits in one month are one trip, and an undated one is any that is known.
            start = said.claim.start_at
            occasion = (start and (start.year, start.month)) if _is_event(version) else version.invalid_at
            if not occasions or (occasion and occasion not in occasions):
                occasions.add(occasion)
                types[version] = type_
    return types


def _is_event(version: Version) -> bool:
    return version.best.claim.layer == "event"


def _type(version: Version, ontology: Ontology) -> str:
    said = version.best
    claim, predicate = said.claim, ontology.predicates.get(said.claim.predicate, UNKNOWN)
    if not said.trusted or not said.object or said.object.id == said.subject.id:
        return ""
    # "Answer in French" is no liking for French.
    if claim.ends or claim.status not in ("", "happened") or claim.kind == "instruction":
        return ""
    if said.subject.kind not in predicate.subjects or (predicate.objects and said.object.kind not in predicate.objects):
        return ""
    return ontology.predicates["knows"].relationship if is_former(said.role) else predicate.relationship
