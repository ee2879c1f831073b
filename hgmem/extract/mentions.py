"""From the tagger's marks to mentions: "my", "sister" and "Odile" become one."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import pairwise
from operator import itemgetter

from hgmem.extract.tags import KEPT, Mark, Tags
from hgmem.ontology import Ontology
from hgmem.records import CONFIDENT, Mention
from hgmem.text.sentences import sentences
from hgmem.text.words import FIRST_PERSON, STOP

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
_SHORT, _LONG = 16, 40  # words
_FRAGMENT = 0.15  # clarity
_KINDS = {"org": "organisation", "thing": "concept"}
_MINE = re.compile(r"\b(?:my|our) (?:(?!(?:and|or|with|to|of|is|in|at|for)\b)[\w-]+ ){0,3}$", re.I)
_DETERMINED = re.compile(r"(?:\b(?:an?|the|your|ur|his|her|their|some|any|no|of)|'s|s') (?:[\w-]+ )?$", re.I)
_WITH_ARTICLE = re.compile(r"\b(?i:an?|the) ([a-z]+)$")
# Not a short word that joins others, as in "Rio de Janeiro" and "Attack on Titan".
_UNCAPITALISED = re.compile(
    r"(?<![\w'.-])(?!(?<= )(?:[a-z]{1,2}|the|and|for|v[ao]n|de[lnr]|l[ao]s)\.? )[a-z]+\b(?!\.\w)"
)
_THEN_NAME = re.compile(r"(?:,| ?\(|'s name is|,? (?:is |who is |who's )?(?:called|named))? ?\"?", re.I)
_THEN_ANOTHER = re.compile(r"(?:, (?:who's |who is )?\d+)?(?:,? and|,) ")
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
    length, spans = len(text.split()), sentences(text)
    antecedents = [mark.refers for mark in tags.marks if mark.refers and not mark.borrowed]

    def wanted(mark: Mark) -> bool:
        confidence = max((one.confidence for one in tags.clauses if one.start <= mark.start < one.end), default=0)
        if mark.kind in ("pronoun", "-", *TIES) or any(a < mark.end and mark.start < b for a, b in antecedents):
            return True
        if (mark.role and confidence >= 0.4) or (mark.hint and _MINE.search(text, max(mark.start - 5, 0), mark.start)):
            return True
        words = text[mark.start : mark.end]
        if mark.kind == "thing" or (mark.kind == "project" and words.islower()):
            if confidence < KEPT and _of_the_world(text, mark, spans):
                return length <= _LONG and mark.clarity >= 0.85
            brief = length <= _LONG or confidence >= CONFIDENT
            return mark.clarity >= (0.2 if length <= _SHORT else 0.65 if brief else 0.93)
        # A capital shows a name, unless it opens a sentence.
        if words.islower() or (_opens_sentence(text, mark) and words[1:].islower() and " " not in words):
            return mark.clarity >= 0.65 and words.lower() not in STOP
        return mark.clarity >= (0.3 if length <= _LONG else 0.5)

    marks = [_common_if_unclear(mark, text) for mark in _one_role_word(tags.marks) if wanted(mark)]
    return [replace(mark, kind="-") if is_fragment(mark, text) else mark for mark in marks]


def _of_the_world(text: str, mark: Mark, spans: list[tuple[int, int]]) -> bool:
    """Whether its sentence neither asks anything nor has the speaker in it: "Oil does not dissolve in water"."""
    start, end = spans[min(bisect_right(spans, mark.start, key=itemgetter(1)), len(spans) - 1)]
    return "?" not in text[start:end] and FIRST_PERSON.isdisjoint(re.findall(r"\w+", text[start:end].lower()))


def is_fragment(mark: Mark, text: str) -> bool:
    """One word of which the tagger is this unsure is mostly a piece of a name, or no noun at all."""
    return mark.clarity < _FRAGMENT and mark.kind not in (*TIES, "pronoun") and text[mark.start : mark.end].isalpha()


def _opens_sentence(text: str, mark: Mark) -> bool:
    return not text[max(mark.start - 2, 0) : mark.start].strip(" .!?\n")


def _one_role_word(marks: list[Mark]) -> list[Mark]:
    """In "close friends", the first word only describes the second."""
    kept: list[Mark] = []
    for mark in marks:
        if kept and kept[-1].kind == mark.kind in TIES and mark.start == kept[-1].end + 1:
            first = kept.pop()
            mark = mark if mark.role else replace(first, start=mark.start, end=mark.end)
        kept.append(mark)
    return kept


def _common_if_unclear(mark: Mark, text: str) -> Mark:
    """One word in lower case after an article, as in "on the mountain", is no name unless the tagger is sure."""
    found = _WITH_ARTICLE.search(text, max(mark.start - 4, 0), mark.end)
    if found and mark.kind in ("place", "org") and found.start(1) <= mark.start + 4 and mark.clarity < 0.9:
        return replace(mark, kind="thing", start=found.start(1))
    return mark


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
            role = found[word]
            found[word] = found[name] = joined(text, role, found[name])
            if singular(role.role) != role.role:  # "my sons, Ivo and Max"
                found |= {
                    one: joined(text, role, found[one]) for one in _listed_after(name, marks, text) if one in found
                }
    return found


def joined(text: str, word: Referent, name: Referent) -> Referent:
    """One referent for a role word and the name of whoever has that role."""
    start, end = name.mention.span
    if 0 <= start - word.mention.span[1] <= 2:
        start = word.mention.span[0]
    named = _capitalised(name.mention.name)
    return replace(word, mention=replace(word.mention, text=text[start:end], name=named, span=(start, end)))


def singular(role: str) -> str:
    return "child" if role == "children" else role if role.endswith("ss") else role.removesuffix("s")


def _named(text: str, mark: Mark) -> Referent:
    words = text[mark.start : mark.end]
    name = " ".join(words.split())
    if mark.kind in (*NAMES, "place", "org", "work"):
        name = _capitalised(name)
    elif mark.kind == "thing" and name[1:].islower() and _opens_sentence(text, mark):
        name = name.lower()
    return Referent(Mention(words, name, _KINDS.get(mark.kind, mark.kind), span=(mark.start, mark.end)), words=name)


def _capitalised(name: str) -> str:
    """Chat gives a name no capitals, or a phone gives it some: "blood Meridian"."""
    if len(name) <= 2 and name.islower():
        return name.upper()
    return _UNCAPITALISED.sub(lambda match: match[0].capitalize(), name)


def _related(text: str, mark: Mark, ontology: Ontology) -> Referent:
    role, before = ontology.role(text[mark.start : mark.end]), max(mark.start - 60, 0)
    mine = _MINE.search(text, before, mark.start)
    # "Mum has a cold", "my son", "a friend of mine"
    as_a_name = (
        mark.kind in ("kin", "partner") and mark.role == "subj" and not _DETERMINED.search(text, before, mark.start)
    )
    own = bool(mine) or as_a_name or text.startswith(" of mine", mark.end)
    if mine and text[max(mine.start() - 7, 0) : mine.start()].lower() == "one of ":
        role = singular(role)
    start, kind = mine.start() if mine else mark.start, "pet" if mark.kind == "animal" else "person"
    mention = Mention(text[start : mark.end], "", kind, role if own else "", (start, mark.end))
    return Referent(mention, role, TIES[mark.kind])


def _listed_after(name: Mark, marks: list[Mark], text: str) -> Iterator[Mark]:
    for last, mark in pairwise(marks[marks.index(name) :]):
        if mark.kind not in NAMES or not _THEN_ANOTHER.fullmatch(text, last.end, mark.start):
            return
        yield mark
        if "and" in text[last.end : mark.start]:
            return


def _pairs(text: str, marks: list[Mark]) -> Iterator[tuple[Mark, Mark]]:
    """Each role word with the name that stands in apposition to it."""
    taken = None
    for first, second in pairwise(marks):
        if first.kind in TIES and second.kind in NAMES and _THEN_NAME.fullmatch(text, first.end, second.start):
            yield first, (taken := second)
        elif first.kind in NAMES and second.kind in TIES and first is not taken:
            apposed = _THEN_ROLE.fullmatch(text, first.end, second.start) and not text.startswith("'s", second.end)
            yield from [(second, first)] if apposed else []
