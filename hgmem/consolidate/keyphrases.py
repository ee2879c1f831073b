"""The noun phrases that a stretch of talk keeps coming back to, such as "estate plan", found without a parser."""

from __future__ import annotations

import re
from collections.abc import Iterator

from hgmem.text.words import STOP

# What follows a determiner or a preposition, up to a function word, is nearly always a noun phrase.
_PHRASE = re.compile(
    r"\b(?:my|your|our|their|the|an?|this|about|of|for|on|in|with) (?=((?:[^\W\d_][\w-]* ?){2,4}))", re.I
)
_LONGEST = 3
_NO_NOUN = re.compile(r"ly$|..[^e]ed$|^(?:every|further)$")


def phrases(text: str) -> Iterator[str]:
    """Those of two or three words."""
    for match in _PHRASE.finditer(text):
        words = []
        for word in match[1].split():
            if word.lower() in STOP or len(word) < 2:
                break
            words.append(word)
        cut_short = text[match.end(1) : match.end(1) + 1] in ("'", "’") and len(words) == len(match[1].split())
        if 2 <= len(words) <= _LONGEST and not cut_short and not _NO_NOUN.search(words[-1]):
            yield " ".join(words)
