"""Goals, habits, present pursuits, and the general form for facts with no predicate of their own."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from hgmem.extract.clauses import Clause
from hgmem.extract.events import is_specific
from hgmem.extract.keys import habit_slot, key, stem
from hgmem.extract.lexicon import FACTS
from hgmem.extract.stating import ending
from hgmem.extract.timing import when
from hgmem.extract.tree import child, children, has_child, is_concrete, is_mine, lemma, object_of
from hgmem.extract.wording import Phrase, companions, noun_phrase, predicate
from hgmem.records import Claim


def general(clause: Clause) -> list[Claim]:
    if clause.verb.dep_ == "relcl" or clause.tense == "future":
        return []
    rules = (_goal, _habit, _pursuit, _other) if clause.personal else (_aim,)
    return next((claims for rule in rules if (claims := list(rule(clause)))), [])


def _fact(clause: Clause, name: str, phrase: Phrase, confidence: float, slot: str = "") -> Claim:
    rest = replace(phrase, tokens=[token for token in phrase.tokens if token.i > clause.verb.i])
    return clause.claim(
        "fact",
        phrase.text + companions(clause),
        confidence,
        about=clause.reading.about([*phrase.tokens, *phrase.referents]),
        predicate=name,
        value=rest.text.removeprefix("to ") or clause.lemma,
        slot=slot,
    )


def _goal(clause: Clause) -> Iterator[Claim]:
    verb, word = clause.verb, clause.lemma
    action = child(verb, "xcomp") or object_of(verb, "of", "about", "for")
    wished = word in FACTS.wishes and not clause.unreal and (clause.progressive or word not in ("try", "think", "save"))
    wished |= word in ("like", "love") and any(token.lower_ in ("would", "'d") for token in clause.auxiliaries)
    if not wished or action is None or clause.negated or clause.tense == "past":
        return
    if not clause.by_speaker and action.pos_ != "VERB":
        return
    if word == "think" and action.tag_ != "VBG":
        return
    deed = lemma(action)
    if (
        (deed in FACTS.stative and not (deed == "be" and child(action, "attr")))
        or deed in FACTS.errands
        or has_child(action, "sure")
    ):
        return
    objects = [action, *children(action, "dobj", "attr"), *(t for p in children(action, "prep") for t in p.children)]
    if (phrase := predicate(clause)) and any(is_concrete(token) and token in phrase.tokens for token in objects):
        lasting = deed in FACTS.ambitions or word in ("dream", "aim", "aspire", "save")
        if lasting or _is_notable(phrase):
            yield _fact(clause, "goal", phrase, 0.75 if lasting and word not in ("think", "consider") else 0.5)


def _is_notable(phrase: Phrase) -> bool:
    return is_specific(phrase) or any(
        lemma(token) in FACTS.occasions or (token.dep_ == "dobj" and lemma(token) in FACTS.belongings)
        for token in phrase.tokens
    )


def _aim(clause: Clause) -> Iterator[Claim]:
    """ "My goal is to run a marathon"."""
    noun, action = clause.subject, child(clause.verb, "xcomp")
    if clause.lemma != "be" or lemma(noun) not in FACTS.aims or not is_mine(noun) or action is None:
        return
    phrase = noun_phrase(clause.reading, action)
    if phrase and phrase.concrete and clause.tense == "present" and not clause.negated and not clause.unreal:
        about, value = clause.reading.about(phrase.tokens), phrase.text.removeprefix("to ")
        yield clause.claim(
            "fact", f"'s {lemma(noun)} is {phrase.text}", 0.85, predicate="goal", value=value, about=about
        )


def _habit(clause: Clause) -> Iterator[Claim]:
    verb = clause.verb
    stopped = clause.lemma in FACTS.stops or (clause.lemma == "give" and has_child(verb, "up"))
    if stopped and not clause.negated and not clause.progressive and not clause.unreal:
        action = child(verb, "xcomp", "dobj")
        bare = action is not None and action.pos_ == "NOUN" and not any(action.children) and is_concrete(action)
        if action is not None and bare and clause.lemma == "give" and not action.lower_.endswith("ing"):
            slot = f"habit:{stem('play')} {key([action])}"
            yield ending(clause, f"has given up {action.lower_}", slot, sure=0.7)
        if action is None or not action.lower_.endswith("ing") or lemma(action) in ("work", "eat"):
            return
        if phrase := noun_phrase(clause.reading, action, alone=True):
            slot, drug = habit_slot(action), child(action, "dobj")
            if lemma(action) == "take" and drug is not None and lemma(drug) in FACTS.medicines:
                slot = f"medicine:{key(phrase.tokens[1:])}"
            claim = replace(_fact(clause, "no_longer", phrase, 0.85, slot), value="", ends=True)
            if date := when(clause).span:
                claim = replace(claim, start_at=date.start, end_at=date.end)
            yield replace(claim, text=f"has stopped {phrase.text}")
        return
    modal = any(token.tag_ == "MD" for token in clause.auxiliaries)
    if (
        modal
        or clause.unreal
        or clause.progressive
        or clause.perfect
        or (clause.tense == "past" and not clause.used_to)
    ):
        return
    regular = any(
        token.lower_ in FACTS.frequencies for token in verb.subtree if token.head.pos_ != "VERB" or token.head == verb
    )
    regular = regular and not any(token.lower_ == "every" and token.head.lower_ == "way" for token in verb.subtree)
    if clause.lemma in FACTS.stative - {"stay"} or not (regular or clause.lemma in FACTS.habit_verbs):
        return
    phrase = predicate(clause)
    if phrase is None or not (
        phrase.concrete or (clause.lemma in FACTS.habit_verbs and not child(verb, "dobj", "prt"))
    ):
        return
    completed = child(verb, "dobj", "prep", "xcomp", "advcl", "prt", "acomp", "dative") is not None
    completed |= any(t.lower_.endswith("ing") or t.lower_ in ("home", "abroad") for t in verb.rights)
    if clause.lemma in FACTS.steering and not completed:
        return  # "we go every summer" does not say where
    if clause.lemma in ("practice", "practise", "play", "use", "manage", "lead", "grow") and not phrase.concrete:
        return
    slot = habit_slot(verb)
    if clause.used_to or clause.ended:
        claim = replace(_fact(clause, "no_longer", phrase, 0.8, slot), value="", ends=True)
        yield replace(claim, text=claim.text + " any more" * (clause.ended and not clause.no_longer))
    elif not clause.negated:
        claim = _fact(clause, "habit", phrase, 0.75, slot)
        yield replace(claim, value=" ".join(t.lower_ for t in children(verb, "dobj")) or clause.lemma)
    elif clause.lemma in ("smoke", "drink", "drive"):
        yield replace(_fact(clause, "habit", phrase, 0.8, slot), value="never")


def _pursuit(clause: Clause) -> Iterator[Claim]:
    """ "I'm learning Spanish", "I've been working on a novel"."""
    verb, word = clause.verb, clause.lemma
    if not clause.progressive or clause.tense != "present" or clause.negated or clause.unreal or not clause.auxiliaries:
        return
    if any(lemma(thing) == "job" for thing in children(verb, "dobj")):
        return  # "doing a good job"
    if word in FACTS.stative or word in FACTS.steering - {"learn", "take", "use", "do"} or word in FACTS.wishes:
        return
    objects = children(verb, "dobj", "acomp") or [t for p in children(verb, "prep") for t in children(p, "pobj")]
    if (phrase := predicate(clause)) and any(is_concrete(token) and token in phrase.tokens for token in objects):
        lasting = (clause.perfect or word in FACTS.pursuits) and not any(has_child(t, "this", "that") for t in objects)
        if lasting or _is_notable(phrase):
            yield _fact(clause, "activity", phrase, 0.7 if lasting else 0.5)


def _other(clause: Clause) -> Iterator[Claim]:
    verb = clause.verb
    if verb.tag_ not in ("VBP", "VBZ") or any(has_child(thing, "this", "that") for thing in verb.subtree):
        return
    if clause.subject.lower_ == "we":
        return  # often people at large, or a company's own copy
    if clause.tense != "present" or clause.unreal or clause.negated or clause.progressive or clause.perfect:
        return
    if (
        clause.auxiliaries and not child(verb, "auxpass")
    ) or clause.lemma in FACTS.stative | FACTS.steering | FACTS.wishes:
        return
    objects = children(verb, "dobj") or [t for p in children(verb, "prep") for t in children(p, "pobj")]
    if (phrase := predicate(clause)) and any(is_concrete(token) and token in phrase.tokens for token in objects):
        yield _fact(clause, "other", phrase, 0.6)
