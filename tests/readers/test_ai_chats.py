from datetime import UTC, datetime

import pytest


def gpt(*nodes, **chat):
    mapping = {
        name: {"parent": parent, "message": {"author": {"role": "assistant"}, "content": {"parts": [name]}, **fields}}
        for name, parent, fields in nodes
    }
    return [{"id": "c", "mapping": mapping, **chat}]


def texts(found):
    return [message.text for message in found]


def test_chatgpt_falls_back_on_the_newest_leaf_and_survives_cycles(messages):
    tree = [("a", None, {}), ("new", "a", {"create_time": 2e9}), ("old", "a", {"create_time": 1e9})]
    assert texts(messages(gpt(*tree, current_node="gone"))) == ["a", "new"]
    assert texts(messages(gpt(("a", "b", {}), ("b", "a", {}), current_node="b"))) == ["a", "b"]


def test_chatgpt_keeps_voice_and_captions_and_skips_the_unseen(messages, tally):
    parts = [{"content_type": "image_asset_pointer"}, {"content_type": "audio_transcription", "text": "spoken"}]
    found = messages(
        gpt(
            ("a", None, {"author": {"role": "user"}, "content": {"content_type": "user_editable_context"}}),
            ("b", "a", {"recipient": "python"}),
            ("c", "b", {"metadata": {"is_visually_hidden_from_conversation": True}}),
            ("d", "c", {"content": {"content_type": "thoughts"}}),
            ("e", "d", {"author": None}),
            ("f", "e", {"content": {"content_type": "multimodal_text", "parts": parts}}),
        )
    )
    assert texts(found) == ["spoken"]
    assert tally.skipped == {"hidden instruction": 2, "tool call or result": 1, "reasoning": 1}
    assert [problem.position for problem in tally.problems] == ["line 1, record 1, node e"]


def test_claude_ai_follows_the_current_leaf(messages):
    def entry(name, parent):
        return {"uuid": name, "parent_message_uuid": parent, "sender": "human", "text": name}

    entries = [entry("a", "root"), entry("b", "a"), entry("c", "a")]
    assert texts(messages({"uuid": "k", "chat_messages": entries, "current_leaf_message_uuid": "b"})) == ["a", "b"]
    assert texts(messages({"uuid": "k", "chat_messages": entries})) == ["a", "c"]


def test_gemini_learns_a_prefix_and_says_when_it_guesses_at_chats(messages, tally):
    def activity(title, time, *answer):
        items = [{"html": html} for html in answer]
        return {"header": "Gemini-appar", "title": title, "time": f"2025-04-17T{time}:00Z", "safeHtmlItem": items}

    found = messages(
        [
            activity("Skickade: tre", "15:00"),
            activity("Gav feedback", "09:10"),
            activity("Skickade: ett: två", "09:00", "<ul><li><p>a</p></li><li>b</li></ul><pre>x\n  y</pre>"),
        ]
    )
    assert texts(found) == ["ett: två", "- a\n- b\n\nx\n  y", "tre"]
    assert found[0].conversation == found[1].conversation != found[2].conversation
    assert "no link to their chat" in tally.notes[0]


@pytest.mark.parametrize(
    "stamp", ["Apr 17, 2025, 5:05:00\u202fPM EDT", "17.04.2025, 23:05:00 MESZ", "17 de abr. de 2025, 18:05:00 BRT"]
)
def test_gemini_as_a_web_page(messages, stamp):
    page = (
        '<html><body><div class="outer-cell x"><div class="header-cell"><p class="mdl-typography--title">Gemini Apps'
        f'<br></p></div><div class="content-cell x">Prompted\xa0Is 1 &lt; 2?<br>Be sure.<br>{stamp}<br><p>Yes.</p>'
        '<br></div><div class="content-cell y"><a href="https://gemini.google.com/app/ab12">x</a></div></div></html>'
    )
    at = datetime(2025, 4, 17, 21, 5, tzinfo=UTC)
    assert [(m.text, m.at, m.conversation) for m in messages(page, "MyActivity.html")] == [
        ("Is 1 < 2?\nBe sure.", at, "ab12"),
        ("Yes.", at, "ab12"),
    ]


def test_claude_code_keeps_queued_prompts_and_drops_copied_history(messages, jsonl):
    def line(uuid, content, **fields):
        return {"type": "user", "uuid": uuid, "parentUuid": None, "message": {"content": content}, **fields}

    def queued(prompt, mode):
        return {"type": "attachment", "attachment": {"type": "queued_command", "prompt": prompt, "commandMode": mode}}

    first = line("1", "<ide_opened_file>a.py</ide_opened_file>\nWhat is a <system-reminder> tag?")
    project = {
        "a.jsonl": jsonl(first, line("2", "[Request interrupted by user]"), line("3", "sub", isSidechain=True)),
        "b.jsonl": jsonl(first, queued("also this", "prompt"), queued("build done", "task-notification")),
        "b/tool-results/1.txt": "Ana: hi\nBo: hello\n",
    }
    assert texts(messages(project, "project.zip")) == ["What is a <system-reminder> tag?", "also this"]


def test_codex_emits_each_turn_once_even_when_it_is_repeated(messages, jsonl):
    def event(kind, text):
        return {"type": "event_msg", "payload": {"type": kind, "message": text}}

    done = {"type": "response_item", "payload": {"role": "assistant", "content": [{"type": "text", "text": "Done"}]}}
    asked = event("user_message", "# Context from my IDE setup:\na.py\n## My request for Codex:\ngo")
    log = jsonl(asked, event("agent_message", "Done"), done, asked, done, asked, event("agent_message", "Done"))
    assert texts(messages(log, "rollout.jsonl")) == ["go", "Done"] * 3


def test_sharegpt_keeps_unknown_speakers_and_unrenders_replies(said):
    turns = [("narrator", "Dusk."), ("observation", "42"), ("gpt", '<div class="markdown"><p>a &amp; b</p></div>')]
    chat = {"conversations": [{"from": speaker, "value": value} for speaker, value in turns]}
    assert said(chat) == [("narrator", "Dusk."), ("assistant", "a & b")]


def test_message_logs_that_open_alike_stay_apart(messages, jsonl):
    def chat(*words):
        return {"id": 1, "messages": [{"role": "user", "content": each} for each in words]}

    one = messages(jsonl(chat("Hi", "a"), chat("Hi", "a")), "one.jsonl")
    two = messages(jsonl(chat("Hi", "b")), "two.jsonl")
    longer = messages(jsonl(chat("new", "x"), chat("Hi", "b", "c")), "three.jsonl")
    assert len({message.conversation for message in one + two}) == 3
    assert longer[2:4] == two


def test_flat_records_take_a_tables_columns(messages, jsonl, tally):
    log = jsonl(
        {"Sender": "Bo", "Message": "b", "timestamp": "13/04/2025 10:00"},
        7,
        {"Sender": "Bo"},
        {"Sender": "Ana", "Message": "a", "timestamp": "03/04/2025 10:00"},
    )
    assert [(m.speaker, m.role, m.at.day) for m in messages(log)] == [("Ana", "person", 3), ("Bo", "person", 13)]
    assert [problem.position for problem in tally.problems] == ["line 2", "line 3"]
    assert texts(messages([{"q": "Ana", "w": "hi"}], columns={"speaker": "q", "text": "w"})) == ["hi"]


def test_a_log_of_several_users(messages, jsonl):
    log = jsonl(
        {"user_id": "ana", "role": "user", "content": "a"},
        {"role": "assistant", "content": "b"},
        {"user_id": "bo", "messages": [{"role": "user", "content": "c"}]},
    )
    assert [(m.user_id, m.speaker) for m in messages(log)] == [("ana", "user"), ("ana", "assistant"), ("bo", "user")]


def test_a_record_with_only_content_is_the_users(messages, jsonl):
    assert [(m.speaker, m.role) for m in messages(jsonl({"content": "I live in Porto."}))] == [("user", "user")]
    (message,) = messages(jsonl({"content": "hi", "at": "2025-04-17", "user_id": "ana"}))
    assert (message.speaker, message.at, message.user_id) == ("user", datetime(2025, 4, 17), "ana")
