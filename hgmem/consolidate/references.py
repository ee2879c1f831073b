"""The ways in which a message refers to people and named things, and where each is filed for resolving."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import msgspec

from hgmem.consolidate import names
from hgmem.consolidate.marks import claims_of
from hgmem.consolidate.postings import Postings
from hgmem.consolidate.turns import Turn
from hgmem.ontology import DEFAULT, Ontology
from hgmem.records import CONFIDENT, Claim, Mention

BEINGS = ("person", "pet")
HUMANS = ("user", "person")
USERS = "users"


class Ref(NamedTuple):
    """One way in which somebody or something turns up."""

    kind: str
    """An entity's kind, `speaker`, or `self` for a name that the speaker gave as their own."""
    name: str
    relation: str = ""
    speaker: str = ""
    role: str = ""
    note: str = ""
    """A relative's qualifier; `lower` for a name in lower case; `firm` where a claim bears out the kind; or `theirs`
    for a pet that is said to be somebody else's."""

    @property
    def key(self) -> str:
        return names.key(self.name or (self.speaker if self.kind == "speaker" else ""))


class Sense(NamedTuple):
    """What a reference means, before the user's merges and kinds are applied."""

    key: str
    name: str
    kind: str


DECODER = msgspec.json.Decoder(list[tuple[Ref, int]])


def speaker_ref(turn: Turn) -> Ref:
    return Ref("speaker", "", "", turn.node.props["speaker"], turn.node.props["role"])


def mention_ref(mention: Mention, speaker: Ref) -> Ref | None:
    """None for a common noun, which has no say in what a name means."""
    name = mention.name or mention.text
    if mention.kind in BEINGS and names.role(mention):
        note = names.qualifier(mention)
        return Ref(mention.kind, mention.name.strip(), names.role(mention), speaker.speaker, speaker.role, note)
    if not name.strip() or (mention.kind == "concept" and name == name.lower()):
        return None
    if mention.kind == "pet":
        return Ref("pet", name, "", speaker.speaker, speaker.role)
    return Ref(mention.kind, name, note="lower" * mention.text.islower())


def mentions_in(claim: Claim) -> list[Mention]:
    return [mention for mention in (claim.subject, claim.object, *claim.about) if mention]


def refs_of(turn: Turn, ontology: Ontology) -> Iterator[Ref]:
    speaker, stated = speaker_ref(turn), claims_of(turn, ontology)
    yield speaker
    mentions = [*turn.notes.analysis.mentions, *(mention for one in stated for mention in mentions_in(one.claim))]
    yield from {ref for mention in mentions if (ref := mention_ref(mention, speaker))}
    for one in stated:
        if one.claim.confidence >= CONFIDENT and not one.withdrawn and not one.claim.ends:
            yield from _evidence(one.claim, speaker, ontology)


def _evidence(claim: Claim, speaker: Ref, ontology: Ontology) -> Iterator[Ref]:
    """What a claim tells of who is who."""
    predicate, mention = ontology.predicates.get(claim.predicate), claim.object
    if claim.predicate == "name" and claim.subject is None and claim.value.strip() and speaker.role in HUMANS:
        yield speaker._replace(kind="self", name=claim.value, note="firm" * bool(claim.corrects))
    elif predicate and mention and mention.kind in predicate.objects and not names.role(mention):
        ref, theirs = mention_ref(mention, speaker), claim.subject and mention.kind == "pet"
        yield from [ref._replace(note="theirs" if theirs else "firm")] if ref else []


def name_key(key: str) -> str:
    return "name:" + key


def short_key(form: str) -> str:
    return "short:" + form


def self_key(speaker: str) -> str:
    return "self:" + names.key(speaker)


def role_key(ref: Ref, speaker: str) -> str:
    """Where a speaker's relatives of one role are listed, or all the pets that they speak of."""
    return f"role:{names.key(speaker)}|{'' if ref.kind == 'pet' else ref.relation}"


def has_peers(ref: Ref) -> bool:
    """Whether "my sister" can mean the one who is known by name. Of friends there are too many to list."""
    return ref.kind == "pet" or (bool(ref.relation) and ref.relation not in DEFAULT.role_rules.many)


def keys_of(turns: Iterable[Turn]) -> set[str]:
    mentions = (mention for turn in turns for mention in turn.notes.analysis.mentions)
    return {names.key(mention.name or mention.text) for mention in mentions}


def filed(postings: Postings[Ref], change: Counter[Ref]) -> dict[str, Counter[Ref]]:
    """What a change in the count of some references does to the index."""
    homes = {
        ref: name_key(ref.key) if ref.key or ref.kind == "speaker" else role_key(ref, ref.speaker) for ref in change
    }
    postings.load(homes.values())
    differences: defaultdict[str, Counter[Ref]] = defaultdict(Counter)
    for ref, count in change.items():
        if count:
            differences[homes[ref]][ref] += count
            if ref.kind == "self":
                differences[self_key(ref.speaker)][ref] += count
            # The other keys only say that a reference exists, so most messages leave them alone.
            before = postings[homes[ref]][ref]
            if step := (before + count > 0) - (before > 0):
                for key, entry in _cross_references(ref):
                    differences[key][entry] += step
    return differences


def _cross_references(ref: Ref) -> Iterator[tuple[str, Ref]]:
    if ref.kind == "speaker" and ref.role == "user":
        yield USERS, ref
    if ref.kind in ("person", "self") or (ref.kind == "speaker" and ref.role in HUMANS):
        yield from ((short_key(form), Ref("person", ref.key)) for form in names.short_forms(ref.key))
    if ref.name and ref.key and has_peers(ref):
        yield role_key(ref, ref.speaker), ref
