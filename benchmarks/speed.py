"""Speed, as ratios within one run. docs/speed.md gives the results.

    python benchmarks/speed.py ingest|assistant|scale|users [--log FILE] [--neo4j URI]

`--log` is a chat log to retell, by default the demo's. `--neo4j` must be a throwaway server: the users whose
names begin with `benchmark-` are erased there.
"""

from __future__ import annotations

import argparse
import contextlib
import itertools
import os
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path

os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"  # the floor is of one core

import history
import psutil

import hgmem
from hgmem import sample
from hgmem.extract import model, skip_torch
from hgmem.models import embedders

USER, SMALL = "benchmark-user", 3000
QUERIES = (
    "Where do I live?",
    "What did we say about the trip last March?",
    "Which books and films have come up?",
    "When did my sister visit?",
    "Where should I eat tonight?",
    "What are my plans for the summer?",
    "Who started a new job?",
    "How is the training going?",
)


def seconds(work: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start


def show(what: str, value: float, unit: str, base: float = 0.0, of: str = "") -> None:
    print(f"{what:48}{value:9.2f} {unit:3}" + (f"{value / base:7.2f} x {of}" if base else ""), flush=True)


def command(*arguments: object) -> None:
    subprocess.run([sys.executable, "-m", "hgmem", *map(str, arguments)], check=True, stdout=subprocess.DEVNULL)


def floor(texts: list[str]) -> float:
    """One plain spaCy parse and one embedding of each text, with the models already loaded."""
    model.load(model.locate(None))
    import spacy

    nlp, embedder = spacy.load(model.locate(None)), embedders.load()
    embedder.embed([nlp("Warm up.").text])
    return seconds(lambda: list(nlp.pipe(texts, batch_size=64))) + seconds(embedder.embed, texts)


@contextlib.contextmanager
def store(folder: Path, name: str, neo4j: str | None) -> Iterator[str]:
    try:
        yield neo4j or str(folder / name)
    finally:
        if neo4j:
            with hgmem.Memory(neo4j) as memory:
                for user_id in memory._engine.store.users():
                    if user_id.startswith("benchmark-"):
                        memory._engine.store.drop(user_id)


def ingest(folder: Path, log: Path, neo4j: str | None, size: int) -> None:
    """The command on short messages, start-up included."""
    messages = history.retold(log, 0, size or SMALL)
    path = history.write(folder / "log.jsonl", messages)
    base = floor([message["content"] for message in messages])
    show("floor", base, "s")
    embedded = seconds(command, "ingest", path, "--db", folder / "m.hgmem", "--user", USER)
    show(f"hgmem ingest of {len(messages):,} messages", embedded, "s", base, "the floor")
    for run in ("a server just started", "a warm server") if neo4j else ():
        with store(folder, "", neo4j) as db:
            show(
                f"into Neo4j, {run}",
                seconds(command, "ingest", path, "--db", db, "--user", USER),
                "s",
                embedded,
                "embedded",
            )


def assistant(folder: Path, log: Path, neo4j: str | None, size: int) -> None:
    """The command on a log as it is, which should be one with long replies."""
    base = floor([message.text for message in hgmem.read(log)])
    show("floor", base, "s")
    with store(folder, "m.hgmem", neo4j) as db:
        show("hgmem ingest", seconds(command, "ingest", log, "--db", db, "--user", USER), "s", base, "the floor")


def searches(memory: hgmem.Memory, user_id: str = USER) -> list[float]:
    memory.search("warm up", user_id)
    return [1000 * seconds(memory.search, query, user_id) for query in QUERIES * 10]


def latencies(db: str) -> dict[str, float]:
    cold = statistics.median(seconds(command, "search", query, "--db", db, "--user", USER) for query in QUERIES[:3])
    with hgmem.Memory(db) as memory:
        warm = searches(memory)

        def add_and_search(number: int) -> None:
            memory.add(f"I went to a pottery class and made {number} bowls.", USER)
            memory.search("What did I make?", USER)

        added = [1000 * seconds(add_and_search, number) for number in range(2, 23)]
        return {
            "warm search, median": statistics.median(warm),
            "warm search, p95": statistics.quantiles(warm, n=20)[-1],
            "add then search, median": statistics.median(added),
            "hgmem search from cold": 1000 * cold,
        }


def watched_ingest(path: Path, db: str) -> tuple[list[tuple[int, float]], float]:
    """The time at which each message was dealt with, and the peak memory in MB of this process and its workers."""
    marks, peak, finished = [(0, time.perf_counter())], [0], threading.Event()

    def watch() -> None:
        while not finished.wait(1):
            with contextlib.suppress(psutil.NoSuchProcess):
                family = [psutil.Process(), *psutil.Process().children(recursive=True)]
                peak.append(sum(process.memory_info().rss for process in family))

    threading.Thread(target=watch, daemon=True).start()
    with hgmem.Memory(db) as memory:
        memory.ingest(path, USER, progress=lambda done: marks.append((marks[-1][0] + done, time.perf_counter())))
    finished.set()
    return marks, max(peak) / 2**20


def scale(folder: Path, log: Path, neo4j: str | None, size: int) -> None:
    """Ingest, search and add, from a small memory to a large one."""
    size = size or 100_000
    with store(folder, "large.hgmem", neo4j) as db:
        marks, peak = watched_ingest(history.write(folder / "large.jsonl", history.retold(log, 0, size)), db)
        times = [next(at for done, at in marks if done >= size * tenth // 10) for tenth in range(11)]
        costs = [1000 * (end - start) / (size / 10) for start, end in itertools.pairwise(times)]
        show("ingest of the first tenth, a message", costs[0], "ms")
        show("ingest of the last tenth, a message", costs[-1], "ms", costs[0], "the first")
        show("peak memory, with workers", peak, "MB")
        large = latencies(db)
    with store(folder, "small.hgmem", neo4j) as db:
        command(
            "ingest", history.write(folder / "small.jsonl", history.retold(log, 0, SMALL)), "--db", db, "--user", USER
        )
        small = latencies(db)
    embedder = embedders.load()
    unit = statistics.median(1000 * seconds(embedder.embed, [query]) for query in QUERIES * 10)
    show("one query embedding", unit, "ms")
    for what, value in small.items():
        show(f"{what} at {SMALL:,}", value, "ms", unit * what.startswith("warm"), "an embedding")
        base = "warm search, median" if what.startswith("warm") else what
        show(f"{what} at {size:,}", large[what], "ms", small[base], f"{base} at {SMALL:,}")


def users(folder: Path, log: Path, neo4j: str | None, size: int) -> None:
    """One small user's search, alone and then among many."""
    size = size or 1000
    messages = history.retold(log, 0, 10 * size)
    for number, message in enumerate(messages):
        message["user_id"] = f"benchmark-{number // 10}"
    with store(folder, "m.hgmem", neo4j) as db, hgmem.Memory(db) as memory:
        memory.add(messages[:10], "benchmark-0")
        alone = statistics.median(searches(memory, "benchmark-0"))
        show("warm search, alone", alone, "ms")
        memory.ingest_many(history.write(folder / "all.jsonl", messages), columns={"user": "user_id"})
        first = [1000 * seconds(memory.search, QUERIES[0], user_id) for user_id in memory.users()]
        show(f"warm search, among {size:,}", statistics.median(searches(memory, "benchmark-0")), "ms", alone, "alone")
        show("each user's first search", statistics.median(first), "ms")
        show("indexes kept", len(memory._engine._indexes), "")


if __name__ == "__main__":
    runs = {run.__name__: run for run in (ingest, assistant, scale, users)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("run", choices=runs)
    parser.add_argument("--log", type=Path, default=sample.PATH)
    parser.add_argument("--neo4j", metavar="URI")
    parser.add_argument("--size", type=int, default=0, help="messages, or for `users` users")
    options = parser.parse_args()
    skip_torch()
    with tempfile.TemporaryDirectory() as scratch:
        runs[options.run](Path(scratch), options.log, options.neo4j, options.size)
