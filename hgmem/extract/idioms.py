"""Tastes told by a turn of phrase that no parse would show to be one: "I could eat ramen every day"."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from hgmem.extract.fragments import Found, after, before
from hgmem.extract.lexicon import ENTITIES, FACTS, GRAMMAR, IDIOMS, TASTES
from hgmem.extract.reading import Reading
from hgmem.extract.tree import lemma, word_at
from hgmem.extract.wording import third_person
from hgmem.text.dates.names import WEEKDAY

if TYPE_CHECKING:
    from spacy.tokens import Token

_EXPANDED = GRAMMAR.table("expanded") | {"'d": "would"}
_SKIPPED = (GRAMMAR.fillers - {"like", "all", "anymore"}) | IDIOMS.skipped
_TARGET = re.compile(r"\{(\w*)\}")


class Idiom(NamedTuple):
    """One phrase of `words/idioms.toml`."""

    needs: list[frozenset[str]]
    """The choices for each word that must be there, which spare most messages the pattern."""
    pattern: str
    """Over words that each have a space before them."""
    target: str
    leads: bool
    text: str
    score: float


def _class(name: str) -> str:
    """The choices for `$name`: a class of the file's own, or those words of a table of tastes that have one sign."""
    sign, _, table = name.partition("_")
    if not table:
        return str(IDIOMS.table("classes")[name])
    words = [word for word, score in TASTES.scores(table).items() if (score if sign == "good" else -score) >= 0.5]
    return "|".join(words + [third_person(word) for word in words if table == "effects"])


def _part(word: str) -> str:
    if word == "$":
        return r"(?! \w)"
    choices = "[a-z]+" if word.startswith("*") else "|".join(map(re.escape, word.removesuffix("?").split("|")))
    return rf"(?: (?:{choices})(?= |$))" + "?" * word.endswith("?")


def _idiom(phrase: str, text: str, score: float) -> Idiom:
    phrase = re.sub(r"\$(\w+)", lambda name: _class(name[1]), phrase)
    opening, target, closing = _TARGET.split(phrase)
    head, tail = ("".join(map(_part, side.split())) for side in (opening, closing))
    words = [word for word in f"{opening} {closing}".split() if word[-1] not in "*?$"]
    needs = [frozenset(word.split("|")) for word in words]
    pattern = head + ("((?: [a-z-]+){1,4}?)" if head and tail else "()") + tail
    return Idiom(needs, pattern, target, not head, text, score)


@cache
def _by_cue() -> dict[str, list[Idiom]]:
    """The idioms under each choice for their longest, and so most likely rarest, word."""
    index: dict[str, list[Idiom]] = {}
    for text, phrases in IDIOMS.table("phrases").items():
        for phrase, score in phrases.items():
            idiom = _idiom(phrase, text, score)
            for word in max(idiom.needs, key=lambda choices: min(map(len, choices))):
                index.setdefault(word, []).append(idiom)
    return index


def idioms(reading: Reading) -> Iterator[tuple[Token, Found]]:
    """Each target, with the first word of its phrase."""
    text, token_at = "", {}
    for token in reading.doc:
        if token.lower_ not in _SKIPPED and not token.is_space:
            token_at[len(text)] = token
            text += " " + (
                "is" if token.lower_ == "'s" and token.pos_ == "AUX" else _EXPANDED.get(token.lower_, token.lower_)
            )
    words = dict.fromkeys(text.split())
    for idiom in (idiom for word in words for idiom in _by_cue().get(word, ())):
        if any(words.keys().isdisjoint(choices) for choices in idiom.needs):
            continue
        for found in re.finditer(idiom.pattern, text):
            start, first = token_at[found.start()], token_at.get(found.start(1))
            if idiom.leads:
                items = before(start)
            elif found[1]:
                items = [list(reading.doc[token_at[found.start(1)].i : token_at[found.end(1)].i])]
                items = [item for item in items if GRAMMAR.pointing.isdisjoint(word.lower_ for word in item)]
            else:
                items = after(first.nbor(-1)) if first is not None else []
            passing = idiom.leads and any(token.lower_ in ("now", "today", "tonight") for token in start.sent)
            if items and not passing and _fits(reading, items[0], idiom):
                owned = (found[0].startswith(" my ") and found[1]) or (idiom.leads and word_at(items[0][0], -1) == "my")
                for item in items:
                    yield start, (item, idiom.text.replace("{}", "their {}" if owned else "{}"), idiom.score, "")


def _fits(reading: Reading, item: list[Token], idiom: Idiom) -> bool:
    first = item[0]
    if idiom.target == "doing":
        return first.lower_.endswith("ing")
    if idiom.target == "deed":
        return first.tag_ in ("VB", "VBP") and lemma(first) not in FACTS.stative
    if not idiom.target:
        return True
    opens = first.is_sent_start or not word_at(first, -1).isalpha() or word_at(first, -1) in GRAMMAR.openers
    if (idiom.leads and not opens) or first.pos_ in ("DET", "PRON", "NUM", "ADP", "PART", "ADV"):
        return False
    if idiom.target == "bare" and (len(item) > 3 or any(word.pos_ == "ADP" for word in item)):
        return False
    people = (reading.mentions.at[t.i].kind == "person" for t in item[:2] if t.i in reading.mentions.at)
    states = any(lemma(word) in ENTITIES.kin | GRAMMAR.predicaments for word in item[:2])
    return not (
        any(people)
        or states
        or first.i in reading.dated
        or (first.lower_.removesuffix("s") in WEEKDAY and not idiom.leads)
    )
