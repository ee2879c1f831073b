"""Keep a date that no rule could word, as a weak event that quotes its sentence."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from hgmem.extract.clauses import is_unmeant
from hgmem.extract.events import quoted
from hgmem.extract.lexicon import FACTS, GRAMMAR
from hgmem.extract.reading import Reading
from hgmem.extract.tree import VERBS, child, children, has_child, is_concrete, lemma, word_at
from hgmem.records import Claim

if TYPE_CHECKING:
    from spacy.tokens import Span, Token


def dated_remarks(reading: Reading, found: list[Claim]) -> Iterator[Claim]:
    now = reading.message.at
    taken = {claim.span for claim in found if claim.start_at or claim.predicate == "birthday"}
    for span, date in reading.dates:
        sentence, offsets = span.sent, reading.offsets(span.sent)
        if now is None or offsets in taken or date.bound or date.start <= now <= date.end or "?" in sentence.text:
            continue
        ahead = date.start > now
        if ahead and (word_at(span[0], -2), word_at(span[0], -1)) == ("see", "you"):
            text, confidence = f"plans to meet {reading.addressee or 'again'}", 0.4
        elif (ahead or _looks_back(span)) and _is_own_news(span) and _has_content(reading, sentence):
            text, confidence = quoted(sentence), 0.3
        else:
            continue
        taken.add(offsets)
        yield Claim(
            "event",
            text,
            about=reading.about(sentence),
            start_at=date.start,
            end_at=date.end,
            status="planned" if ahead else "happened",
            confidence=confidence,
            span=offsets,
        )


def _is_own_news(date: Span) -> bool:
    """A date with its year is more often history than the speaker's own life."""
    sentence = date.sent
    verb = next((token for token in date.root.ancestors if token.pos_ in VERBS), sentence.root)
    if any(token.like_num and len(token) == 4 for token in date) or has_child(verb, "you", "they", "he", "she"):
        return False
    return len(sentence) <= 30 and not is_unmeant(verb) and not any(map(_casts_doubt, sentence))


def _has_content(reading: Reading, sentence: Span) -> bool:
    subject = child(sentence.root, "nsubj")
    judges = sentence.root.pos_ == "AUX" and child(sentence.root, "acomp", "attr") is not None
    if judges and subject is not None and (subject.lower_ == "it" or subject.i in reading.dated):
        return False  # "Last week was wild!"
    named = any(is_concrete(t) and t.dep_ != "npadvmod" and t.i not in reading.dated for t in sentence)
    return named or any(map(_is_deed, sentence))


def _is_deed(verb: Token) -> bool:
    """ "We met up" says what happened; "we did it" does not."""
    if (
        (verb.dep_ == "relcl" and not has_child(verb, "when"))
        or verb.pos_ != "VERB"
        or lemma(verb) in FACTS.stative - {"happen"}
        or lemma(verb) == "do"
    ):
        return False
    return (has_child(verb, "i", "we") or verb.lower_ == "happened") and not children(verb, "dobj")


def _casts_doubt(token: Token) -> bool:
    if token.is_sent_start and token.lower_ in ("he", "she", "his", "her"):
        return True  # of whom, the sentence does not say
    if token.lower_ == "if":
        return word_at(token, 1) != "that"  # "if that's all right" is only manners
    return token.lower_ in GRAMMAR.unsure and (token.lower_, word_at(token, 1)) != ("not", "so")


def _looks_back(date: Span) -> bool:
    plainly = any(token.lower_ in ("last", "ago", "yesterday", "past") for token in date)
    return plainly or any(token.tag_ == "VBD" for token in date.sent)
