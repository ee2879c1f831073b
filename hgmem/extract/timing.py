"""Which of a message's dates belongs to a clause, and whether the clause looks ahead."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from hgmem.extract.clauses import Clause
from hgmem.extract.lexicon import FACTS, GRAMMAR
from hgmem.extract.reading import Reading
from hgmem.extract.tree import VERBS, child, has_child, is_concrete, lemma, word_at
from hgmem.text import dates

if TYPE_CHECKING:
    from spacy.tokens import Span, Token


@dataclass(frozen=True)
class When:
    """A clause's date, if it has one, and whether it lies ahead."""

    span: dates.DateSpan | None
    planned: bool
    token: Token | None = None


def when(clause: Clause) -> When:
    verb, reading, now = clause.verb, clause.reading, clause.reading.message.at
    action = child(verb, "xcomp")
    intends = (clause.lemma in FACTS.plans and (clause.progressive or action is not None)) or (
        verb.lower_ == "going" and action is not None and action.tag_ == "VB"
    )
    planned = clause.tense == "future" or (intends and (clause.tense == "present"))
    looks_ahead = planned or (clause.tense == "present" and (not clause.perfect or clause.lemma in FACTS.wishes))
    for span, date in reading.future_dates if looks_ahead else reading.dates:
        if _governs(clause, span):
            if looks_ahead and now and date.bound in ("", "until", "before"):
                under_way = date.end > now and clause.progressive and clause.lemma in FACTS.journeys
                planned |= date.start > now or under_way
            return When(date, planned, span.root)
    if clause.tense == "past" and not has_child(verb, *GRAMMAR.other_times):
        for span, date in reading.dates:
            if now and date.start <= now and not date.bound and _lends(clause, span, date):
                return When(date, False, span.root)
    return When(None, planned)


def _governs(clause: Clause, span: Span) -> bool:
    """Whether a date belongs to this clause: it is under its verb, or under a verb that shares its subject."""
    date = span.root
    if date.sent != clause.verb.sent:
        return False
    if word_at(span[0], -1) == "been" and word_at(span[-1], 1) == "since":  # "it's been a year since I moved"
        return clause.subject.left_edge.i == span.end + 1 and clause.lemma not in FACTS.stative
    if word_at(span[-1], 1) == "," and date.head.i > date.i:  # "I got back yesterday, it was fun"
        nearest = next((t for t in reversed(date.doc[date.sent.start : span.start]) if _ends_search(t)), None)
        if nearest is not None and nearest.pos_ in VERBS:
            return nearest.i == clause.verb.i
    for above in date.ancestors:
        if above.i == clause.verb.i:
            return True
        if above.pos_ == "VERB" and above.dep_ == "conj" and above.head.dep_ == "xcomp" and child(above, "dobj"):
            return False
        if above.pos_ in VERBS and child(above, "nsubj", "nsubjpass"):
            shares = clause.verb.dep_ == "conj" and clause.verb.head.i == above.i and above.tag_ == clause.verb.tag_
            if shares or above.dep_ != "relcl" or above.tag_ in ("VBD", "VBN"):
                return shares and not child(clause.verb, "nsubj")
    return False


def _ends_search(token: Token) -> bool:
    has_subject = token.pos_ in VERBS and child(token, "nsubj", "nsubjpass") is not None
    return has_subject or token.lower_ in (",", "and", "but", "so", "that", "because")


def _lends(clause: Clause, span: Span, date: dates.DateSpan) -> bool:
    """Whether a clause with no date of its own takes one that is said nearby."""
    own, other, verb = clause.verb.sent, span.sent, clause.verb
    if own == other:  # "I was free yesterday, so I went fishing"
        goes_on = verb.dep_ == "conj" and verb.head.tag_ == "VBD" and not has_child(verb.head, "but")
        return goes_on and span.root.head == verb.head and span.end <= verb.i and (date.end - date.start).days < 7
    if any(token.i in clause.reading.dated for token in own) or not is_empty(clause.reading, other):
        return False
    if own.end == other.start:  # "I quit my job. That was on Monday."
        return other[0].lower_ in ("that", "this", "it") and lemma(other.root) in ("be", "happen") and len(other) < 9
    # "Last week was wild! I ...", "Guess what I did on Friday? I ..."
    return other.end == own.start and not has_child(other.root, "you") and _announces(span)


def is_empty(reading: Reading, words: Span) -> bool:
    """Whether these words name no thing, leaving aside their date and whoever they address."""
    return not any(
        is_concrete(token)
        and token.dep_ != "npadvmod"
        and token.i not in reading.dated
        and word_at(token, -1) not in ("hey", "hi")
        for token in words
    )


def _announces(date: Span) -> bool:
    sentence = date.sent
    if any(token.lower_ in ("something", "what") for token in sentence):
        return any(token.tag_ == "VBD" for token in sentence) and not any(
            has_child(t, "you") for t in date.root.ancestors if t.tag_ != "VB"
        )
    stateless = all(token.pos_ != "VERB" for token in sentence) and not has_child(sentence.root, "i", "we")
    return stateless and (date.root.dep_ in ("nsubj", "ROOT") or date.start == sentence.start)
