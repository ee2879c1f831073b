"""Making strings safe to store, and equal where a reader would see no difference."""

from __future__ import annotations

import re
import unicodedata

_SURROGATE = re.compile("[\ud800-\udfff]")
_APOSTROPHES = str.maketrans("’‘ʼ", "'''")


def encodable(text: str) -> str:
    """With surrogate pairs joined, and U+FFFD for each lone half, which UTF-8 cannot hold."""
    if text.isascii() or not _SURROGATE.search(text):
        return text
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def fold(text: str) -> str:
    """The form in which names are compared: one case, composition, apostrophe and space."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().translate(_APOSTROPHES).split())
