"""One revision of a user's graph: messages come, go or change, and every layer above follows."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from datetime import datetime

import msgspec

from hgmem import schema
from hgmem.consolidate import entities, items, log, months, profiles, topics
from hgmem.consolidate.cast import OWNER, Cast, Ref, refs_of, resolve
from hgmem.consolidate.draft import Draft, properties
from hgmem.consolidate.episodes import contents_of, episode
from hgmem.consolidate.statements import statements_of
from hgmem.consolidate.turns import Arrival, Turn
from hgmem.graph import Node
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

    def __init__(self, draft: Draft, summariser: Summariser) -> None:
        self.draft = draft
        self.ledger = ledger_of(draft)
        self._summariser = summariser
        self._refs = Counter(dict(self.ledger.refs))
        self._cast = self._resolve()

    def add(self, arrivals: Sequence[Arrival]) -> None:
        turns = log.admit(self.draft, arrivals, self.ledger.arrived)
        self.ledger.arrived += len(turns)
        self.revise(added=turns)

    def revise(self, added: Sequence[Turn] = (), removed: Sequence[Turn] = (), changed: Sequence[Turn] = ()) -> None:
        """Also brings in any change made to the ledger's owners or merges."""
        draft, old_cast = self.draft, self._cast
        before = [*removed, *map(Turn.of, draft.get(turn.id for turn in changed).values())]
        self._refs.subtract(ref for turn in before for ref in refs_of(turn))
        self._refs.update(ref for turn in (*added, *changed) for ref in refs_of(turn))
        self._refs = +self._refs
        self._cast = self._resolve()
        recast = self._recast(old_cast, {turn.id for turn in before})

        added = [entities.linked(turn, self._cast) for turn in added]
        changed = [entities.linked(turn, self._cast) for turn in (*changed, *recast)]
        for turn in changed:
            draft.put(turn.node)
        for turn in removed:
            draft.delete(turn.id)
        people = self._revise_knowledge([*before, *recast], old_cast, [*added, *changed])
        self._revise_episodes(added, removed, changed)
        profiles.update(draft, people)
        self._save()

    def settle(self, *, always: bool = False) -> None:
        """Find the topics afresh, if that is due."""
        if always or self.ledger.due:
            topics.recluster(self.draft, self._summariser)
            owner = self.draft.id("Entity", OWNER)
            profiles.update(self.draft, [self.ledger.merges[owner].into if owner in self.ledger.merges else owner])
            self.ledger.clustered = self.ledger.arrived
            self._save()

    def _resolve(self) -> Cast:
        merges = {id_: merge.into for id_, merge in self.ledger.merges.items()}
        return resolve(self.draft.user_id, self._refs, self.ledger.owners, merges)

    def _recast(self, old: Cast, handled: set[str]) -> list[Turn]:
        """The other messages in which a name has come to mean somebody else."""
        moved = old.moved(self._cast) if old is not self._cast else set()
        nodes = {node.id: node for node in self.draft.holders("Message", moved)}
        claims = [node for label in schema.ITEMS for node in self.draft.holders(label, moved)]
        nodes |= self.draft.get(id_ for node in claims for id_ in node.others("EVIDENCE"))
        turns = (Turn.of(node) for id_, node in nodes.items() if id_ not in handled)
        return [turn for turn in turns if _reading(turn, old) != _reading(turn, self._cast)]

    def _revise_knowledge(self, before: list[Turn], old_cast: Cast, after: list[Turn]) -> set[str]:
        """Returns the entities whose profiles may have changed."""
        unsaid = [said for turn in before for said in statements_of(turn, old_cast)]
        said = [said for turn in after for said in statements_of(turn, self._cast)]
        old, new = entities.tally(before, unsaid, old_cast), entities.tally(after, said, self._cast)
        entities.update(self.draft, old, new)
        named = {id_ for id_, form in (*old, *new) if form.kind != "concept" or form.merged}
        return named | items.update(self.draft, unsaid, said)

    def _revise_episodes(self, added: Sequence[Turn], removed: Sequence[Turn], changed: Sequence[Turn]) -> None:
        draft = self.draft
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
            episode(draft, part, conversations[home], self._cast, self._summariser)
            for part, home in zip(parts, homes, strict=True)
        ]
        for node in topics.join(draft, written, topics.current(draft)) if written else ():
            draft.put(node)
        months.update(draft, {contents_of(node.data).month for node in (*outdated, *written)}, self._summariser)

    def _save(self) -> None:
        self.ledger.refs = sorted(self._refs.items())
        props = properties(owner=next(iter(self.ledger.owners), None))
        self.draft.put(Node(self.draft.id("User"), "User", props, data=msgspec.json.encode(self.ledger)))


def _reading(turn: Turn, cast: Cast) -> object:
    statements = list(statements_of(turn, cast))
    return statements, entities.tally([turn], statements, cast)
