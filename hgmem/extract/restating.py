"""Chooses how to word a clause, and keeps its date true on the day that it is read."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import timedelta

from hgmem.extract import timing, wording
from hgmem.extract.clauses import ClauseView, Edit
from hgmem.extract.mentions import NAMES, TIES
from hgmem.extract.wording import Sentence, Wording
from hgmem.text.words import STOP, split

_DATE_LEAD = re.compile(
    r"(?:\b(?:on|in|at|during|over|from|about|around|like|just|earlier|later|back) )*(?:the )?$", re.I
)
_NEEDS_ITS_DATE = re.compile(
    r"(?:\b(is|was|are|were|be|due)|('s)|\b(?:for|to|by|until|till|of|since|before|after)) $", re.I
)
_CLAUSE_OPENS = re.compile(r"(?:[^\w\s]|\n|\b(?:and|but|so|just|also|after|since|been|yeah|lol|i|im|am))\s*$", re.I)
_GOVERNS = re.compile(r"\b(?:after|since|about|by|from|of|before|for) $", re.I)
_SO_FAR = re.compile(r"\bfor the (?:past|last) [\w ]+$", re.I)
_A_MONTH = timedelta(days=27)
_PAIRED_WITH = re.compile(r"(?:'s|'re| is| was| are| were)\b", re.I)


def restate(view: ClauseView, *edits: Edit) -> Wording | None:
    """The clause in the third person, or None where that cannot be done safely."""
    layer, words = view.clause.layer, view.source(*edits, *_date_edits(view))
    if not words or view.bare:
        return None
    if re.match(r"let'?s ", words, re.I) and layer in ("decision", "plan"):
        words = ("I decided to " if layer == "decision" else "I plan to ") + words.partition(" ")[2]
    sentence = view.parsed(words)
    said = _in_third_person(view, sentence, words)
    nobody = not view.subject and not any(mark.kind in (*NAMES, *TIES, "pronoun") for mark in view.marks)
    dangles = wording.dangles(sentence) or (nobody and sentence.has("he", "him", "his", "she", "her"))
    return said and said._replace(vague=dangles or not _has_content(view))


def _has_content(view: ClauseView) -> bool:
    """Whether it holds more than a date and such words as "did" and "went"."""
    clause, date = view.clause, view.date
    found = [(word, clause.start + start) for word, start, _ in split(view.text[clause.start : clause.end])]
    return bool(view.marks) or any(
        word not in STOP and not (date and date.begin <= at < date.stop) for word, at in found
    )


def _in_third_person(view: ClauseView, sentence: Sentence, words: str) -> Wording | None:
    passage, layer = view.passage, view.clause.layer
    if sentence.has("you", "your") and not passage.voices.listener:
        return None
    if view.lacks_subject and not sentence.opens_with("i", "we", "my", "our"):
        sentence.depersonalise(named=False, always=True)
        return Wording(sentence.text(), of_subject=True)
    if said := wording.of_speaker(sentence):
        return said
    if layer == "instruction" and passage.message.role == "user" and (said := wording.of_order(sentence)):
        return said
    opens_with_mark = any(mark.start == view.clause.start for mark in view.marks)
    leads = _CLAUSE_OPENS.search(view.text, max(view.clause.start - 24, 0), view.clause.start) or view.clause.start < 16
    if sentence.doc[0].tag_ == "VBZ" and not opens_with_mark and view.text[: view.clause.start].endswith("who "):
        sentence.depersonalise(named=True)
        return Wording(sentence.text())
    governed = _GOVERNS.search(view.text, max(view.clause.start - 12, 0), view.clause.start)
    if governed and sentence.doc[0].lower_.endswith("ing") and not view.subject:  # it does not say when
        sentence.depersonalise(named=True)
        return Wording("mentioned " + sentence.text())
    if leads and not opens_with_mark and not view.subject and (restored := wording.with_subject(words, passage.parser)):
        return wording.of_speaker(view.parsed(restored))
    return wording.of_anything(sentence, about_another=view.subject is not None)


def _date_edits(view: ClauseView) -> Iterator[Edit]:
    """Take out "last week", which would soon be wrong, or name the date where the sentence needs one."""
    clause, date, text = view.clause, view.date, view.text
    if date is None or date.bound or not (clause.start <= date.begin and date.stop <= clause.end):
        return
    phrase, dated = text[date.begin : date.stop], clause.layer in ("event", "plan")
    if not timing.is_relative(phrase) or (not dated and re.search(r"day\b", phrase)):  # "swims on Monday"
        return
    if any(mark.start < date.stop < mark.end for mark in view.marks):  # "this summer camp"
        return
    if stretch := _SO_FAR.search(text, clause.start, date.stop):
        yield stretch.start(), date.stop, f"since {timing.absolute(replace(date, end=date.start + _A_MONTH))[1]}"
        return
    lead = _DATE_LEAD.search(text, max(clause.start, date.begin - 30), date.begin)
    start, (preposition, name) = lead.start() if lead else date.begin, timing.absolute(date)
    needed = _NEEDS_ITS_DATE.search(text, max(start - 10, 0), start)
    if _PAIRED_WITH.match(text, date.stop) and start == clause.start:
        yield start, date.stop, name
    elif needed or not dated or text.startswith((" or ", " of "), date.stop):
        yield start, date.stop, name if needed and not needed.lastindex else f"{preposition} {name}"
    elif not text.startswith("'s", date.stop):
        yield start, date.stop, ""
