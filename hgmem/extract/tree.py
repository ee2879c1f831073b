"""Small questions about a dependency tree."""

from __future__ import annotations

from typing import TYPE_CHECKING

from hgmem.extract.lexicon import ENTITIES, FACTS, PROSE

if TYPE_CHECKING:
    from spacy.tokens import Token

NOUNS = ("NOUN", "PROPN")
VERBS = ("VERB", "AUX")


def lemma(token: Token) -> str:
    return token.lemma_.lower()


def children(token: Token, *deps: str) -> list[Token]:
    return [child for child in token.children if child.dep_ in deps]


def child(token: Token, *deps: str) -> Token | None:
    return next((child for child in token.children if child.dep_ in deps), None)


def has_child(token: Token, *words: str) -> bool:
    return any(child.lower_ in words for child in token.children)


def word_at(token: Token, offset: int) -> str:
    """The neighbouring word in lower case, or nothing past either end."""
    index, doc = token.i + offset, token.doc
    return doc[index].lower_ if 0 <= index < len(doc) else ""


def object_of(token: Token, *prepositions: str) -> Token | None:
    """The "Oslo" of "live in Oslo"."""
    for preposition in children(token, "prep", "agent", "dative", "prt"):
        if preposition.lower_ in prepositions and (found := child(preposition, "pobj", "pcomp")):
            return found
    return None


def conjuncts(token: Token) -> list[Token]:
    """The token and whatever is listed after it."""
    found = [token]
    for item in found:
        found += children(item, "conj")
    return found


def is_mine(noun: Token) -> bool:
    return any(owner.lower_ in ("my", "our") for owner in children(noun, "poss"))


def is_plural(noun: Token) -> bool:
    return noun.tag_ in ("NNS", "NNPS")


def is_concrete(token: Token) -> bool:
    """Whether a word names something worth remembering."""
    if token.lower_ in FACTS.languages:
        return True
    if token.pos_ not in NOUNS or not token.text[0].isalpha() or token.lower_ in PROSE.pleasantries:
        return False
    return not any(word in ENTITIES.vague or word in ENTITIES.airy for word in (lemma(token), token.lower_))
