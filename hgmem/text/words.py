"""Turning text into index terms, the same way for messages and queries."""

from __future__ import annotations

import re
import unicodedata
import zlib
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, lru_cache

from hgmem.text import language

TERM_BITS = 28

Word = tuple[str, int, int]

# Scripts written without spaces are indexed by overlapping pairs of characters, and Chinese by single ones too.
_HAN = "\u3400-\u9fff"
_UNSPACED = f"\u0e00-\u0eff\u3040-\u30ff{_HAN}\uac00-\ud7af"
_POINTS = "\u0591-\u05bd\u05bf\u05c1\u05c2\u05c7\u064b-\u065f\u0670"  # the optional vowels of Hebrew and Arabic
_MARKS = f"\u0300-\u036f{_POINTS}\u0900-\u0963\u0966-\u0dff"
_SEPARATOR = "[,\u00a0\u2009\u202f\u066c]"
_GROUPED = rf"\d{{1,3}}(?:{_SEPARATOR}\d\d){{0,3}}(?:{_SEPARATOR}\d{{3}}){{1,6}}(?!\d)"
_TAIL = r"(?:(?<=\d)(?:\.\d+)+)?(?:['’](?:s|t|m|d|re|ve|ll)\b)?"
_WORD = re.compile(rf"([{_UNSPACED}]+)|(?:{_GROUPED}|(?:[^\W_{_UNSPACED}]|[{_MARKS}])+){_TAIL}", re.IGNORECASE)
_ASCII_WORD = re.compile(rf"(?:{_GROUPED}|[a-z0-9]+){_TAIL}")  # a short cut, with the same results
_SIMPLE_NAME = re.compile(r"[A-Za-z]{1,40}(?: [A-Za-z]{1,40})*")
_IS_HAN = re.compile(f"[{_HAN}]").match
_DROPPED = re.compile(rf"{_SEPARATOR}|'.*|^v(?=\d+\.\d)|[{_POINTS}\u0640]")
_ACCENT = re.compile("(?<=[^\u0438])[\u0300-\u036f]+")  # Russian's й is a letter of its own
_PIECE = re.compile(r"[A-Z]{2,}s?(?![a-z])|[^\W\d_][^\W\d_A-Z]*|\d+(?:\.\d+)*")
_DOT_GROUPED = re.compile(r"\d{1,3}(?:\.\d{3})+")
# A noun's final ة is ت before "my" or "their", and ات in the plural. Snowball joins neither to it.
_ARABIC_FEMININE = re.compile("(..+?)(?:ات|ا?ت(?:[يكه]|[هن]ا|[كه]م))")
_HEBREW_PREFIXES = re.compile("ו?ש?[בכלמ]?ה?")


def vocabulary(words: str) -> frozenset[str]:
    """The set of some space-separated words."""
    return frozenset(words.split())


def _fold(word: str) -> str:
    word = word.casefold().replace("’", "'")
    if word.isalpha() and (word.isascii() or ("\u0640" not in word and unicodedata.is_normalized("NFKD", word))):
        return word
    if not word.isascii():
        word = unicodedata.normalize("NFC", _ACCENT.sub("", unicodedata.normalize("NFKD", word.replace("\u00a0", ","))))
        word = re.sub(r"\d", lambda digit: str(int(digit[0])), word.replace(" ", ""))
    return "will" if word == "won't" else _DROPPED.sub("", word)


@cache
def stop_words(code: str) -> frozenset[str]:
    """One language's function words, as `split` gives them."""
    return frozenset(map(_fold, language.stop_words(code)))


FIRST_PERSON = vocabulary("i me my mine myself we us our ours im ive")
SECOND_PERSON = vocabulary("you your yours yourself u ur")
_ENGLISH_STOP = (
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
STOP = _ENGLISH_STOP | {
    word for code in ("ar", "el", "he", "hi", "ja", "ru", "zh") for word in stop_words(code) if not word.isascii()
}
"""The function words of English, and of the languages whose script tells them from it."""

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


def split(text: str) -> Iterator[Word]:
    """Each word in lower case, without accents or a contraction's tail, and its offsets.

    A number is one word, without the separators of its thousands: `12500.75`, `1.2.3`.
    """
    if text.isascii():
        for match in _ASCII_WORD.finditer(text.lower()):
            word = match[0][:40]
            yield word if word.isalpha() else _fold(word), *match.span()
        return
    for match in _WORD.finditer(text):
        if match[1]:
            yield from _unspaced(text, *match.span())
        elif word := _fold(match[0][:40]):
            yield word, *match.span()


def is_pair(word: str) -> bool:
    """It is two adjacent characters of Chinese, which may well be no word."""
    return len(word) == 2 and bool(_IS_HAN(word) or _IS_HAN(word[1]))


def pieces(written: str) -> list[str]:
    """The words that are run together in one such as `getUserName` or `python3.11`. Empty if it is just one."""
    found = [] if written.isalpha() and written[1:].islower() else _PIECE.findall(re.split("['’]", written[:80])[0])
    return [_fold(piece) for piece in found] if len(found) > 1 and language.script(written) == "LATIN" else []


def forms(word: str) -> list[str]:
    """What else a word may be, where its spelling leaves that open."""
    if word.isascii():
        return [word.replace(".", "")] if "." in word and _DOT_GROUPED.fullmatch(word) else []
    if feminine := _ARABIC_FEMININE.fullmatch(word):
        return [feminine[1] + "ة"]
    prefixes = _HEBREW_PREFIXES.match(word)
    return [word[cut:] for cut in range(1, min(prefixes.end() if prefixes else 0, len(word) - 2) + 1)]


def keys(word: str, written: str) -> list[str]:
    """The other words that should find this one: its forms, its pieces, and `3.11` or `2024` in a dotted number."""
    found = [*forms(word), *pieces(written)]
    for number in [one for one in (word, *found) if "." in one and one[0].isdigit()]:
        parts = number.split(".")
        found += [".".join(parts[:2]), *(part for part in parts if len(part) > 3)]
    return [key for key in dict.fromkeys(found) if key != word and key not in STOP]


def language_of(text: str, found: Sequence[Word]) -> str:
    """One of `language.DETECTED`. The detector is spared text that is plainly English."""
    said = [word for word, _, _ in found[:100] if word.isalpha()]
    accented = sum(not text[start:stop].replace("’", "").isascii() for _, start, stop in found[:100])
    foreign = accented + sum(word in _foreign_stop() for word in said)
    return language.detect(text) if len(said) > 1 and foreign > sum(word in _only_english() for word in said) else "en"


def plain(text: str) -> str:
    """A name in the form under which it is looked up."""
    return text.lower() if _SIMPLE_NAME.fullmatch(text) else " ".join(word for word, _, _ in split(text))


@lru_cache(maxsize=1 << 16)
def stem(word: str) -> str:
    """What the forms of a lower-case word have in common."""
    return language.stem(_VARIANTS.get(word, word))


@lru_cache(maxsize=1 << 16)
def term(word: str, code: str = "en") -> int:
    """The hash of a word's stem. A message in another language is indexed under its stems in that language too."""
    stemmed = stem(word) if code == "en" else f"{code}:{language.stem(word, code)}"
    return zlib.crc32(stemmed.encode()) >> (32 - TERM_BITS)


def sought(word: str, languages: Iterable[str]) -> set[int]:
    """The terms that a query's word may have in messages of these languages."""
    return {*map(term, (word, *forms(word))), *(term(word, code) for code in languages)}


def terms(text: str) -> set[int]:
    """The terms of a text's content words."""
    found: set[str] = set()
    for word, start, stop in split(text):
        if word not in STOP:
            found.add(word)
            if not (word.isascii() and word.isalpha() and text[start + 1 : stop].islower()):
                found.update(keys(word, text[start:stop]))
    return set(map(term, found))


def _unspaced(text: str, start: int, stop: int) -> Iterator[Word]:
    for i in range(start, stop):
        if _IS_HAN(text[i]) or stop == start + 1:
            yield text[i], i, i + 1
        if i + 1 < stop and not (text[i] in STOP and text[i + 1] in STOP):
            yield text[i : i + 2], i, i + 2


@cache
def _foreign_stop() -> frozenset[str]:
    return frozenset().union(*map(stop_words, language.DETECTED[1:])) - stop_words("en") - _ENGLISH_STOP


@cache
def _only_english() -> frozenset[str]:
    return _ENGLISH_STOP.difference(*map(stop_words, language.DETECTED[1:]))
