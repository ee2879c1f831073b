"""Things done or planned, and when."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from hgmem import dates
from hgmem.extract.clauses import Clause
from hgmem.extract.lexicon import FACTS
from hgmem.extract.tree import NOUNS, VERBS, child, children, has_child, is_concrete, is_mine, lemma, object_of, word_at
from hgmem.extract.wording import Phrase, companions, noun_phrase, predicate
from hgmem.records import Claim

if TYPE_CHECKING:
    from spacy.tokens import Span, Token

_DURATION = re.compile(r"\bfor (?:about |around |over |almost |nearly )?((?:a )?\w+ (?:of )?(?:year|month|week)s?)\b")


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
        if _governs(clause, span.root):
            if looks_ahead and now and date.bound in ("", "until", "before"):
                planned |= date.start > now or (
                    date.end > now and clause.progressive and clause.lemma in FACTS.journeys
                )
            return When(date, planned, span.root)
    if clause.tense == "past" and (scene := _scene(clause)):
        return When(scene[1], False, scene[0].root)
    return When(None, planned)


def _scene(clause: Clause) -> tuple[Span, dates.DateSpan] | None:
    """The date set by the sentence before: "Last week was wild! I ..."."""
    for span, date in clause.reading.dates:
        sets_scene = all(token.pos_ != "VERB" for token in span.sent) and not has_child(span.sent.root, "i", "we")
        if (
            sets_scene
            and span.sent.end == clause.verb.sent.start
            and (span.root.dep_ in ("nsubj", "ROOT") or span.start == span.sent.start)
        ):
            return span, date
    return None


def _governs(clause: Clause, date: Token) -> bool:
    """Whether a date belongs to this clause: it is under its verb, or under a verb that shares its subject."""
    if date.sent != clause.verb.sent:
        return False
    if word_at(date, 1) == "," and date.head.dep_ == "ccomp" and date.head.head.i < date.i < date.head.i:
        return date.head.head.i == clause.verb.i  # "I got back yesterday, it was fun"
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


def _event(clause: Clause, text: str, time: When, confidence: float, phrase: Phrase) -> Claim:
    span = time.span if time.span and time.span.bound in ("", "since") else None
    now = clause.reading.message.at
    end = span and span.end
    if end and span and now and not time.planned and span.start <= now < end:  # what has happened is not still to come
        end = now.replace(hour=23, minute=59, second=59, microsecond=999999)
    return clause.claim(
        "event",
        text,
        confidence,
        about=clause.reading.about([*clause.subject.subtree, *phrase.tokens, *phrase.referents]),
        start_at=span and span.start,
        end_at=end,
        status="planned" if time.planned else "happened",
    )


def events(clause: Clause) -> list[Claim]:
    if clause.negated or clause.unreal or clause.used_to:
        return []
    time = when(clause)
    rules = (_deed, _beginning, _occasion) if clause.personal else (_occasion, _happening)
    return next((claims for rule in rules if (claims := list(rule(clause, time)))), [])


def _deed(clause: Clause, time: When) -> Iterator[Claim]:
    verb, word = clause.verb, clause.lemma
    action = child(verb, "xcomp")
    done = clause.tense == "past" or (clause.perfect and not clause.progressive)
    if not (done or time.planned) or has_child(verb, "always", "ever") or (verb.dep_ == "relcl" and not time.span):
        return
    if word == "do" and not child(verb, "dobj"):
        return  # "like I did in Bali"
    if clause.perfect and (word in ("have", "live", "work", "own", "know")):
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
    occasion = any(lemma(token) in FACTS.occasions for token in phrase.tokens if token.pos_ in NOUNS)
    outing = any(
        lemma(t) in FACTS.life_events
        for t in (main, action, child(main, "xcomp"))
        if t is not None and not child(t, "dobj")
    )
    outing = outing and (lemma(main) not in ("pass", "move", "run", "lay") or has_child(main, "away", "house", "off"))
    if (
        time.span
        and time.planned
        and clause.tense == "present"
        and not clause.auxiliaries
        and word not in FACTS.scheduled | FACTS.wishes
    ):
        return  # "I fly kites in the autumn" is a habit
    if time.span:
        somewhere = lemma(main) == "be" and any(t.dep_ == "prep" for t in phrase.tokens)
        if lemma(main) in FACTS.stative - FACTS.dated_deeds and not (somewhere and phrase.concrete):
            return
        measured = any(token.like_num for token in phrase.tokens) and lemma(main) in FACTS.habit_verbs
        if not (phrase.concrete or outing or occasion or measured or lemma(main) == "move"):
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
    lasting = next(
        (t for t in verb.subtree if t.lower_ == "for" and _DURATION.match(t.sent[t.i - t.sent.start :].text)), None
    )
    if not clause.perfect or lasting is None or now is None or time.span:
        return
    length = _DURATION.match(lasting.sent[lasting.i - lasting.sent.start :].text)
    began = dates.find(f"{length[1]} ago", now) if length else []
    phrase = predicate(clause, reach=True)
    if not began or clause.lemma in FACTS.stative - {"be", "know"}:
        return
    if phrase and (phrase.concrete or clause.progressive):
        yield _event(clause, f"{phrase.text} as of {now:%B %Y}", When(began[0], False), 0.5, phrase)
    elif clause.by_speaker and len(_DURATION.findall(verb.sent.text)) == 1:
        yield _event(clause, quoted(verb.sent), When(began[0], False), 0.3, Phrase(clause.reading))


def _occasion(clause: Clause, time: When) -> Iterator[Claim]:
    """A dated occasion that is a noun: "my exam is on Friday", "about my trip to Rome last week"."""
    if time.span is None or time.token is None or clause.lemma in FACTS.wishes - {"want"}:
        return
    for noun in sorted(clause.verb.subtree, key=lambda token: abs(token.i - (time.token or token).i)):
        if noun.pos_ not in NOUNS or noun.dep_ == "compound" or lemma(noun) not in FACTS.occasions:
            continue
        if clause.perfect or (abs(noun.i - time.token.i) > 6 and noun != clause.subject) or noun.head.lower_ == "for":
            continue  # the date is something else's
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
            planned = bool(now and span.end > now and clause.tense != "past")
            text = f"has {phrase.text} coming up" if planned else f"had {phrase.text}"
            claim = _event(clause, text, When(span, planned), 0.7, phrase)
            yield replace(claim, subject=None)
            return


def _happening(clause: Clause, time: When) -> Iterator[Claim]:
    """What befell the speaker, or something of theirs: "my laptop died yesterday"."""
    noun = clause.subject
    if time.span and clause.tense == "past" and word_at(clause.verb, 1) in ("me", "us") and is_concrete(noun):
        asides = children(clause.verb, "conj", "cc", "advcl", "ccomp")
        asides += [token for token in clause.verb.lefts if token.i < noun.i]
        said = noun_phrase(clause.reading, clause.verb, without=asides)
        if said and clause.lemma not in FACTS.stative:
            yield _event(clause, f"said that {said.text}", time, 0.7, said)
    elif time.span and is_mine(noun) and (clause.tense == "past" or time.planned) and clause.lemma != "be":
        thing = noun_phrase(clause.reading, noun, without=children(noun, "poss"))
        if thing and (phrase := predicate(clause)) and (thing.concrete or phrase.concrete):
            yield _event(clause, f"'s {thing.text} {phrase.text}", time, 0.75, phrase)


def quoted(sentence: Span) -> str:
    return f'said "{sentence.text.strip().rstrip(" -–,;")}"'
