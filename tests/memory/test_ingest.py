import sqlite3
import stat
import subprocess
import sys
from datetime import UTC, datetime

import pandas as pd
import pytest
from helpers import Remembering, column, nodes, quick_models, rows, sample, write_log

import hgmem
from hgmem import Memory
from hgmem.pipeline import executors, ingest


def test_ingesting_again_adds_nothing_and_runs_no_model(database, tmp_path):
    log, models = write_log(tmp_path / "log.jsonl", sample(20)), Remembering()
    with Memory(**database, embedder=models, extractor=models) as memory:
        assert memory.ingest(log, user_id="ana").added == 20
        before, calls = nodes(memory, "ana"), models.calls
        report = memory.ingest(log, user_id="ana")
        assert (report.added, report.known, models.calls) == (0, 20, calls)
        assert nodes(memory, "ana") == before


def test_a_newer_export_adds_what_is_new_and_gives_the_same_graph(database, tmp_path, monkeypatch):
    with Memory(tmp_path / "whole.hgmem", **quick_models()) as whole:
        whole.ingest(write_log(tmp_path / "all.jsonl", sample()), "ana")
        expected = nodes(whole, "ana")
    monkeypatch.setattr(ingest, "BATCH_MESSAGES", 23)
    with Memory(**database, **quick_models()) as memory:
        memory.ingest(write_log(tmp_path / "old.jsonl", sample(51)), "ana")
        report = memory.ingest(write_log(tmp_path / "new.jsonl", sample()), "ana")
        assert (report.added, report.known) == (len(sample()) - 51, 51)
        assert nodes(memory, "ana") == expected


def test_a_whatsapp_export_that_starts_later_continues_the_stored_chat(embedded, tmp_path):
    lines = [f"14/03/2025, 09:{minute:02} - {['Imke', 'Bram'][minute % 2]}: Note {minute}\n" for minute in range(12)]
    for name, part in (("old", lines[:8]), ("new", lines[4:]), ("other", [lines[5], lines[0].replace("Note", "No")])):
        (tmp_path / f"{name}.txt").write_text("".join(part))
    added = [embedded.ingest(tmp_path / f"{name}.txt", "ana").added for name in ("old", "new", "other")]
    assert (added, embedded.stats("ana")["Conversation"]) == ([8, 4, 2], 2)


def test_older_messages_take_their_place_in_the_conversation(memory):
    for day in (5, 1, 9, 3):
        memory.add(f"Note {day}", "ana", at=f"2025-01-0{day}")
    assert rows(memory, "MATCH (a:Message)-[:NEXT]->(b) RETURN a.position, a.text, b.text ORDER BY a.position") == [
        (0, "Note 1", "Note 3"),
        (1, "Note 3", "Note 5"),
        (2, "Note 5", "Note 9"),
    ]


def test_a_reply_stamped_before_its_prompt_still_follows_it(embedded):
    prompt = {"content": "Juniper it is.", "at": "2025-03-14T09:01:01"}
    embedded.add([prompt, {"role": "assistant", "content": "Good choice.", "at": "2025-03-14T09:01:00"}], "ana")
    assert rows(embedded, "MATCH (a)-[:NEXT]->(b) RETURN a.role, b.role") == [("user", "assistant")]


def test_dates_resolve_in_the_given_timezone(embedded, tmp_path):
    log = write_log(
        tmp_path / "log.jsonl", [{"content": "I went to the dentist yesterday.", "at": "2025-03-14T23:00Z"}]
    )
    embedded.ingest(log, "ana", timezone="Asia/Tokyo")
    assert embedded.timeline("ana")["when"].tolist() == ["14 Mar 2025"]
    assert column(embedded, "MATCH (m:Message) RETURN m.at") == [datetime(2025, 3, 14, 23, tzinfo=UTC)]


def test_a_message_from_a_file_keeps_a_null_time(embedded, tmp_path):
    log = write_log(tmp_path / "log.jsonl", [{"content": "I live in Porto."}])
    embedded.ingest(log, "ana")
    embedded.add(hgmem.read(log), "bo")
    assert column(embedded, "MATCH (m:Message) WHERE m.at IS NULL RETURN m.user_id", None) == ["ana", "bo"]


def test_a_reused_id_loses_no_message(embedded):
    embedded.add({"id": "1", "content": "First."}, "ana")
    assert embedded.add({"id": "1", "content": "Second."}, "ana").added == 1


def test_the_owner_can_be_named_later(embedded, tmp_path):
    chat = [{"name": "Imke", "content": "I live in Ghent."}, {"name": "Tobiah", "content": "I live in Graz."}]
    log = write_log(tmp_path / "log.jsonl", chat)
    assert "Imke, Tobiah" in str(embedded.ingest(log, "ana"))
    with pytest.raises(hgmem.InputError, match="Imke"):
        embedded.profile("ana")
    assert "Imke, Tobiah" in embedded.ingest(log, "ana", me="Imka").problems[0].message
    embedded.ingest(log, "ana", me="imke")
    assert [fact.text for fact in embedded.profile("ana").facts] == ["Imke lives in Ghent"]
    embedded.set_owner("Tobiah", "ana")
    assert [fact.value for fact in embedded.profile("ana").facts] == ["Graz"]
    assert embedded.check() == []


def test_a_folder_for_each_user(embedded, tmp_path):
    write_log(tmp_path / "logs/ana/a.jsonl", [{"content": "I live in Porto."}])
    write_log(tmp_path / "logs/bo/b.jsonl", [{"content": "I live in Oslo."}, {"content": "I love tea."}])
    (tmp_path / "logs/cy").mkdir()
    reports = embedded.ingest_many(tmp_path / "logs")
    assert {user: report.added for user, report in reports.items()} == {"ana": 1, "bo": 2, "cy": 0}
    assert reports["cy"].problems[0].fatal


def test_a_user_column(embedded):
    table = pd.DataFrame({"account": ["a", "b", "a"], "role": "user", "text": ["One.", "Two.", "Three."]})
    reports = embedded.ingest_many(table, columns={"user": "account"}, metadata={"app": "mail"})
    assert {user: report.added for user, report in reports.items()} == {"a": 2, "b": 1}
    assert [hit.text for hit in embedded.get_all("b", "message", {"app": "mail"})] == ["Two."]


def test_workers_start_from_a_plain_script_and_give_the_same_graph(embedded, tmp_path):
    log, script = write_log(tmp_path / "log.jsonl", sample(executors.CHUNK + 10)), tmp_path / "script.py"
    script.write_text(
        "import hgmem, hgmem.pipeline.executors\n"
        "hgmem.pipeline.executors.WORTH_STARTING = 1\n"
        f"memory = hgmem.Memory({str(tmp_path / 'parallel.hgmem')!r}, workers=2)\n"
        f"print(memory.ingest({str(log)!r}, 'ana').added, 'spacy' in __import__('sys').modules)\n"
    )
    done = subprocess.run([sys.executable, script], capture_output=True, text=True, timeout=200)
    assert (done.stdout, done.stderr) == (f"{executors.CHUNK + 10} False\n", "")
    embedded.ingest(log, "ana")
    with Memory(tmp_path / "parallel.hgmem") as parallel:
        assert nodes(parallel, "ana") == nodes(embedded, "ana")


@pytest.mark.parametrize("content", [None, "", '[{"mapping": {"a": {"mess', "Just some prose, and no chat."])
def test_a_bad_file_leaves_the_store_as_it_was(embedded, tmp_path, content):
    path = tmp_path / "conversations.json"
    if content is not None:
        path.write_text(content)
    with pytest.raises(hgmem.InputError, match=r"conversations\.json"):
        embedded.ingest(path, "ana")
    assert embedded.users() == []


def test_one_bad_value_stores_none(embedded):
    with pytest.raises(hgmem.InputError):
        embedded.add(["Fine.", {"no": "content"}], "ana")
    assert embedded.users() == []


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda memory: memory.add("Hi", ""), "user_id"),
        (lambda memory: memory.add("Hi", "ana", at="soon"), "soon"),
        (lambda memory: memory.ingest("x", "ana", timezone="Mars/Olympus"), "time zone"),
        (lambda memory: memory.search("Hi", "ana", top_k=0), "top_k"),
        (lambda memory: memory.search(None, "ana"), "query"),
        (lambda memory: memory.forget("ana"), "what to forget"),
        (lambda memory: memory.forget("ana", entity=" "), "empty"),
        (lambda memory: memory.rebuild("nobody"), "no user"),
        (lambda memory: memory.search("Hi", "ana", layers=5), "layers"),
        (lambda memory: memory.search("Hi", "ana", min_score="high"), "min_score"),
        (lambda memory: memory.feedback("Hi", "ana", useful=[None]), "useful"),
        (lambda memory: memory.set_owner(None, "ana"), "speaker"),
        (lambda memory: memory.pin("fct_1", "ana", pinned="false"), "True or False"),
        (lambda memory: memory.copy("other.hgmem"), "open Memory"),
        (lambda memory: memory.import_(None), "path"),
        (lambda memory: Memory("unmade.hgmem", summariser=str.upper), "summarise"),
    ],
)
def test_bad_arguments_are_named(embedded, call, cause):
    with pytest.raises(hgmem.InputError, match=cause):
        call(embedded)


def test_a_file_that_is_not_ours_is_refused_untouched(tmp_path):
    text, other = tmp_path / "notes.txt", tmp_path / "other.db"
    text.write_text("Dear diary, " * 100)
    db = sqlite3.connect(other)
    db.execute("CREATE TABLE t (x)")
    db.close()
    for path in (text, other):
        before = path.read_bytes()
        with pytest.raises(hgmem.StoreError, match="not an hgmem store"):
            Memory(path)
        assert path.read_bytes() == before


def test_a_store_from_a_newer_version_is_refused(tmp_path):
    Memory(tmp_path / "m.hgmem").close()
    db = sqlite3.connect(tmp_path / "m.hgmem")
    db.execute("PRAGMA user_version = 99")
    db.close()
    with pytest.raises(hgmem.StoreError, match="Upgrade"):
        Memory(tmp_path / "m.hgmem")


@pytest.mark.skipif(sys.platform == "win32", reason="POSIX permissions")
def test_a_new_store_is_private(embedded, tmp_path):
    embedded.add("A secret.", "ana")
    assert {stat.S_IMODE(path.stat().st_mode) for path in tmp_path.iterdir()} == {0o600}
