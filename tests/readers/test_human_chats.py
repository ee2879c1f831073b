import pytest

from hgmem.errors import InputError
from hgmem.readers import read


def test_telegram_tells_deleted_accounts_bots_and_forwards_apart(messages):
    entries = [
        {"id": 1, "from": None, "from_id": 5, "text": "a"},
        {"id": 2, "from": None, "from_id": "user6", "text": "b", "forwarded_from": None},
        {"id": 3, "from": None, "from_id": "user5", "text": "c"},
        {"id": 4, "from": "Weather", "from_id": "user9", "text": "d"},
    ]
    assert [(m.speaker, m.role, m.forwarded) for m in messages({"messages": entries, "id": 9, "type": "bot_chat"})] == [
        ("Deleted Account", "person", False),
        ("Deleted Account 2", "person", True),
        ("Deleted Account", "person", False),
        ("Weather", "assistant", False),
    ]


def test_slack_finds_words_in_blocks_and_stores_no_token(said):
    day = [
        {"subtype": "bot_message", "bot_id": "B1", "text": "", "attachments": [{"title": "Build", "text": "passed"}]},
        {"user": "U2", "user_profile": {"real_name": "Rui"}, "text": "<!here> <https://x.test/f?t=xoxe-1-2|plan>"},
        {"user": "U2", "blocks": [{"type": "section", "text": {"type": "mrkdwn", "text": "a &amp;lt; b"}}]},
        {"user": "U2", "text": "", "files": [{"transcription": {"preview": {"content": "spoken"}}}]},
    ]
    day = [{"type": "message", "ts": f"174491286{n}.000100", **entry} for n, entry in enumerate(day)]
    assert said(day, "general/2025-04-17.json") == [
        ("B1", "Build\npassed"),
        ("Rui", "@here plan (https://x.test/f)"),
        ("Rui", "a &lt; b"),
        ("Rui", "spoken"),
    ]


def test_one_slack_channel_reads_as_it_does_in_the_whole_export(samples):
    assert list(read(samples / "slack" / "design")) == list(read(samples / "slack"))


def channel(*entries):
    listed = [
        {"id": str(n), "type": kind, "content": text, "author": {"id": name, "name": name, "nickname": "Al"}}
        for n, kind, name, text in entries
    ]
    return {"guild": {}, "channel": {"id": "1"}, "messages": listed}


def test_discord_merges_parts_and_keeps_namesakes_apart(said):
    parts = {
        "c [part 2].json": channel((2, "Default", "alan", "b"), (3, "20", "alba", "c"), (4, 46, "alan", "Poll ended")),
        "c.json": channel((1, "Default", "alan", "a"), (2, "Default", "alan", "b")),
    }
    assert said(parts, "c.zip") == [("Al", "a"), ("Al", "b"), ("Al (alba)", "c")]


def test_discord_without_content_names_the_permission(said):
    with pytest.raises(InputError, match="lacked permission"):
        said(channel((1, "Default", "alan", "")))


@pytest.mark.parametrize(
    ("content", "kept"),
    [
        ("MiloÅ¡", "Miloš"),
        ("«IRMÃ» NESTLÉ® 🚢", "«IRMÃ» NESTLÉ® 🚢"),
        ("Reacted ð\x9f\x98\x82 to your message ", None),
        ("Sam sent an attachment.", None),
        ("You missed a call from Ana.", None),
        ("Sam named the group Hikers.", None),
        ("Ana left the group.", "Ana left the group."),
        ("I liked a message you sent", "I liked a message you sent"),
    ],
)
def test_meta_repairs_text_and_skips_generated_sentences(said, content, kept):
    entries = [{"sender_name": "Sam Lee", "timestamp_ms": 1744912860000, "content": each} for each in ("end", content)]
    assert said({"messages": entries})[:-1] == [("Sam Lee", kept)] * bool(kept)


def test_meta_reads_the_other_parts_when_one_is_broken(said, samples, tally):
    whole = (samples / "meta.json").read_bytes()
    assert len(said({"t/message_1.json": whole[:-9], "t/message_2.json": whole}, "meta.zip")) == 2
    assert [(problem.file[-14:], problem.fatal) for problem in tally.problems] == [("message_1.json", True)]
