import json
import os
import subprocess
import sys
import textwrap
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from helpers import hgmem, nodes, quick_models, sample, write_log

from hgmem import Memory, StoreError
from hgmem.pipeline import indexes, ingest

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs fork and resource limits")


@posix
def test_kills_leave_whole_batches_and_resume_to_the_same_graph(database, tmp_path):
    log = write_log(tmp_path / "log.jsonl", sample(80))
    kills = 10 if database["auth"] else 20  # each fifth is Ctrl-C
    settings = {**database, "log": str(log), "batch": 10, "total": 80, "kills": kills}
    done = subprocess.run(
        [sys.executable, Path(__file__).with_name("crashing.py")],
        input=json.dumps(settings),
        env={**os.environ, "PYTHONPATH": str(Path(__file__).parent.parent), "OPENBLAS_NUM_THREADS": "1"},
        capture_output=True,
        text=True,
        timeout=400,
    )
    assert done.returncode == 0, done.stderr
    counts, faults = zip(*json.loads(done.stdout), strict=True)
    assert not any(faults)
    assert {count % 10 for count in counts} == {0}
    assert counts[-1] == 80
    assert any(0 < count < 80 for count in counts)


@posix
def test_a_full_disk_loses_nothing(tmp_path, monkeypatch):
    import resource

    monkeypatch.setattr(ingest, "BATCH_MESSAGES", 10)
    with Memory(tmp_path / "whole.hgmem", **quick_models()) as whole:
        whole.add(sample(80), "ana")
        expected = nodes(whole, "ana")
    with Memory(tmp_path / "m.hgmem", **quick_models()) as memory:
        limits = resource.getrlimit(resource.RLIMIT_FSIZE)
        resource.setrlimit(resource.RLIMIT_FSIZE, (900_000, limits[1]))
        try:
            with pytest.raises(StoreError, match="space"):
                memory.add(sample(80), "ana")
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        assert memory.stats("ana")["Message"] in range(10, 80, 10)
        assert memory.check() == []
        memory.add(sample(80), "ana")
        assert nodes(memory, "ana") == expected


def test_threads_share_a_memory_and_leave_no_duplicates(memory):
    def work(number):
        added = memory.add(sample(12), "ana").added + memory.add(f"I own {number} kites.", "ana").added
        assert any(f"{number} kites" in hit.text for hit in memory.search("kites", "ana", layers=["message"]))
        assert not memory.cypher("MATCH (m:Message) RETURN m.id", user_id="ana").empty
        return added

    with ThreadPoolExecutor(4) as pool:
        assert sum(pool.map(work, range(2, 10))) == memory.stats("ana")["Message"] == 20
    assert memory.check() == []


def test_an_open_memory_sees_what_another_process_writes(embedded, tmp_path):
    embedded.add("I love tea.", "ana")
    embedded.search("tea", "ana")
    assert hgmem("add", "I keep bees.", "--db", tmp_path / "embedded.hgmem").returncode == 0
    assert "bees" in embedded.search("bees", "ana")[0].text
    embedded.add("I play the oboe.", "ana")
    assert "oboe" in hgmem("search", "oboe", "-k", 1, "--db", tmp_path / "embedded.hgmem").stdout


def test_cached_indexes_are_bounded(embedded, monkeypatch):
    monkeypatch.setattr(indexes, "MAX_INDEXES", 3)
    for number in range(6):
        embedded.add(f"Note {number}", f"u{number}")
    for number in (*range(6), 0):
        assert embedded.search("note", f"u{number}", layers=["message"])[0].text == f"Note {number}"
    assert list(embedded._engine.indexes._cached) == ["u4", "u5", "u0"]


def test_ingest_and_search_open_no_connection_and_search_loads_no_spacy(embedded, tmp_path):
    embedded.add("This makes sure that the models are cached.", "ana")
    log = write_log(tmp_path / "log.jsonl", sample(5))
    script = f"""
        import sys
        sockets = []
        sys.addaudithook(lambda event, _: event in ("socket.connect", "socket.getaddrinfo", "socket.sendto")
                         and sockets.append(event))
        import hgmem, hgmem.extract
        hgmem.extract.skip_torch()
        assert not {{"numpy", "onnxruntime", "spacy"}} & sys.modules.keys()
        with hgmem.Memory({str(tmp_path / "embedded.hgmem")!r}) as memory:
            assert memory.search("models", "ana")
            assert not {{"spacy", "pandas", "torch"}} & sys.modules.keys()
            assert memory.ingest({str(log)!r}, "ana").added == 5
            assert not memory.cypher("MATCH (m:Message) RETURN m.text").empty
        # Native libraries bypass the hook, so also what could have fetched anything, and any socket still open.
        assert not {{"rattler", "huggingface_hub.file_download"}} & sys.modules.keys()
        import glob, os
        sockets += [path for path in glob.glob("/proc/self/fd/*") if "socket" in os.path.realpath(path)]
        print(sockets)
    """
    command = [sys.executable, "-c", textwrap.dedent(script)]
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=200)
    assert (done.stdout, done.stderr) == ("[]\n", ""), done.stderr
