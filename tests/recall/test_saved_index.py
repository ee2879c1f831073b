import errno
import io
import os
import shutil
import stat
import threading
from pathlib import Path

import pytest
from filelock import FileLock
from helpers import hgmem

from hgmem import Memory
from hgmem.consolidate import draft
from hgmem.pipeline import index_files, indexes
from hgmem.recall import Index
from hgmem.recall.index import intake, saving, spool, user_index

QUERIES = ["Where do I live?", "sourdough", "What should I cook?", "What happened in March?", "my locker"]
SECRET = "My locker is behind the zanzibar poster."


@pytest.fixture(autouse=True)
def saved_early(monkeypatch):
    monkeypatch.setattr(user_index, "_FEWEST_CHANGES", 100)


@pytest.fixture
def db(sample_store, tmp_path):
    return Path(shutil.copy(sample_store, tmp_path / "own.hgmem"))


@pytest.fixture
def read(monkeypatch):
    """How many messages each catching up took from the store."""
    counts, put = [], intake.put
    monkeypatch.setattr(intake, "put", lambda log, nodes: counts.append(put(log, nodes)) or counts[-1])
    return counts


def ask(memory):
    found = [memory.search(query, "tessa", now="2025-07-01") for query in QUERIES]
    return [*found, memory.search("locker", "tessa", where={"app": "gym"}, now="2025-07-01")]


def answers(db):
    with Memory(db) as memory:
        return ask(memory)


def unsaved_answers(db):
    shutil.rmtree(f"{db}-index")
    return answers(db)


def saved(db):
    return sorted(Path(f"{db}-index").glob("*.index"))


def holding(folder, word):
    return [path.name for path in folder.rglob("*") if path.is_file() and word in path.read_bytes()]


def test_a_saved_index_is_private_and_spares_the_next_process_the_messages(db, read):
    first = answers(db)
    [file] = saved(db)
    assert [stat.S_IMODE(path.stat().st_mode) for path in (file.parent, file)] == [0o700, 0o600]
    assert "tessa" not in file.name
    read.clear()
    assert answers(db) == first
    assert not read
    written = file.stat()
    assert "sourdough" in hgmem("search", "sourdough", "--db", db).stdout.lower()
    assert os.path.samestat(file.stat(), written)


def test_it_catches_up_with_additions_deletions_and_feedback(db, read):
    answers(db)
    with Memory(db) as memory:
        [hit] = memory.search("sourdough", "tessa", layers=["message"], top_k=1)
        memory.add(SECRET, "tessa", at="2025-06-20", metadata={"app": "gym"})
        memory.add("I moved to Tromsø.", "tessa", at="2025-06-21")
        memory.forget("tessa", message=hit.id, scrub=False)
        memory.feedback("my locker", "tessa", useful=[memory.search("locker", "tessa")[0].id])
        running = ask(memory)
    read.clear()
    caught_up = answers(db)
    assert 0 < sum(read) < 30
    assert hit.id not in {one.id for hits in caught_up for one in hits}
    assert caught_up[-1]
    assert caught_up == running == unsaved_answers(db)


def test_it_is_saved_again_with_its_changes(db, read, monkeypatch):
    answers(db)
    monkeypatch.setattr(user_index, "_FEWEST_CHANGES", 1)
    with Memory(db) as memory:
        for number, hit in enumerate(memory.search("bread", "tessa", layers=["message"], top_k=3)):
            memory.forget("tessa", message=hit.id, scrub=False)
            memory.add(f"{SECRET} Number {number}.", "tessa", at="2025-06-20", metadata={"app": "gym"})
            running = ask(memory)
    read.clear()
    assert answers(db) == running
    assert not read
    assert unsaved_answers(db) == running


def test_only_an_index_that_is_behind_the_listed_deletions_starts_afresh(db, read, monkeypatch):
    monkeypatch.setattr(draft, "DELETIONS_KEPT", 3)
    with Memory(db) as memory:
        ids = memory.add(["Hm."] + [f"Ok {number}." for number in range(8)], "tessa", conversation="idle").ids
        ask(memory)
        read.clear()
        for id_ in ids[1:]:
            memory.forget("tessa", message=id_, scrub=False)
            running = ask(memory)
    assert max(read) < 30
    assert answers(db) == running
    assert read[-1] > 100


def flipped(share):
    def damage(data):
        places = [at for at in range(0, len(data), 7) if data[at]]  # not the holes, which hold nothing
        at = places[int(share * (len(places) - 1))]
        return data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :]

    return damage


@pytest.mark.parametrize("damage", [lambda data: b"", lambda data: data[:-1000], *map(flipped, (0, 0.3, 0.7, 1))])
def test_a_damaged_one_is_built_again(db, read, damage, monkeypatch):
    monkeypatch.setattr(saving, "_ALWAYS_CHECKED", 0)
    expected = answers(db)
    [file] = saved(db)
    file.write_bytes(damage(file.read_bytes()))
    read.clear()
    assert answers(db) == answers(db) == expected
    assert len(read) == 1


def test_one_from_a_later_state_of_a_restored_store_is_not_trusted(db, sample_store):
    with Memory(db) as memory:
        memory.add("The key is under the blue pot.", "tessa", at="2025-06-20")
        memory.search("key", "tessa")
    shutil.copy(sample_store, db)
    with Memory(db) as memory:
        memory.add("The key is under the red pot.", "tessa", at="2025-06-20")
        assert "red pot" in memory.search("Where is the key?", "tessa", layers=["message"])[0].text


@pytest.mark.parametrize("whole_user", [False, True])
def test_erasure_reaches_it_and_spares_other_users(db, whole_user):
    with Memory(db) as memory, Memory(db) as other:
        [id_] = memory.add(SECRET, "tessa").ids
        memory.add([f"Note {number}" for number in range(100)], "ben")
        assert other.search("zanzibar", "tessa") and other.search("note", "ben")
        [name] = holding(saved(db)[0].parent, b"zanzibar")
        [bens] = [file for file in saved(db) if file.name != name]
        shutil.copy(bens.with_name(name), bens.with_name(name).with_suffix(".new"))  # as a killed process leaves it
        memory.forget("tessa", **({"everything": True} if whole_user else {"message": id_}))
        assert saved(db) == [bens]
        assert not whole_user or other.search("zanzibar", "ben")
        assert whole_user or "zanzibar" not in str(other.search("locker", "tessa"))
    assert holding(db.parent, b"zanzibar") == []


def test_an_index_built_before_an_erasure_is_not_saved_after_it(db, monkeypatch):
    settle = Index.settle
    with Memory(db) as memory, Memory(db) as eraser:
        [id_] = memory.add(SECRET, "tessa").ids
        monkeypatch.setattr(Index, "settle", lambda index: eraser.forget("tessa", message=id_) and settle(index))
        memory.search("locker", "tessa")
    assert holding(db.parent, b"zanzibar") == []


def test_an_erasure_waits_for_a_save_in_progress(db, monkeypatch):
    save = Index.save
    with Memory(db) as memory, Memory(db) as eraser:
        [id_] = memory.add(SECRET, "tessa").ids
        erasing = threading.Thread(target=eraser.forget, args=["tessa"], kwargs={"message": id_})

        def slow_save(index, file):
            erasing.start()
            erasing.join(1)
            save(index, file)

        monkeypatch.setattr(Index, "save", slow_save)
        memory.search("locker", "tessa")
        erasing.join()
    assert holding(db.parent, b"zanzibar") == []


def test_a_scrub_saves_it_again_without_what_was_erased(db, read):
    with Memory(db) as memory:
        [id_] = memory.add(SECRET, "tessa").ids
        memory.search("locker", "tessa")
        memory.forget("tessa", message=id_, scrub=False)
        assert holding(saved(db)[0].parent, b"zanzibar")
        memory.scrub()
    assert holding(db.parent, b"zanzibar") == []
    read.clear()
    found = answers(db)
    assert sum(read) == 0
    assert found == unsaved_answers(db)


@pytest.mark.parametrize("writes", [0, 3, 40, 10_000])
def test_one_built_in_working_files_is_the_same_whenever_the_disk_fills(db, monkeypatch, writes):
    left, opened, room = iter(range(writes)), [], index_files.IndexFiles.room

    class Filling(io.BufferedRandom):
        def write(self, data):
            if next(left, None) is None:
                super().write(data[: len(data) // 2])
                raise OSError(errno.ENOSPC, "No space left on device")
            return super().write(data)

    def filling(files):
        opened.append(Filling(room(files).detach()))
        return opened[-1]

    expected = answers(db)
    monkeypatch.setattr(spool, "_MOST_IN_MEMORY", 0)
    monkeypatch.setattr(intake, "_BATCH", 10)
    monkeypatch.setattr(index_files.IndexFiles, "room", filling)
    assert unsaved_answers(db) == expected
    assert opened and all(file.closed for file in opened)
    assert sorted(path.suffix for path in Path(f"{db}-index").iterdir() if path.name != "lock") == [".index"]
    assert answers(db) == expected


def test_a_search_goes_on_where_it_cannot_save(db):
    folder = Path(f"{db}-index")
    folder.write_text("somebody's file")
    expected = answers(db)
    folder.unlink()
    folder.mkdir()
    with FileLock(folder / "lock"):
        assert answers(db) == expected
    assert not saved(db)


def test_a_large_ingest_saves_it(db, monkeypatch):
    monkeypatch.setattr(indexes, "_LARGE_WRITE", 2)
    with Memory(db) as memory:
        memory.add("One.", "tessa")
        assert not saved(db)
        memory.add(["Two.", "Three."], "tessa")
    assert saved(db)


def test_a_client_of_neo4j_saves_only_where_it_is_told_to(tessa, empty_neo4j, tmp_path, monkeypatch, read):
    with Memory(**empty_neo4j) as memory:
        tessa.copy(memory, "tessa")
        [id_] = memory.add(SECRET, "tessa").ids
        expected = ask(memory)
        assert memory._engine.indexes._files.folder is None
    monkeypatch.setenv("HGMEM_INDEX_DIR", str(tmp_path / "indexes"))
    for _ in range(2):
        read.clear()
        with Memory(**empty_neo4j) as memory:
            assert ask(memory) == expected
    assert not read
    assert holding(tmp_path, b"zanzibar")
    with Memory(**empty_neo4j) as memory:
        memory.forget("tessa", message=id_)
    assert not holding(tmp_path, b"zanzibar")
