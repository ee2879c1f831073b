"""Tastes told by a turn of phrase that no parse would show to be one: "I could eat ramen every day"."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from hgmem.extract.fragments import Found, after, before
from hgmem.extract.lexicon import GRAMMAR, TASTES
from hgmem.extract.reading import Reading

if TYPE_CHECKING:
    from spacy.tokens import Token

_EXPANDED = GRAMMAR.table("expanded")
_SKIPPED = GRAMMAR.fillers - {"like", "all", "anymore"}


def _pattern(idiom: str) -> re.Pattern[str]:
    """A pattern over words that each have a space before them."""

    def part(word: str) -> str:
        choices = "[a-z]+" if word.startswith("*") else "|".join(map(re.escape, word.removesuffix("?").split("|")))
        return rf"(?: (?:{choices})(?= |$))" + "?" * word.endswith("?")

    head, _, tail = ("".join(map(part, side.split())) for side in idiom.partition("{}"))
    return re.compile(head + ("((?: [a-z-]+){1,4}?)" if head and tail else "()") + tail)


_IDIOMS = [(idiom.startswith("{}"), _pattern(idiom), score) for idiom, score in TASTES.table("idioms").items()]


def idioms(reading: Reading) -> Iterator[tuple[Token, Found]]:
    """Each target, with the first word of its phrase."""
    text, token_at = "", {}
    for token in reading.doc:
        if token.lower_ not in _SKIPPED and not token.is_space:
            token_at[len(text)] = token
            text += " " + _EXPANDED.get(token.lower_, token.lower_)
    for leads, pattern, score in _IDIOMS:
        for found in pattern.finditer(text):
            start, first = token_at[found.start()], token_at.get(found.start(1))
            if leads:
                items = before(start)
            elif found[1]:
                items = [list(reading.doc[token_at[found.start(1)].i : token_at[found.end(1)].i])]
                items = [item for item in items if GRAMMAR.pointing.isdisjoint(word.lower_ for word in item)]
            else:
                items = after(first.nbor(-1)) if first is not None else []
            owner = "their " * (found[0].startswith(" my ") and bool(found[1]))
            for item in items:
                yield start, (item, f"{'likes' if score > 0 else 'dislikes'} {owner}{{}}", score, "")
