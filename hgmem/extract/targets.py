"""What a preference is for: each thing in a list, with pronouns resolved and small talk left out."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import takewhile
from typing import TYPE_CHECKING

from hgmem.extract.clauses import Clause
from hgmem.extract.keys import key
from hgmem.extract.lexicon import ENTITIES, FACTS, TASTES
from hgmem.extract.reading import Reading
from hgmem.extract.tree import VERBS, child, children, conjuncts, has_child, lemma, object_of, word_at
from hgmem.extract.wording import Phrase, noun_phrase
from hgmem.records import Mention

if TYPE_CHECKING:
    from spacy.tokens import Token

_PRONOUNS = ("it", "them", "those", "these", "that", "they", "this")
_OF_THE_LISTENER = ("you", "your", "yours", "yourself")


@dataclass(frozen=True)
class Target:
    """One thing that is liked or disliked."""

    text: str
    """As the claim words it: "eating sushi"."""
    value: str
    """The thing itself: "sushi"."""
    key: str
    about: tuple[Mention, ...]
    doubt: float = 0.0
    """Taken off the claim's confidence."""
    from_previous: bool = False
    excepted: bool = False
    """The "not dogs" of "I like cats but not dogs"."""


def targets(clause: Clause, first: Token, *, liked: bool = True) -> Iterator[Target]:
    """One target for `first` and for each item listed after it."""
    reading = clause.reading
    if first.lower_ in ("any", "all") and word_at(first, 1) == "of" and word_at(first, 2) == "them":
        first = first.nbor(2)
    if first.lower_ in _PRONOUNS or (first.lower_ == "stuff" and word_at(first, -1) == "that"):
        yield from _meant_by(reading, first)
        return
    if lemma(first) in ("color", "colour") and has_child(first, "that", "this"):
        colours = [token for token in reading.doc[max(first.i - 20, 0) : first.i] if token.lower_ in TASTES.colours]
        yield from (Target(one.lower_, one.lower_, key([one]), reading.about([one]), 0.15) for one in colours[-1:])
        return
    if has_child(first, "his", "her") and clause.who is None and reading.person_before(first) is None:
        return
    if first.text == reading.addressee:
        return
    items = conjuncts(first)
    whole = is_pair(first)
    named = reading.mentions.name_at(first)
    whole |= named is not None and len(items) > 1 and items[1] in named
    if first.head.i == clause.verb.i:  # the parser often hangs "... and fishing" on the main verb
        strays = [
            v for v in conjuncts(clause.verb)[1:] if v.tag_ in ("VBG", "NN", "NNS") and not child(v, "nsubj", "aux")
        ]
        items += strays
    for item in items[:1] if whole else items:
        own_clause = item.i != first.i and item.pos_ in VERBS and (child(item, "nsubj") or item.tag_ in ("VBP", "VBZ"))
        own_clause = own_clause or (item.i != first.i and word_at(item.left_edge, -1) == "but")
        own_clause = own_clause or item.tag_ == "WDT"
        if own_clause or (liked and (_is_remark(clause, item) or (_is_remark(clause, first) and item.pos_ == "NOUN"))):
            continue
        if target := _target(reading, item, alone=not whole):
            yield target


def is_pair(first: Token) -> bool:
    return f"{first.lower_} {word_at(first, 1)} {word_at(first, 2)}" in TASTES.pairs


def _meant_by(reading: Reading, pronoun: Token) -> Iterator[Target]:
    if pronoun.lower_ == "stuff":
        pronoun = pronoun.nbor(-1)
    elif word_at(pronoun, 1) in ("when", "that", "if") or (
        pronoun.lower_ in ("that", "this") and pronoun.dep_ != "nsubj"
    ):
        return
    if word_at(pronoun, 1) == '"':
        return
    if found := reading.thing_before(pronoun):
        source, noun = found
        if target := _target(source, noun, alone=not is_pair(noun), bare=True):
            yield Target(target.text, target.value, target.key, target.about, 0.15, source is not reading)


def _is_remark(clause: Clause, item: Token) -> bool:
    """Whether this is praise for something in the conversation ("love the colours!") rather than a taste."""
    reading = clause.reading
    if any(token.lower_ in _OF_THE_LISTENER for token in item.subtree if token.i < item.i + 4):
        return True
    passing = clause.progressive or clause.tense == "past"
    if (
        (reading.previous is None and not passing)
        or item.pos_ == "PROPN"
        or word_at(item.left_edge, 0) not in ("the", "these", "this")
    ):
        return False
    named = any(reading.mentions.name_at(token) for token in item.subtree if token.i < item.i + 2)
    generic = (
        lemma(item) in TASTES.generic_definites or word_at(item, 1) in TASTES.colours or item.lower_ in TASTES.colours
    )
    return not named and (passing or not generic)


def _target(reading: Reading, head: Token, *, alone: bool, bare: bool = False) -> Target | None:
    comments = [
        t for t in children(head, "advcl", "relcl", "acl") if child(t, "mark") or word_at(t.left_edge, -1) == ","
    ]
    comments += [t for t in children(head, "prep") if t.lower_ in ("due", "because", "except", "but", "besides")]
    excepted = word_at(head.left_edge, -1) == "not" or (head.left_edge.lower_ == "not" and head.dep_ == "conj")
    excepted = excepted and head.dep_ == "conj"
    comments += children(head, "neg") if excepted else []
    comments += [token for token in children(head, "appos") if word_at(token.left_edge, -1) in (",", "not")]
    comments += [t for t in head.rights if t.dep_ in ("amod", "advmod", "npadvmod") and word_at(t.left_edge, -1) == ","]
    if bare:
        comments += children(head, "relcl", "acl", "advcl", "appos", "nsubj", "nummod")
    phrase = noun_phrase(reading, head, without=comments, alone=alone)
    if phrase is None or not _says_something(phrase, head):
        return None
    core = [token for token in phrase.tokens if token.i >= _core_start(head)]
    if lemma(head.head) in ("prefer", "favor", "favour"):  # "tea over coffee" is a taste for tea
        core = core[:1] + list(takewhile(lambda token: token.lower_ != "over", core[1:]))
    while len(core) > 1 and core[0].lower_ in ("a", "an", "the", "any", "some", "all", "to", "my", "our"):
        core = core[1:]
    value = Phrase(reading, _without_circumstances(core, head), phrase.replaced).text
    if not value or phrase.tokens[-1].dep_ in ("mark", "cc") or (phrase.tokens[-1].dep_ == "prep" and len(core) < 6):
        return None  # broken off
    if phrase.tokens[0].tag_ in ("WRB", "WDT") and phrase.tokens[0].lower_ != "when":
        return None
    doubt = 0.0 if phrase.concrete or head.pos_ in ("VERB", "ADJ") else 0.3
    about = reading.about([*phrase.tokens, *phrase.referents])
    return Target(phrase.text, value, key(core) or value.lower(), about, doubt, excepted=excepted)


def _without_circumstances(words: list[Token], head: Token) -> list[Token]:
    """Shorten a long activity to the activity itself: "going fishing with my four daughters on Sundays"."""
    if len(words) <= 6 or head.pos_ != "VERB":
        return words
    cut = next((n for n, word in enumerate(words) if n > 1 and word.dep_ == "prep" and word.head.pos_ == "VERB"), None)
    return words[:cut]


def _core_start(head: Token) -> int:
    inner = None
    if lemma(head) in TASTES.light_verbs:
        inner = child(head, "dobj") or object_of(head, "to", "in")
    elif lemma(head) in TASTES.light_nouns:
        inner = object_of(head, "of")
    elif lemma(head) in ("color", "colour"):
        inner = next((token for token in head.rights if token.lower_ in TASTES.colours), None)
    return max(inner.left_edge.i, _core_start(inner)) if inner is not None else 0


def _says_something(phrase: Phrase, head: Token) -> bool:
    if head.pos_ in VERBS:
        if any(thing.lower_ == "something" for thing in children(head, "dobj")):
            return False
        if head.tag_ == "VBZ" and not has_child(head, "when"):
            return False
        if lemma(head) in ("hear", "say", "think", "know", "admit", "ask", "break", "bother", "tell"):
            return False
        plain = lemma(head) not in FACTS.stative | FACTS.steering - {"learn", "explore"}
        plain = plain or (lemma(head) == "be" and child(head, "acomp", "advmod") is not None)
        return phrase.concrete or plain or (len(phrase.tokens) > 2 and lemma(head) in ("wait", "try", "go", "talk"))
    if head.pos_ == "ADJ":
        return head.lower_ not in ENTITIES.judging
    if (
        lemma(head) in TASTES.titled
        and has_child(head, "the", "this", "these")
        and not child(head, "compound", "appos", "amod", "nmod")
    ):
        return object_of(head, "of", "by", "about") is not None
    if has_child(head, *TASTES.unspecific) or (
        has_child(head, "these", "those", "this") and lemma(head) in TASTES.light_nouns
    ):
        return False  # "certain actors", "these kinds of film"
    if lemma(head) in TASTES.light_nouns and (inner := object_of(head, "of")) is not None:
        return phrase.concrete or (inner.pos_ != "PRON" and _says_something(phrase, inner))
    if head.pos_ in ("PRON", "DET", "ADV", "NUM", "ADP") or lemma(head) in ("idea", "way", "sound", "fact"):
        return head.lower_ in ("anything", "everything", "all", "any") and phrase.concrete
    classified = any(t.dep_ == "amod" and t.lower_ not in ENTITIES.judging for t in head.children)
    airy = lemma(head) in ENTITIES.airy and not child(head, "det")
    return phrase.concrete or airy or (classified and lemma(head) not in ("one", "thing", "stuff"))
