"""A message's claims with their entities resolved and the user's corrections applied."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime
from functools import cached_property

import msgspec

from hgmem.consolidate import names
from hgmem.consolidate.entity_resolution import EntityResolver, ResolvedEntity
from hgmem.consolidate.marks import WITHDRAWN, Marked, claims_of, fingerprint, swapped
from hgmem.consolidate.phrasing import gist, sentence, stems
from hgmem.consolidate.references import BEINGS, speaker_ref
from hgmem.consolidate.speakers import NAMELESS
from hgmem.consolidate.turns import Mark, Turn, timestamp
from hgmem.records import CONFIDENT, Claim

_QUOTE_LENGTH = 400
_THE_USER = re.compile(r"\b[Tt]he user\b")


class ResolvedClaim(msgspec.Struct, frozen=True, array_like=True, dict=True):
    """One claim on one occasion. An item's private data is the list of these."""

    message: str
    number: int
    """Its place among the message's statements."""
    arrival: int
    at: datetime | None
    claim: Claim
    """Without its mentions, for which the entities stand."""
    subject: ResolvedEntity
    about: tuple[ResolvedEntity, ...]
    quote: str
    fingerprint: str
    """Of the claim as extracted."""
    marks: tuple[Mark, ...]
    uses: int
    object: ResolvedEntity | None = None
    role: str = ""
    """What a person or pet is to the subject."""
    speaker: str = ""
    news: bool = False
    """Its sentence tells of an event, so it is a change rather than a standing state."""
    former_id: tuple[str, ...] = ()
    """What format 1 made its item's id from, if its analysis is of that format."""
    home: str = ""
    """This and the next two are its `conflict_keys`."""
    listed: tuple[str, ...] = ()
    seeks: tuple[str, ...] = ()
    mistaken: bool = False
    """A later message says that this was a slip."""
    original: ResolvedClaim | None = None
    """As it was said, where other statements have changed how it is read: "I meant almonds"."""
    mends: tuple[str, str] | None = None
    """The message and sentence of the slip from which it takes its other words."""
    beside: bool = False
    """It began an item that stands beside another value of its slot."""

    @property
    def text(self) -> str:
        text = self.claim.text
        if self.claim.standalone:
            return text if self.claim.predicate == "note" else text[:1].upper() + text[1:]
        return sentence(self.subject.name, text)

    @property
    def entered(self) -> bool:
        return bool(self.marks) and self.marks[0].action == "entered"

    @property
    def correction(self) -> str:
        action = self.marks[-1].action if self.marks else ""
        if action in ("pinned", *WITHDRAWN):
            return action
        return "corrected" if self.mistaken else "entered" if self.entered else ""

    @property
    def withdrawn(self) -> bool:
        return self.correction in WITHDRAWN

    @property
    def trusted(self) -> bool:
        return self.claim.confidence >= CONFIDENT and not self.withdrawn

    @property
    def moment(self) -> datetime | None:
        """The latest that it can have become true: when it was said, unless it speaks of an earlier time."""
        end = self.claim.end_at or self.claim.start_at
        return min(end, self.at) if end and self.at and self.claim.layer != "event" else self.at or end

    @property
    def as_said(self) -> ResolvedClaim:
        """Before a replay read it in the light of other statements."""
        said = self.original or self
        return msgspec.structs.replace(said, mistaken=False, beside=False) if said.mistaken or said.beside else said

    @property
    def order(self) -> tuple[float, float, int, bool, int]:
        # Within a message an ending comes first: "I live in Oslo now, not in Porto any more."
        return timestamp(self.moment), timestamp(self.at), self.arrival, not self.claim.ends, self.number

    @cached_property
    def value(self) -> tuple[str, ...]:
        """The words by which its value is compared: those of its object's name, unless a taste is narrower."""
        said = names.noun(names.bare(self.claim.value))
        narrower = self.claim.layer == "preference" and self.object and len(said) > len(gist(self.object.name))
        return names.noun(self.object.name) if self.object and not narrower else said

    @cached_property
    def words(self) -> frozenset[str]:
        """The stems of its text's content words."""
        return frozenset(stems(self.claim.text))

    @cached_property
    def details(self) -> frozenset[str]:
        """What it says beyond its first verb and its value."""
        return frozenset(stems(self.claim.text)[1:]).difference(stems(self.claim.value))


statements_in = msgspec.json.Decoder(list[ResolvedClaim]).decode


def statements_of(turn: Turn, resolver: EntityResolver) -> Iterator[ResolvedClaim]:
    ref, notes = speaker_ref(turn), turn.notes
    speaker, marked = resolver.who(None, ref), claims_of(turn, resolver.ontology)
    events = {one.claim.span for one in marked if one.claim.status == "happened" and one.claim.confidence >= CONFIDENT}
    for number, one in enumerate(marked):
        claim, text = one.claim, one.claim.text
        object_ = claim.object if claim.object and not names.is_vague(claim.object) else None
        about = [
            resolver.who(mention, ref) for mention in (*claim.about, object_) if mention and not names.is_vague(mention)
        ]
        subject = resolver.who(claim.subject, ref)
        text = _with_subject(_with_name(text, turn, speaker.name), claim, subject)
        yield ResolvedClaim(
            turn.id,
            number,
            notes.order[1],
            turn.at,
            replace(claim, text=text, subject=None, object=None, about=(), span=(0, 0)),
            subject,
            tuple(dict.fromkeys(about)),
            turn.node.props["text"][slice(*claim.span)].strip()[:_QUOTE_LENGTH],
            fingerprint(one.extracted),
            tuple(msgspec.structs.replace(mark, anchor=None) for mark in one.marks),
            notes.uses,
            object=resolver.who(object_, ref) if object_ else None,
            role=_role(claim, resolver),
            speaker=speaker.id,
            news=claim.span in events or claim.start_at is not None,
            former_id=() if notes.analysis.extractor else _former_id(one, text if claim.subject else claim.text, turn),
        )


def _with_name(text: str, turn: Turn, name: str) -> str:
    """The extractor cannot know the speaker's name. Where the message itself says "the user", it means another."""
    props = turn.node.props
    handle = _THE_USER if props["role"] == "user" else re.compile(rf"(?<!\w){re.escape(props['speaker'])}(?!\w)")
    if name == NAMELESS or not props["speaker"] or not handle.search(text) or handle.search(props["text"]):
        return text
    return handle.sub(lambda _: name, text)


def _with_subject(text: str, claim: Claim, subject: ResolvedEntity) -> str:
    """A whole sentence calls somebody by the name that they are known by: "Ana's sister Odile", for "my sister"."""
    mention = claim.subject
    if not claim.standalone or not mention or subject.kind not in BEINGS or "'s " in subject.name:
        return text
    if mention.name:
        return text if subject.name in text else swapped(text, mention.name, subject.name) or text
    role = mention.text.rpartition(" ")[2]
    return text.replace(f"'s {role} ", f"'s {role} {subject.name} ", 1)


def _role(claim: Claim, resolver: EntityResolver) -> str:
    predicate, mention = resolver.ontology.predicates.get(claim.predicate), claim.object
    if not predicate or not predicate.is_tie:
        return ""
    if mention and mention.relation and mention.kind in BEINGS:
        return "former " * (names.qualifier(mention) == "former") + (names.role(mention) or mention.relation)
    return claim.attribute.removeprefix("number of ")


def _former_id(one: Marked, text: str, turn: Turn) -> tuple[str, ...]:
    claim = one.stored
    if claim.layer == "event":
        day = claim.start_at or turn.at
        matter = ("event", claim.status, day.date().isoformat() if day else "", *gist(text))
    elif claim.slot:
        family, _, topic = claim.slot.partition(":")
        matter = ("slot", family.removeprefix("+"), *gist(topic))
    else:
        matter = (claim.layer, *gist(text))
    return *matter, "", claim.polarity, str(claim.ends), *gist(claim.value)
