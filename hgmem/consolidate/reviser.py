"""One revision of a user's graph: messages come, go or change, and every layer above follows."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from datetime import datetime

import msgspec

from hgmem import schema
from hgmem.consolidate import entities, items, log, message_keys, summaries
from hgmem.consolidate.draft import Draft, properties
from hgmem.consolidate.entity_resolution import EntityResolver, Ref, refs_of, resolve
from hgmem.consolidate.resolved_claims import statements_of
from hgmem.consolidate.turns import Arrival, Turn
from hgmem.graph import Node
from hgmem.ontology import DEFAULT, Ontology
from hgmem.records import Summariser

GROWTH = 1.05  # topics are found afresh when the log has grown by this factor, so their cost per message is flat


class Merge(msgspec.Struct, frozen=True):
    into: str
    at: datetime


class Ledger(msgspec.Struct):
    """The private data of a User node."""

    owners: tuple[str, ...] = ()
    """The speakers named as the owner."""
    merges: dict[str, Merge] = {}
    refs: list[tuple[Ref, int]] = []
    arrived: int = 0
    """How many messages have ever been added."""
    clustered: int = 0
    """What `arrived` was when the topics were last found."""
    extractors: dict[str, int] = {}
    """How many of the stored analyses each extractor made."""
    expiring: int = 0
    """How many of the stored messages have an expiry."""
    rebuilding: tuple[str, int] | None = None
    """The job of an unfinished rebuild, and the place in the order of arrival from which it goes on."""

    def count(self, before: Sequence[Turn], after: Sequence[Turn]) -> None:
        extractors = Counter(self.extractors)
        for sign, turns in ((-1, before), (1, after)):
            for turn in turns:
                extractors[turn.notes.analysis.extractor] += sign
                self.expiring += sign * ("expires_at" in turn.node.props)
        self.extractors = dict(sorted((+extractors).items()))

    @property
    def due(self) -> bool:
        return self.arrived > self.clustered * GROWTH


def ledger_of(draft: Draft) -> Ledger:
    user = draft.one(draft.id("User"))
    return msgspec.json.decode(user.data, type=Ledger) if user else Ledger()


class Reviser:
    """Applies changes to a draft, touching only what depends on them.

    The outcome is what deriving everything again would give, except that new episodes only join the existing
    topics until `settle` finds those afresh.
    """

    def __init__(self, draft: Draft, summariser: Summariser, ontology: Ontology | None = None) -> None:
        """With no ontology, the one stored with the user stays in force."""
        self.draft = draft
        self.ledger = ledger_of(draft)
        self.ontology = ontology or DEFAULT
        self.summariser = summariser
        self._refs = Counter(dict(self.ledger.refs))
        self.resolver = self._resolve()

    def add(self, arrivals: Sequence[Arrival]) -> None:
        turns = log.admit(self.draft, arrivals, self.ledger.arrived)
        self.ledger.arrived += len(turns)
        self.revise(added=turns)

    def revise(self, added: Sequence[Turn] = (), removed: Sequence[Turn] = (), changed: Sequence[Turn] = ()) -> None:
        """Also brings in any change made to the ledger's owners or merges."""
        draft, old_resolver = self.draft, self.resolver
        before = [*removed, *map(Turn.of, draft.get(turn.id for turn in changed).values())]
        added, changed = ([message_keys.filed(draft, turn) for turn in turns] for turns in (added, changed))
        self.ledger.count(before, [*added, *changed])
        self._refs.subtract(ref for turn in before for ref in refs_of(turn))
        self._refs.update(ref for turn in (*added, *changed) for ref in refs_of(turn))
        self._refs = +self._refs
        self.resolver = self._resolve()
        reresolved = self._reresolved(old_resolver, {turn.id for turn in before})

        added = [entities.linked(turn, self.resolver) for turn in added]
        changed = [entities.linked(turn, self.resolver) for turn in (*changed, *reresolved)]
        for turn in changed:
            draft.put(turn.node)
        for turn in removed:
            draft.delete(turn.id)
        people = self._revise_knowledge([*before, *reresolved], old_resolver, [*added, *changed])
        summaries.revise(self, added, removed, changed, people)
        self._save()

    def settle(self, *, always: bool = False) -> None:
        """Find the topics afresh, if that is due."""
        if always or self.ledger.due:
            summaries.settle(self)
            self.ledger.clustered = self.ledger.arrived
            self._save()

    def _resolve(self) -> EntityResolver:
        merges = {id_: merge.into for id_, merge in self.ledger.merges.items()}
        return resolve(self.draft.user_id, self._refs, self.ledger.owners, merges)

    def _reresolved(self, old: EntityResolver, handled: set[str]) -> list[Turn]:
        """The other messages in which a name has come to mean somebody else."""
        moved = old.moved(self.resolver) if old is not self.resolver else set()
        nodes = {node.id: node for node in self.draft.holders("Message", moved)}
        claims = [node for label in schema.ITEMS for node in self.draft.holders(label, moved)]
        nodes |= self.draft.get(id_ for node in claims for id_ in node.others("EVIDENCE"))
        turns = (Turn.of(node) for id_, node in nodes.items() if id_ not in handled)
        return [turn for turn in turns if _reading(turn, old) != _reading(turn, self.resolver)]

    def _revise_knowledge(self, before: list[Turn], old_resolver: EntityResolver, after: list[Turn]) -> set[str]:
        """Returns the entities whose profiles may have changed."""
        unsaid = [said for turn in before for said in statements_of(turn, old_resolver)]
        said = [said for turn in after for said in statements_of(turn, self.resolver)]
        old, new = entities.tally(before, unsaid, old_resolver), entities.tally(after, said, self.resolver)
        entities.update(self.draft, old, new)
        named = {id_ for id_, form in (*old, *new) if form.kind != "concept" or form.merged}
        return named | items.update(self.draft, unsaid, said)

    def _save(self) -> None:
        self.ledger.refs = sorted(self._refs.items())
        props = properties(owner=next(iter(self.ledger.owners), None))
        self.draft.put(Node(self.draft.id("User"), "User", props, data=msgspec.json.encode(self.ledger)))


def _reading(turn: Turn, resolver: EntityResolver) -> object:
    statements = list(statements_of(turn, resolver))
    return statements, entities.tally([turn], statements, resolver)
