import contextlib
import json
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from helpers import nodes, sample, write_log

from hgmem import InputError, Memory

distributed = pytest.importorskip("distributed")


@contextlib.contextmanager
def dask(*arguments, **settings):
    command = [sys.executable, "-m", "dask", *map(str, arguments), "--host", "127.0.0.1", "--no-dashboard"]
    process = subprocess.Popen(
        [*command, "--dashboard-address", "127.0.0.1:0"],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        **settings,
    )
    try:
        yield process
    finally:
        process.kill()
        process.wait()


def test_a_killed_worker_changes_nothing(empty_neo4j, tmp_path):
    users = [f"user{number}" for number in range(6)]
    for number, user in enumerate(users):
        write_log(tmp_path / "logs" / user / "log.jsonl", sample()[number * 15 : number * 15 + 40])
    file = tmp_path / "scheduler.json"
    worker = ("worker", "--scheduler-file", file, "--nthreads", 1, "--no-nanny", "--name")
    with (
        dask("scheduler", "--port", 0, "--scheduler-file", file),
        dask(*worker, "doomed") as doomed,
        dask(*worker, "spared"),
        distributed.Client(scheduler_file=str(file), set_as_default=False, timeout=120) as client,
        Memory(**empty_neo4j) as memory,
        ThreadPoolExecutor(1) as pool,
    ):
        client.wait_for_workers(2, timeout=120)
        address = next(one for one, info in client.scheduler_info()["workers"].items() if info["name"] == "doomed")
        run = pool.submit(memory.ingest_many, tmp_path / "logs", scheduler=json.loads(file.read_text())["address"])
        while not (memory.users() and client.processing()[address]):
            assert not run.done(), run.result()
            time.sleep(0.02)
        doomed.kill()
        reports = run.result(timeout=300)

        assert {user: report.added + report.known for user, report in reports.items()} == dict.fromkeys(users, 40)
        with Memory(tmp_path / "alone.hgmem") as alone:
            alone.ingest_many(tmp_path / "logs")
            assert all(nodes(memory, user) == nodes(alone, user) for user in users)


def test_a_scheduler_without_hgmem_is_named(empty_neo4j, tmp_path):
    (tmp_path / "hgmem.py").write_text("raise ModuleNotFoundError(\"No module named 'hgmem'\")")
    write_log(tmp_path / "logs" / "ana" / "log.jsonl", sample(2))
    file, without = tmp_path / "scheduler.json", {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(tmp_path)}}
    with (
        dask("scheduler", "--port", 0, "--scheduler-file", file, **without),
        distributed.Client(scheduler_file=str(file), set_as_default=False, timeout=120) as client,
        Memory(**empty_neo4j) as memory,
        pytest.raises(InputError, match="scheduler lacks this version of hgmem"),
    ):
        memory.ingest_many(tmp_path / "logs", scheduler=client.scheduler.address)


def test_a_cluster_needs_a_server(embedded, tmp_path):
    with pytest.raises(InputError, match="neo4j://"):
        embedded.ingest_many(tmp_path, scheduler="tcp://127.0.0.1:1")
