"""Cutting text into sentences."""

from __future__ import annotations

import re
from itertools import pairwise

_BREAK = re.compile(r"(?<=\D[.!?])\s+|(?<=\d\d[.!?])\s+|(?<=[。！？])|\n\s*")


def sentences(text: str) -> list[tuple[int, int]]:
    """The offsets of each sentence or line. Together they cover the text."""
    cuts = sorted({0, len(text), *(match.end() for match in _BREAK.finditer(text))})
    return list(pairwise(cuts))
