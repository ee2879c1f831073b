import itertools
import subprocess
import sys

import pytest
from helpers import column, nodes, quick_models, sample

import hgmem
from hgmem import Memory

LOG = [
    {"id": "1", "conversation": "home", "content": "I live in Porto.", "at": "2024-01-05"},
    {"id": "2", "conversation": "home", "content": "I moved to Oslo.", "at": "2025-03-01"},
    {"id": "3", "conversation": "gift", "content": "My sister Zephyrine loves golf.", "at": "2025-04-01"},
    {"id": "4", "conversation": "gift", "role": "assistant", "content": "Buy ZEPHYRINE a putter.", "at": "2025-04-01"},
    {"id": "5", "conversation": "gift", "content": "My sister is left-handed.", "at": "2025-04-01"},
    {"id": "6", "conversation": "gift", "title": "Gift for Zephyrine", "content": "Thanks.", "at": "2025-04-01"},
]


def left(memory):
    assert memory.check() == []
    return "".join(column(memory, "MATCH (m:Message) RETURN m.source_id"))


@pytest.mark.parametrize(
    ("what", "rest"),
    [
        ({"message": "2"}, "13456"),
        ({"conversation": "gift"}, "12"),
        ({"entity": "zephyrine"}, "126"),
        ({"before": "2025-03-15"}, "3456"),
        ({"conversation": "home", "before": "2025-01-01"}, "23456"),
        ({"entity": "Atlantis"}, "123456"),
        ({"everything": True}, ""),
    ],
)
def test_what_goes_stays_gone_until_asked_for(memory, what, rest):
    memory.add(LOG, "ana")
    memory.add(LOG[:2], "bo")
    before, other = nodes(memory, "ana"), nodes(memory, "bo")
    planned = memory.forget("ana", **what, dry_run=True)
    assert nodes(memory, "ana") == before
    assert sorted(message.id for message in planned.messages) == sorted(set("123456") - set(rest))

    assert memory.forget("ana", **what) == planned
    assert (left(memory), nodes(memory, "bo")) == (rest, other)
    report = memory.add(LOG, "ana")
    assert (report.added, sum(report.skipped.values()), left(memory)) == (0, 6 - len(rest), rest)
    memory.add(LOG, "ana", restore=True)
    assert left(memory) == "123456"


def test_a_fact_that_the_erased_one_had_closed_is_open_again(memory):
    memory.add(LOG, "ana")
    [hit] = memory.search("moved to Oslo", "ana", layers=["message"], top_k=1)
    memory.feedback("moved to Oslo", "ana", useful=[hit.id])
    memory.forget("ana", message=hit.id)
    assert "Porto" in memory.profile("ana").text
    assert "Oslo" not in repr(nodes(memory, "ana")) + repr(memory.search("Oslo", "ana"))
    assert memory.stats("ana")["Feedback"] == 0


def test_what_a_reply_borrowed_goes_with_the_question(embedded):
    question = {"id": "q", "role": "assistant", "content": "Do you like liquorice?"}
    embedded.add([{"content": "Hello."}, question, {"content": "Yes, I love it!"}], "ana")
    assert "liquorice" in embedded.profile("ana").text
    embedded.pin(embedded.profile("ana").preferences[0].id, "ana")
    embedded.forget("ana", message="q")
    assert "liquorice" not in repr(nodes(embedded, "ana"))
    embedded.rebuild()
    assert "liquorice" not in repr(nodes(embedded, "ana"))


def test_an_id_in_several_conversations_is_not_guessed(embedded):
    embedded.add([{"id": "1", "conversation": name, "content": "Hello."} for name in "ab"], "ana")
    with pytest.raises(hgmem.InputError, match="2 conversations"):
        embedded.forget("ana", message="1")
    assert len(embedded.forget("ana", message="1", conversation="b").messages) == 1


@pytest.mark.parametrize("what", [{"entity": "Zephyrine"}, {"conversation": "gift"}, {"everything": True}])
def test_erased_words_are_in_no_byte_while_the_file_stays_open(tmp_path, what):
    def traces():
        return [path.name for path in tmp_path.iterdir() if b"zephyrine" in path.read_bytes().lower()]

    with Memory(tmp_path / "m.hgmem", **quick_models()) as memory, Memory(tmp_path / "m.hgmem") as notebook:
        memory.add(LOG, "ana")
        for start in range(0, 90, 30):  # later commits move the rows about
            memory.add(sample()[start : start + 30], "ana")
        hit = notebook.search("Zephyrine", "ana", layers=["message"])[0]
        notebook.feedback("What does Zephyrine like?", "ana", useful=[hit.id])
        assert column(notebook, "MATCH (e:Entity {name: 'Zephyrine'}) RETURN e.name")
        assert traces()
        memory.forget("ana", **what)
        assert traces() == []
        assert not any("zephyrine" in hit.text.lower() for hit in notebook.search("Zephyrine", "ana"))
        assert not column(notebook, "MATCH (e:Entity {name: 'Zephyrine'}) RETURN e.name")


def test_an_erased_user_is_not_listed(memory):
    memory.add(LOG, "ana")
    memory.forget("ana", everything=True)
    assert memory.users() == []
    assert memory.cypher("MATCH (n {user_id: 'ana'}) RETURN n").empty


@pytest.mark.parametrize("value", [None, "false", 0, 1])
def test_only_true_and_false_are_flags(embedded, tmp_path, value):
    embedded.add(LOG[:2], "ana")
    embedded.export(tmp_path / "backup.jsonl")
    for call in (
        lambda: embedded.forget("ana", everything=value),
        lambda: embedded.forget("ana", message="1", everything=value),
        lambda: embedded.forget("ana", message="1", dry_run=value),
        lambda: embedded.forget("ana", message="1", scrub=value),
        lambda: embedded.rebuild(overwrite=value),
        lambda: embedded.copy(embedded, replace=value),
        lambda: embedded.import_(tmp_path / "backup.jsonl", replace=value),
    ):
        with pytest.raises(hgmem.InputError, match="True or False"):
            call()
    assert left(embedded) == "12"


def test_a_filter_chooses_what_goes_and_an_empty_one_is_refused(memory):
    for number, message in enumerate(LOG):
        memory.add(message, "ana", metadata={"n": number})
    for what in ({"where": {}}, {"where": {}, "everything": True}, {"where": {"n": 1}, "everything": True}):
        with pytest.raises(hgmem.InputError):
            memory.forget("ana", **what)
    memory.forget("ana", where={"n": {"gte": 1, "lt": 4}, "conversation": "gift"})
    assert left(memory) == "1256"


def test_a_facts_id_means_the_messages_behind_it(embedded):
    embedded.add(LOG, "ana")
    [home] = [fact for fact in embedded.profile("ana").facts if fact.value == "Oslo"]
    embedded.forget("ana", message=home.id)
    assert left(embedded) == "13456"
    with pytest.raises(hgmem.InputError, match="Episode"):
        embedded.forget("ana", message=column(embedded, "MATCH (e:Episode) RETURN e.id")[0])


def holds(folder, word):
    """Read by another process, since closing the file in this one would drop the store's locks."""
    script = f"import pathlib; exit(any(b'{word}' in p.read_bytes() for p in pathlib.Path().rglob('*') if p.is_file()))"
    return subprocess.run([sys.executable, "-c", script], cwd=folder).returncode == 1


@pytest.mark.parametrize("what", [{"conversation": "gift"}, {"everything": True}])
@pytest.mark.parametrize("finish", ["scrub", "forget"])
def test_a_wipe_can_be_put_off(embedded, tmp_path, what, finish):
    embedded.add(LOG, "ana")
    embedded.search("Zephyrine", "ana")
    embedded.forget("ana", **what, scrub=False)
    assert not any("Zephyrine" in hit.text for hit in embedded.search("Zephyrine", "ana"))
    assert holds(tmp_path, "Zephyrine")
    embedded.scrub() if finish == "scrub" else embedded.forget("ana", **what)
    assert not holds(tmp_path, "Zephyrine")


def test_a_forget_that_matches_nothing_writes_nothing_and_others_keep_their_index(embedded, tmp_path):
    for user in ("ana", "bo"):
        embedded.add(LOG, user)
        embedded.search("Oslo", user)
    embedded.forget("ana", message="1")
    assert "bo" in embedded._engine.indexes
    before = [path.stat().st_mtime_ns for path in embedded._engine.store.files()[:2]]
    for what in ({"message": "1"}, {"entity": "Atlantis"}, {"conversation": "none"}):
        assert embedded.forget("ana", **what).removed == {}
    embedded.forget("nobody", everything=True)
    assert [path.stat().st_mtime_ns for path in embedded._engine.store.files()[:2]] == before


def test_what_has_expired_leaves_the_timeline_and_histories_at_once(embedded):
    embedded.add("I visited Porto yesterday.", "ana", at="2025-01-02", expires_at="2999-01-01")
    embedded.add("I visited Zanzibar yesterday.", "ana", at="2025-02-02", expires_at="2025-03-01")
    embedded.remember("The code is 4711.", "ana", key="code", at="2025-01-01", expires_at="2025-03-01")
    note = embedded.remember("The code is 1234.", "ana", key="code")
    assert ["Porto" in text for text in embedded.timeline("ana")["text"]] == [True]
    assert list(embedded.history(note, "ana")["text"]) == ["The code is 1234."]


def test_scrub_erases_what_has_expired(memory):
    memory.add(LOG[2:], "ana", expires_at="2025-05-01")
    memory.add(LOG[0], "ana", expires_at="2999-01-01")
    memory.add(LOG[1], "ana")
    assert (memory.scrub(), memory.scrub(), left(memory)) == ({"ana": 4}, {}, "12")
    assert "Zephyrine" not in repr(nodes(memory, "ana"))


@pytest.mark.skipif(sys.platform == "win32", reason="needs resource limits")
def test_on_a_full_disk_forget_says_how_far_it_got(tmp_path):
    import resource

    limits, said = resource.getrlimit(resource.RLIMIT_FSIZE), set()
    with Memory(tmp_path / "m.hgmem", **quick_models()) as memory:
        memory.add([*sample(), *LOG], "ana")
        memory.scrub()
        for room in itertools.count(20_000, 100_000):
            resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
            try:
                memory.forget("ana", entity="Zephyrine")
                break
            except hgmem.StoreError as error:
                told = "are erased" in str(error) and "hgmem scrub" in str(error)
            finally:
                resource.setrlimit(resource.RLIMIT_FSIZE, limits)
            said.add((told, "Zephyrine" not in repr(nodes(memory, "ana"))))
        assert said == {(False, False), (True, True)}
        assert not holds(tmp_path, "Zephyrine")
