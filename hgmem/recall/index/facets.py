"""Which messages pass a `where`, worked out once for each distinct conversation and set of metadata."""

from __future__ import annotations

import threading
from collections.abc import Mapping
from typing import Any

import numpy as np
from msgspec import json

from hgmem.filters import META, Condition, Where
from hgmem.recall.index.arrays import Mask, Rows, Table
from hgmem.recall.index.lookups import Names

_REMEMBERED = 64


class Facets(Table):
    """A facet is a message's agent and metadata, as JSON."""

    def __init__(self) -> None:
        self.conversations, self.facets = Names(), Names()
        self._lock = threading.Lock()
        self._verdicts: dict[Condition, Mask] = {}

    def matching(self, where: Where, conversations: Rows, facets: Rows) -> Mask:
        """Which messages pass, given the codes of each."""
        passing = np.ones(len(facets), bool)
        for condition in where.conditions:
            passing &= self._accepted(condition)[conversations if condition.property == "conversation" else facets]
        return passing

    def _accepted(self, condition: Condition) -> Mask:
        """By code. Codes are never reused, so an earlier answer needs only extending."""
        names = self.conversations if condition.property == "conversation" else self.facets
        if names is self.conversations and condition.choices is not None:
            accepted = np.zeros(len(names) + 1, bool)  # the last is for those that nobody has
            accepted[[names.get(str(name)) for _, name in condition.choices if name and condition.accepts(name)]] = True
            return accepted
        with self._lock:
            known = self._verdicts.pop(condition, np.empty(0, bool))
            new = names.names.take(slice(len(known), None))
            values = (json.decode(name).get(condition.property) if names is self.facets else name for name in new)
            self._verdicts[condition] = known = np.append(known, np.fromiter(map(condition.accepts, values), bool))
            if len(self._verdicts) > _REMEMBERED:
                del self._verdicts[next(iter(self._verdicts))]
            return known


def facet(props: Mapping[str, Any]) -> str:
    own = {name: value for name, value in props.items() if name.startswith(META) or name == "agent"}
    return json.encode(own, order="sorted").decode() if own else "{}"
