"""A load test of `hgmem serve` on loopback. docs/server.md gives the results.

    python benchmarks/load.py [--messages 3000] [--rounds 10] [--neo4j URI]

It exits with 1 if a request failed, or a message was lost or reached another user. `--neo4j` must be a throwaway
server: the users whose names begin with `benchmark-` are erased there.
"""

from __future__ import annotations

import argparse
import contextlib
import functools
import http.client
import json
import os
import secrets
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

os.environ["OPENBLAS_NUM_THREADS"] = "1"  # as the command sets it

import history

import hgmem
from hgmem import sample

CLIENTS, LARGE = 32, "benchmark-large"
USERS = [f"benchmark-{number}" for number in range(16)]  # two clients write to each
QUERIES = ("Where do I live?", "When did my sister visit?", "Where should I eat tonight?", "Who started a new job?")


class Client:
    """The standard library's, which adds the least of its own to a timing."""

    def __init__(self, address: str, token: str) -> None:
        self._connection = http.client.HTTPConnection(address)
        self._headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}

    def post(self, user: str, route: str, expected: int = 200, **body: Any) -> Any:
        self._connection.request("POST", f"/v1/users/{user}/{route}", json.dumps(body).encode(), self._headers)
        reply = self._connection.getresponse()
        found = json.load(reply)
        if reply.status != expected:
            sys.exit(f"{route} gave {reply.status}: {found}")
        return found


@contextlib.contextmanager
def serving(db: str, folder: Path) -> Iterator[Callable[[str], Client]]:
    tokens = {user: secrets.token_hex(16) for user in (LARGE, *USERS)}
    path = folder / "tokens.toml"
    path.write_text("".join(f'[[tokens]]\ntoken = "{token}"\nuser = "{user}"\n' for user, token in tokens.items()))
    command = [sys.executable, "-m", "hgmem", "serve", "--db", db, "--port", "0", "--tokens", str(path)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            address = process.stdout.readline().strip().partition("http://")[2]
            yield lambda user: Client(address, tokens[user])
        finally:
            process.terminate()


def timed(times: list[float], work: Callable[..., Any], *values: Any, **named: Any) -> Any:
    start = time.perf_counter()
    result = work(*values, **named)
    times.append(1000 * (time.perf_counter() - start))
    return result


def idle(memory: hgmem.Memory, client: Client) -> None:
    library, served = [], []
    memory.warm(LARGE)
    for number in range(200):  # in turn, so that both meet the same noise, and each query is new to both
        query = f"{QUERIES[number % len(QUERIES)]} {number}"
        timed(library, memory.search, query, LARGE)
        timed(served, client.post, LARGE, "search", query=query)
    base, over = statistics.median(library), statistics.median(served)
    print(f"Idle, median search: library {base:.1f} ms, HTTP {over:.1f} ms, {over / base:.2f} x")


def busy(connect: Callable[[str], Client], rounds: int) -> tuple[dict[str, set[str]], Counter[str]]:
    """Returns the ids that were acknowledged for each user, and counts of what went wrong."""
    sent: dict[str, set[str]] = {user: set() for user in USERS}
    times: dict[str, list[float]] = {"add": [], "search": []}

    def talk(number: int) -> Counter[str]:
        user, faults = USERS[number % len(USERS)], Counter[str]()
        client = connect(user)
        post = functools.partial(client.post, user)
        client.post(LARGE, "search", 403, query=QUERIES[0])
        for turn in range(rounds):
            id_, code = f"{user} {number} {turn}", f"k{number}x{turn}"
            message = {"id": id_, "content": f"I booked a table with the code {code}."}
            timed(times["add"], post, "messages", messages=[message], restore=True)
            sent[user].add(id_)
            for query in (code, *QUERIES[:2]):
                hits = timed(times["search"], post, "search", query=query, top_k=50)["hits"]
                sources = {source for hit in hits for source in hit["sources"]}
                faults["leaked"] += sum(source.split()[0] != user for source in sources)
                faults["not found at once"] += query == code and id_ not in sources
        return faults

    start = time.perf_counter()
    with ThreadPoolExecutor(CLIENTS) as threads:
        faults = sum(threads.map(talk, range(CLIENTS)), Counter[str]())
    count = sum(map(len, times.values()))
    print(f"{CLIENTS} clients: {count:,} requests, {count / (time.perf_counter() - start):.0f} a second")
    for name, own in times.items():
        print(f"  {name}: median {statistics.median(own):.0f} ms, slowest {max(own):.0f} ms")
    return sent, faults


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--messages", type=int, default=3000, help="in the memory that is searched when idle")
    parser.add_argument("--rounds", type=int, default=10, help="of one add and three searches, for each client")
    parser.add_argument("--neo4j")
    settings = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, hgmem.Memory(db := settings.neo4j or f"{folder}/m.hgmem") as memory:
        for user in (LARGE, *USERS):
            memory.forget(user, everything=True)
        memory.add(history.retold(sample.PATH, 0, settings.messages), LARGE, restore=True)
        with serving(db, Path(folder)) as connect:
            idle(memory, connect(LARGE))
            sent, faults = busy(connect, settings.rounds)
        for user, ids in sent.items():
            stored = {hit.sources[0] for hit in memory.get_all(user, ["message"], limit=10_000)}
            faults += Counter(lost=len(ids - stored), leaked=len(stored - ids), damaged=len(memory.check(user)))
    print(f"Faults: {dict(faults) or 'none'}")
    sys.exit(bool(faults))


if __name__ == "__main__":
    main()
