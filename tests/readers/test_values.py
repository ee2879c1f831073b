from datetime import UTC, date, datetime

import pytest

from hgmem.errors import InputError
from hgmem.readers import from_values, parse_time
from hgmem.records import Message

NOW = datetime(2025, 4, 17, tzinfo=UTC)


@pytest.fixture
def added(tally):
    return lambda values, at=NOW: list(from_values(values, at=at, tally=tally))


@pytest.mark.parametrize(
    ("value", "speaker", "role"),
    [
        ("hi", "user", "user"),
        (Message("hi"), "user", "user"),
        ({"content": "hi"}, "user", "user"),
        ({"content": "hi", "name": "Ana"}, "Ana", "person"),
        ({"content": "hi", "name": "Ana", "role": "user"}, "Ana", "user"),
        ({"content": [{"type": "image_url"}, {"type": "text", "text": "hi"}], "role": "AI"}, "assistant", "assistant"),
    ],
)
def test_each_kind_of_value(added, value, speaker, role):
    (message,) = added(value)
    assert (message.text, message.speaker, message.role) == ("hi", speaker, role)
    assert (message.at, message.conversation) == (NOW, "default")
    assert added(iter([value])) == [message]


def test_the_callers_fields_are_kept_exactly(added):
    (m,) = added(
        {"content": " hi\ud800", "id": 0, "conversation": " A ", "at": "2024-01-05", "agent": "x", "title": "T"}
    )
    assert (m.text, m.id, m.conversation, m.agent, m.title) == (" hi\ufffd", "0", " A ", "x", "T")
    assert m.at == datetime(2024, 1, 5)


def test_repeats_are_distinct_within_a_call_and_at_another_time(added):
    assert len({message.id for message in added(["ok", "ok"]) + added("ok", datetime.now(UTC))}) == 3


def test_what_nobody_said_is_counted(added, tally):
    values = [" ", {"role": "system", "content": "x"}, {"role": "tool"}, {"role": "assistant", "tool_calls": [{}]}]
    assert added(values) == []
    assert tally.skipped == {"empty": 1, "system prompt": 1, "tool call or result": 2}


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (7, "not int"),
        ({"body": "x"}, r"no 'content' \(found: body\)"),
        ({"content": 7}, "must be a string"),
        ({"content": "x", "at": "soon"}, "ISO 8601"),
        ({"content": "x", "at": 3}, "ISO 8601"),
        pytest.param("x" * 1_000_001, "past the limit", id="too long"),
    ],
)
def test_a_malformed_value_fails_a_list_before_its_first_message(tally, bad, cause):
    with pytest.raises(InputError, match=f"message 2: .*{cause}"):
        next(from_values(["fine", bad], at=NOW, tally=tally))


def test_parse_time():
    assert parse_time("2025-04-17T00:00z") == parse_time(NOW) == NOW
    assert parse_time(" 2025-04-17 ") == parse_time(date(2025, 4, 17)) == datetime(2025, 4, 17)
    with pytest.raises(InputError, match="'03/04/2025' is not a time"):
        parse_time("03/04/2025")


def test_langchains_dicts_objects_and_pairs_keep_their_roles(added, tally):
    lc = pytest.importorskip("langchain_core.messages")
    from langchain_core.load import dumpd

    objects = [
        lc.SystemMessage("Be brief."),
        lc.HumanMessage("I keep bees.", id="h"),
        lc.AIMessage([{"type": "reasoning", "reasoning": "Hm."}, {"type": "text", "text": "I love honey."}], id="a"),
        lc.ToolMessage("12 hives", tool_call_id="t"),
        lc.RemoveMessage(id="h"),
    ]
    dumps = [[each.model_dump() for each in objects], lc.messages_to_dict(objects), list(map(dumpd, objects))]
    for values in (objects, *dumps):
        found = [(m.role, m.speaker, m.text, m.id) for m in added(values)]
        assert found == [("user", "user", "I keep bees.", "h"), ("assistant", "assistant", "I love honey.", "a")]
    assert [m.role for m in added(objects[2]) + added([("ai", "Hello")])] == ["assistant"] * 2
    assert tally.notes == []


def test_keys_that_are_not_stored_get_one_note(added, tally):
    added([{"content": "a", "session_id": "s"}, {"content": "b", "session_id": "s", "mood": 0, "tone": None}])
    (note,) = tally.notes
    assert "not stored: session_id, mood." in note


def test_metadata_and_expiry_are_kept(added):
    (message,) = added({"content": "a", "metadata": {"app": "mail"}, "expires_at": "2030-01-01"})
    assert (message.metadata, message.expires_at) == ({"app": "mail"}, datetime(2030, 1, 1))
    with pytest.raises(InputError, match="'metadata' must be a mapping"):
        added({"content": "a", "metadata": "mail"})


def test_tools_and_documents_are_opt_in_and_never_the_user(added, tally):
    values = [{"role": "tool", "name": "grep", "content": "I live in Oslo."}, Message("I am a memo.", role="document")]
    assert [(m.role, m.speaker) for m in added(values)] == [("document", "document")]
    kept = from_values(values, at=NOW, tally=tally, keep_tools=True, conversation="c")
    assert [(m.role, m.speaker, m.conversation) for m in kept] == [
        ("tool", "grep (tool)", "c"),
        ("document", "document", "c"),
    ]
