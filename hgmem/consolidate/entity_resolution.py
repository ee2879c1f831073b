"""Who is who. The answer depends on the references in a memory, never on their order.

A name is resolved from its own posting and a few others, so the cost does not grow with the number of people.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from hgmem.consolidate import kinds, names
from hgmem.consolidate.phrasing import gist
from hgmem.consolidate.postings import Postings
from hgmem.consolidate.references import BEINGS, Ref, Sense, mention_ref, name_key, role_key, short_key
from hgmem.consolidate.speakers import OWNER, Speakers
from hgmem.graph import node_id
from hgmem.ontology import Ontology, RoleRules
from hgmem.records import Mention

# Stand-ins among a name's references, for those that are not filed.
_ANYBODY, NOUN, CAPITALISED_NOUN = Ref("person", ""), Ref("concept", ""), Ref("concept", "", note="capitalised")


class ResolvedEntity(NamedTuple):
    """The entity that a reference resolves to."""

    id: str
    name: str
    kind: str
    owner: bool = False
    merged: bool = False
    """Reached through a user's merge, so its name yields to the target's."""


@dataclass(frozen=True)
class Settings:
    """What the user has said of who is who."""

    user_id: str
    ontology: Ontology
    owners: tuple[str, ...] = ()
    merges: Mapping[str, str] = field(default_factory=dict)
    kinds: Mapping[str, str] = field(default_factory=dict)
    targets: Mapping[str, ResolvedEntity] = field(default_factory=dict)
    """The entities that others were merged into, where they have references of their own."""


class EntityResolver:
    def __init__(self, postings: Postings[Ref], settings: Settings) -> None:
        self.postings, self.settings, self.ontology = postings, settings, settings.ontology
        self._senses: dict[str, dict[Ref, Sense]] = {}
        self.speakers = Speakers(postings, settings.owners)

    def who(self, mention: Mention | None, speaker: Ref) -> ResolvedEntity:
        """The entity that a mention means, or the speaker's own for None."""
        if mention is None:
            return self.entity(self.speakers.sense(speaker))
        if ref := mention_ref(mention, speaker):
            return self.entity(self.sense(ref))
        name = mention.name or mention.text
        named = self.senses(names.fold(name)).get(CAPITALISED_NOUN if mention.text[:1].isupper() else NOUN)
        if not named and mention.text[:1].isupper() and gist(mention.text) == gist(name):  # "Ines" is no plural
            named = self.senses(names.fold(mention.text)).get(CAPITALISED_NOUN)
        return self.entity(named or concept(name))

    @property
    def owner_id(self) -> str:
        return self.entity(self.speakers.owner.sense).id

    def unmerged(self, name: str) -> set[str]:
        """The ids that a name would stand for, but for the user's merges."""
        senses = [*self.senses(names.key(name)).values(), concept(name)]
        return {node_id("Entity", self.settings.user_id, sense.key) for sense in senses}

    def prefetch(self, keys: Iterable[str]) -> None:
        """Read in one call what resolving these names is sure to need."""
        self.postings.load(f"{space}:{key}" for key in keys for space in ("name", "short", "self"))

    def entity(self, sense: Sense) -> ResolvedEntity:
        settings = self.settings
        id_ = node_id("Entity", settings.user_id, sense.key)
        who = ResolvedEntity(id_, sense.name, sense.kind, sense.key == OWNER)
        if into := settings.merges.get(id_):
            target = settings.targets.get(into, who)
            who = ResolvedEntity(into, target.name, target.kind, who.owner or target.owner, merged=True)
        return who._replace(kind=settings.kinds[who.id]) if who.id in settings.kinds else who

    def sense(self, ref: Ref) -> Sense:
        if ref.kind == "speaker":
            return self.speakers.sense(ref)
        return self.senses(ref.key)[ref] if ref.key else self._unnamed(ref)

    def senses(self, key: str) -> dict[Ref, Sense]:
        """What each reference with this name means."""
        if key not in self._senses:
            self._senses[key] = self._resolve(key, self.postings[name_key(key)])
        return self._senses[key]

    def peers(self, ref: Ref) -> list[Ref]:
        """The references with this one's role, by its speaker under any of their names."""
        by_owner = self.speakers.key(ref) == OWNER
        keys = {role_key(ref, speaker) for speaker in (self.speakers.owner.speaks_as if by_owner else [ref.speaker])}
        self.postings.load(keys)
        return [
            peer for key in keys for peer in self.postings[key] if self.speakers.key(peer) == self.speakers.key(ref)
        ]

    def _resolve(self, key: str, refs: Mapping[Ref, int]) -> dict[Ref, Sense]:
        decided, speaker = kinds.vote(refs), self.speakers.called(key, refs)
        senses = {ref: self.speakers.sense(ref) for ref in refs if ref.kind in ("speaker", "self")}
        senses |= {_ANYBODY: speaker, CAPITALISED_NOUN: speaker} if speaker else {}
        mentions = sorted(ref for ref in refs if ref not in senses)
        for number, kind in enumerate(sorted(set(decided.values()), key=kinds.rank)):
            own = [ref for ref in mentions if decided[ref.kind] == kind]
            sense = Sense(name_key(key) + f"|{kind}" * bool(number or speaker), _spelling(key, own), kind)
            if kind in BEINGS:
                senses |= self._beings(key, own, speaker, sense._replace(key=name_key(key) + "|" * bool(number)))
            elif kind == "concept":
                senses |= {ref: concept(ref.name) for ref in own}
            else:
                senses |= dict.fromkeys(own, sense)
                # Where "Flask" has been written "flask", that is what "flask" means. It is not so of Turkey.
                if kind not in ("place", "organisation") and any(ref.note == "lower" for ref in own):
                    senses = {NOUN: sense, CAPITALISED_NOUN: sense} | senses
        return senses

    def _beings(self, key: str, refs: list[Ref], speaker: Sense | None, plain: Sense) -> dict[Ref, Sense]:
        """One entity for all who bear a name, but for those whom their relations keep apart."""
        rules = self.ontology.role_rules
        groups: list[list[Ref]] = []
        for ref in (ref for ref in refs if ref.relation):
            fits = next((group for group in groups if not any(_clash(ref, other, rules) for other in group)), None)
            groups.append([ref]) if fits is None else fits.append(ref)
        if len(groups) == 1:
            plain = plain._replace(kind=groups[0][0].kind)
        fuller = self._fuller(key, refs) if not speaker and len(groups) < 2 and plain.kind == "person" else None
        senses = dict.fromkeys(refs, speaker or fuller or plain)
        for first, *others in groups:
            # A speaker is neither a pet nor their own sister.
            if len(groups) > 1 or (speaker and (first.kind == "pet" or self.speakers.key(first) == speaker.key)):
                apart = Sense(f"name:{key}|{self.speakers.key(first)}|{first.relation}", plain.name, first.kind)
                senses |= dict.fromkeys([first, *others], apart)
        if len(groups) < 2 and not speaker and refs:
            senses[_ANYBODY] = fuller or plain
            senses |= {CAPITALISED_NOUN: fuller or plain} if groups else {}
        return senses

    def _fuller(self, key: str, refs: list[Ref]) -> Sense | None:
        """The one person whose fuller name a short one may stand for: a speaker, failing that anybody."""
        surname = names.surname_after_title(key)
        if surname:
            titled = [name_key(name) for name in names.titled(surname)]
            self.postings.load(titled)
            if sum(bool(self.postings[one]) for one in titled) > 1:  # Mr and Mrs
                return None
        form = surname or key
        longer = (
            {ref.name for ref in self.postings[short_key(form)]} | self.speakers.owner.known_as
            if " " not in form
            else set()
        )
        ranks = {name: rank for name in longer if (rank := names.short_forms(name).get(form)) is not None}
        self.prefetch(ranks)
        found = {
            (ranks[name], not self.speakers.called(name, self.postings[name_key(name)]), sense)
            for name in ranks
            if (ranks[name] == 2 or not surname) and (sense := self._bearer(name, refs, by_surname=ranks[name] == 2))
        }
        best = {sense for *order, sense in found if order == list(min(found)[:2])}
        return best.pop() if len(best) == 1 else None

    def _bearer(self, name: str, shorter: list[Ref], *, by_surname: bool) -> Sense | None:
        """The person with this full name, if the references to a shorter one can mean them."""
        sense, theirs = self.senses(name).get(_ANYBODY), self.postings[name_key(name)]
        if sense is None or sense.kind != "person":
            return None
        known = sense.key == OWNER or any(ref.relation or ref.kind in ("speaker", "self") for ref in theirs)
        # Of a stranger, only a name that is written as one counts: "Naruto shippuden" is not who "Naruto" is.
        if " " in name and not known and not any(ref.note != "lower" and _is_written_out(ref.name) for ref in theirs):
            return None
        for ref in (ref for ref in shorter if ref.relation):
            # "My friend Tom" is not Tom Hanks.
            stranger = " " in name and (not known or (by_surname and not names.surname_after_title(ref.key)))
            clashes = any(_clash(ref, other, self.ontology.role_rules) for other in theirs)
            if stranger or clashes or self.speakers.key(ref) == sense.key:
                return None
        return sense

    def _unnamed(self, ref: Ref) -> Sense:
        peers = [] if ref.relation in self.ontology.role_rules.many else self.peers(ref)
        alike = [peer for peer in peers if peer.relation == ref.relation]
        # "My little sister" is just the sister, until there is a big one too.
        ranked = {"older", "younger"} <= {peer.note for peer in alike}
        note = ref.note if ranked or ref.note in ("other", "former") else ""
        named = {
            self.sense(peer) for peer in alike if peer.name and (peer.note == note if note else peer.note != "former")
        }
        if ref.kind == "pet" and not note and not named:
            named = self._strays(ref, peers)
        if len(named) == 1 and not names.is_plural(ref.relation):
            return named.pop()
        speaker, role = self.speakers.sense(ref), f"{note} {ref.relation}".strip()
        return Sense(f"relation:{speaker.key}|{role}", f"{speaker.name}'s {role}", ref.kind)

    def _strays(self, ref: Ref, peers: list[Ref]) -> set[Sense]:
        """The pets that are named and are nobody's, if this is the speaker's one pet with no name."""
        known = {peer.relation for peer in peers if peer.name}
        if {peer.relation for peer in peers if not peer.name} - known != {ref.relation}:
            return set()
        self.prefetch(peer.key for peer in peers)
        owned = {
            peer.key for peer in peers if any(one.relation or one.note == "theirs" for one in self.senses(peer.key))
        }
        senses = (self.sense(peer) for peer in peers if peer.name and peer.key not in owned)
        return {sense for sense in senses if sense.kind == "pet"}


def concept(name: str) -> Sense:
    return Sense("concept:" + (" ".join(names.noun(name)) or name), name, "concept")


def _spelling(key: str, refs: list[Ref]) -> str:
    spellings = {names.bare(ref.name) for ref in refs}
    return max(
        spellings,
        key=lambda text: (names.fold(text).removeprefix("the ") == key, text != text.lower(), text),
        default=key,
    )


def _is_written_out(name: str) -> bool:
    return name[:1].isupper() and name.split()[-1][:1].isupper()


def _clash(one: Ref, other: Ref, rules: RoleRules) -> bool:
    """Whether two references with one name must be different beings."""
    if not one.relation or not other.relation:
        return False
    if one.kind != other.kind:
        return True
    relations = {names.singular(one.relation), names.singular(other.relation)}
    if one.kind == "pet" or one.speaker != other.speaker or len(relations) == 1 or all(map(rules.stage, relations)):
        return False
    if "relative" in relations:
        return False
    # Outside the family one person has many parts to play: a friend, a flatmate and a colleague.
    return not relations.isdisjoint(rules.kin) and not any(relations <= set(roles) for roles in rules.overlapping)
