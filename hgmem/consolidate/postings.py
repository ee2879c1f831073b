"""A private index from keys to counted entries, so that a change reads only what it bears on."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any, Generic, TypeVar

import msgspec

from hgmem.consolidate.draft import Draft
from hgmem.graph import Node

Entry = TypeVar("Entry", bound=tuple[Any, ...])


class Postings(Generic[Entry]):
    """One Posting node for each key that has entries. What has been read is kept, and so may be of the past."""

    def __init__(self, draft: Draft, decoder: msgspec.json.Decoder[list[tuple[Entry, int]]]) -> None:
        self._draft, self._decoder = draft, decoder
        self._read: dict[str, Counter[Entry]] = {}

    def __getitem__(self, key: str) -> Counter[Entry]:
        if key not in self._read:
            self.load([key])
        return self._read[key]

    def load(self, keys: Iterable[str]) -> None:
        """Read many keys in one call on the store."""
        ids = {self._draft.id("Posting", key): key for key in keys if key not in self._read}
        nodes = self._draft.get(ids)
        for id_, key in ids.items():
            self._read[key] = Counter(dict(self._decoder.decode(nodes[id_].data)) if id_ in nodes else ())

    def changed(self, differences: Mapping[str, Counter[Entry]]) -> Postings[Entry]:
        """Write the differences, and return the index as it now is. This one goes on showing it as it was."""
        self.load(differences)
        now = Postings(self._draft, self._decoder)
        now._read = dict(self._read)
        for key, difference in differences.items():
            entries = now._read[key] = self._read[key] + difference
            id_ = self._draft.id("Posting", key)
            if entries:
                self._draft.put(Node(id_, "Posting", {}, data=msgspec.json.encode(sorted(entries.items()))))
            else:
                self._draft.delete(id_)
        return now
