"""A message's claims with their people resolved and the user's corrections applied."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime

import msgspec

from hgmem.consolidate.entity_resolution import NAMELESS, EntityResolver, ResolvedEntity, speaker_ref
from hgmem.consolidate.phrasing import gist, sentence
from hgmem.consolidate.turns import Mark, Turn, timestamp
from hgmem.graph import digest
from hgmem.records import CONFIDENT, Claim, Mention

WITHDRAWN = ("retracted", "corrected")
_QUOTE_LENGTH = 400


class ResolvedClaim(msgspec.Struct, frozen=True, array_like=True):
    """One claim on one occasion. An item's private data is the list of these."""

    message: str
    number: int
    """Its place among the message's statements."""
    arrival: int
    at: datetime | None
    claim: Claim
    subject: ResolvedEntity
    about: tuple[ResolvedEntity, ...]
    quote: str
    fingerprint: str
    """Of the claim as extracted, which is what a correction refers to."""
    marks: tuple[Mark, ...]
    uses: int

    @property
    def text(self) -> str:
        return sentence(self.subject.name, self.claim.text)

    @property
    def correction(self) -> str:
        action = self.marks[-1].action if self.marks else ""
        return action if action in ("pinned", *WITHDRAWN) else ""

    @property
    def trusted(self) -> bool:
        return self.claim.confidence >= CONFIDENT and self.correction not in WITHDRAWN

    @property
    def moment(self) -> datetime | None:
        """The latest that it can have become true: when it was said, unless it speaks of an earlier time."""
        end = self.claim.end_at or self.claim.start_at
        return min(end, self.at) if end and self.at else self.at or end

    @property
    def order(self) -> tuple[float, float, int, bool, int]:
        # Within a message an ending comes first: "I live in Oslo now, not in Porto any more."
        return timestamp(self.moment), timestamp(self.at), self.arrival, not self.claim.ends, self.number


def statements_of(turn: Turn, resolver: EntityResolver) -> Iterator[ResolvedClaim]:
    ref, notes, number = speaker_ref(turn), turn.notes, 0
    for extracted in notes.analysis.claims:
        fingerprint = digest(extracted.layer, extracted.predicate, extracted.polarity, *gist(extracted.value))
        quote = turn.node.props["text"][slice(*extracted.span)].strip()[:_QUOTE_LENGTH]
        for claim, marks in _versions(extracted, [mark for mark in notes.marks if mark.claim == fingerprint]):
            subject = resolver.who(claim.subject, ref)
            about = tuple(dict.fromkeys(resolver.who(mention, ref) for mention in claim.about))
            text = claim.text
            if claim.subject and ref.role == "user" and resolver.people[ref].name != NAMELESS:
                text = text.replace("the user", resolver.people[ref].name)  # the extractor cannot know their name
            bare = replace(claim, text=text, subject=None, about=(), span=(0, 0))
            yield ResolvedClaim(
                turn.id, number, notes.order[1], turn.at, bare, subject, about, quote, fingerprint, marks, notes.uses
            )
            number += 1


def _versions(claim: Claim, marks: list[Mark]) -> Iterator[tuple[Claim, tuple[Mark, ...]]]:
    """The claim as extracted and then as each correction left it, each with the marks that bear on it."""
    borne: list[Mark] = []
    for mark in marks:
        borne.append(mark)
        if mark.action == "corrected":
            yield claim, tuple(borne)
            claim, borne = _corrected(claim, mark), [msgspec.structs.replace(mark, action="entered")]
        elif mark.action == "pinned":
            claim = replace(claim, confidence=1.0)
    yield claim, tuple(borne)


def _corrected(claim: Claim, mark: Mark) -> Claim:
    value, polarity = mark.value or claim.value, mark.polarity or claim.polarity
    old = re.compile(rf"(?<!\w){re.escape(claim.value)}(?!\w)", re.IGNORECASE)
    if claim.value and polarity == claim.polarity and old.search(claim.text):
        text = old.sub(lambda _: value, claim.text, count=1)
    else:
        text = f"{polarity}s {value}" if polarity else f"'s {claim.predicate.replace('_', ' ')}: {value}"
    slot, about = claim.slot, claim.about
    if value != claim.value:
        family, _, topic = slot.partition(":")
        if topic and family != "favourite" and set(gist(topic)) & set(gist(claim.value)):
            slot = f"{family}:{value}"
        # People are left out: only what the messages name is in the cast.
        things = [mention for mention in about if mention.kind not in ("person", "pet")]
        about = (Mention(value, value, things[0].kind),) if things else ()
    return replace(claim, text=text, value=value, polarity=polarity, slot=slot, about=about, confidence=1.0)
