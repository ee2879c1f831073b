"""Areas of life. They join a request to a preference with no likeness in wording: dinner to a peanut allergy."""

from __future__ import annotations

import numpy as np

from hgmem.recall.index.encoding import Floats, Values, unit
from hgmem.records import Embedder

_DOMAINS = (
    *("food", "drinks", "travel", "transport", "films", "music", "books", "games", "sport", "outdoors", "health"),
    *("relaxation", "clothes", "skincare", "home", "pets", "family", "work", "learning", "money", "technology"),
    *("programming", "art", "politics"),
)
_SHARPNESS = 20
_CHANCE = 0.4

_by_model: dict[tuple[str, int], Floats] = {}


def vectors(embedder: Embedder, dimension: int) -> Floats:
    """One for each area, embedded once in a process."""
    if (key := (embedder.name, dimension)) not in _by_model:
        _by_model[key] = unit(np.asarray(embedder.embed(_DOMAINS), np.float32))
    return _by_model[key]


def overlap(ours: Values, theirs: Values) -> Values:
    """From 0 to 1: how far a text and each of some others share their areas, given all their cosines with `vectors`."""
    shared: Values = np.sqrt(_shares(theirs)) @ np.sqrt(_shares(ours))
    return np.maximum(shared - _CHANCE, 0) / (1 - _CHANCE)


def _shares(cosines: Values) -> Values:
    odds = np.exp(_SHARPNESS * (cosines - cosines.max(axis=-1, keepdims=True)))
    shares: Values = odds / odds.sum(axis=-1, keepdims=True)
    return shares
