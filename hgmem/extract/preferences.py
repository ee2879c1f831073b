"""Likes, dislikes, favourites and constraints."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from hgmem.extract.clauses import Clause
from hgmem.extract.lexicon import FACTS, TASTES
from hgmem.extract.targets import Target, targets
from hgmem.extract.tree import NOUNS, child, children, conjuncts, has_child, is_mine, is_plural, lemma, object_of, word_at
from hgmem.extract.wording import key, noun_phrase, predicate
from hgmem.records import Claim

if TYPE_CHECKING:
    from spacy.tokens import Token

_VERBS, _STATES, _FEELINGS = (TASTES.table(name) for name in ("verbs", "states", "feelings"))
_VERDICTS, _EFFECTS = TASTES.table("verdicts"), TASTES.table("effects")


def preferences(clause: Clause) -> list[Claim]:
    rules = (_favourite, _verdict, _effect)
    if clause.personal:
        rules = (_allergy, _verb, _state, _devotee, _feeling, _finding, _constraint, *rules)  # type: ignore[assignment]
    if clause.unreal and not (has_child(clause.verb, "rather") or (clause.lemma == "prefer" and not clause.negated)):
        return []
    return next((claims for rule in rules if (claims := list(rule(clause)))), [])


def _claim(clause: Clause, text: str, target: Target, score: float, confidence: float, kind: str = "taste") -> Claim:
    if any(token.lower_ in TASTES.intensifiers for token in clause.reading.doc[clause.subject.i : clause.verb.i + 4]):
        score *= 1.2
    return clause.claim(
        "preference",
        text,
        confidence - target.doubt,
        about=target.about,
        value=target.value,
        slot=f"taste:{target.key}",
        polarity="like" if score > 0 else "dislike",
        kind=kind,
        strength=round(min(abs(score), 1.0), 2),
        from_previous=target.from_previous,
    )


def _stated(clause: Clause, first: Token, score: float, confidence: float = 0.9, kind: str = "taste") -> Iterator[Claim]:
    """A claim for each item listed from `first`, in the speaker's own words."""
    frame = predicate(clause, without=[first, *(t for t in children(clause.verb, "prep") if t.lower_ == "due")])
    if frame is None:
        return
    found = list(targets(clause, first, liked=score > 0))
    if clause.tense == "past" and not clause.used_to:  # one good meal, or a childhood taste
        confidence -= 0.35
    frame.tokens = sorted([*frame.tokens, first], key=lambda token: token.i)
    for target in found:
        frame.replaced[first.i] = target.text
        if target.excepted:
            if score > 0:
                yield _claim(clause, f"does not like {target.text}", target, -0.5, confidence)
        elif clause.used_to:
            ended = _claim(clause, frame.text, target, score, confidence)
            yield replace(ended, layer="fact", predicate="no_longer", ends=True, polarity="", kind="", strength=0.0)
        else:
            yield _claim(clause, frame.text + " any more" * (clause.ended and not clause.no_longer), target, score, confidence, kind)
    if score > 0 and (exception := _exception(clause, first)) is not None:
        for target in targets(clause, exception, liked=False):
            yield _claim(clause, f"does not like {target.text}", target, -0.5, confidence - 0.15)


def _exception(clause: Clause, first: Token) -> Token | None:
    """The "country" of "I like all music except country"."""
    found = object_of(first, "except", "but") or object_of(clause.verb, "except")
    return found if found is not None and found.pos_ in NOUNS else None


def _signed(clause: Clause, score: float) -> float:
    """Not liking is disliking, but not hating says nothing; nor does "I've never loved it more"."""
    if not clause.negated:
        return score
    heightened = any(t.lower_ in ("more", "enough", "only", "always") for t in clause.verb.children)
    heightened |= word_at(clause.verb, -1) == "just" or word_at(clause.verb.right_edge, -1) in ("more", "enough")
    return 0.0 if score < 0 or heightened else -0.6


def _verb(clause: Clause) -> Iterator[Claim]:
    verb, word = clause.verb, clause.lemma
    first = child(verb, "dobj", "xcomp")
    if first is None and word in _VERBS:
        first = next((t for t in verb.rights if t.i == verb.i + 1 and t.pos_ in (*NOUNS, "VERB", "ADJ")), None)
    if child(verb, "auxpass") or clause.tense == "future":
        return
    if verb.dep_ == "relcl" and word in _VERBS and (first is None or first.i < verb.i):
        yield from _relative(clause)
    elif first is not None and word in _VERBS and (score := _signed(clause, _VERBS[word])):
        inner = child(first, "dobj", "xcomp") if lemma(first) in TASTES.avoids else None
        if first.dep_ == "xcomp" and (inner is not None or has_child(first, "not", "never") or word_at(verb, 1) == "not"):
            if score > 0:
                yield from _stated(clause, inner, -score) if inner is not None else _declined(clause, first)
        elif not (clause.progressive and clause.tense == "past"):
            yield from _stated(clause, first, score, 0.65 if clause.progressive else 0.9)
    elif first is not None and word in TASTES.endures and clause.negated:
        yield from _stated(clause, first, -0.9)
    elif first is not None and word == "resist" and clause.negated:
        yield from _stated(clause, first, 0.8)
    elif word == "care" and clause.negated and (first := object_of(verb, "for")) is not None:
        yield from _stated(clause, first, -0.5)
    elif word == "get" and clause.negated and first is not None and first.lower_ == "enough":
        if (first := object_of(first, "of")) is not None:
            yield from _stated(clause, first, 0.9)
    elif has_child(verb, "rather") or (has_child(verb, "best") and word in ("learn", "work", "study", "sleep")):
        yield from _whole(clause, -0.5 if clause.negated else 0.5, 0.65, "taste")


def _declined(clause: Clause, action: Token) -> Iterator[Claim]:
    """ "I prefer not to fly"."""
    for target in targets(clause, action, liked=False):
        verb = "would prefer" if clause.unreal else "prefers" if clause.by_speaker else clause.verb.lower_
        yield _claim(clause, f"{verb} not to {target.text.removeprefix('to ')}", target, -0.6, 0.85)


def _relative(clause: Clause) -> Iterator[Claim]:
    """ "... tacos, which I hate", "cheesecake is the food I love"."""
    noun = clause.verb.head
    score = _signed(clause, _VERBS[clause.lemma])
    if noun.dep_ == "attr":
        noun = child(noun.head, "nsubj") or noun
    elif not has_child(clause.verb, "which"):
        return  # "the films I like" does not say which
    if score and noun.pos_ in NOUNS and clause.tense == "present" and clause.by_speaker:
        phrase = noun_phrase(clause.reading, noun, without=[clause.verb], alone=True)
        if phrase and phrase.concrete:
            target = Target(phrase.text, phrase.text, key(phrase.tokens), clause.reading.about(phrase.tokens))
            yield _claim(clause, f"{'likes' if score > 0 else 'dislikes'} {target.text}", target, score, 0.7)


def _whole(clause: Clause, score: float, confidence: float, kind: str) -> Iterator[Claim]:
    """A claim whose target is all that follows the verb."""
    phrase = predicate(clause)
    if phrase and phrase.concrete:
        rest = replace(phrase, tokens=[t for t in phrase.tokens if t.i > clause.verb.i and t.lower_ not in ("only", "best")])
        if rest.text:
            target = Target(phrase.text, rest.text, key(rest.tokens), clause.reading.about(phrase.tokens))
            yield _claim(clause, phrase.text, target, score, confidence, kind)


def _state(clause: Clause) -> Iterator[Claim]:
    """ "I'm into jazz", "I'm afraid of heights"."""
    verb = clause.verb
    if clause.lemma in ("be", "get") and (first := object_of(verb, "into")) is not None:
        if clause.lemma == "be" or clause.progressive:
            yield from _stated(clause, first, _signed(clause, 0.7), 0.8)
        return
    states = [verb, *children(verb, "acomp", "attr"), object_of(verb, "in")]
    for state in states if clause.lemma in ("be", "get", "feel", "become", "fall") or child(verb, "auxpass") else ():
        for preposition in children(state, "prep", "agent") + children(verb, "prep") if state is not None else ():
            score = _STATES.get(f"{state.lower_} {preposition.lower_}".replace(" ", "_")) if state is not None else 0
            first = child(preposition, "pobj", "pcomp")
            if score and first is not None and (score := _signed(clause, score)):
                passing = state is not None and state.lower_ in ("interested", "tired", "comfortable") and not clause.negated
                yield from _stated(clause, first, score, 0.55 if passing else 0.85)
                return


def _devotee(clause: Clause) -> Iterator[Claim]:
    """ "I'm a fan of jazz", "I'm not a morning person"."""
    noun = child(clause.verb, "attr")
    if clause.lemma != "be" or noun is None or lemma(noun) not in TASTES.devotees:
        return
    score = _signed(clause, 0.8)
    inner = object_of(noun, "of")
    if inner is not None and lemma(inner) in TASTES.devotees:  # "more of a fan of"
        noun, inner = inner, object_of(inner, "of")
    if inner is not None and lemma(noun) != "person":
        yield from _stated(clause, inner, score)
    elif (words := [t for t in noun.subtree if t.dep_ == "compound" and t.i < noun.i]) and (phrase := predicate(clause)):
        value = " ".join(token.text for token in words)
        if clause.tense == "present":
            yield _claim(clause, phrase.text, Target(value, value, key(words), clause.reading.about(words)), score, 0.85)


def _feeling(clause: Clause) -> Iterator[Claim]:
    """ "I have a strong aversion to seafood"."""
    noun = child(clause.verb, "dobj")
    if clause.lemma not in ("have", "develop") or noun is None or lemma(noun) not in _FEELINGS:
        return
    prepositions = ("for", "to", "of", "in", "towards", "toward", "against")
    first = object_of(noun, *prepositions) or object_of(clause.verb, *prepositions) or child(noun, "acl", "relcl")
    score = _FEELINGS[lemma(noun)]
    if clause.negated or has_child(noun, "no", "zero", "little"):
        score = -0.5 if score > 0 and lemma(noun) != "preference" else 0
    if first is not None and score and (lemma(noun) != "spot" or has_child(noun, "soft")):
        yield from _stated(clause, first, score, 1.0 if clause.tense == "past" else 0.9)


def _finding(clause: Clause) -> Iterator[Claim]:
    """ "I find opera boring"."""
    if clause.lemma != "find" or clause.negated or clause.tense != "present":
        return
    for part in children(clause.verb, "ccomp", "oprd", "acomp", "xcomp"):
        verdict = next((t for t in conjuncts(child(part, "acomp") or part) if t.lower_ in _VERDICTS), None)
        score = _VERDICTS[verdict.lower_] if verdict is not None else -0.5 if has_child(part, "too") else 0
        first = child(part, "nsubj") or child(clause.verb, "dobj")
        if first is not None and first.lower_ == "it":
            first = child(part, "xcomp", "advcl")
        if score and first is not None and first.pos_ != "PRON" and not child(part, "neg") and (phrase := predicate(clause)):
            for target in list(targets(clause, first, liked=score > 0))[:1]:
                yield _claim(clause, phrase.text, target, score, 0.7)


def _allergy(clause: Clause) -> Iterator[Claim]:
    if clause.lemma not in ("be", "have", "develop", "become", "suffer"):
        return
    parts = [item for part in children(clause.verb, "acomp", "attr", "dobj") for item in conjuncts(part)]
    for word in (part for part in parts if lemma(part) in TASTES.allergies | TASTES.allergic):
        first = object_of(word, "to") or object_of(clause.verb, "to")
        found = list(targets(clause, first, liked=False)) if first is not None else _named_before(clause, word)
        be = "is" if clause.by_speaker or not is_plural(clause.subject) else "are"
        state = {"al": "allergic", "in": "intolerant", "se": "sensitive"}[word.lower_[:2]]
        severely = "severely " if any(t.lower_.startswith(("severe", "deadly", "deathly")) for t in word.lefts) else ""
        for target in found:
            claim = _claim(clause, f"{be} {severely}{state} to {target.text}", target, -1.0, 0.95, "constraint")
            claim = replace(claim, slot=f"allergy:{target.key}")
            if clause.negated or clause.used_to or has_child(word, "no"):
                gone = "no longer" if clause.ended or clause.used_to else "not"
                claim = replace(claim, layer="fact", predicate="no_longer", ends=True, polarity="", kind="", strength=0)
                yield replace(claim, text=f"{be} {gone} {state} to {target.text}")
            else:
                yield claim


def _named_before(clause: Clause, noun: Token) -> list[Target]:
    """The two allergens of "a severe peanut and tree nut allergy"."""
    groups: list[list[Token]] = [[]]
    for token in clause.reading.doc[clause.verb.i + 1 : noun.i]:
        if token.pos_ == "CCONJ" or token.text == ",":
            groups.append([])
        elif (token.pos_ in NOUNS or token.i + 1 == noun.i) and token.is_alpha and token.pos_ not in ("DET", "ADV"):
            if token.lower_ not in ("severe", "bad", "mild", "seasonal", "horrible", "terrible", "food", "any", "no"):
                groups[-1].append(token)
    names = [(" ".join(token.lower_ for token in group), group) for group in groups if group]
    return [Target(name, name, key(group), clause.reading.about(group)) for name, group in names]


def _constraint(clause: Clause) -> Iterator[Claim]:
    verb, word = clause.verb, clause.lemma
    first = child(verb, "dobj", "xcomp")
    if word in ("try", "tend", "need", "have") and first is not None and not clause.negated:
        inner = child(first, "dobj", "xcomp") if lemma(first) in TASTES.avoids else None
        if inner is not None and clause.tense == "present":
            yield from _stated(clause, inner, -0.7, 0.8, "constraint")
            return
    stopped = first if word in FACTS.stops else first if word == "give" and has_child(verb, "up") else None
    if stopped is not None and lemma(stopped) in ("eat", "drink") and not clause.negated and clause.tense != "future":
        for target in targets(clause, stopped, liked=False) if child(stopped, "dobj") else ():
            yield _claim(clause, f"has stopped {target.text}", target, -0.7, 0.85, "constraint")
    if clause.tense == "past" or (clause.perfect and not clause.progressive):
        return
    if word in TASTES.avoids and first is not None and not clause.negated:
        if lemma(first) != "give":
            yield from _stated(clause, first, -0.8, 0.85, "constraint")
    elif word in TASTES.consumes and not clause.progressive:
        first = child(verb, "dobj") or object_of(verb, "to", "at", "in")
        only = has_child(verb, "only", "exclusively") or (first is not None and word_at(first.left_edge, 0) == "only")
        if clause.negated and not only and first is not None:
            firm = word in ("eat", "drink", "consume", "wear") or has_child(verb, "never")
            if not any(token.lower_ in ("enough", "much", "many", "often") for token in verb.subtree):
                yield from _stated(clause, first, -0.7, 0.85 if firm else 0.55, "constraint")
        elif only and not clause.negated and not (first is not None and child(first, "nummod")):
            yield from _whole(clause, 0.9, 0.85, "constraint")
    elif word in ("need", "require") and first is not None and first.pos_ == "NOUN" and not clause.negated:
        if (child(first, "relcl") or object_of(first, "with", "without")) and lemma(first) != "help":
            yield from _stated(clause, first, 0.7, 0.55, "constraint")
    elif word == "want" and clause.negated and first is not None and clause.by_speaker:
        yield from _stated(clause, first, -0.5, 0.5) if lemma(first) not in FACTS.stative | FACTS.steering else ()


def _favourite_noun(token: Token) -> Token | None:
    """The "colour" of "my favourite colour", or of "one of my favourite colours"."""
    noun = object_of(token, "of") if token.lower_ in ("one", "some") else token
    if noun is None or not child(noun, "poss"):
        return None
    words = [noun, *(t for t in noun.doc[noun.left_edge.i : noun.i])]
    return noun if lemma(noun) in TASTES.pastimes or any(lemma(t) in TASTES.favourites for t in words) else None


def _favourite(clause: Clause) -> Iterator[Claim]:
    verb, reading = clause.verb, clause.reading
    if clause.lemma == "have" and (inner := child(verb, "xcomp")) is not None:  # "has to be"
        verb = inner
    other = child(verb, "attr", "acomp", "xcomp", "dobj") or next((t for t in verb.rights if t.pos_ in (*NOUNS, "VERB")), None)
    if lemma(verb) not in ("be", "include") or other is None or clause.tense != "present":
        return
    for label, first in ((clause.subject, other), (other, clause.subject)):
        noun = _favourite_noun(label)
        if noun is None:
            continue
        owner = children(noun, "poss")[0]
        who = None if is_mine(noun) else reading.mentions.at.get(owner.i)
        if not is_mine(noun) and (who is None or who.kind not in ("person", "pet")):
            continue
        named = noun_phrase(reading, noun, without=[owner, *children(noun, "relcl", "acl", "appos")], alone=True)
        if named is None:
            continue
        least = word_at(owner, 1) == "least"
        category = [t for t in named.tokens if lemma(t) not in TASTES.favourites and t.pos_ in NOUNS]
        category = [t for t in category if lemma(t) not in ("kind", "type", "time")]
        if category and lemma(category[0]) in ("part", "memory", "moment"):
            continue
        found = list(targets(clause, first, liked=False))
        several = label.i != noun.i or is_plural(noun) or len(found) > 1 or has_child(noun, "other", "second")
        for target in found:
            if clause.negated:
                text = f"does not count {target.text} as a favourite"
            elif not category:
                text = f"{'dislikes' if least else 'loves'} {target.text}"
            elif several:
                text = f"counts {target.text} among their {named.text}"
            else:
                text = f"'s {named.text} is {target.text}"
            if clause.negated and least:
                continue
            claim = replace(_claim(clause, text, target, -0.7 if least or clause.negated else 1.0, 0.9), subject=who)
            if category and not (several or clause.negated or lemma(noun) in TASTES.pastimes):
                slot = f"{'least ' * least}favourite:{key(category).replace('colour', 'color')}"
                claim = replace(claim, slot=slot)
            yield claim
        return


def _is_generic(subject: Token) -> bool:
    """ "Opera is boring" is about opera; "the opera is boring" is about tonight."""
    plain = subject.pos_ == "NOUN" or (subject.tag_ == "VBG" and len(list(subject.subtree)) <= 3)
    return plain and not child(subject, "det", "poss", "nummod", "prep", "relcl")


def _verdict(clause: Clause) -> Iterator[Claim]:
    """ "Cilantro is disgusting", "opera isn't my thing"."""
    verdict = child(clause.verb, "acomp", "attr")
    if clause.lemma != "be" or verdict is None or clause.tense != "present" or clause.personal:
        return
    if is_mine(verdict) and lemma(verdict) in ("thing", "cup", "jam"):
        score, confidence = (-0.5 if clause.negated else 0.7), 0.8
    elif verdict.lower_ in _VERDICTS and _is_generic(clause.subject) and not clause.negated:
        score = _VERDICTS[verdict.lower_]
        confidence = 0.6 if abs(score) >= 0.7 else 0.5
        if child(verdict, "prep", "xcomp") or child(clause.verb, "prep", "xcomp", "advcl") or abs(score) < 0.5:
            return
        if score > 0 and clause.reading.among_people and confidence < 0.6:
            return  # most often politeness
    else:
        return
    for target in targets(clause, clause.subject, liked=score > 0):
        said = f"{'likes' if score > 0 else 'does not like'} {target.text}"
        if verdict.pos_ == "ADJ":
            said = f"finds {target.text} {'the ' * (verdict.tag_ == 'JJS')}{verdict.lower_}"
        if not target.doubt or is_mine(verdict):
            yield _claim(clause, said, target, score, confidence)


def _effect(clause: Clause) -> Iterator[Claim]:
    """ "Spiders scare me", "clutter drives me nuts"."""
    verb = clause.verb
    if word_at(verb, 1) != "me" or clause.negated or clause.tense != "present" or clause.subject.pos_ == "PRON":
        return
    score = _EFFECTS.get(word_at(verb, 2) if clause.lemma in ("drive", "make") else clause.lemma)
    if score and not clause.progressive and not clause.personal:
        for target in targets(clause, clause.subject, liked=score > 0):
            yield _claim(clause, f"{'likes' if score > 0 else 'dislikes'} {target.text}", target, score, 0.7)
