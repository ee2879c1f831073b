"""Turning text into index terms, the same way for messages and queries."""

from __future__ import annotations

import re
import threading
import unicodedata
import zlib
from collections.abc import Iterator
from functools import lru_cache

import Stemmer

TERM_BITS = 28

# Scripts written without spaces are indexed by overlapping pairs of characters.
_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_MARKS = "\u0300-\u036f\u064b-\u065f\u0900-\u0963\u0966-\u0dff"
_LETTERS = rf"(?:[^\W_{_UNSPACED}]|[{_MARKS}])+"
_WORD = re.compile(rf"([{_UNSPACED}]+)|{_LETTERS}(?:['’](?:s|t|m|d|re|ve|ll)\b)?", re.IGNORECASE)
# Short cuts for ASCII text, with the same results.
_WHOLE_WORD = re.compile(r"([a-z0-9]+)(?:'(?:s|t|m|d|re|ve|ll)\b)?")
_SIMPLE_NAME = re.compile(r"[A-Za-z0-9]{1,40}(?: [A-Za-z0-9]{1,40})*")


def vocabulary(words: str) -> frozenset[str]:
    """The set of some space-separated words."""
    return frozenset(words.split())


FIRST_PERSON = vocabulary("i me my mine myself we us our ours im ive")
SECOND_PERSON = vocabulary("you your yours yourself u ur")
STOP = (
    FIRST_PERSON
    | SECOND_PERSON
    | vocabulary("""
    a about after again all also am an and any are aren as at be because been before being both but by can could
    couldn did didn do does doesn doing don during each for from had hadn has hasn have haven having he her here hers
    herself him himself his how if in into is isn it its itself just let many might more most much no nor not of off
    on once only or other out over own really she should shouldn so some such than that the their theirs them
    themselves then there these they this those through to too up very was wasn were weren what when where which while
    who whom whose why will with would wouldn
    """)
)

# A question says "buy" where its answer says "bought", and no stemmer joins the two.
IRREGULAR = dict(
    pair.split(":")
    for pair in vocabulary("""
    ate:eat eaten:eat became:become began:begin begun:begin bought:buy broke:break broken:break brought:bring
    built:build came:come caught:catch chose:choose chosen:choose drank:drink drew:draw drawn:draw drove:drive
    driven:drive fed:feed fell:fall felt:feel flew:fly flown:fly forgot:forget fought:fight found:find gave:give
    given:give got:get gotten:get grew:grow grown:grow heard:hear held:hold kept:keep knew:know known:know led:lead
    learnt:learn left:leave lent:lend lost:lose made:make meant:mean met:meet paid:pay ran:run rode:ride said:say
    sang:sing sung:sing sat:sit saw:see seen:see sent:send shot:shoot slept:sleep sold:sell spent:spend spoke:speak
    spoken:speak stole:steal stolen:steal stood:stand swam:swim taught:teach thought:think threw:throw told:tell
    took:take taken:take went:go gone:go woke:wake won:win wore:wear worn:wear wrote:write written:write
    """)
)
_VARIANTS = IRREGULAR | {"children": "child", "people": "person", "favourite": "favorite", "colour": "color"}

_stemmer, _stemming = Stemmer.Stemmer("english", 0), threading.Lock()


def split(text: str) -> Iterator[tuple[str, int, int]]:
    """Each word in lower case, without accents or a contraction's tail, and its offsets."""
    if text.isascii():
        for match in _WHOLE_WORD.finditer(text.lower()):
            yield "will" if match[0] == "won't" else match[1][:40], *match.span()
        return
    for match in _WORD.finditer(text):
        start, stop = match.span()
        if match[1]:
            yield from (
                (text[i : min(i + 2, stop)], i, min(i + 2, stop)) for i in range(start, max(stop - 1, start + 1))
            )
        elif word := _fold(match[0][:40]):
            yield word, start, stop


def plain(text: str) -> str:
    """A name in the form under which it is looked up."""
    return text.lower() if _SIMPLE_NAME.fullmatch(text) else " ".join(word for word, _, _ in split(text))


@lru_cache(maxsize=1 << 16)
def stem(word: str) -> str:
    """What the forms of a lower-case word have in common."""
    with _stemming:
        return str(_stemmer.stemWord(_VARIANTS.get(word, word)))


@lru_cache(maxsize=1 << 16)
def term(word: str) -> int:
    """The hash of a word's stem."""
    return zlib.crc32(stem(word).encode()) >> (32 - TERM_BITS)


def terms(text: str) -> set[int]:
    """The terms of a text's content words."""
    return {term(word) for word, _, _ in split(text) if word not in STOP}


def _fold(word: str) -> str:
    word = word.casefold().replace("’", "'")
    word = "will" if word == "won't" else word.partition("'")[0]
    if word.isascii():
        return word
    return "".join(char for char in unicodedata.normalize("NFKD", word) if not "\u0300" <= char <= "\u036f")
