"""Phrases found by word order alone, where there is no parse to trust."""

from __future__ import annotations

from typing import TYPE_CHECKING

from hgmem.extract.hints import subject_before
from hgmem.extract.lexicon import ENTITIES, FACTS, GRAMMAR, PROSE, TASTES
from hgmem.extract.tree import NOUNS, is_concrete, lemma, word_at

if TYPE_CHECKING:
    from spacy.tokens import Token

_VERBS = TASTES.scores("verbs")
_FRESH_STARTS = ("but", "because", "although", "since")
_FINITE = ("VBP", "VBZ", "VBD", "VB")
_ADVERBS = (GRAMMAR.fillers - {"here", "there"}) | {"always"}
_MAX_WORDS = 9

Found = tuple[list["Token"], str, float, str]
"""A target, the claim's text with {} in its place, a score, and a slot if it has one of its own."""


def is_content(word: Token) -> bool:
    if word.lower_ in PROSE.pleasantries or word.lower_ in ENTITIES.judging or word.is_stop or not word.is_alpha:
        return False
    acts = word.pos_ == "VERB" and lemma(word) not in FACTS.stative | FACTS.steering
    quality = word.pos_ == "ADJ" and word_at(word, -1) in ("is", "of") and not word_at(word, 1).isalpha()
    # Where only a noun can stand, it is one whatever its tag: the tagger does not know many foods.
    last = word_at(word, -1) in GRAMMAR.before_nouns and not word_at(word, 1).isalpha()
    return (
        is_concrete(word)
        or (last and word.lower_ not in ENTITIES.vague)
        or acts
        or quality
        or word.lower_ in TASTES.colours
    )


def is_stated(token: Token) -> bool:
    """With no tree to show what governs what, any sign of doubt in the sentence rules it out."""
    sentence = token.sent
    clause_start = max(
        (w.i for w in token.doc[sentence.start : token.i] if w.lower_ in _FRESH_STARTS), default=sentence.start
    )
    earlier = {w.lower_ for w in token.doc[clause_start : token.i] if (word_at(w, -1), w.lower_) != ("i", "think")}
    whole = {word.lower_ for word in token.doc[sentence.start : sentence.end + 3]}
    if (
        "?" in sentence[-1].text
        and word_at(token, -2) != "what"
        and not any(word.lower_ == "you" for word in token.doc[token.i : sentence.end])
    ):
        return False
    subject = subject_before(token) if token.lower_ in _VERBS else None
    outside = {word.lower_ for word in token.doc[clause_start : token.i if subject is None else subject.i]}
    denied = not outside.isdisjoint(GRAMMAR.negators) and (
        subject is None or word_at(subject, -1) in ("that", "like", "as")
    )
    denied |= word_at(subject or token, -1) == "nor" or (subject is not None and is_undone(token))
    doubt = denied or not earlier.isdisjoint(GRAMMAR.reporting)
    return (
        not doubt
        and GRAMMAR.conditions.isdisjoint(w.lower_ for w in token.doc[clause_start : sentence.end])
        and whole.isdisjoint(("kidding", "jk"))
    )


def is_undone(verb: Token) -> bool:
    """ "I like opera less", but not "I like less crowded beaches" or "I love nothing more than opera"."""
    return any(
        word.lower_ in GRAMMAR.undoing and word_at(word, 1) in ("", ".", "!", ",", "and", "than", "about", "of", "now")
        for word in verb.doc[verb.i + 1 : min(verb.i + 5, verb.sent.end)]
    )


def _ends_phrase(token: Token) -> bool:
    word = token.lower_
    if token.is_space or (token.is_punct and (token.text != "-" or bool(token.whitespace_))):
        return True
    return word in GRAMMAR.boundaries or word in PROSE.pleasantries - ENTITIES.judging or token.pos_ == "AUX"


def after(token: Token) -> list[list[Token]]:
    """The items that follow a word, up to the end of the phrase."""
    words: list[Token] = []
    for word in token.doc[token.i + 1 : token.i + 2 * _MAX_WORDS]:
        described = words and all(other.pos_ == "ADJ" and not other.is_stop for other in words)
        if word.text == "," and described and word_at(word, 1).isalpha() and not word.nbor().is_stop:
            continue  # "small, quiet hotels"
        runs_on = (
            word.tag_ == "VBZ" and word_at(word, 1) in ("me", "my", "a", "the", "us") and word_at(word, -1) != "that"
        )
        if (words and runs_on) or (word.lower_ in ("these", "this") and word_at(word, 1) in ENTITIES.vague):
            break
        if _ends_phrase(word) or (word.lower_ in GRAMMAR.pointing and word.tag_ != "WDT"):
            if word.lower_ in GRAMMAR.pointing and (len(words) < 2 or words[-1].pos_ not in NOUNS):
                return []
            break
        if words or word.lower_ not in GRAMMAR.fillers:
            words.append(word)
    return _items(words)


def before(token: Token) -> list[list[Token]]:
    """The items that lead up to a word, or to the comma or stop before it."""
    words: list[Token] = []
    for word in reversed(token.doc[max(token.i - _MAX_WORDS, 0) : token.i]):
        if not words and ((word.is_punct and word.text != "?") or word.lower_ in _ADVERBS):
            continue
        name = word.pos_ in (*NOUNS, "ADJ") or word.lower_ in ("and", "the") or word.lower_ in TASTES.colours
        if word.lower_ in GRAMMAR.pointing:
            return []
        name |= (
            word.text == "-" or word_at(word, 1) == "-" or (word.tag_ == "VBG" and (not words or word.dep_ == "csubj"))
        )
        if _ends_phrase(word) or not name:
            break
        words.insert(0, word)
    return _items(words)


def _items(words: list[Token]) -> list[list[Token]]:
    items: list[list[Token]] = [[]]
    for word in words:
        paired = f"{word_at(word, -1)} and {word_at(word, 1)}" in TASTES.pairs
        if word.lower_ in ("and", "or") and not paired and all(other.pos_ != "ADP" for other in items[-1]):
            items.append([])
        else:
            items[-1].append(word)
    for item in items:
        while item and (item[-1].is_stop or item[-1].lower_ in GRAMMAR.fillers) and item[-1].dep_ != "prt":
            item.pop()
    return [
        item
        for item in items
        if 0 < len(item) <= _MAX_WORDS and item[0].tag_ != "VBZ" and (item is items[0] or item[0].tag_ not in _FINITE)
    ]
