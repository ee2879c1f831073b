"""Keep a date that no rule could word, as a weak event that quotes the words around it."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from hgmem.extract.clauses import is_unmeant
from hgmem.extract.events import quoted, until_now
from hgmem.extract.lexicon import ENTITIES, FACTS, GRAMMAR
from hgmem.extract.reading import Reading
from hgmem.extract.timing import is_empty
from hgmem.extract.tree import VERBS, child, children, has_child, lemma, word_at
from hgmem.records import Claim
from hgmem.text.dates.names import SEASON, WEEKDAY

if TYPE_CHECKING:
    from spacy.tokens import Span, Token

MAX_TOKENS = 34


def dated_remarks(reading: Reading, found: list[Claim]) -> Iterator[Claim]:
    now = reading.message.at
    if now is None:
        return
    taken = {claim.span for claim in found if claim.start_at or claim.predicate == "birthday"}
    used = {claim.start_at for claim in found if claim.layer == "event"}
    behind = [(span, date) for span, date in reading.dates if date.start <= now and _looks_back(span, date.end < now)]
    ahead = [
        (span, date) for span, date in reading.future_dates if date.end > now and _looks_ahead(span, date.start > now)
    ]
    for span, date in behind + ahead:
        planned, offsets = (span, date) not in behind, reading.offsets(span.sent)
        if offsets in taken or date.start in used or date.bound:
            continue
        words = _statement(span)
        if planned and (word_at(span[0], -2), word_at(span[0], -1)) == ("see", "you") and "?" not in span.sent.text:
            text, confidence = f"plans to meet {reading.addressee or 'again'}", 0.4
        elif _is_own_news(span, words) and (told := _telling(reading, words, planned)) is not None:
            text, confidence, words = quoted(told), 0.3, told
        else:
            continue
        taken.add(offsets)
        yield Claim(
            "event",
            text,
            about=reading.about(words),
            start_at=date.start,
            end_at=date.end if planned else until_now(date, now),
            status="planned" if planned else "happened",
            confidence=confidence,
            span=offsets,
        )


def _verb_of(date: Span) -> Token:
    return next((token for token in date.root.ancestors if token.pos_ in VERBS), date.sent.root)


def _statement(date: Span) -> Span:
    """The sentence; or, if that is long or in doubt, the stretch between commas that holds the date and its verb."""
    sentence, verb = date.sent, _verb_of(date)
    if len(sentence) <= MAX_TOKENS and "?" not in sentence.text and not any(map(_casts_doubt, sentence)):
        return sentence
    first = min(date.start, verb.i, *(subject.left_edge.i for subject in children(verb, "nsubj", "nsubjpass")))
    cuts = [
        t.i
        for t in sentence
        if t.lower_ in (",", "but", "because") or (t.lower_ == "and" and word_at(t, 1) in ("i", "if"))
    ]
    start = max((cut + 1 for cut in cuts if cut < first), default=sentence.start)
    stop = min((cut for cut in cuts if cut >= max(date.end, verb.i + 2)), default=sentence.end)
    return sentence.doc[start:stop]


def _is_own_news(date: Span, words: Span) -> bool:
    """A date with its year is more often history than the speaker's own life."""
    verb = _verb_of(date)
    own = has_child(verb, "i", "we") or any(has_child(subject, "my", "our") for subject in children(verb, "nsubj"))
    if has_child(verb, "you") or (any(token.text[:4].isdigit() and len(token) > 3 for token in date) and not own):
        return False
    if len(words) > MAX_TOKENS or is_unmeant(verb) or any(_qualifies(t, date) for t in date.sent):
        return False
    if own and verb.tag_ == "VBD" and verb.dep_ in ("relcl", "ccomp") and not has_child(verb.head, "wish", "thought"):
        # Taken for granted, even in a question: "Can I return the boots I bought on Monday?"
        granted = verb.dep_ == "relcl" or lemma(verb.head) in ("mention", "tell", "remember", "believe")
        if granted and not child(verb, "neg"):
            return True
    asked = "?" in words.text or (words[0].tag_ in ("WRB", "WP", "MD") and word_at(words[0], 2) != "wait")
    return not asked and not any(map(_casts_doubt, words))


def _qualifies(token: Token, date: Span) -> bool:
    starts_afresh = token.i > date.start and word_at(token, -1) in ("and", "but")
    return token.lower_ in GRAMMAR.conditions and _casts_doubt(token) and not starts_afresh


def _telling(reading: Reading, words: Span, planned: bool) -> Span | None:
    """These words if they say what happened; else, with the sentence next to them that does."""
    root = words.root
    subject = child(root, "nsubj")
    judges = root.pos_ == "AUX" and child(root, "acomp") is not None and subject is not None
    judges = judges and subject is not None and (subject.lower_ == "it" or subject.i in reading.dated)
    if not judges and (not is_empty(reading, words) or any(map(_is_deed, words))):
        return words
    if planned:
        return None
    doc, sentence = reading.doc, words[0].sent
    points_back = any(t.lower_ in ("it", "one", "them", "there") and t.dep_ != "nsubj" for t in words)
    for index in (sentence.start - 1, sentence.end) if points_back else (sentence.end,):
        if 0 <= index < len(doc) and not is_empty(reading, other := doc[index].sent) and len(other) <= MAX_TOKENS:
            doubtful = "?" in other.text or any(t.i in reading.dated or _casts_doubt(t) for t in other)
            if not doubtful:
                return doc[min(sentence.start, other.start) : max(sentence.end, other.end)]
    shown = any(token.lower_ == "from" and token.head.pos_ in ("NOUN", "AUX") for token in words)
    return words if shown and not judges else None  # "here's a picture from last week"


def _is_deed(verb: Token) -> bool:
    """ "We met up" says what happened; "we did it" does not."""
    if verb.pos_ != "VERB" or (verb.dep_ == "relcl" and not has_child(verb, "when")):
        return False
    if lemma(verb) in FACTS.life_events or verb.lower_ == "happened":
        return True
    acts = lemma(verb) not in FACTS.stative and lemma(verb) != "do" and has_child(verb, "i", "we")
    if acts and lemma(verb) in FACTS.milestones - FACTS.steering:
        return True
    return acts and not any(t.pos_ == "PRON" or lemma(t) in ENTITIES.vague for t in children(verb, "dobj"))


def _casts_doubt(token: Token) -> bool:
    following = word_at(token, 1)
    if token.lower_ == "if":
        return following != "that"  # "if that's all right" is only manners
    if token.lower_ in ("not", "n't"):
        return following not in ("so", "wait", "believe")
    if token.lower_ in ("you", "your"):
        return token.dep_ in ("nsubj", "poss") and lemma(token.head) not in ("know", "believe")
    return token.lower_ in GRAMMAR.unsure and (token.lower_, word_at(token, 2)) not in (
        ("let", "know"),
        ("wish", "luck"),
    )


def _looks_back(date: Span, over: bool) -> bool:
    """A date that is not over yet, such as "today", looks back only beside a verb in the past tense."""
    verb = _verb_of(date)
    past = verb.tag_ == "VBD" or any(token.tag_ == "VBD" for token in children(verb, "aux", "auxpass"))
    past |= verb.tag_ == "VBG" and lemma(verb.head) in ("remember", "recall")
    if not over:
        return past and not child(verb, "acomp", "ccomp") and lemma(verb) not in FACTS.wishes | FACTS.plans | {"wonder"}
    plainly = any(token.lower_ in ("last", "ago", "yesterday", "past", "back", "other") for token in date)
    plainly |= word_at(date[0], -1) in ("from", "after") and word_at(date[-1], 1) == "'s"
    return plainly or past or (verb.tag_ not in ("VBP", "VBZ", "VBG") and any(t.tag_ == "VBD" for t in date.sent))


def _looks_ahead(date: Span, to_come: bool) -> bool:
    """ "On Friday" and "tonight" look ahead only beside a word that does."""
    if to_come and any(token.lower_ in ("next", "tomorrow", "coming", "now", "away") for token in date):
        return True
    verb = _verb_of(date)
    if verb.tag_ in ("VBD", "VBN") or date.sent.root.tag_ == "VBD":
        return False
    pinned = date[0].lower_ in ("this", "in")
    if not pinned and date[-1].lower_ in SEASON:
        return False  # "in the winter" is any winter
    pinned |= lemma(verb) in FACTS.scheduled | {"come"} and date[-1].lower_ in WEEKDAY
    pinned |= verb.lower_ in ("is", "'s") and (word_at(verb, 1), verb.i + 2) == ("on", date.start)
    return (to_come and pinned) or any(token.lower_ in GRAMMAR.anticipating for token in date.sent)
