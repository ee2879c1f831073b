"""What was erased leaves no name behind, and no later export brings it back."""

import json
import os
import signal
import sys
import unicodedata
from pathlib import Path

import pytest
from helpers import column, nodes, quick_models

import hgmem
from hgmem import Memory
from hgmem.pipeline import backups


def stored(memory):
    assert memory.check() == []
    parts = (f"{node.props} {node.links} {node.data.decode()}" for node in nodes(memory, "ana").values())
    return " ".join(parts).casefold()


def whatsapp(path, start, stop):
    lines = (f"{13 + n}/01/2025, 10:00 - {'Ana' if n % 2 else 'Bo'}: Kumquat number {n}.\n" for n in range(start, stop))
    path.write_text("".join(lines), encoding="utf-8")
    return path


def telegram(path, title, texts):
    sender = {"type": "message", "from": "Bo", "from_id": "user2"}
    messages = [{"id": n, "date": f"2025-01-0{n}T10:00:00", "text": text, **sender} for n, text in enumerate(texts, 1)]
    path.write_text(json.dumps({"name": title, "type": "private_group", "id": 7, "messages": messages}))
    return path


@pytest.mark.parametrize("what", [{"before": "2026-01-01"}, {"everything": True}])
def test_a_forgotten_whatsapp_chat_does_not_come_back_from_an_export_that_starts_later(memory, tmp_path, what):
    memory.ingest(whatsapp(tmp_path / "first.txt", 0, 8), "ana")
    memory.forget("ana", **what)
    later = whatsapp(tmp_path / "later.txt", 3, 10)
    report = memory.ingest(later, "ana")
    assert (report.added, report.skipped) == (2, {"forgotten earlier": 5})
    assert memory.ingest(later, "ana", restore=True).added == 5
    assert memory.stats("ana")["Conversation"] == 1


@pytest.mark.parametrize("what", [{"message": "1"}, {"everything": True}])
def test_a_forgotten_message_does_not_come_back_in_other_words(memory, tmp_path, what):
    memory.ingest(telegram(tmp_path / "first.json", "Club", ["The code is 1234.", "Thanks."]), "ana")
    memory.forget("ana", **what)
    later = telegram(tmp_path / "later.json", "Club", ["The kumquat code is 1234!", "Thanks.", "Bye."])
    assert memory.ingest(later, "ana").added == 1
    assert "kumquat" not in stored(memory)


@pytest.mark.parametrize("what", [{"entity": "kumquat"}, {"everything": True}])
def test_nor_does_one_that_was_edited_in_messenger(embedded, tmp_path, what):
    def export(*texts):
        sent = [{"sender_name": "Bo", "timestamp_ms": 1_740_000_000_123 + n, "content": t} for n, t in enumerate(texts)]
        thread = {"participants": [], "thread_path": "inbox/bo_1", "messages": sent[::-1]}
        (tmp_path / "message_1.json").write_text(json.dumps(thread))
        return tmp_path / "message_1.json"

    embedded.ingest(export("I hid the kumquat.", "Thanks."), "ana")
    embedded.forget("ana", **what)
    assert embedded.ingest(export("I hid the kumquat well.", "Thanks.", "Bye."), "ana").added == 1
    assert "kumquat" not in stored(embedded)


@pytest.mark.parametrize("what", [{"entity": "kumquat"}, {"everything": True}])
@pytest.mark.parametrize(
    ("name", "line"), [("chat.txt", "13/01/2025, 10:0{} - Bo: {}\n"), ("chat.md", "[2025-01-13 10:0{}] Bo: {}\n")]
)
def test_nor_does_one_that_was_edited_in_a_chat_without_ids(embedded, tmp_path, what, name, line):
    def ingest(*said, **settings):
        (tmp_path / name).write_text("".join(line.format(*one) for one in [(0, "Hello."), (1, "Thanks."), *said]))
        return embedded.ingest(tmp_path / name, "ana", **settings).added

    ingest((1, "I hid the kumquat."))
    embedded.forget("ana", **what)
    assert ingest((1, "I hid the kumquat."), (1, "Another in that minute.")) == 1
    edited = (1, "I hid the kumquat well."), (1, "Another in that minute."), (2, "Bye.")
    assert ingest(*edited) == 1
    assert "kumquat" not in stored(embedded)
    ingest(*edited, restore=True)
    assert "kumquat well" in stored(embedded)


def test_an_id_that_is_used_again_later_is_another_message(embedded):
    embedded.add({"id": "1", "content": "One."}, "ana", at="2025-01-01")
    embedded.forget("ana", message="1")
    assert embedded.add({"id": "1", "content": "Two."}, "ana", at="2025-01-02").added == 1


def test_every_stored_wording_of_a_message_goes(embedded):
    for text in ("Kumquats.", "Kumquats!"):
        [id_] = embedded.add({"id": "1", "content": text}, "ana", at="2025-01-01").ids
    assert len(embedded.forget("ana", message=id_).messages) == 2


@pytest.mark.parametrize(
    ("text", "name", "goes"),
    [
        (unicodedata.normalize("NFD", "Ask Zoë about it."), "Zoë", True),
        ("Ask Zoë about it.", unicodedata.normalize("NFD", "ZOË"), True),
        ("Ask O’Brien about it.", "O'Brien", True),
        ("Ask O'Brien about it.", "O’Brien", True),
        ("我昨天和Odile吃饭", "Odile", True),
        ("Ｏｄｉｌｅさんに会った", "odile", True),
        ("Ask O\u00addile.", "Odile", True),
        ("我昨天和王芳吃饭", "王芳", True),
        ("Ask the crocodile.", "Odile", False),
        (unicodedata.normalize("NFD", "Ask Zoë about it."), "Zoe", False),
    ],
)
def test_a_name_is_found_however_it_is_written(embedded, text, name, goes):
    embedded.add({"role": "assistant", "content": text}, "ana")
    assert bool(embedded.forget("ana", entity=name).messages) == goes


def test_an_entity_is_found_by_another_composition_of_its_name(embedded):
    embedded.add(["My sister Zoë loves golf.", "My sister is left-handed."], "ana")
    assert len(embedded.forget("ana", entity=unicodedata.normalize("NFD", "Zoë")).messages) == 2


def test_a_name_that_a_correction_entered_goes_and_the_mistake_stays_retracted(embedded):
    embedded.add("I live in Porto.", "ana")
    embedded.pin(embedded.correct(embedded.profile("ana").facts[0].id, "ana", value="Zanzibar"), "ana")
    erasure = embedded.forget("ana", entity="Zanzibar")
    assert (erasure.messages, erasure.edited, embedded.profile("ana").facts) == ([], 1, ())
    assert "zanzibar" not in stored(embedded)


@pytest.mark.parametrize(
    ("title", "texts", "what"),
    [
        ("Kumquat plans", ["I grow kumquats.", "Fine."], {"message": "1"}),
        ("Kumquat plans", ["Hello.", "Fine."], {"entity": "kumquat"}),
        ("Kumquat plans", ["Hello.", "Fine."], {"before": "2026-01-01"}),
        ("Kumquat plans", ["Hello.", "Fine."], {"everything": True}),
        ("离婚咨询", ["我想离婚，怎么办", "好"], {"message": "1"}),
    ],
)
def test_an_erased_title_does_not_come_back(embedded, tmp_path, title, texts, what):
    embedded.ingest(telegram(tmp_path / "first.json", title, texts), "ana")
    assert title.casefold() in stored(embedded)
    embedded.forget("ana", **what)
    assert embedded.ingest(telegram(tmp_path / "later.json", title, [*texts, "News."]), "ana").added == 1
    assert title.casefold() not in stored(embedded)


def test_a_name_leaves_a_conversations_id_and_the_rest_of_it_is_still_known(memory, tmp_path):
    def export(*said):
        messages = [
            {"sender_name": name, "timestamp_ms": 1_740_000_000_000 + 60_000 * n, "content": text}
            for n, (name, text) in enumerate(said)
        ]
        thread = {"participants": [], "title": "Zéphyrine Roux", "thread_path": "inbox/zephyrineroux_10293"}
        (tmp_path / "message_1.json").write_text(json.dumps(thread | {"messages": messages[::-1]}))
        return tmp_path / "message_1.json"

    said = [("Ana", "I live in Porto."), ("Zéphyrine Roux", "Hello."), ("Ana", "See you.")]
    memory.ingest(export(*said), "ana")
    memory.feedback("Porto", "ana", useful=[memory.search("Porto", "ana", layers=["message"])[0].id])
    memory.forget("ana", entity="Zéphyrine Roux")
    assert "phyrine" not in stored(memory)
    report = memory.ingest(export(*said, ("Ana", "Later.")), "ana")
    assert (report.added, report.known) == (1, 2)
    assert "phyrine" not in stored(memory)
    assert (memory.stats("ana")["Conversation"], memory.stats("ana")["Feedback"]) == (1, 1)
    assert len(memory.forget("ana", conversation="meta-zephyrineroux_10293").messages) == 3


@pytest.mark.parametrize("what", [{"entity": "Zephyrine"}, {"conversation": "a"}])
def test_the_owners_name_goes_with_their_last_message(embedded, what):
    embedded.add([{"name": "Zephyrine", "role": "person", "content": "Hi.", "conversation": "a"}], "ana")
    embedded.add([{"name": "Bo", "role": "person", "content": "Hello.", "conversation": "b"}], "ana")
    embedded.set_owner("Zephyrine", "ana")
    embedded.forget("ana", **what)
    assert "zephyrine" not in stored(embedded)


def test_the_owner_stays_while_they_still_speak(embedded):
    embedded.add([{"id": n, "name": "Ana", "role": "person", "content": "Hi."} for n in "12"], "ana")
    embedded.set_owner("Ana", "ana")
    embedded.forget("ana", message="1")
    assert column(embedded, "MATCH (u:User) RETURN u.owner") == ["Ana"]


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has files with no name yet")
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_killed_export_leaves_nothing(embedded, tmp_path):
    embedded.add("I grow kumquats.", "ana")
    (tmp_path / "out").mkdir()
    if not (pid := os.fork()):
        try:
            backups.write_end = lambda file, _: (file.flush(), os.kill(os.getpid(), signal.SIGKILL))
            embedded.export(tmp_path / "out/backup.jsonl")
        finally:
            os._exit(0)
    assert os.waitpid(pid, 0)[1] == signal.SIGKILL
    assert list((tmp_path / "out").iterdir()) == []


def test_the_stores_own_files_are_never_opened(tmp_path):
    def locks():
        return [line for line in Path("/proc/locks").read_text().splitlines() if f":{db.stat().st_ino} " in line]

    db = tmp_path / "store"
    (tmp_path / "log.jsonl").write_text('{"content": "Hello.", "user_id": "ana"}\n')
    with Memory(db, **quick_models()) as memory:
        memory.add("Keep me.", "ana")
        for path in (db, tmp_path / "store-wal", tmp_path / "store-shm"):
            for call in (lambda one: memory.ingest(one, "ana"), memory.ingest_many, memory.export, memory.import_):
                with pytest.raises(hgmem.InputError, match="open hgmem store"):
                    call(path)
        assert memory.ingest(tmp_path, "ana").problems == []
        assert [problem for one in memory.ingest_many(tmp_path).values() for problem in one.problems] == []
        assert sys.platform != "linux" or locks()
