"""Speed, as ratios within one run. docs/speed.md gives the results.

    python benchmarks/speed.py ingest|assistant|search|users [--log FILE]
    python benchmarks/speed.py scale [--size 100000] [--keep FOLDER]

`scale` uses stand-in models, and the others the real ones. `--neo4j` must be a throwaway server: the users whose
names begin with `benchmark-` are erased there.
"""

from __future__ import annotations

import argparse
import contextlib
import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"  # the floor is of one core

import history
import scale as growth
import timing
from timing import seconds, show

import hgmem
from hgmem import sample
from hgmem.extract import parser, skip_torch
from hgmem.models import embedders, fetching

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


def command(*arguments: object, checkout: Path | None = None) -> None:
    """Run this `hgmem`, or another checkout's."""
    line = [sys.executable, "-m", "hgmem", *map(str, arguments)]
    environment = os.environ | ({"PYTHONPATH": str(checkout)} if checkout else {})
    subprocess.run(line, check=True, stdout=subprocess.DEVNULL, cwd=checkout, env=environment)


def floor(texts: list[str]) -> float:
    """One plain spaCy parse and one embedding of each text, with the models already loaded."""
    parser.load(fetching.spacy_pipeline(None))  # imports spaCy without PyTorch
    import spacy

    nlp, embedder = spacy.load(fetching.spacy_pipeline(None)), embedders.load()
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


def ingest(folder: Path, options: argparse.Namespace) -> None:
    """The command on short messages, start-up included."""
    messages = history.retold(options.log, 0, options.size or SMALL)
    path = history.write(folder / "log.jsonl", messages)
    _ingest(folder, path, [message["content"] for message in messages], options)


def assistant(folder: Path, options: argparse.Namespace) -> None:
    """The command on a log as it is, which should be one with long replies."""
    _ingest(folder, options.log.absolute(), [message.text for message in hgmem.read(options.log)], options)


def _ingest(folder: Path, log: Path, texts: list[str], options: argparse.Namespace) -> None:
    def timed(db: object, checkout: Path | None = None) -> float:
        return seconds(lambda: command("ingest", log, "--db", db, "--user", USER, checkout=checkout))

    base, embedded = floor(texts), timed(folder / "m.hgmem")
    show("floor", base, "s")
    show(f"hgmem ingest of {len(texts):,} messages", embedded, "s", base, "the floor")
    if options.against:
        other = timed(folder / "other.hgmem", options.against.absolute())
        show("the other checkout", other, "s", base, f"the floor; this one takes {embedded / other:.2f} of it")
    for run in ("a server just started", "a warm server") if options.neo4j else ():
        with store(folder, "", options.neo4j) as db:
            show(f"into Neo4j, {run}", timed(db), "s", embedded, "embedded")


def searches(memory: hgmem.Memory, user_id: str = USER) -> list[float]:
    memory.search("warm up", user_id)
    return [1000 * seconds(memory.search, query, user_id) for query in QUERIES * 10]


def search(folder: Path, options: argparse.Namespace) -> None:
    """One user's everyday calls."""
    with store(folder, "m.hgmem", options.neo4j) as db, hgmem.Memory(db) as memory:
        memory.add(history.retold(options.log, 0, options.size or SMALL), USER)
        embedder = embedders.load()
        unit = statistics.median(1000 * seconds(embedder.embed, [query]) for query in QUERIES * 10)
        show("one query embedding", unit, "ms")
        show("warm search", statistics.median(searches(memory)), "ms", unit, "an embedding")

        def add_and_search(number: int) -> None:
            memory.add(f"I went to a pottery class and made {number} bowls.", USER)
            memory.search("What did I make?", USER)

        show("add, then search", statistics.median(1000 * seconds(add_and_search, n) for n in range(2, 23)), "ms")
        cold = [seconds(command, "search", query, "--db", db, "--user", USER) for query in QUERIES[:3]]
        show("hgmem search, from cold", statistics.median(cold), "s")


def scale(folder: Path, options: argparse.Namespace) -> None:
    """From 5,000 messages to many."""
    if options.neo4j:
        os.environ.setdefault("HGMEM_INDEX_DIR", str(folder / "indexes"))
    with store(folder, "", options.neo4j):
        growth.run(folder, options.keep or folder, options.neo4j, options.size or 100_000)


def users(folder: Path, options: argparse.Namespace) -> None:
    """One small user's search, alone and then among many."""
    size = options.size or 1000
    messages = history.retold(options.log, 0, 10 * size)
    for number, message in enumerate(messages):
        message["user_id"] = f"benchmark-{number // 10}"
    with store(folder, "m.hgmem", options.neo4j) as db, hgmem.Memory(db) as memory:
        memory.add(messages[:10], "benchmark-0")
        alone = statistics.median(searches(memory, "benchmark-0"))
        show("warm search, alone", alone, "ms")
        memory.ingest_many(history.write(folder / "all.jsonl", messages), columns={"user": "user_id"})
        first = [1000 * seconds(memory.search, QUERIES[0], user_id) for user_id in memory.users()]
        show(f"warm search, among {size:,}", statistics.median(searches(memory, "benchmark-0")), "ms", alone, "alone")
        show("each user's first search", statistics.median(first), "ms")
        show("indexes kept", len(memory._engine.indexes), "")


def main() -> None:
    runs = {run.__name__: run for run in (ingest, assistant, search, scale, users)}
    line = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    line.add_argument("run", choices=runs)
    line.add_argument("--log", type=Path, default=sample.PATH, help="a chat log to retell; by default the demo's")
    line.add_argument("--neo4j", metavar="URI")
    line.add_argument("--size", type=int, default=0, help="messages, or for `users` users")
    line.add_argument("--keep", type=Path, metavar="FOLDER", help="where `scale` keeps its stores for the next run")
    line.add_argument("--against", type=Path, metavar="FOLDER", help="another checkout, whose ingest is timed too")
    line.add_argument("--cpu", action="store_true", help="count CPU seconds, for a machine that has other work")
    options = line.parse_args()
    timing.cpu = options.cpu
    skip_torch()
    with tempfile.TemporaryDirectory() as scratch:
        runs[options.run](Path(scratch), options)


if __name__ == "__main__":
    main()
