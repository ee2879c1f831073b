"""Everyday calls on a small memory and on a large one, taken in turns. `speed.py scale` runs it, with stand-in models.

Run by itself, with a store and a user, it is the new process whose one search is timed.
"""

from __future__ import annotations

import contextlib
import os
import shutil
import statistics
import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

import stand_ins

import hgmem

SMALL = 5000
_BATCH, _INGESTED = 980, 300  # after a larger `add` the index is saved, and filling needs none
_CYPHER = "MATCH (:Entity {owner: true})-[r:LIVES_IN]->(p) WHERE r.invalid_at IS NULL RETURN p.name"

Call = Callable[[int], object]


def opened(db: str) -> hgmem.Memory:
    return hgmem.Memory(db, embedder=stand_ins.Embedder(), extractor=stand_ins.Extractor())


class Subject:
    """One memory, and the calls that are timed on it. Each takes the number of its round."""

    def __init__(self, memory: hgmem.Memory, db: str, user: str, size: int) -> None:
        self._memory, self._db, self._user, self._size = memory, db, user, size
        self._questions, self._models = stand_ins.questions(), stand_ins.Embedder()
        self.peak = 0
        """The most memory that a cold search took, in bytes."""

    def calls(self) -> dict[str, tuple[Call, int]]:
        """Each with how many rounds it gets."""
        memory, user = self._memory, self._user
        unsaved = {"cold search, with no HGMEM_INDEX_DIR": (self._unsaved, 2)} if "://" in self._db else {}
        return {
            "cold search, in a new process": (self._cold, 8),
            **unsaved,
            "first search of a new Memory": (self._first, 16),
            "warm search": (lambda turn: memory.search(self._question(turn), user), 80),
            "warm search with where": (
                lambda turn: memory.search(self._question(turn), user, where={"app": "app1"}),
                40,
            ),
            "context": (lambda turn: memory.context(self._question(turn), user), 24),
            "add, then search": (self._add_and_search, 24),
            "backdated add": (self._backdate, 15),
            "profile": (lambda _: memory.profile(user), 12),
            "first Cypher of a new Memory": (self._first_cypher, 2),
            "add, then Cypher": (self._add_and_cypher, 9),
            "forget(scrub=False)": (self._forget, 16),
            "forget(scrub=False), then search": (self._forget_and_search, 16),
            f"ingest of {_INGESTED} messages": (self._ingest, 9),
        }

    def _question(self, turn: int) -> str:
        return self._questions[turn % len(self._questions)]

    def _cold(self, turn: int) -> None:
        self.peak = max(self.peak, self._apart(turn))

    def _unsaved(self, turn: int) -> None:
        self._apart(turn, HGMEM_INDEX_DIR="")

    def _apart(self, turn: int, **settings: str) -> int:
        command = [sys.executable, __file__, self._db, self._user, self._question(turn)]
        return int(subprocess.check_output(command, env=os.environ | settings))

    def _first(self, turn: int) -> None:
        with hgmem.Memory(self._db, embedder=self._models) as memory:
            memory.search(self._question(turn), self._user)

    def _first_cypher(self, turn: int) -> None:
        with opened(self._db) as memory:
            memory.cypher(_CYPHER, user_id=self._user)

    def _add(self, turn: int, after: int = 0) -> None:
        """A statement, in today's conversation or just after an earlier message."""
        said = ("I love thing{}.", "I went to Town{0} with Guest{0} yesterday.", "My favourite kind is thing{}.")
        [near] = stand_ins.history(after or self._size, (after or self._size) + 1)
        conversation = near["conversation"] if after else "today"
        self._memory.add(said[turn % 3].format(turn), self._user, conversation=conversation, at=near["at"])

    def _backdate(self, turn: int) -> None:
        self._add(2000 + turn, after=50 + 100 * turn)

    def _add_and_search(self, turn: int) -> None:
        self._add(turn)
        self._memory.search(self._question(turn), self._user)

    def _add_and_cypher(self, turn: int) -> None:
        self._add(1000 + turn)
        self._memory.cypher(_CYPHER, user_id=self._user)

    def _forget(self, turn: int) -> None:
        """One of the user's messages, early in an old conversation."""
        erased = self._memory.forget(self._user, message=f"{5 * turn}.2", scrub=False)
        assert len(erased.messages) == 1

    def _forget_and_search(self, turn: int) -> None:
        self._forget(20 + turn)
        self._memory.search(self._question(turn), self._user)

    def _ingest(self, turn: int) -> None:
        start = self._size + _INGESTED * turn
        self._memory.add(list(stand_ins.history(start, start + _INGESTED)), self._user)


def filled(folder: Path, size: int) -> Path:
    """A store with that much history. One that is there already is used, or finished."""
    path = folder / f"{size}.hgmem"
    with opened(str(path)) as memory:
        held = memory.stats(user_of(size))["Message"] if memory.users() else 0
        for start in range(held, size, _BATCH):
            memory.add(list(stand_ins.history(start, min(start + _BATCH, size))), user_of(size))
    return path


@contextlib.contextmanager
def subject(source: Path, folder: Path, neo4j: str | None, size: int) -> Iterator[Subject]:
    """A copy of a filled store, with its index saved."""
    db = neo4j or str(shutil.copy(source, folder / f"copy-{size}.hgmem"))
    with opened(db) as memory:
        if neo4j:
            with opened(str(source)) as original:
                original.copy(memory, replace=True)
        memory.warm(user_of(size))
        yield Subject(memory, db, user_of(size), size)


def run(folder: Path, kept: Path, neo4j: str | None, size: int) -> None:
    from timing import seconds, show

    sizes = SMALL, size
    sources = [filled(kept, count) for count in sizes]
    with subject(sources[0], folder, neo4j, SMALL) as small, subject(sources[1], folder, neo4j, size) as large:
        for what, path in {} if neo4j else {"store": sources[1], "index": folder / f"copy-{size}.hgmem-index"}.items():
            used = sum(512 * file.stat().st_blocks for file in (path, *path.glob("*")))
            show(f"{what} on disk, a message", used / size / 1000, "kB")
        for (what, (first, rounds)), (second, _) in zip(small.calls().items(), large.calls().values(), strict=True):
            times = [(seconds(first, turn), seconds(second, turn)) for turn in range(rounds + 1)][1:]
            base, value = (1000 * statistics.median(column) for column in zip(*times, strict=True))
            show(what, value, "ms", base, f"{base:.1f} ms at {SMALL:,}")
        show("peak memory of a cold search", large.peak / 1e6, "MB", small.peak / 1e6, f"that at {SMALL:,}")


def user_of(size: int) -> str:
    """The same for every large size, so that a copy of one kept store can be the start of a larger."""
    return "benchmark-small" if size == SMALL else "benchmark-large"


if __name__ == "__main__":
    import psutil

    with opened(sys.argv[1]) as cold:
        assert cold.search(sys.argv[3], sys.argv[2])
        print(psutil.Process().memory_info().rss)
