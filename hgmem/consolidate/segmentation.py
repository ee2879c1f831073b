"""Where one episode ends and the next begins."""

from __future__ import annotations

import itertools
import zlib
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from hgmem.consolidate.turns import UNDATED, Turn

LONG_GAP, SHORT_GAP = 6 * 3600, 45 * 60
WINDOW = 3  # messages compared on each side of a possible cut
PEAK = 4  # a cut waits if one of the next few places is a better one
MIN_LENGTH, LONG, MAX_LENGTH = 6, 44, 60
SHIFT, SHIFT_AFTER_PAUSE = 1.1, 0.8
LOOKAHEAD = WINDOW + PEAK
"""A cut depends on this many messages from it onward, and on none before its episode."""


def vectors_of(turns: Sequence[Turn]) -> NDArray[np.float32]:
    raw = b"".join(turn.node.vector for turn in turns)
    return np.frombuffer(raw, dtype="<f2").astype(np.float32).reshape(len(turns), -1)


def split(turns: Sequence[Turn]) -> list[Sequence[Turn]]:
    """Cut a conversation, or its rest from an episode's start, at gaps in time and shifts of topic."""
    if len(turns) < 2:
        return [turns] if turns else []
    vectors = vectors_of(turns)
    times = [turn.notes.order[0] for turn in turns]
    gaps = [0.0, *(b - a if a != UNDATED else 0.0 for a, b in itertools.pairwise(times))]
    shifts = [
        0.0 if turn.node.props["role"] == "assistant" else _shift(vectors, gaps, at) for at, turn in enumerate(turns)
    ]
    episodes, start = [], 0
    for at in range(1, len(turns)):
        length = at - start
        needed = SHIFT_AFTER_PAUSE if gaps[at] > SHORT_GAP else SHIFT
        shifted = length >= MIN_LENGTH and shifts[at] >= max(needed, *shifts[at : at + PEAK + 1])
        if gaps[at] > LONG_GAP or shifted or length >= MAX_LENGTH or (length >= LONG and _landmark(turns[at])):
            episodes.append(turns[start:at])
            start = at
    return [*episodes, turns[start:]]


def _landmark(turn: Turn) -> bool:
    """True of one message in six, by its content. Were long stretches cut by count alone, one message more or less
    would move every later cut."""
    words = turn.node.props["source_id"] + turn.node.props["text"][:100]
    return zlib.crc32(words.encode("utf-8", "surrogatepass")) % 6 == 0


def _shift(vectors: NDArray[np.float32], gaps: list[float], at: int) -> float:
    """The shortest distance between the two sides, over the mean distance within them. A ratio suits any model."""
    if not WINDOW <= at <= len(vectors) - WINDOW or max(gaps[at + 1 : at + WINDOW]) > LONG_GAP:
        return 0.0
    before, after = vectors[at - WINDOW : at], vectors[at : at + WINDOW]
    across = 1 - float((before @ after.T).max())
    pairs = float((before @ before.T).sum() + (after @ after.T).sum()) - 2 * WINDOW
    return round(across / max(1 - pairs / (2 * WINDOW * (WINDOW - 1)), 0.05), 4)
