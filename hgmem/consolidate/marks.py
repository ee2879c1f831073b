"""A message's claims as the user's corrections leave them."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from typing import NamedTuple

import msgspec

from hgmem.consolidate import format1, plausibility
from hgmem.consolidate.phrasing import day_name, gist
from hgmem.consolidate.turns import Mark, Turn
from hgmem.graph import digest
from hgmem.ontology import Ontology
from hgmem.records import Claim, Mention
from hgmem.text import dates

WITHDRAWN = ("retracted", "corrected")


class Marked(NamedTuple):
    """A claim as extracted, or as one correction left it."""

    claim: Claim
    """In the ontology's terms."""
    stored: Claim
    """In its extractor's terms."""
    extracted: Claim
    """Before any correction."""
    marks: tuple[Mark, ...]

    @property
    def withdrawn(self) -> bool:
        return bool(self.marks) and self.marks[-1].action in WITHDRAWN


def fingerprint(claim: Claim) -> str:
    return digest(claim.layer, claim.predicate, claim.polarity, *gist(claim.value))


def claims_of(turn: Turn, ontology: Ontology) -> list[Marked]:
    analysis, found = turn.notes.analysis, []
    for extracted, marks in _with_marks(analysis.claims, turn.notes.marks):
        for stored, borne in _versions(extracted, marks):
            claim = format1.translated(stored, ontology)
            vouched = claim.confidence == 1 and borne
            claim = claim if vouched or not analysis.extractor else plausibility.checked(claim, ontology)
            found.append(Marked(claim if analysis.extractor else format1.weighed(claim), stored, extracted, borne))
    return found


def anchored(turn: Turn) -> Turn:
    """With format 1's marks tied to the claims that they were made on, before another extractor replaces those."""
    if all(mark.anchor for mark in turn.notes.marks):
        return turn
    claims = turn.notes.analysis.claims
    marks = [
        msgspec.structs.replace(mark, anchor=anchor)
        for mark in turn.notes.marks
        for anchor in ([mark.anchor] if mark.anchor else _meant(mark, claims) or [None])  # type: ignore[list-item]
    ]
    return turn.noting(marks=tuple(marks))


def _with_marks(claims: Sequence[Claim], marks: Sequence[Mark]) -> list[tuple[Claim, list[Mark]]]:
    if not marks:
        return [(claim, []) for claim in claims]
    borne: dict[Claim, list[Mark]] = {claim: [] for claim in claims}
    # What the user has entered or pinned stands, even if the present extractor finds nothing there.
    vouched = {mark.anchor for mark in marks if mark.action in ("corrected", "pinned")}
    for mark in marks:
        for claim in _meant(mark, claims) or ([mark.anchor] if mark.anchor and mark.anchor in vouched else []):
            if mark not in borne.setdefault(claim, []):
                borne[claim].append(mark)
    return list(borne.items())


def _meant(mark: Mark, claims: Sequence[Claim]) -> list[Claim]:
    """The claims that a mark bears on: its own, or failing that those which say the same in the same place."""
    anchor = mark.anchor
    if anchor is None:
        return [claim for claim in claims if fingerprint(claim) == mark.claim]
    if anchor in claims:
        return [anchor]
    near = [
        claim for claim in claims if (claim.layer == "event") == (anchor.layer == "event") and _overlap(claim, anchor)
    ]
    likeness = [(_likeness(claim, anchor), claim) for claim in near]
    best = max((score for score, _ in likeness), default=0.0)
    return [claim for score, claim in likeness if score == best and score >= 0.5]


def _overlap(one: Claim, other: Claim) -> bool:
    unplaced = not one.span[1] or not other.span[1]
    return unplaced or (one.span[0] < other.span[1] and other.span[0] < one.span[1])


def _likeness(claim: Claim, anchor: Claim) -> float:
    ours, theirs = (set(gist(one.value or one.text)) for one in (claim, anchor))
    shared = max(len(ours & theirs) / max(min(len(ours), len(theirs)), 1), 0.6 * (theirs <= set(gist(claim.text))))
    alike = (claim.predicate == anchor.predicate) + ((claim.subject is None) == (anchor.subject is None))
    return shared + 0.01 * alike if claim.ends == anchor.ends else 0.0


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


def swapped(text: str, old: str, new: str) -> str | None:
    """The text with some words in place of others, if it has them."""
    changed, count = re.subn(rf"(?<!\w){re.escape(old)}(?!\w)", lambda _: new, text, count=1, flags=re.IGNORECASE)
    return changed if old and count else None


def _corrected(claim: Claim, mark: Mark) -> Claim:
    claim = replace(claim, confidence=1.0)
    if claim.layer == "event":
        claim = _redated(claim, *mark.dates) if mark.dates else claim
        return _reworded_event(claim, mark.value) if mark.value else claim
    value, polarity = mark.value or claim.value, mark.polarity or claim.polarity
    text = swapped(claim.text, claim.value, value) if polarity == claim.polarity else None
    if text is None:
        label = claim.attribute or claim.predicate.replace("_", " ")
        text = f"{polarity}s {value}" if polarity else f"'s {label}: {value}"
        predicate = f"{polarity}s" if polarity and claim.predicate else claim.predicate
        claim = replace(claim, predicate=predicate, standalone=False)
    claim = _revalued(claim, value) if value != claim.value else claim
    return replace(claim, text=text, polarity=polarity)


def _revalued(claim: Claim, value: str) -> Claim:
    family, _, topic = claim.slot.partition(":")
    if topic and family not in ("favourite", "note") and set(gist(topic)) & set(gist(claim.value)):
        claim = replace(claim, slot=f"{family}:{value}")
    if claim.attribute.startswith("number of"):  # it is the count that was wrong
        return replace(claim, value=value)
    old = claim.object or next(iter(claim.about), None)
    new = old and Mention(value, value, old.kind, old.relation)
    others = tuple(one for one in claim.about if one != old) if claim.object else ()
    return replace(claim, value=value, object=claim.object and new, about=(new, *others) if new else ())


def _redated(claim: Claim, start: datetime, end: datetime) -> Claim:
    text = claim.text
    for old in dates.find(text, claim.start_at or start)[:1]:
        text = text[: old.begin] + day_name(start) + text[old.stop :]
    return replace(claim, text=text, start_at=start, end_at=end)


def _reworded_event(claim: Claim, text: str) -> Claim:
    """It stays about whatever the new words still name."""
    about = tuple(one for one in claim.about if (one.name or one.relation).casefold() in text.casefold())
    object_ = claim.object if claim.object in about else None
    value, predicate = (claim.value, claim.predicate) if object_ else ("", "")
    attribute = claim.attribute if claim.attribute in text.casefold() else ""
    return replace(
        claim,
        text=text,
        standalone=True,
        about=about,
        object=object_,
        value=value,
        predicate=predicate,
        attribute=attribute,
    )
