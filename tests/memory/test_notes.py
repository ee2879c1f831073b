import pytest
from helpers import column, quick_models

from hgmem import InputError, Memory


@pytest.fixture
def notes(tmp_path):
    with Memory(tmp_path / "notes.hgmem", **quick_models()) as memory:
        yield memory
        assert memory.check() == []


def held(memory, **filters):
    return [hit.text for hit in memory.get_all("ana", ["fact"], **filters)]


def test_a_key_supersedes_with_history_and_can_come_back(memory):
    texts = ["The staging port is 7443.", "The staging port is 8443.", "The staging port is 7443."]
    ids = [memory.remember(text, "ana", key="port") for text in texts]

    assert len(set(ids)) == 3
    assert [hit.id for hit in memory.get_all("ana", ["fact"])] == [ids[2]]
    assert memory.get(ids[2], "ana").text == texts[2]
    assert memory.get(ids[1], "ana").text.startswith(f"{texts[1]} (until ")
    history = memory.history(ids[2], "ana")
    assert list(history[history.action == "stated"].text) == texts
    assert memory.search("Which port does staging use?", "ana")[0].text == texts[2]
    assert memory.check() == []


def test_notes_are_stored_as_given_and_compared_exactly(notes):
    texts = ["use tabs", "do not use tabs", "Build with C", "Build with C++", "I live in Oslo?", "デプロイは金曜日"]
    for text in texts:
        notes.remember(text, "ana")
    notes.remember("One", "ana", key="ports")
    notes.remember("Two", "ana", key="port")
    notes.remember("Squash commits", "ana", key="merging")
    notes.remember("Squash commits never", "ana", key="merging")

    assert held(notes) == [*texts, "One", "Two", "Squash commits never"]


def test_the_same_note_again_stores_nothing(notes):
    first = notes.remember("Deploys need two approvals.", "ana")

    assert notes.remember("Deploys need two approvals.", "ana") == first
    assert notes.remember("Deploys need two approvals.", "ana", pinned=True) == first
    assert notes.stats("ana")["Message"] == 1
    assert column(notes, "MATCH (f:Fact) RETURN f.correction") == ["pinned"]


def test_the_same_words_under_other_metadata_are_another_note(notes):
    for app in ("mail", "chat"):
        notes.remember("Deploys need two approvals.", "ana", metadata={"app": app})

    assert held(notes, where={"app": "mail"}) == held(notes, where={"app": "chat"}) == ["Deploys need two approvals."]


def test_a_note_can_be_remembered_again_after_it_is_withdrawn(notes):
    notes.retract(notes.remember("Lint with ruff.", "ana", key="lint"), "ana")
    assert held(notes) == []
    notes.remember("Lint with ruff.", "ana", key="lint")
    assert held(notes) == ["Lint with ruff."]

    notes.forget("ana", everything=True)
    notes.remember("Lint with ruff.", "ana", key="lint")
    assert held(notes) == ["Lint with ruff."]


def test_a_pinned_note_is_in_every_context(notes):
    notes.remember("Never push to main.", "ana", pinned=True)
    notes.add([f"I cooked dish number {number} with lentils." for number in range(12)], "ana")

    assert "Never push to main." in notes.context("What did I cook?", "ana", max_tokens=150)


def test_a_rebuild_keeps_notes(notes):
    id_ = notes.remember("I live in the build folder.", "ana", key="home")
    notes.rebuild()

    assert [(hit.id, hit.text) for hit in notes.get_all("ana", ["fact"])] == [(id_, "I live in the build folder.")]


@pytest.mark.parametrize(
    "arguments", [{"text": " "}, {"text": "x" * 10_001}, {"text": 7}, {"key": ""}, {"pinned": "false"}]
)
def test_a_bad_note_is_refused(notes, arguments):
    with pytest.raises(InputError):
        notes.remember(**{"text": "Fine.", "user_id": "ana", **arguments})
    assert notes.users() == []
