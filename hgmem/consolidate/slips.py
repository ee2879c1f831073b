"""Corrections made in the chat itself: "Sorry, I meant almonds, not cashews"."""

from __future__ import annotations

from dataclasses import replace
from datetime import timedelta

import msgspec

from hgmem.consolidate.marks import swapped
from hgmem.consolidate.phrasing import gist, same_value
from hgmem.consolidate.resolved_claims import ResolvedClaim

UNNAMED = "?"
"""In `Claim.corrects`, where the speaker does not say what was wrong."""
_SOON = timedelta(minutes=30)


def mended(statements: list[ResolvedClaim]) -> list[ResolvedClaim]:
    """Mark each slip as mistaken, and let its correction say in full what was meant. They come and go in order."""
    statements = list(statements)
    for at, said in enumerate(statements):
        if not said.claim.corrects or not said.trusted:
            continue
        wrong = _slips(said, statements)
        for number in wrong:
            statements[number] = msgspec.structs.replace(statements[number], mistaken=True)
        if wrong and said.claim.predicate == "other":
            facts = [number for number in wrong if statements[number].claim.layer != "event"]
            statements[at] = _meant(said, statements[(facts or wrong)[-1]])
    return statements


def _slips(said: ResolvedClaim, statements: list[ResolvedClaim]) -> list[int]:
    sought = set(said.seeks)
    earlier = [
        (number, old)
        for number, old in enumerate(statements)
        if old.order[1:3] < said.order[1:3] and old.speaker == said.speaker and not old.withdrawn and not old.marks
        if not sought.isdisjoint((old.home, *old.listed, *old.seeks)) or old.home == said.home
        if old.claim.value and not old.claim.ends and said.claim.predicate in ("other", old.claim.predicate)
    ]
    if said.claim.corrects == UNNAMED:
        found = [(number, old) for number, old in earlier if old.trusted and _could_be_for(said, old)]
        latest = [pair for pair in found if pair[1].message == found[-1][1].message]
        return [number for number, _ in latest] if len({old.value for _, old in latest}) == 1 else []
    wrong = gist(said.claim.corrects)
    found = [(number, old) for number, old in earlier if same_value(wrong, gist(old.claim.value))]
    last = found[-1][1] if found else said
    return [
        number
        for number, old in found
        if old.message == last.message or (old.home, old.claim.predicate) == (last.home, last.claim.predicate)
    ]


def _could_be_for(said: ResolvedClaim, old: ResolvedClaim) -> bool:
    """Just said, and of the same sort: a number for a number, or a place for a place."""
    if (said.at and old.at and said.at - old.at > _SOON) or said.value == old.value:
        return False
    numbers = [any(map(str.isdigit, one.claim.value)) for one in (said, old)]
    if any(numbers):
        return all(numbers)
    if said.object and old.object:
        return said.object.kind == old.object.kind
    return said.claim.value[:1].isupper() == old.claim.value[:1].isupper()


def _meant(said: ResolvedClaim, wrong: ResolvedClaim) -> ResolvedClaim:
    right, old = said.claim.value, wrong.claim
    words = said.claim.corrects if swapped(old.value, said.claim.corrects, right) else old.value
    text = swapped(old.text, words, right)
    if text is None:
        return said
    object_ = wrong.object if old.attribute.startswith("number of") else said.object
    claim = replace(old, text=text, value=swapped(old.value, words, right) or right, corrects=said.claim.corrects)
    about = [who for who in (object_, *wrong.about) if who and (who != wrong.object or who == object_)]
    return msgspec.structs.replace(
        said,
        claim=claim,
        subject=wrong.subject,
        object=object_,
        about=tuple(dict.fromkeys(about)),
        role=wrong.role,
        seeks=(*said.seeks, wrong.home),
        original=said,
        mends=(wrong.message, wrong.quote),
    )
