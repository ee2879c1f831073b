from datetime import datetime

import pytest

from hgmem.errors import InputError


@pytest.mark.parametrize(
    "line",
    [
        "{}: {}",
        "[{}]: {}",
        "**{}:** {}",
        "**{}**: {}",
        "{} : {}",
        "{}:{}",
        "{}：{}",
        "{}:\n{}",
        "{} (laughing): {}",
        "[00:01:02] {}: {}",
        "{} (10:30): {}",
        "10:30 {}: {}",
    ],
)
def test_ways_to_write_a_label(messages, line):
    turns = [("Ana de Souza", "Hello"), ("Speaker 2", "Hi"), ("Ana de Souza", "Bye")]
    found = messages("\n".join(line.format(*turn) for turn in turns))
    assert [(m.speaker, m.text, m.at) for m in found] == [(*turn, None) for turn in turns]


@pytest.mark.parametrize("stamp", ["[2025-04-17 21:05]", "[2025-04-17T21:05:00]", "2025-04-17 21:05:00"])
def test_a_full_time_is_kept(messages, stamp):
    found = messages(f"{stamp} User: hi\nVenue: the mill\n{stamp} Assistant: hello\n")
    assert [(m.role, m.at) for m in found] == [(role, datetime(2025, 4, 17, 21, 5)) for role in ("user", "assistant")]


@pytest.mark.parametrize(
    "line",
    ["Note: bring cash", "Step 2: stir", "Ingredients:", "Toppings:", "colour: red", "10:30 is fine", "C:\\temp"],
)
def test_other_colons_continue_the_turn(said, line):
    assert said(f"Ana: one\n{line}\nBo: two\nAna: three\n")[0] == ("Ana", f"one\n{line}")


def test_an_assistants_headings_and_code_are_not_speakers(messages, tally):
    answer = "Two ways.\nPython: slow\nRust: fast\nPython: easy\n```yaml\nuser: root\n```"
    found = messages(f"Title: Languages\n\nSystem: Be brief.\nYou said:\nWhich?\nChatGPT said:\n{answer}\n")
    assert [(m.role, m.text) for m in found] == [("user", "Which?"), ("assistant", answer)]
    assert tally.skipped == {"system prompt": 1, "line before the first speaker": 1}


def test_claude_among_people_is_a_person(messages):
    assert {m.role for m in messages("Claude: Salut\nMarie: Bonjour\n")} == {"person"}


@pytest.mark.parametrize(
    "text",
    [
        "host: example.org\nport: 80\ndebug: true\n",
        "From: a@example.org\nTo: b@example.org\nSubject: Lunch\n\nSee you there.\n",
        "The roof is old.\nVerdict: replace it.\nWork starts in May.\nIt will take a week.\n",
    ],
)
def test_other_text_is_refused(messages, text):
    with pytest.raises(InputError, match="no speaker turns"):
        messages(text)


def test_an_assistant_can_join_a_group(said):
    assert [name for name, _ in said("Ana: a\nUser: b\nAssistant: c\nAna: d\n")] == ["Ana", "User", "Assistant", "Ana"]
