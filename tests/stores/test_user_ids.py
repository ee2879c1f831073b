"""Node ids are hashes of strings joined by NUL, so no way in may take a user id that holds one."""

import json

import pytest
from helpers import quick_models, write_log

from hgmem import InputError, Memory
from hgmem.graph import node_id

ODD = "ana\0c"


def test_nul_would_make_two_users_ids_collide_and_is_refused(tmp_path):
    assert node_id("Entity", ODD, "x") == node_id("Entity", "ana", "c", "x")
    with Memory(tmp_path / "m.hgmem", **quick_models()) as memory:
        memory.add("Hello.", "ana")
        memory.export(tmp_path / "backup.jsonl")
        backup = (tmp_path / "backup.jsonl").read_text(encoding="utf-8")
        (tmp_path / "odd.jsonl").write_text(backup.replace('"ana"', json.dumps(ODD)), encoding="utf-8")
        log = write_log(tmp_path / "log.jsonl", [{"content": "Hello.", "role": "user", "user_id": ODD}])
        for attempt in (
            lambda: memory.add("Hello.", ODD),
            lambda: memory.remember("Hello.", ODD),
            lambda: memory.ingest(log, ODD),
            lambda: memory.ingest_many(log),
            lambda: memory.import_(tmp_path / "odd.jsonl"),
        ):
            with pytest.raises(InputError, match=r"ana\\x00c"):
                attempt()
        assert (memory.users(), memory.check()) == (["ana"], [])
