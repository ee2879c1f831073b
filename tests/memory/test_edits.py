import pytest
from helpers import nodes, quick_models

from hgmem import InputError, Memory


@pytest.fixture
def chat(tmp_path):
    with Memory(tmp_path / "edits.hgmem", **quick_models()) as memory:
        turns = [
            {"id": "1", "content": "I live in Porto."},
            {"id": "2", "content": "What a fine city.", "role": "assistant"},
            {"id": "3", "content": "I am allergic to peanuts."},
        ]
        memory.add(turns, "ana", at="2024-01-05", metadata={"app": "mail"})
        yield memory
        assert memory.check() == []


def messages(memory):
    return memory.get_all("ana", "message")


def test_an_edit_leaves_nothing_of_the_old_words(memory):
    memory.add({"id": "1", "content": "I live in Porto."}, "ana")
    report = memory.add({"id": "1", "content": "I live in Oslo."}, "ana", replace=True)

    assert (report.added, report.known) == (1, 0)
    assert [(hit.id, hit.text) for hit in messages(memory)] == [(report.ids[0], "I live in Oslo.")]
    assert "Oslo" in memory.search("Where do I live?", "ana")[0].text
    assert "Porto" not in repr(nodes(memory, "ana"))
    assert memory.check() == []


def test_an_edit_keeps_its_place_and_all_that_it_does_not_state(chat):
    before = messages(chat)
    chat.add({"id": before[1].id, "content": "What a rainy city."}, "ana", replace=True)
    after = messages(chat)

    assert [hit.text for hit in after] == [before[0].text, "What a rainy city.", before[2].text]
    assert [(hit.speaker, hit.at, hit.metadata, hit.sources) for hit in after] == [
        (hit.speaker, hit.at, hit.metadata, hit.sources) for hit in before
    ]
    with pytest.raises(InputError, match="no message"):
        chat.add({"id": before[1].id, "content": "Its id has changed."}, "ana", replace=True)


def test_an_edit_can_be_undone_and_repeated(chat):
    for city, added in (("Oslo", 1), ("Porto", 1), ("Porto", 0)):
        report = chat.add({"id": "1", "content": f"I live in {city}."}, "ana", replace=True)
        assert (report.added, report.known, len(report.ids)) == (added, 1 - added, 1)
        assert [hit.text for hit in messages(chat) if hit.sources == ("1",)] == [f"I live in {city}."]


def test_the_old_wording_does_not_come_back_with_its_log(chat):
    chat.add({"id": "1", "content": "I live in Oslo."}, "ana", replace=True)

    assert chat.add({"id": "1", "content": "I live in Porto."}, "ana").added == 0


def test_changing_only_the_metadata_keeps_a_retraction(chat):
    chat.retract(next(fact.id for fact in chat.profile("ana").facts if "Porto" in fact.text), "ana")
    chat.add({"id": "1", "content": "I live in Porto."}, "ana", metadata={"app": "chat"}, replace=True)

    assert messages(chat)[0].metadata == {"app": "chat"}
    assert "Porto" not in chat.profile("ana").text


def test_replacing_adds_what_is_new_but_not_what_was_forgotten(chat):
    chat.forget("ana", message="3")
    turns = [{"id": "3", "content": "I am allergic to peanuts."}, {"id": "4", "content": "I play the cello."}]
    report = chat.add(turns, "ana", replace=True)

    assert (report.added, report.skipped, len(report.ids)) == (1, {"forgotten earlier": 1}, 1)


@pytest.mark.parametrize(
    ("given", "replace"),
    [
        ("No id.", True),
        ([{"id": "1", "content": "A"}, {"id": "1", "content": "B"}], True),
        ("Fine.", "false"),
        (7, True),
    ],
)
def test_an_unclear_edit_changes_nothing(chat, given, replace):
    before = nodes(chat, "ana")
    with pytest.raises(InputError):
        chat.add(given, "ana", replace=replace)
    assert nodes(chat, "ana") == before
