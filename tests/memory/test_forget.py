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
    embedded.forget("ana", message="q")
    assert "liquorice" not in repr(nodes(embedded, "ana"))
    before = nodes(embedded, "ana")
    embedded.rebuild()
    assert nodes(embedded, "ana") == before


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
