"""From the tagger's marks to mentions: "my", "sister" and "Odile" become one."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import pairwise

from hgmem.extract.tags import Mark, Tags
from hgmem.ontology import Ontology
from hgmem.records import CONFIDENT, Mention

TIES = {
    "kin": "relative_of",
    "partner": "partner_of",
    "friend": "friend_of",
    "colleague": "colleague_of",
    "contact": "knows",
    "animal": "has_pet",
}
"""The predicate that each kind of role word implies."""
NAMES = ("person", "pet")
_SHORT = 40  # words
_KINDS = {"org": "organisation", "thing": "concept"}
_MINE = re.compile(r"\b(?:my|our) (?:(?!(?:and|or|with|to|of|is|in|at|for)\b)[\w-]+ ){0,3}$", re.I)
_DETERMINED = re.compile(r"(?:\b(?:an?|the|your|ur|his|her|their|some|any|no|of)|'s|s') (?:[\w-]+ )?$", re.I)
_THEN_NAME = re.compile(r"(?:,| ?\(|'s name is|,? (?:is |who is |who's )?(?:called|named))? ?\"?", re.I)
_THEN_ROLE = re.compile(r"(?:,| \(| is| was|'s|, who is|, who's) ?(?:my|our|an?)(?: [\w-]+){0,2} ", re.I)


@dataclass(frozen=True, slots=True)
class Referent:
    """A mention, and what the words around it say of its tie to somebody."""

    mention: Mention
    role: str = ""
    """The word for it, such as "sister", whoever's it is."""
    tie: str = ""
    """The predicate that this word implies."""
    words: str = field(default="", compare=False)
    """Its name as it reads in a sentence: "cakes", where the entity is "cake"."""

    @property
    def identified(self) -> bool:
        return bool(self.mention.name or self.mention.relation)


def salient(tags: Tags, text: str) -> list[Mark]:
    """The few nouns of a short message are what it is about. Of a long one's many, only the clear ones are kept."""
    if len(text.split()) <= _SHORT:
        return tags.marks
    antecedents = [mark.refers for mark in tags.marks if mark.refers and not mark.borrowed]

    def wanted(mark: Mark) -> bool:
        confidence = max((one.confidence for one in tags.clauses if one.start <= mark.start < one.end), default=0)
        if mark.kind in ("pronoun", "-", *TIES) or any(a < mark.end and mark.start < b for a, b in antecedents):
            return True
        if mark.role and confidence >= 0.4:
            return True
        common = mark.kind == "thing" or (mark.kind == "project" and text[mark.start].islower())
        return mark.clarity >= (0.5 if not common else 0.75 if confidence >= CONFIDENT else 0.93)

    return [mark for mark in tags.marks if wanted(mark)]


def referents(text: str, marks: list[Mark], ontology: Ontology) -> dict[Mark, Referent]:
    """What each mark refers to. A role word and the name beside it refer to the same."""
    found = {}
    for mark in marks:
        if mark.kind in TIES:
            found[mark] = _related(text, mark, ontology)
        elif mark.kind not in ("-", "pronoun") and any(
            map(str.isalnum if mark.kind == "work" else str.isalpha, text[mark.start : mark.end])
        ):
            found[mark] = _named(text, mark)
    for word, name in _pairs(text, marks):
        if name in found:
            found[word] = found[name] = joined(text, found[word], found[name])
    return found


def joined(text: str, word: Referent, name: Referent) -> Referent:
    """One referent for a role word and the name of whoever has that role."""
    start, end = name.mention.span
    if 0 <= start - word.mention.span[1] <= 2:
        start = word.mention.span[0]
    named = _capitalised(name.mention.name)
    return replace(word, mention=replace(word.mention, text=text[start:end], name=named, span=(start, end)))


def _named(text: str, mark: Mark) -> Referent:
    words = text[mark.start : mark.end]
    name = " ".join(words.split())
    if mark.kind in (*NAMES, "place", "org", "work"):
        name = _capitalised(name)
    elif mark.kind == "thing" and name[1:].islower() and not text[: mark.start][-2:].strip(" .!?\n"):
        name = name.lower()
    return Referent(Mention(words, name, _KINDS.get(mark.kind, mark.kind), span=(mark.start, mark.end)), words=name)


def _capitalised(name: str) -> str:
    if not name.islower():
        return name
    return name.upper() if len(name) <= 2 else re.sub(r"(?<![\w'])(?!(?:of|the|and) )\w", lambda m: m[0].upper(), name)


def _related(text: str, mark: Mark, ontology: Ontology) -> Referent:
    role, before = ontology.role(text[mark.start : mark.end]), max(mark.start - 60, 0)
    mine = _MINE.search(text, before, mark.start)
    # "Mum has a cold", "my son", "a friend of mine"
    as_a_name = (
        mark.kind in ("kin", "partner") and mark.role == "subj" and not _DETERMINED.search(text, before, mark.start)
    )
    own = bool(mine) or as_a_name or text.startswith(" of mine", mark.end)
    start, kind = mine.start() if mine else mark.start, "pet" if mark.kind == "animal" else "person"
    mention = Mention(text[start : mark.end], "", kind, role if own else "", (start, mark.end))
    return Referent(mention, role, TIES[mark.kind])


def _pairs(text: str, marks: list[Mark]) -> Iterator[tuple[Mark, Mark]]:
    """Each role word with the name that stands in apposition to it."""
    taken = None
    for first, second in pairwise(marks):
        if first.kind in TIES and second.kind in NAMES and _THEN_NAME.fullmatch(text, first.end, second.start):
            yield first, (taken := second)
        elif first.kind in NAMES and second.kind in TIES and first is not taken:
            apposed = _THEN_ROLE.fullmatch(text, first.end, second.start) and not text.startswith("'s", second.end)
            yield from [(second, first)] if apposed else []
