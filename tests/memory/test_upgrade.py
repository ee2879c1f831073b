"""Every earlier format's stores and backups open whole."""

import itertools
import json
import os
import shutil
import signal
import sys
from pathlib import Path

import pytest
from helpers import Remembering, nodes

from hgmem import Memory, schema
from hgmem.cli import cli
from hgmem.graph import Change, Head
from hgmem.pipeline import backups, upgrade
from hgmem.stores import open_store

FIXTURES = Path(__file__).parent.parent / "fixtures"
VERSIONS = sorted(path.stem for path in FIXTURES.glob("version-*.hgmem"))


def assert_whole(memory, version="version-1"):
    assert (memory.users(), memory.stats("ana")["Message"], memory.stats("ana")["Feedback"]) == (["ana"], 5, 1)
    records = map(json.loads, (FIXTURES / f"{version}.jsonl").read_text(encoding="utf-8").splitlines())
    cited = {one["id"] for one in records if one.get("label") in ("Message", "Entity", "Fact", "Preference", "Event")}
    assert cited <= nodes(memory, "ana").keys()
    assert "Oslo" in memory.search("Where do I live?", "ana")[0].text
    assert "Porto" in memory.profile("ana", as_of="2024-06-01").text
    assert "pinned" in memory.history(memory.profile("ana").preferences[0].id, "ana")["action"].tolist()
    assert memory.add("Please forget this.", "ana", at="2025-04-02").added == 0
    assert memory.add("I live in Porto.", "ana", at="2024-01-05").known == 1
    assert memory.check() == []


def store_format_1(database):
    """What a store's own migration leaves of format 1."""
    [(user, stored)] = backups.read(FIXTURES / "version-1.jsonl")
    store = open_store(database["db"], database["auth"])
    store.drop(user.id)
    store.write(user.id, lambda _: Change(Head(1, "epoch", user.model, format=1), stored))
    store.close()


@pytest.mark.parametrize("version", VERSIONS)
def test_a_store_opens_whole_and_goes_on(tmp_path, version):
    with Memory(shutil.copy(FIXTURES / f"{version}.hgmem", tmp_path)) as memory:
        assert_whole(memory, version)
        memory.add("I moved to Bergen.", "ana", at="2025-09-01")
        assert "Bergen" in memory.profile("ana").text
        memory.rebuild()
        assert "pinned" in memory.history(memory.profile("ana").preferences[0].id, "ana")["action"].tolist()
        assert memory.check() == []


@pytest.mark.parametrize("version", VERSIONS)
def test_a_backup_imports_whole_and_only_once(memory, version):
    assert memory.import_(FIXTURES / f"{version}.jsonl") == {"ana": 5} == memory.import_(FIXTURES / f"{version}.jsonl")
    assert_whole(memory, version)


def test_an_upgrade_runs_no_model_and_stats_says_what_is_left_to_do(tmp_path, capsys):
    models, db = Remembering(), shutil.copy(FIXTURES / "version-1.hgmem", tmp_path)
    with Memory(db, embedder=models, extractor=models) as memory:
        assert (memory._extractors("ana"), models.calls) == ({"": 5}, 0)
    for command in ("stats", "rebuild", "stats"):
        cli.main([command, "--db", str(db)], standalone_mode=False)
    assert capsys.readouterr().out.count("An older extractor read 5 of the messages") == 1


@pytest.mark.skipif(sys.platform == "win32", reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_an_upgrade_killed_at_any_commit_ends_in_the_same_graph(database, monkeypatch):
    def killed_at(commit):
        if pid := os.fork():
            return os.waitpid(pid, 0)[1] != 0
        try:
            step, steps = upgrade._step, itertools.count()
            upgrade._step = lambda *given: (
                step(*given) if next(steps) < commit else os.kill(os.getpid(), signal.SIGKILL)
            )
            Memory(**database)
        finally:
            os._exit(0)

    store_format_1(database)
    with Memory(**database) as memory:
        unbroken = nodes(memory, "ana")
    monkeypatch.setattr(upgrade, "BATCH", 15)
    for commit in itertools.count(1):
        store_format_1(database)
        killed = killed_at(commit)
        with Memory(**database) as memory:
            assert nodes(memory, "ana") == unbroken
            if not killed:
                assert commit > 3
                assert_whole(memory)
                break


def write_fixtures():
    """`PYTHONPATH=tests python tests/memory/test_upgrade.py`, once for each format, just before its release."""
    store = FIXTURES / f"version-{schema.FORMAT_VERSION}.hgmem"
    store.unlink(missing_ok=True)
    said = {
        "2024-01-05": "I live in Porto.",
        "2024-02-05": "I love pottery.",
        "2024-03-05": "My sister Odile is a nurse.",
        "2025-03-01": "I moved to Oslo.",
        "2025-04-01": "I went to a pottery class yesterday.",
        "2025-04-02": "Please forget this.",
    }
    with Memory(store) as memory:
        ids = [memory.add(text, "ana", at=at).ids[0] for at, text in said.items()]
        memory.pin(memory.profile("ana").preferences[0].id, "ana")
        memory.feedback("Where do I live?", "ana", useful=[ids[3]])
        memory.forget("ana", message=ids[-1])
        memory.export(store.with_suffix(".jsonl"))


if __name__ == "__main__":
    write_fixtures()
