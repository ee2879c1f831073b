"""Raises or lowers the tagger's confidence in a clause by how it parses."""

from __future__ import annotations

import re
from dataclasses import replace
from typing import TYPE_CHECKING

from hgmem.extract import trust
from hgmem.extract.mentions import NAMES, TIES
from hgmem.extract.tags import Clause, Mark
from hgmem.text.words import FIRST_PERSON

if TYPE_CHECKING:
    from spacy.tokens import Span

SUBJECTS = ("nsubj", "nsubjpass")
ARGUMENTS = ("dobj", "pobj", "pcomp", "attr", "acomp", "xcomp", "oprd", "dative", "prt", "agent", "prep")
FINITE = ("VBZ", "VBD", "VBP", "MD")

_FULL = 6  # words
_LASTING = 0.2  # importance
_TRANSITIVE = re.compile(r"(?:play|watch)(?:s|es|ed|ing)?|did|met|(?:advis|suggest|recommend|mention)ed", re.I)


def weighed(clause: Clause, span: Span | None, marks: list[Mark]) -> Clause:
    """With more confidence if it is a whole sentence or a specific one, and less if it is a fragment."""
    if clause.moved or not span:
        return clause
    if _fragment(span) or _asked_of_listener(span):
        return replace(clause, confidence=round(clause.confidence * trust.DOUBTFUL, 2))
    if _lacks_object(span, marks):
        return replace(clause, confidence=min(clause.confidence, trust.VAGUE))
    if clause.stance == "past" or any(mark.sign == "-" for mark in marks):
        return clause  # a wrong closing is worse than a missed one
    merits = (clause.importance >= _LASTING and _whole_sentence(span)) + _specific(span, marks)
    return replace(clause, confidence=trust.seconded(clause.confidence, merits))


def _fragment(span: Span) -> bool:
    """A participle or a relative clause, cut off from the noun that it is about."""
    root = span.root
    if any(token.lower_ in ("which", "whom") for token in span.doc[max(span.start - 1, 0) : span.start + 1]):
        return True
    has_subject = any(token.dep_ in SUBJECTS or token.lower_ in FIRST_PERSON for token in span)
    has_subject |= (
        root.dep_ == "advcl" and root.i < root.head.i and any(t.lower_ in ("i", "we") for t in root.head.lefts)
    )
    # In "Running a marathon must be hard", nobody is said to run.
    of_anybody = not any(token.lower_ in FIRST_PERSON for token in span.doc) and any(
        token.tag_ in FINITE and not any(child.dep_ in SUBJECTS for child in (*token.lefts, *token.head.lefts))
        for token in span.doc[span.end :]
    )
    attached = root.dep_ not in ("ROOT", "conj", "pcomp") or (span[0].tag_ == "VBG" and of_anybody)
    return root.tag_ in ("VBG", "VBN") and attached and not has_subject


def _whole_sentence(span: Span) -> bool:
    """The speaker is its subject, and it has one verb with all of that verb's arguments."""
    subject = span[0]
    if subject.lower_ not in ("i", "we") or subject.dep_ not in SUBJECTS or subject.head.i >= span.end:
        return False
    if any(token.dep_ in ("ccomp", "parataxis") and token != subject.head for token in span):
        return False
    if any(token.dep_ in SUBJECTS and token.head.i >= span.end for token in span):
        return False
    return not any(token.dep_ in ARGUMENTS and span.start <= token.head.i < span.end for token in span.doc[span.end :])


def _specific(span: Span, marks: list[Mark]) -> bool:
    """It tells of the speaker, with a verb, and gives a name or a figure."""
    named = any(mark.kind in (*NAMES, "place", "org", "work", "product") and mark.clarity >= 0.5 for mark in marks)
    told = any(token.lower_ in FIRST_PERSON for token in span) and any(token.tag_ in FINITE for token in span)
    return told and len(span) >= _FULL and (named or any(token.text[0].isdigit() for token in span))


def _lacks_object(span: Span, marks: list[Mark]) -> bool:
    """Chat leaves out what the last message named: "I've been playing for years", "we met in 2005"."""
    verb = span.root
    while (inner := next((one for one in verb.rights if one.dep_ == "xcomp" and one.i < span.end), None)) is not None:
        verb = inner
    if verb.pos_ != "VERB" or not _TRANSITIVE.fullmatch(verb.text) or any(one.dep_ == "auxpass" for one in verb.lefts):
        return False
    others = [mark for mark in marks if mark.role != "subj" and mark.kind != "place"]
    if any(mark.role or mark.kind in (*NAMES, *TIES) for mark in others):
        return False
    rest = [one for one in verb.rights if one.i < span.end and one.lower_ != "lot"]
    return all(one.dep_ in ("prep", "advmod", "advcl", "npadvmod", "punct") for one in rest)


def _asked_of_listener(span: Span) -> bool:
    """In a question, the subject that chat leaves out is "you": "Been to any gigs?"."""
    subjectless = not any(token.dep_ in SUBJECTS or token.lower_ in FIRST_PERSON for token in span.doc)
    return subjectless and span.start == 0 and span.doc.text.rstrip().endswith("?")
