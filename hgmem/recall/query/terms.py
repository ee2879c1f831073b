"""Which of a query's words to look for."""

from __future__ import annotations

from collections.abc import Collection, Iterator

import numpy as np

from hgmem.recall.index.log import Log
from hgmem.recall.query import intent
from hgmem.text import words
from hgmem.text.words import Word


def content(text: str, log: Log, leaving: Collection[str] = ()) -> dict[int, Word]:
    """A text's content words by their terms, in order."""
    found: dict[int, Word] = {}
    for word in _words(text, log):
        if word[0] not in words.STOP and word[0] not in intent.FRAMING and word[0] not in leaving:
            found.setdefault(words.term(word[0]), word)
    return found


def _words(text: str, log: Log) -> Iterator[Word]:
    """Where spelling does not show how a text divides into words, the messages decide."""
    found = list(words.split(text))
    spent = {
        at for word, start, stop in found if words.is_pair(word) and word in words.STOP for at in (start, stop - 1)
    }
    for word, start, stop in found:
        if start in spent and len(word) == 1:
            continue
        pieces = words.pieces(text[start:stop]) if word.isalpha() else []
        if (pieces or words.is_pair(word)) and not log.postings.count(np.array([words.term(word)]))[0]:
            yield from ((piece, start, stop) for piece in pieces)
        else:
            yield word, start, stop
