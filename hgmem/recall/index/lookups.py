"""Look-ups by a string: a dict for what is new, over sorted hashes for what has settled."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence

import numpy as np
from xxhash import xxh3_64_intdigest

from hgmem.recall.index.arrays import Column, Rows, Table
from hgmem.recall.index.packed import Packed

_REMEMBERED = 20_000


def hashed(key: str) -> int:
    return xxh3_64_intdigest(key.encode("utf-8", "surrogatepass"))


class Multimap(Table):
    """The rows filed under each key, in no order. A row must not be added to a key that has it."""

    def __init__(self) -> None:
        self._hashes, self._rows = Column(np.uint64), Column(np.int32)
        self._added: dict[str, list[int]] = {}
        self._removed: dict[str, set[int]] = {}
        self._read: dict[str, list[int]] = {}

    @property
    def nbytes(self) -> int:
        return super().nbytes + 220 * (len(self._added) + min(len(self._rows) + len(self._added), _REMEMBERED))

    def __len__(self) -> int:
        return len(self._rows) + sum(map(len, self._added.values())) - sum(map(len, self._removed.values()))

    def __getitem__(self, key: str) -> Rows:
        low, high = self._span(key)
        rows = self._rows.values[low:high].astype(np.intp)
        if removed := self._removed.get(key):
            rows = rows[~np.isin(rows, list(removed))]
        return np.concatenate([rows, self._added[key]]) if self._added.get(key) else rows

    def count(self, key: str) -> int:
        low, high = self._span(key)
        return high - low - len(self._removed.get(key, ())) + len(self._added.get(key, ()))

    def listed(self, key: str) -> Sequence[int]:
        """The quicker way, for a key with few rows."""
        if (rows := self._read.get(key)) is None:
            low, high = self._span(key)
            rows = self._rows.view[low:high].tolist() if high > low else []
            if removed := self._removed.get(key):
                rows = [row for row in rows if row not in removed]
            if added := self._added.get(key):
                rows += added
            if len(self._read) > _REMEMBERED:
                self._read = {}
            self._read[key] = rows
        return rows

    def few(self, key: str, most: int) -> Sequence[int] | None:
        """The key's rows, or None if it has more than `most`."""
        if (rows := self._read.get(key)) is None:
            return self.listed(key) if self.count(key) <= most else None
        return rows if len(rows) <= most else None

    def add(self, key: str, row: int) -> None:
        self._read.pop(key, None)
        if row in self._removed.get(key, ()):
            self._removed[key].remove(row)
        else:
            self._added.setdefault(key, []).append(row)

    def remove(self, key: str, row: int) -> None:
        self._read.pop(key, None)
        if row in self._added.get(key, ()):
            self._added[key].remove(row)
        else:
            self._removed.setdefault(key, set()).add(row)

    def settle(self) -> None:
        hashes, rows = self._hashes.values, self._rows.values
        if self._removed:
            kept = np.ones(len(rows), bool)
            for key, removed in self._removed.items():
                span = slice(*self._span(key))
                kept[span] = ~np.isin(rows[span], list(removed))
            hashes, rows = hashes[kept], rows[kept]
        new = np.repeat(np.fromiter(map(hashed, self._added), np.uint64), [len(own) for own in self._added.values()])
        order = new.argsort()
        places = hashes.searchsorted(new[order])
        added = np.fromiter((row for own in self._added.values() for row in own), np.int32)
        self._hashes.replace(np.insert(hashes, places, new[order]))
        self._rows.replace(np.insert(rows, places, added[order]))
        self._added, self._removed = {}, {}

    def _span(self, key: str) -> tuple[int, int]:
        hashes = self._hashes.view
        if not hashes:
            return 0, 0
        sought = hashed(key)
        low = bisect_left(hashes, sought)
        return low, bisect_right(hashes, sought, low) if low < len(hashes) and hashes[low] == sought else low


class RowOf(Table):
    """The row of each id. Ids are hashes themselves, so nobody can choose two that collide."""

    def __init__(self) -> None:
        self._rows = Multimap()

    def __len__(self) -> int:
        return len(self._rows)

    def __contains__(self, id_: str) -> bool:
        return bool(self._rows.listed(id_))

    def __getitem__(self, id_: str) -> int:
        for row in self._rows.listed(id_):
            return row
        raise KeyError(id_)

    def __setitem__(self, id_: str, row: int) -> None:
        """The id must have no row yet."""
        self._rows.add(id_, row)

    def __delitem__(self, id_: str) -> None:
        self._rows.remove(id_, self[id_])

    def get(self, id_: str, default: int = -1) -> int:
        rows = self._rows.listed(id_)
        return rows[0] if rows else default


class Names(Table):
    """Numbers each string in order of first sight. A caller chooses them, so a hash alone is not trusted."""

    def __init__(self) -> None:
        self.names: Packed[str] = Packed(str)
        self._codes = Multimap()

    def __len__(self) -> int:
        return len(self.names)

    def __iter__(self) -> Iterator[str]:
        return iter(self.names)

    def get(self, name: str, default: int = -1) -> int:
        return next((code for code in self._codes.listed(name) if self.names[code] == name), default)

    def codes(self, names: Sequence[str]) -> Rows:
        """The number of each, giving one to those that have none."""
        codes = {name: self.get(name) for name in dict.fromkeys(names)}
        new = [name for name, code in codes.items() if code < 0]
        for code, name in enumerate(new, len(self)):
            codes[name] = code
            self._codes.add(name, code)
        self.names.extend(new)
        return np.array([codes[name] for name in names], np.intp)
