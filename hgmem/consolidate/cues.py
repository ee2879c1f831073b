"""What a statement's own words say of change, beyond the fields of its claim."""

from __future__ import annotations

import re

from hgmem.consolidate.phrasing import stems
from hgmem.consolidate.resolved_claims import ResolvedClaim

_NUMBER_WORDS = "one two three four five six seven eight nine ten eleven twelve".split()
_NUMBERS = {stems(word)[0]: float(number) for number, word in enumerate(_NUMBER_WORDS, 1)}
_DIGITS = re.compile(r"\d+(?:\.\d+)?")
_NOW_WORDS = "now nowadays these days currently new instead changed finally officially"
_NOW = re.compile(r"\b(?:now|nowadays|these days|new|instead|changed|finally|officially)\b", re.IGNORECASE)
_ALSO = re.compile(r"\b(?:also|too|as well|another)\b", re.IGNORECASE)
_MOVED_ON = re.compile(r"\b(?:moved|switched|transferred|changed|reassigned)(?: \w+){0,2} (?:to|onto)\b")
_DETERMINED = re.compile(r"(?:\b[Tt]he|\btheir|'s) (\w+(?: \w+)?)")
_COMPARABLE = 5  # the factor within which one figure may be a new value of another


def says_now(said: ResolvedClaim) -> bool:
    return bool(_NOW.search(said.quote)) and not _ALSO.search(said.quote)


def moves_on(said: ResolvedClaim) -> bool:
    return not said.claim.ends and bool(_MOVED_ON.search(said.quote))


def is_new(said: ResolvedClaim) -> bool:
    """As in "my new doctor"."""
    return bool(said.role) and f"new {said.role}" in said.quote.casefold()


def figures(said: ResolvedClaim) -> set[float]:
    """The numbers that it gives, other than in its object's name."""
    words = said.words.difference(stems(said.claim.value) if said.object and not said.claim.attribute else ())
    return {number for word in words if (number := _number(word)) is not None}


def frame(said: ResolvedClaim) -> frozenset[str]:
    """Its words without the figures, and without those that only say that it is news."""
    return frozenset(word for word in said.words if _number(word) is None).difference(stems(_NOW_WORDS))


def topic(said: ResolvedClaim) -> list[str]:
    """The words that follow its first "the" or "their", of which one may name an attribute."""
    found = _DETERMINED.search(said.claim.text)
    return [word for word in stems(found[1]) if word in frame(said)] if found else []


def purpose(said: ResolvedClaim) -> frozenset[str]:
    """What its object is for: "testing", in "uses Jest for testing"."""
    return said.details & frame(said)


def comparable(new: ResolvedClaim, old: ResolvedClaim) -> bool:
    """Each gives one figure, and they are of a size."""
    ours, theirs = figures(new), figures(old)
    both = ours | theirs
    return len(ours) == len(theirs) == 1 and len(both) == 2 and max(both) <= _COMPARABLE * min(both)


def _number(word: str) -> float | None:
    return float(digits[0]) if (digits := _DIGITS.match(word)) else _NUMBERS.get(word)
