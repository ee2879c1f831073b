"""Run by test_durability: kills ingests at random moments, and prints what each store then held.

It is a process of its own so that it can load the models once and fork.
"""

import json
import os
import random
import signal
import sys
import time

from helpers import nodes, quick_models

from hgmem import Memory
from hgmem.pipeline import ingest

settings = json.load(sys.stdin)
log, database = settings["log"], {"db": settings["db"], "auth": settings["auth"] and tuple(settings["auth"])}
ingest.BATCH_MESSAGES = settings["batch"]


def start():
    pid = os.fork()
    if pid == 0:
        try:
            with Memory(**database, **quick_models()) as memory:
                memory.ingest(log, "ana")
        finally:
            os._exit(0)
    return pid


def inspect():
    """The number of messages and the faults. A complete store is compared, then emptied for another round."""
    with Memory(**database, **quick_models()) as memory:
        count, faults = memory.stats("ana")["Message"], memory.check()
        if count == settings["total"]:
            memory.ingest(log, "ana")
            faults += ["differs from an unbroken run"] * (nodes(memory, "ana") != unbroken)
            memory._engine.store.drop("ana")
    return count, faults


with Memory(**database, **quick_models()) as first:
    first.ingest(log, "ana")
    unbroken = nodes(first, "ana")
    first._engine.store.drop("ana")
began = time.monotonic()
os.waitpid(start(), 0)
duration = time.monotonic() - began
inspect()

chance, results = random.Random(0), []
while len(results) < settings["kills"]:
    child = start()
    time.sleep(chance.uniform(0, duration))
    os.kill(child, signal.SIGINT if len(results) % 5 == 4 else signal.SIGKILL)
    killed = os.waitpid(child, 0)[1] != 0 or len(results) % 5 == 4
    outcome = inspect()
    if killed or outcome[1]:
        results.append(outcome)
    if not killed:  # the first run may have been slow for reasons of its own
        duration *= 0.8
os.waitpid(start(), 0)
print(json.dumps([*results, inspect()]))
