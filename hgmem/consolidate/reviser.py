"""One revision of a user's graph: messages come, go or change, and every layer above follows."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from datetime import datetime

import msgspec

from hgmem import ontology as ontologies
from hgmem import schema
from hgmem.consolidate import entities, interests, items, log, message_keys, references, reresolution, summaries
from hgmem.consolidate.conflict_keys import keyed
from hgmem.consolidate.draft import Draft, properties
from hgmem.consolidate.entity_resolution import EntityResolver, ResolvedEntity, Settings
from hgmem.consolidate.postings import Postings
from hgmem.consolidate.references import Ref, refs_of
from hgmem.consolidate.resolved_claims import statements_of
from hgmem.consolidate.turns import Arrival, Turn
from hgmem.graph import Node
from hgmem.ontology import Ontology


class Merge(msgspec.Struct, frozen=True):
    into: str
    at: datetime


class Ledger(msgspec.Struct):
    """The private data of a User node."""

    owners: tuple[str, ...] = ()
    """The speakers named as the owner."""
    merges: dict[str, Merge] = {}
    targets: dict[str, ResolvedEntity] = {}
    """The entities that others were merged into, as their own references describe them."""
    kinds: dict[str, str] = {}
    """The kind that the user has given an entity."""
    ontology: Ontology = Ontology()
    """Where the user's ontology differs from the default."""
    arrived: int = 0
    """How many messages have ever been added."""
    extractors: dict[str, int] = {}
    """How many of the stored analyses each extractor made."""
    expiring: int = 0
    """How many of the stored messages have an expiry."""
    rebuilding: tuple[str, int] | None = None
    """The job of an unfinished rebuild, and the place in the order of arrival from which it goes on."""

    @property
    def terms(self) -> Ontology:
        """The user's whole ontology."""
        return ontologies.with_changes(self.ontology)

    @property
    def merged(self) -> dict[str, str]:
        """Where each merged entity ends up, since what it was merged into may have been merged in turn."""
        ends = {}
        for id_, merge in self.merges.items():
            ends[id_] = merge.into
            while ends[id_] in self.merges:
                ends[id_] = self.merges[ends[id_]].into
        return ends

    def count(self, before: Sequence[Turn], after: Sequence[Turn]) -> None:
        extractors = Counter(self.extractors)
        for sign, turns in ((-1, before), (1, after)):
            for turn in turns:
                extractors[turn.notes.analysis.extractor] += sign
                self.expiring += sign * ("expires_at" in turn.node.props)
        self.extractors = dict(sorted((+extractors).items()))


def ledger_of(draft: Draft) -> Ledger:
    user = draft.one(draft.id("User"))
    return msgspec.json.decode(user.data, type=Ledger) if user else Ledger()


class Reviser:
    """Applies changes to a draft, touching only what depends on them.

    The outcome is what deriving everything again would give.
    """

    def __init__(self, draft: Draft, ontology: Ontology | None = None) -> None:
        """With no ontology, the one stored with the user stays in force."""
        self.draft = draft
        self.ledger = ledger_of(draft)
        self.resolver = self._resolve(Postings(draft, references.DECODER))
        if ontology is not None:
            self.ledger.ontology = ontologies.changes(ontology)
        self.ontology = self.ledger.terms

    def add(self, arrivals: Sequence[Arrival]) -> None:
        turns = log.admit(self.draft, arrivals, self.ledger.arrived)
        self.ledger.arrived += len(turns)
        self.revise(added=turns)

    def revise(self, added: Sequence[Turn] = (), removed: Sequence[Turn] = (), changed: Sequence[Turn] = ()) -> None:
        """Also brings in any change made to the ledger's owners, merges, kinds or ontology."""
        draft, old_resolver = self.draft, self.resolver
        if old_resolver.ontology != self.ontology:
            changed = [*changed, *_others(draft.scan("Message"), [*removed, *changed])]
        before = [*removed, *map(Turn.of, draft.get(turn.id for turn in changed).values())]
        added, changed = ([message_keys.filed(draft, turn) for turn in turns] for turns in (added, changed))
        self.ledger.count(before, [*added, *changed])
        reresolved = self._reresolve(before, [*added, *changed])

        added = [entities.linked(turn, self.resolver) for turn in added]
        changed = [entities.linked(turn, self.resolver) for turn in (*changed, *reresolved)]
        for turn in changed:
            draft.put(turn.node)
        for turn in removed:
            draft.delete(turn.id)
        self._revise_knowledge([*before, *reresolved], old_resolver, [*added, *changed])
        talkers = interests.update(draft, [*before, *reresolved], [*added, *changed])
        summaries.revise(self, added, removed, changed, talkers)
        self._save()
        if (targets := entities.merge_targets(draft, self.resolver)) != self.ledger.targets:
            self.ledger.targets = targets
            self.revise()

    def _resolve(self, postings: Postings[Ref]) -> EntityResolver:
        ledger = self.ledger
        settings = Settings(
            self.draft.user_id, ledger.terms, ledger.owners, ledger.merged, ledger.kinds, ledger.targets
        )
        return EntityResolver(postings, settings)

    def _reresolve(self, before: list[Turn], after: list[Turn]) -> list[Turn]:
        """Swap these messages' references. Returns the other messages in which a name now means something else."""
        old, draft = self.resolver, self.draft
        change = Counter(ref for turn in after for ref in refs_of(turn, self.ontology))
        change.subtract(ref for turn in before for ref in refs_of(turn, old.ontology))
        old.prefetch(references.keys_of([*before, *after]))
        new = self.resolver = self._resolve(old.postings.changed(references.filed(old.postings, change)))
        if old.speakers.owner != new.speakers.owner or old.ontology != new.ontology:
            nodes = draft.scan("Message")
        else:
            moved = reresolution.moved(old, new, [ref for ref, count in change.items() if count])
            claims = [node for label in schema.ITEMS for node in draft.holders(label, moved)]
            evidence = draft.get(id_ for node in claims for id_ in node.others("EVIDENCE"))
            nodes = [*draft.holders("Message", moved), *evidence.values()]
        return [turn for turn in _others(nodes, before) if _reading(turn, old) != _reading(turn, new)]

    def _revise_knowledge(self, before: list[Turn], old_resolver: EntityResolver, after: list[Turn]) -> None:
        unsaid, said = (
            [keyed(said, resolver.ontology) for turn in turns for said in statements_of(turn, resolver)]
            for turns, resolver in ((before, old_resolver), (after, self.resolver))
        )
        old, new = entities.tally(before, unsaid, old_resolver), entities.tally(after, said, self.resolver)
        entities.update(self.draft, old, new)
        items.update(self.draft, unsaid, said, self.ontology)

    def _save(self) -> None:
        props = properties(owner=next(iter(self.ledger.owners), None))
        self.draft.put(Node(self.draft.id("User"), "User", props, data=msgspec.json.encode(self.ledger)))


def _others(nodes: Sequence[Node], turns: Sequence[Turn]) -> list[Turn]:
    handled = {turn.id for turn in turns}
    return [Turn.of(node) for node in {node.id: node for node in nodes if node.id not in handled}.values()]


def _reading(turn: Turn, resolver: EntityResolver) -> object:
    statements = list(statements_of(turn, resolver))
    return statements, entities.tally([turn], statements, resolver)
