"""Keys and slots, under which two ways of naming one thing or habit compare equal."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import TYPE_CHECKING

from hgmem.extract.lexicon import ENTITIES, FACTS
from hgmem.extract.tree import children, is_mine, lemma, word_at

if TYPE_CHECKING:
    from spacy.tokens import Token


def key(tokens: Iterable[Token]) -> str:
    """Words reduced so that two ways of naming a thing compare equal."""
    kept = [t for t in tokens if t.pos_ not in ("DET", "PRON", "PUNCT", "PART") and not _is_idle(t)]
    # "Fishing" and "to fish" are one thing, and fish another.
    activity = len(kept) == 1 and (kept[0].pos_ == "VERB" or _is_gerund(kept[0].lower_))
    return " ".join(stem(token.lower_) + "_name" * _is_namesake(token) for token in kept) + "_" * activity


def habit_slot(verb: Token) -> str:
    """Going to church and going to the gym are two habits, while going swimming and swimming are one."""
    if lemma(verb) == "go" and _is_gerund(word_at(verb, 1)):
        return f"habit:{key([verb.nbor()])}"
    things = children(verb, "dobj")
    if not things and lemma(verb) not in FACTS.habit_verbs:
        things = [noun for link in children(verb, "prep") if link.i == verb.i + 1 for noun in children(link, "pobj")]
    return f"habit:{key([verb, *things])}"


def _is_idle(word: Token) -> bool:
    """Whether the same thing is meant without this word: "a good book", "my new job"."""
    return word.lower_ in ENTITIES.praising or (word.lower_ in ("new", "current", "little") and is_mine(word.head))


def _is_namesake(word: Token) -> bool:
    return word.lower_ in ENTITIES.namesakes and word.is_title and (word.pos_ == "PROPN" or not word.is_sent_start)


def _is_gerund(word: str) -> bool:
    return len(word) > 5 and word.endswith("ing")


def stem(word: str) -> str:
    """Cruder than a lemma, which depends on the tag: "hiking" must meet "hike" whether noun or verb."""
    if _is_gerund(word) or word in ("going", "doing", "using"):
        word = re.sub(r"([^ls])\1$", r"\1", word[:-3])
    elif len(word) > 3 and not word.endswith("ss"):
        word = word.removesuffix("s")
    return re.sub(r"(?<=\w\w)(?:ie|y)$", "i", word).removesuffix("e") if len(word) > 3 else word
