"""Worker processes that die, or whose parent forks, cost no messages."""

import multiprocessing
import os
import signal
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

from hgmem import Memory, ModelError
from hgmem.pipeline import executors
from hgmem.pipeline.models import Models
from hgmem.records import Analysis, Message

pytestmark = [
    pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork and signals"),
    pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning"),
]


@pytest.fixture
def models(monkeypatch):
    """Quick to start, and local so that workers get it by value. A message that names a file kills its worker."""
    monkeypatch.setattr(executors, "WORTH_STARTING", 2)
    monkeypatch.setattr(executors, "CHUNK", 1)

    @dataclass(frozen=True)
    class Quick:
        name: str = "quick"

        def embed(self, texts, *, query=False):
            return np.full((len(texts), 4), 0.5, np.float32)

        def extract(self, turns):
            for message, _ in turns:
                if message.text.startswith("/") and (fuse := Path(message.text)).exists():
                    if fuse.name == "once":
                        fuse.unlink()
                    os.kill(os.getpid(), signal.SIGKILL)
            return [Analysis() for _ in turns]

    return Quick


@pytest.fixture
def parallel(tmp_path, models):
    with Memory(tmp_path / "m.hgmem", embedder=models(), extractor=models(), workers=2) as memory:
        yield memory


def added(memory, *texts):
    return memory.add([{"content": text} for text in texts], "ana").added


def test_a_dead_worker_is_replaced_and_its_work_tried_once_more(parallel, tmp_path):
    assert added(parallel, "a", "b") == 2
    pool = parallel._engine.workers._pool
    os.kill(next(iter(pool._processes)), signal.SIGKILL)  # while it is idle
    pool._executor_manager_thread.join(60)
    assert added(parallel, "c", "d") == 2

    for name in ("once", "always"):
        (tmp_path / name).touch()
    assert added(parallel, "e", str(tmp_path / "once"), "f") == 3
    with pytest.raises(ModelError, match="worker process died"):
        added(parallel, "g", str(tmp_path / "always"))
    assert added(parallel, "g", "h") == 2


def test_work_in_hand_outlives_a_change_of_models(models):
    workers, pairs = executors.Workers(2), [(Message(f"Note {number}"), None) for number in range(8)]
    started = [workers.start(Models(models(name), models(name)), pairs) for name in ("one", "another")]
    assert [[chunk[0].analysis.extractor for chunk in each] for each in started] == [["one"] * 8, ["another"] * 8]
    workers.close()


@pytest.mark.parametrize("daemon", [False, True])
def test_a_forked_child_leaves_its_parents_workers_alone(parallel, daemon):
    def child():
        with parallel:
            assert added(parallel, "c", "d") == 2

    assert added(parallel, "a", "b") == 2
    process = multiprocessing.get_context("fork").Process(target=child, daemon=daemon)
    process.start()
    process.join(120)
    process.kill()
    assert (process.exitcode, added(parallel, "e", "f"), parallel.stats("ana")["Message"]) == (0, 2, 6)
