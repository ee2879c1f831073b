"""A store's own migration, killed halfway, leaves the old format whole, and runs again."""

import itertools
import multiprocessing
import os
import shutil
import signal
import sqlite3
from contextlib import closing
from pathlib import Path

import msgspec
import pytest

from hgmem import Memory
from hgmem.graph import Change, Head
from hgmem.pipeline import backups
from hgmem.stores import open_store
from hgmem.stores.neo4j import migrations
from hgmem.stores.sqlite import rows

pytestmark = [
    pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork"),
    pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning"),
]
FIXTURES = Path(__file__).parent.parent / "fixtures"


def open_and_die(monkeypatch, module, name, replacement, *database):
    with monkeypatch.context() as patch:
        patch.setattr(module, name, replacement)
        process = multiprocessing.get_context("fork").Process(target=open_store, args=database)
        process.start()
    process.join()
    assert process.exitcode == -signal.SIGKILL


def assert_opens_whole(**database):
    with Memory(**database) as memory:
        assert (memory.stats("ana")["Message"], memory.stats("ana")["Feedback"], memory.check()) == (5, 1, [])
        assert "Oslo" in memory.search("Where do I live?", "ana")[0].text


def test_a_file(tmp_path, monkeypatch):
    def dying(*row):
        return pack(*row) if next(packed) < 10 else os.kill(os.getpid(), signal.SIGKILL)

    def dump():
        with closing(sqlite3.connect(path)) as db:
            return db.execute("PRAGMA user_version").fetchone(), list(db.iterdump())

    path, pack, packed = shutil.copy(FIXTURES / "version-1.hgmem", tmp_path), rows.pack_body, itertools.count()
    before = dump()
    open_and_die(monkeypatch, rows, "pack_body", dying, path)
    assert dump() == before
    assert_opens_whole(db=path)


def test_a_server(server_store, empty_neo4j, raw, monkeypatch):
    def dying(statements, tx):
        run(statements[: len(statements) // 2], tx)
        os.kill(os.getpid(), signal.SIGKILL)

    def indexes():
        return {name for [name] in raw("SHOW INDEXES YIELD name")}

    [(user, nodes)], whole, run = backups.read(FIXTURES / "version-1.jsonl"), indexes(), migrations._run
    server_store.write(user.id, lambda _: Change(Head(1, "epoch", user.model, format=1), nodes))
    head = msgspec.msgpack.encode({"revision": 1, "epoch": "epoch", "model": user.model, "deleted": []})
    raw("MATCH (u:User) SET u._hgmem_head = $head REMOVE u._hgmem_counts", head=head)
    later = {name for name in whole if name.endswith(("_page", "_format_2")) or "_posting_" in name}
    raw("DROP INDEX hgmem_format_2")  # first, so that a failure here is mended by the next opening
    for name in sorted(later):
        raw(f"DROP {'CONSTRAINT' if name.endswith('_key') else 'INDEX'} {name} IF EXISTS")

    open_and_die(monkeypatch, migrations, "_run", dying, empty_neo4j["db"], empty_neo4j["auth"])
    assert "hgmem_format_2" not in indexes()
    assert_opens_whole(**empty_neo4j)
    assert indexes() == whole
