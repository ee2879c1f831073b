"""Whether what an LLM says of a message comes from that message.

A prompt holds many messages. A claim that carried another's words would outlive that one's erasure, and would let
one message put words in another's mouth.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence

from hgmem.text.unicode import fold
from hgmem.text.words import STOP

_UNSPACED = "\u0e00-\u0eff\u3040-\u9fff"
_WORD = re.compile(rf"[{_UNSPACED}]+|[^\W_{_UNSPACED}]+")
_RUN = re.compile(f"[{_UNSPACED}]")
_STEM = 4  # letters; a claim changes the person and tense of its verbs
_QUOTES = {**dict.fromkeys("'’‘", "['’‘]"), **dict.fromkeys('"“”', '["“”]')}


def locate(words: str, text: str, *, whole: bool = False) -> tuple[int, int] | None:
    """Where some words stand in a text, whatever their case, spacing and kind of quotation marks."""
    if not _WORD.search(words) or len(words) > 2 * len(text):
        return None
    pattern = r"\s+".join("".join(_QUOTES.get(char, re.escape(char)) for char in word) for word in words.split())
    if whole and not _RUN.search(words):
        pattern = rf"(?<![^\W{_UNSPACED}]){pattern}(?:e?s)?(?![^\W{_UNSPACED}])"
    found = re.search(pattern, text, re.IGNORECASE)
    return found.span() if found else None


def _terms(text: str) -> dict[str, bool]:
    """The start of each word, or each pair of characters in a script without spaces, and whether it is a name's."""
    terms: dict[str, bool] = {}
    for at, word in enumerate(_WORD.findall(text)):
        if _RUN.match(word):
            terms |= dict.fromkeys((word[start : start + 2] for start in range(max(len(word) - 1, 1))), False)
        elif word[0].isdigit():
            terms[word] = True
        elif len(word) > 1 and (word.lower() not in STOP or (at > 0 and word[0].isupper())):
            stem = fold(word).removesuffix("s")[:_STEM]
            terms[stem] = terms.get(stem, False) or (at > 0 and word[0].isupper())
    return terms


class Grounds:
    """The messages of one prompt."""

    def __init__(self, texts: Sequence[str], speakers: Iterable[str]) -> None:
        self._speakers = _terms(" ".join(speakers)).keys()
        self._all = {term for text in texts for term in _terms(text)}

    def borrows(self, claim: str, own: str, previous: str) -> bool | None:
        """Whether a claim takes words from the message before. None if it cannot be said to come from the two."""
        terms = {term: named for term, named in _terms(claim).items() if term not in self._speakers}
        supported = terms.keys() & _terms(own)
        borrowed = (terms.keys() & _terms(previous)) - supported
        foreign = (terms.keys() & self._all) - supported - borrowed
        # A bare "yes" has no words of its own, but then it answers a question.
        if not supported and not (borrowed and previous.rstrip().endswith(("?", "？"))):
            return None
        if any(terms[term] for term in foreign) or len(foreign) > len(supported) + len(borrowed):
            return None
        return bool(borrowed)
