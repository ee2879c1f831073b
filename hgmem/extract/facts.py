"""Facts about home and identity, and the order in which the rules for facts are tried."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from hgmem.extract.career import end_of_study, study, work
from hgmem.extract.clauses import Clause
from hgmem.extract.having import having
from hgmem.extract.keys import key
from hgmem.extract.lexicon import ENTITIES, FACTS
from hgmem.extract.mentions import is_place
from hgmem.extract.stance import preference
from hgmem.extract.stating import bare, ending, fact, has_happened, is_named, is_reminiscence, objects, short
from hgmem.extract.targets import Target
from hgmem.extract.ties import partings
from hgmem.extract.timing import when
from hgmem.extract.tree import (
    NOUNS,
    child,
    children,
    conjuncts,
    has_child,
    is_mine,
    lemma,
    object_of,
    word_at,
)
from hgmem.extract.wording import Phrase, gerund, noun_phrase, predicate
from hgmem.records import Claim

if TYPE_CHECKING:
    from spacy.tokens import Token

_REGIONS = ENTITIES.regions | ENTITIES.capitalised_regions
_RULED_OUT = (
    (FACTS.meats, "vegetarian, vegan or pescatarian"),
    (FACTS.seafood, "vegetarian or vegan"),
    (FACTS.animal_products, "vegan"),
)


def facts(clause: Clause) -> list[Claim]:
    if clause.unreal or clause.tense == "future":
        return []
    if not clause.personal:
        return [*_birthday(clause), *_attribute(clause), *_alias(clause), *partings(clause)]
    if when(clause).planned:
        return []
    rules = (_home, work, study, end_of_study, _being, having, partings, _diet, _lapse, _language, _alias)
    return [claim for rule in rules for claim in rule(clause)]


def _home(clause: Clause) -> Iterator[Claim]:
    verb, word = clause.verb, clause.lemma
    moved = word in ("move", "relocate", "emigrate") and not child(verb, "dobj") and not clause.progressive
    moved = (
        moved
        and (clause.tense == "past" or clause.perfect)
        and not any(t.lower_ == "on" for t in children(verb, "prt"))
    )
    if moved or word in ("live", "reside", "settle") or verb.lower_ in ("based", "located"):
        for noun in objects(
            verb, *(("to", "into") if moved else ("in", "near", "outside", "on", *["of"] * (word == "base")))
        ):
            if (place := short(clause, noun)) is None:
                continue
            rest = f"{noun.head.lower_ if noun.head.lower_ in ('near', 'outside', 'on') else 'in'} {place.text}"
            if is_named(clause, noun):
                slot = _home_slot(place)
                yield from fact(clause, "lives_in", "live", rest, place, slot, change=moved or word == "settle")
                if moved and slot == "region":  # a new country does end the old town
                    for claim in fact(clause, "", "live", "in their former town", place, "home", change=-1, sure=0.5):
                        yield replace(claim, value="", about=())
                return
            if lemma(noun) in FACTS.homes:
                yield from fact(clause, "lives_in", "live", rest, place, "dwelling", change=moved, sure=0.75)
    words = f"{word_at(verb, 1)} {word_at(verb, 2)}"
    former = next(iter(objects(verb, "of", "from")), None) if moved and words in ("out of", "away from") else None
    if word == "leave" and has_happened(clause) and "for good" in verb.sent.text:
        former = next((noun for noun in children(verb, "dobj") if is_place(noun.text)), None)
    if is_named(clause, former) and (place := short(clause, former)):
        yield from fact(clause, "", "live", f"in {place.text}", place, _home_slot(place), change=-1, sure=0.75)
    if word == "live" and has_child(verb, "alone"):
        yield from fact(clause, "other", "live", "alone", Phrase(clause.reading, children(verb, "advmod")), "household")
    origin = object_of(verb, "from") if word in ("be", "come") and clause.tense == "present" else None
    if is_named(clause, origin) and not clause.progressive and (place := short(clause, origin)):
        yield from fact(clause, "comes_from", "be", f"from {place.text}", place)
    origin = object_of(verb, "in") if verb.lower_ in ("born", "raised", "grew") and not clause.negated else None
    if is_named(clause, origin) and (place := short(clause, origin)):
        text = f"{'grew up' if word == 'grow' else 'was ' + verb.lower_} in {place.text}"
        about = clause.reading.about(place.tokens)
        yield clause.claim("fact", text, 0.9, predicate="comes_from", value=bare(place), about=about)


def _home_slot(place: Phrase) -> str:
    return "region" if bare(place).lower() in _REGIONS else "home"


def _being(clause: Clause) -> Iterator[Claim]:
    """ "I'm Ana", "I'm 34", "I'm married", "I'm a vegan"."""
    verb, word, reading = clause.verb, clause.lemma, clause.reading
    if verb.lower_ in FACTS.statuses | {"retired"} and child(verb, "auxpass"):
        parts, change = [verb], int(has_child(verb, "got"))
    elif word in ("be", "become", "turn", "go"):
        parts = [
            item for part in children(verb, "attr", "acomp", "npadvmod", "dobj", "advmod") for item in conjuncts(part)
        ]
        change = int(word != "be" and (clause.tense == "past" or clause.perfect))
    else:
        return
    for part in parts:
        alone = Phrase(reading, [part])
        phrase = short(clause, part, "of", "with") if part.i != verb.i else alone
        if phrase is None or child(part, "nsubj"):
            continue
        old = next((t for t in children(part, "amod") if t.lower_ == "old" and t.left_edge.is_digit), None)
        if old is not None and not clause.negated:  # "a 45-year-old electrician"
            yield from fact(clause, "age", "be", f"{old.left_edge} years old", Phrase(reading, [old.left_edge]), "age")
        if diet := [t for t in (part, *children(part, "compound", "amod")) if lemma(t) in FACTS.diets]:
            slot = "diet" if lemma(diet[0]).endswith(("an", "ian")) else f"diet:{lemma(diet[0])}"
            yield from fact(clause, "diet", "be", lemma(diet[0]), Phrase(reading, diet[:1]), slot, change=change)
        elif word == "go":
            continue
        elif (age := _age(part)) is not None and not clause.negated and (len(age) > 1 or not clause.by_speaker):
            yield from fact(clause, "age", "be", f"{age.text} years old", Phrase(reading, [age]), "age", change=change)
        elif part.lower_ in FACTS.statuses:
            partner = short(clause, object_of(part, "to"))
            rest = part.lower_ + (f" to {partner.text}" if partner else "")
            yield from fact(clause, "marital_status", "be", rest, alone, "marital status", change=change)
        elif part.lower_ in FACTS.conditions - FACTS.qualified_conditions and word == "be":
            yield from fact(clause, "health", "be", phrase.text, alone, f"health:{key([part])}")
        elif lemma(part) in FACTS.identities or part.lower_ in FACTS.identities:
            if not has_child(part, "the") and not child(part, "poss"):
                yield from fact(
                    clause, "is", "be", phrase.text, phrase, f"is:{key(phrase.tokens)}", change=change, sure=0.8
                )
        elif clause.subject.lower_ == "i" and word == "be" and part.i == verb.i + 1 and _is_given_name(clause, part):
            yield from _name(clause, part)


def _is_given_name(clause: Clause, token: Token) -> bool:
    mention = clause.reading.mentions.at.get(token.i)
    if mention is None or not is_named(clause, token) or token.lower_ in FACTS.languages or token.is_upper:
        return False
    return token.pos_ != "ADJ" and mention.kind != "place" and (token.is_title or mention.kind == "person")


def _name(clause: Clause, token: Token) -> Iterator[Claim]:
    span = clause.reading.mentions.name_at(token)
    name = span.text if span is not None else token.text
    name = name.title() if name.islower() else name
    if clause.tense == "present" and not clause.negated:
        yield clause.claim("fact", f"is called {name}", 0.95, predicate="name", value=name, slot="name", subject=None)


def _alias(clause: Clause) -> Iterator[Claim]:
    """ "I go by Sam", "everyone calls me Jo"."""
    verb = clause.verb
    goes_by = clause.by_speaker and (clause.lemma, word_at(verb, 1)) == ("go", "by")
    called = (clause.lemma, word_at(verb, 1)) == ("call", "me") and clause.subject.lower_ in FACTS.callers
    if (goes_by or called) and word_at(verb, 2) and _is_given_name(clause, verb.nbor(2)):
        yield from _name(clause, verb.nbor(2))


def _age(part: Token) -> Token | None:
    if part.lower_ == "old" and word_at(part, -1) == "years" and part.nbor(-2).like_num:
        return part.nbor(-2)
    plain = part.is_digit and len(part) <= 2 and not child(part, "prep", "quantmod", "det")
    after = part.nbor() if word_at(part, 1) else None
    ends = after is None or after.text in ".,!" or after.lower_ in ("and", "now", "last", "this", "today", "yesterday")
    return part if plain and ends else None


def _diet(clause: Clause) -> Iterator[Claim]:
    noun = child(clause.verb, "dobj") or object_of(clause.verb, "on", "to")
    if (
        noun is None
        or noun.lower_ != "diet"
        or clause.lemma not in ("follow", "be", "eat", "keep", "switch", "maintain", "adhere", "stick")
    ):
        return
    if (diet := short(clause, noun)) and child(noun, "amod", "compound", "nmod"):
        named = [token for token in diet.tokens if token.lower_ in FACTS.diets and token.lower_.endswith("an")]
        value = Phrase(clause.reading, named[:1]) if named else diet
        slot = "diet" if named else f"diet:{key(diet.tokens)}"
        yield from fact(clause, "diet", "follow", diet.text, value, slot, change=clause.verb.lower_ == "switched")


def _lapse(clause: Clause) -> Iterator[Claim]:
    """ "I started eating meat again" ends a diet and an abstention, and "I smoke again" ends having stopped."""
    verb = clause.verb
    resumed = clause.lemma in ("start", "begin", "resume") and has_happened(clause) and not is_reminiscence(clause)
    action = child(verb, "xcomp", "dobj") if resumed else verb
    if clause.lemma in ("go", "be") and word_at(verb, 1) == "back" and word_at(verb, 2) == "to" and word_at(verb, 3):
        action, resumed = verb.nbor(3), not clause.negated
    if action is None or clause.negated or not (resumed or (clause.tense == "present" and not clause.perfect)):
        return
    if any(token.tag_ == "MD" for token in clause.auxiliaries) or not (resumed or has_child(verb, "again", "now")):
        return
    if clause.progressive and not has_child(verb, "again"):
        return  # "I'm eating fish now" is one meal
    thing = child(action, "dobj")
    if lemma(action) in ("eat", "drink") and thing is not None and not child(thing, "det", "poss"):
        if has_child(thing, "less", "fewer") or has_child(action, "less"):
            return
        food = short(clause, thing)
        if food and resumed:
            text = f"has started {gerund(lemma(action))} {food.text}"
            target = Target(food.text, food.text, key(food.tokens), clause.reading.about(food.tokens))
            yield preference(clause, text, target, 0.3, 0.7)
        if any(t.lower_ not in ("red", "some", "more") for t in children(thing, "amod", "compound", "nmod")):
            return  # "fake meat"
        for foods, diets in _RULED_OUT:
            if thing.lower_ in foods:
                yield ending(clause, f"is not {diets}", "diet", diets)
    elif resumed and action.lower_ in ("smoking", "drinking", "vaping") and word_at(action, 1) == "again":
        slot, text = f"habit:{key([action])}", f"has started {action.lower_} again"
        yield clause.claim("fact", text, 0.75, predicate="habit", value=action.lower_, slot=slot)


def _language(clause: Clause) -> Iterator[Claim]:
    if (clause.lemma == "speak" and not clause.progressive) or has_child(clause.verb, "fluent"):
        for token in clause.reading.doc[clause.verb.i : clause.verb.right_edge.i + 1]:
            if (
                token.lower_ in FACTS.languages
                and next(t for t in token.ancestors if t.pos_ in ("VERB", "AUX")) == clause.verb
            ):
                value = Phrase(clause.reading, [token], {token.i: token.text.title()})
                yield from fact(clause, "speaks", "speak", value.text, value, f"speaks:{token.lower_}")


def _birthday(clause: Clause) -> Iterator[Claim]:
    noun, owner = clause.subject, child(clause.subject, "poss")
    if noun.lower_ != "birthday" or owner is None or clause.lemma != "be" or clause.negated:
        return
    who, date = clause.reading.mentions.at.get(owner.i), when(clause).span
    if (who or is_mine(noun)) and date and date.start.date() == date.end.date():
        day = f"{date.start.day} {date.start:%B}"
        text = f"'s birthday is on {day}"
        yield clause.claim("fact", text, 0.9, subject=who, predicate="birthday", value=day, slot="birthday")


def _attribute(clause: Clause) -> Iterator[Claim]:
    """ "My name is Ana", "my birthday is on 3 May", "my car is a Fiat"."""
    noun, verb = clause.subject, clause.verb
    if clause.lemma != "be" or not is_mine(noun) or clause.tense != "present" or clause.negated:
        return
    town = object_of(verb, "in") if lemma(noun) in ("home", "house", "flat", "apartment") else None
    if is_named(clause, town) and (place := short(clause, town)):
        yield from fact(clause, "lives_in", "live", f"in {place.text}", place, _home_slot(place), sure=0.8)
    value = child(verb, "attr", "acomp")
    if lemma(noun) in ("language", "tongue") and value is not None and value.lower_ in FACTS.languages:
        spoken = Phrase(clause.reading, [value], {value.i: value.text.title()})
        if has_child(noun, "native", "first", "mother", "second"):
            yield from fact(clause, "speaks", "speak", spoken.text, spoken, f"speaks:{value.lower_}")
    elif noun.lower_ == "name" and not child(noun, "compound") and not has_child(noun, "last", "middle", "maiden"):
        if word_at(verb, 1).isalpha() and verb.nbor().pos_ in (*NOUNS, "ADJ", "X", "VERB") and not verb.nbor().is_stop:
            yield from _name(clause, verb.nbor())
    elif value is not None and lemma(noun) in FACTS.attributes and (phrase := predicate(clause)):
        label, said = short(clause, noun), noun_phrase(clause.reading, value)
        if label and said and (value.pos_ in (*NOUNS, "NUM") or "@" in value.text):
            about = clause.reading.about(phrase.tokens)
            text, slot = f"'s {bare(label)} {phrase.text}", f"attribute:{bare(label).lower()}"
            yield clause.claim("fact", text, 0.8, predicate="other", value=bare(said), slot=slot, about=about)
