"""Estimating how many tokens a text takes, with no tokeniser."""

from __future__ import annotations

import math
import re

from hgmem.text import words

_PIECE = re.compile(
    r"(?P<hash>\b(?=[A-Za-z]*+[0-9])(?=[0-9]*+[A-Za-z])[A-Za-z0-9]{8,})"
    r"|(?P<word>[A-Z]?[a-z]+|[A-Z]+)|(?P<digits>[0-9]{1,3})|(?P<marks>[!-/:-@\[-`{-~]+)|[^ ]| (?=[0-9])"
)
_AWKWARD = re.compile(r"(?<=[^aeiouy]{3})[^aeiouys]|[qz]")
_BY_BYTES = {1: 1.0, 2: 1.0, 3: 2.0, 4: 3.0}


def count_tokens(text: str) -> int:
    """A little over what OpenAI's cl100k and o200k count for English, and well over it for most other text."""
    pieces = list(_PIECE.finditer(text))
    said = [piece[0].lower() for piece in pieces if piece.lastgroup == "word" and len(piece[0]) > 1]
    english = len(said) < 5 or 8 * sum(word in words.STOP for word in said) >= len(said)
    return math.ceil(max(sum(_cost(piece, english) for piece in pieces), len(text) / 4))


def _cost(piece: re.Match[str], english: bool) -> float:
    text = piece[0]
    if piece.lastgroup == "word":
        return 1.0 if text.lower() in words.STOP else _word_cost(text, english)
    if piece.lastgroup == "hash":
        return 0.9 * len(text)
    if piece.lastgroup == "marks":
        return 0.5 + len(text) / 2 - 0.7 * (text == "'")
    return 1.0 if piece.lastgroup else _BY_BYTES[len(text.encode(errors="replace"))]


def _word_cost(word: str, english: bool) -> float:
    awkward = len(_AWKWARD.findall(word.lower()))
    if word.isupper() or len(word) > 14:
        return max(len(word) / 2, 1) + awkward / 2
    common = english and word.islower()
    return max(len(word) / (7 if common else 3.5 if english else 3), 1) + awkward / 2
