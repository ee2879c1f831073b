"""Things done or planned, and when."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime
from typing import TYPE_CHECKING

from hgmem.extract.clauses import Clause
from hgmem.extract.lexicon import FACTS
from hgmem.extract.timing import When, when
from hgmem.extract.tree import NOUNS, child, children, has_child, is_concrete, is_mine, lemma, object_of, word_at
from hgmem.extract.wording import Phrase, companions, noun_phrase, predicate
from hgmem.records import Claim
from hgmem.text import dates

if TYPE_CHECKING:
    from spacy.tokens import Span, Token

_DURATION = re.compile(
    r"\b(?:for (?:about |around |over |almost |nearly |the past |the last )?|(?<=married )|(?<=together )|(?<=here ))"
    r"((?:a )?\w+ (?:of )?(?:year|month|week)s?)\b"
)


def until_now(span: dates.DateSpan, now: datetime | None) -> datetime:
    """The end of a span in which something has happened: that part of it is not still to come."""
    if now and span.start <= now < span.end:
        return now.replace(hour=23, minute=59, second=59, microsecond=999999)
    return span.end


def _event(clause: Clause, text: str, time: When, confidence: float, phrase: Phrase) -> Claim:
    span = time.span if time.span and time.span.bound in ("", "since") else None
    now = clause.reading.message.at
    planned = time.planned or bool(span and now and span.start > now)  # "I've booked a cabin for next weekend"
    return clause.claim(
        "event",
        text,
        confidence,
        about=clause.reading.about([*clause.subject.subtree, *phrase.tokens, *phrase.referents]),
        start_at=span and span.start,
        end_at=span and (span.end if planned else until_now(span, now)),
        status="planned" if planned else "happened",
    )


def events(clause: Clause) -> list[Claim]:
    if clause.negated or clause.unreal or clause.used_to:
        return []
    time = when(clause)
    rules = (_deed, _beginning, _occasion) if clause.personal else (_occasion, _day_of, _undergone, _happening)
    return next((claims for rule in rules if (claims := list(rule(clause, time)))), [])


def _deed(clause: Clause, time: When) -> Iterator[Claim]:
    verb, word = clause.verb, clause.lemma
    action = child(verb, "xcomp")
    done = clause.tense == "past" or (clause.perfect and not clause.progressive)
    if not (done or time.planned) or has_child(verb, "always", "ever") or (verb.dep_ == "relcl" and not time.span):
        return
    if word == "do" and not child(verb, "dobj"):
        return  # "like I did in Bali"
    things = {lemma(thing) for thing in children(verb, "dobj")}
    if word == "dream" or things & FACTS.slips or (word == "run" and "test" in things):
        return
    if clause.perfect and (
        word in ("have", "live", "work", "own", "know") or (word == "marry" and has_child(verb, "been"))
    ):
        return
    if any(has_child(thing, "no") for thing in children(verb, "dobj")):
        return
    if done and (word in FACTS.plans or (verb.lower_ == "going" and action is not None)):
        return  # "I was going to" says that it did not happen
    main = action if action is not None and (time.planned or word in ("decide", "get", "have", "manage")) else verb
    if word == "think" and time.planned:
        main = object_of(verb, "about", "of") or verb
    if has_child(main, "not", "never") or (phrase := predicate(clause, reach=bool(time.span))) is None:
        return
    if any(lemma(thing) in ("pic", "picture", "photo") for thing in children(main, "dobj")) and word == "take":
        return  # only introduces an attachment
    occasion = any(lemma(token) in FACTS.occasions for token in phrase.tokens if token.pos_ != "VERB")
    outing = any(
        lemma(t) in FACTS.life_events
        for t in (main, action, child(main, "xcomp"))
        if t is not None and not child(t, "dobj")
    )
    outing = outing and (lemma(main) not in ("pass", "move", "run", "lay") or has_child(main, "away", "house", "off"))
    outing = outing or (word in ("try", "go") and word_at(verb, 1).endswith("ing") and not verb.nbor().is_stop)
    outing = outing or (word in ("break", "split") and has_child(verb, "up"))
    if (
        time.span
        and time.planned
        and clause.tense == "present"
        and not clause.auxiliaries
        and word not in FACTS.scheduled | FACTS.wishes
        and (word, word_at(verb, 1)) != ("be", "off")
    ):
        return  # "I fly kites in the autumn" is a habit
    if time.span:
        somewhere = lemma(main) == "be" and any(t.dep_ == "prep" for t in phrase.tokens)
        if lemma(main) in FACTS.stative - FACTS.dated_deeds and not (somewhere and phrase.concrete):
            return
        measured = any(t.like_num and t.lower_ != "one" for t in phrase.tokens) and lemma(main) != "have"
        if not (phrase.concrete or outing or occasion or measured or lemma(main) in ("move", "come", "visit")):
            return
        confidence = 0.55 if word in FACTS.wishes and time.planned else 0.75 if phrase.referents else 0.9
    else:
        if lemma(main) in FACTS.stative and not (word == "be" and clause.perfect and object_of(verb, "to")):
            return
        if not (outing or _has_substance(main, phrase)) or verb.dep_ in ("advcl", "pcomp"):
            return
        news = has_child(verb, "just", "recently", "finally") or lemma(main) in FACTS.milestones
        if not (news or outing or occasion or is_specific(phrase)) or (word == "make" and not child(verb, "dobj")):
            return
        if time.planned and (lemma(main) in FACTS.steering - {"go"} or clause.tense == "future") and not occasion:
            return
        if (word == "have" and (action is not None or not occasion)) or (clause.progressive and not time.planned):
            return
        if word in FACTS.noticing and not occasion and not any(t.pos_ == "PROPN" for t in children(verb, "dobj")):
            return
        if time.planned and not is_specific(phrase) and not (phrase.concrete and len(phrase.tokens) > 4):
            return
        if any(lemma(t) == "day" and t.head.lower_ == "to" for t in phrase.tokens):
            return
        vague_plan = clause.tense == "future" or (time.planned and any(t.lower_ == "this" for t in phrase.tokens))
        if vague_plan and not is_specific(phrase):
            return
        confidence = 0.55 if time.planned else 0.7
    yield _event(clause, phrase.text + companions(clause), time, confidence, phrase)


def is_specific(phrase: Phrase) -> bool:
    """Whether a phrase names somebody or something."""
    mentions = phrase.reading.mentions
    return any(
        mentions.name_at(token) or (token.i in mentions.at and mentions.at[token.i].relation) for token in phrase.tokens
    )


def _has_substance(verb: Token, phrase: Phrase) -> bool:
    """Whether the verb's own object, or where it led, is something in particular."""
    objects = children(verb, "dobj") or [t for p in children(verb, "prep", "prt") for t in children(p, "pobj")]
    objects += [t for inner in children(verb, "xcomp") for t in (inner, *children(inner, "dobj"))]
    objects += [inner for t in objects if (inner := object_of(t, "of", "to")) is not None]
    objects = [token for token in objects if not has_child(token, "these", "those", "any")]
    objects = [
        token
        for token in objects
        if not (has_child(token, "some") and len(phrase.tokens) <= 3 and lemma(verb) not in FACTS.milestones)
    ]
    return bool(phrase.referents) or any(is_concrete(token) and token in phrase.tokens for token in objects)


def _beginning(clause: Clause, time: When) -> Iterator[Claim]:
    """ "I've played the cello for three years" dates its beginning."""
    verb, now = clause.verb, clause.reading.message.at
    if not clause.perfect or now is None or (time.span and time.span.end < now):
        return
    length = _DURATION.search(verb.doc[verb.left_edge.i : verb.right_edge.i + 1].text)
    began = dates.find(f"{length[1]} ago", now) if length else []
    phrase = predicate(clause, reach=True)
    if not began or clause.lemma in FACTS.stative - {"be", "know"}:
        return
    if phrase and (phrase.concrete or clause.progressive or "married" in phrase.text):
        yield _event(clause, f"{phrase.text} as of {now:%B %Y}", When(began[0], False), 0.5, phrase)
    elif clause.by_speaker and len(_DURATION.findall(verb.sent.text)) == 1:
        yield _event(clause, quoted(verb.sent), When(began[0], False), 0.3, Phrase(clause.reading))


def _occasion(clause: Clause, time: When) -> Iterator[Claim]:
    """A dated occasion that is a noun: "my exam is on Friday", "about my trip to Rome last week"."""
    if time.span is None or time.token is None or clause.lemma in FACTS.wishes - {"want"}:
        return
    if clause.lemma in FACTS.upsets:
        return
    for noun in sorted(clause.verb.subtree, key=lambda token: abs(token.i - (time.token or token).i)):
        if noun.pos_ not in NOUNS or noun.dep_ == "compound" or lemma(noun) not in FACTS.occasions:
            continue
        if clause.perfect or (abs(noun.i - time.token.i) > 6 and noun != clause.subject) or noun.head.lower_ == "for":
            continue  # the date is something else's
        if noun.dep_ == "dobj" and noun.head != clause.verb and noun.head.tag_ == "VBD":
            continue  # that verb tells it better
        if noun.lower_ == "birthday" and noun == clause.subject:
            continue  # a fact, since it comes every year
        ours = is_mine(noun) or (clause.by_speaker and not child(noun, "poss"))
        owner = child(noun, "poss")
        if (
            not ours
            and not (owner is not None and is_mine(owner))
            and not (word_at(noun.left_edge, 0) == "the" and noun == clause.subject)
        ):
            continue
        if phrase := noun_phrase(clause.reading, noun, without=children(noun, "relcl"), alone=True):
            now = clause.reading.message.at
            span = time.span
            over = clause.tense == "past" or has_child(noun, "recent", "last") or noun.head.lower_ in ("after", "from")
            if over and (span := _behind(clause, time.token) or span) and now and span.start > now:
                continue
            planned = bool(now and span.end > now and not over)
            phrase.tokens = [token for token in phrase.tokens if token.lower_ not in ("recent", "upcoming")]
            text = f"has {phrase.text} coming up" if planned else f"had {phrase.text}"
            if lemma(noun) == "baby":
                if not has_child(clause.verb, "due"):
                    continue
                text = "is expecting a baby" if planned else "was expecting a baby"
            claim = _event(clause, text, When(span, planned), 0.7, phrase)
            yield replace(claim, subject=None)
            return


def _behind(clause: Clause, date: Token) -> dates.DateSpan | None:
    """A date as it reads in the past tense."""
    return next((found for span, found in clause.reading.dates if span.start <= date.i < span.end), None)


def _day_of(clause: Clause, time: When) -> Iterator[Claim]:
    """ "Yesterday was my first day at the clinic"."""
    noun = child(clause.verb, "attr")
    dated = any(token.i in clause.reading.dated for token in clause.verb.lefts)
    if time.span and dated and noun is not None and clause.lemma == "be" and noun.left_edge.lower_ in ("my", "our"):
        phrase = noun_phrase(clause.reading, noun, without=children(noun, "relcl"), alone=True)
        if phrase and (phrase.concrete or has_child(noun, "first", "last")) and phrase.tokens[-1].lower_ != "birthday":
            text = f"has {phrase.text} coming up" if time.planned else f"had {phrase.text}"
            yield _event(clause, text, time, 0.75, phrase)


def _undergone(clause: Clause, time: When) -> Iterator[Claim]:
    """What was done to the speaker: "they promoted me on Friday" becomes "was promoted"."""
    verb = clause.verb
    if not (time.span and clause.tense == "past" and word_at(verb, 1) in ("me", "us") and verb.lower_.endswith("ed")):
        return
    if clause.lemma in FACTS.stative or verb.nbor().dep_ != "dobj" or len(children(verb, "dobj")) > 1:
        return
    phrase = predicate(clause, without=[verb.nbor(), *clause.auxiliaries])
    agent = noun_phrase(clause.reading, clause.subject) if is_concrete(clause.subject) else None
    if phrase and (agent or phrase.concrete or clause.lemma in FACTS.life_events):
        yield _event(clause, f"was {phrase.text}" + (f" by {agent.text}" if agent else ""), time, 0.7, phrase)


def _happening(clause: Clause, time: When) -> Iterator[Claim]:
    """What befell something of the speaker's: "my laptop died yesterday"."""
    noun = clause.subject
    if time.span and is_mine(noun) and (clause.tense == "past" or time.planned) and clause.lemma != "be":
        thing = noun_phrase(clause.reading, noun, without=children(noun, "poss"))
        if thing and (phrase := predicate(clause)) and (thing.concrete or phrase.concrete):
            yield _event(clause, f"'s {thing.text} {phrase.text}", time, 0.75, phrase)


def quoted(sentence: Span) -> str:
    return f'said "{" ".join(sentence.text.split()).rstrip(" -–,;")}"'
