"""Exports of assistants and coding agents, beyond what their samples show."""

import json
from datetime import UTC, datetime
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest

import hgmem
from hgmem.errors import InputError
from hgmem.readers import read

CASES = Path(__file__).parent / "cases"


@pytest.mark.parametrize(
    ("name", "texts"),
    [
        ("deepseek.json", ["I bake rye bread on Sundays. Why is it dense?", "Rye needs a longer proof."]),
        ("grok.json", ["I bought a telescope. What can I see?", "Start with the Moon."]),
        ("open-webui.json", ["I get seasick. Where should I sit?", "Low down, in the middle."]),
    ],
)
def test_one_branch_is_read_and_the_other_counted(samples, tally, name, texts):
    found = list(read(samples / name, tally=tally))
    assert [(m.role, m.text) for m in found] == list(zip(("user", "assistant"), texts, strict=True))
    assert [m.at.replace(minute=0) for m in found] == [datetime(2025, 4, 17, 18, tzinfo=UTC)] * 2
    assert tally.skipped["abandoned branch"] == 1


def test_a_message_whose_parent_is_gone_does_not_cut_off_the_start(said):
    links = [("a", None), ("b", "a"), ("d", "c"), ("e", "d")]
    entries = [{"messageId": id_, "parentMessageId": to, "isCreatedByUser": True, "text": id_} for id_, to in links]
    assert [text for _, text in said({"conversationId": "c", "messages": entries})] == ["a", "b", "d", "e"]


def test_groks_zip_has_no_problems(messages, samples, tally):
    inside = "ttl/30d/export_data/9f/"
    export = {
        f"{inside}prod-grok-backend.json": (samples / "grok.json").read_bytes(),
        f"{inside}prod-mc-billing.json": {"balance": 0},
        f"{inside}prod-mc-asset-server/1/content": "Ana: an attachment\nBo: not a chat\n",
    }
    assert ({m.source for m in messages(export, "grok.zip")}, tally.problems) == ({"grok"}, [])


def test_cursors_text_keeps_only_the_query_and_the_reply(messages):
    text = (
        "user:\n<attached_files>\na.py\n</attached_files>\n<timestamp>Thursday, Apr 17, 2025, 8:01 PM (UTC+5:30)"
        "</timestamp>\n<user_query>\nFix it.\n</user_query>\n\nassistant:\n[Thinking] Hm.\n[Tool call] Read\n"
        "  path: a.py\n\nFixed.\nuser:\n<system_notification>Done</system_notification>\n"
    )
    found = [(m.role, m.text, m.at and m.at.isoformat()) for m in messages(text)]
    assert found == [("user", "Fix it.", "2025-04-17T20:01:00+05:30"), ("assistant", "Fixed.", None)]


def test_claudes_download_in_parts_and_its_manifest(messages, save, samples, tally):
    manifest = {"data_files": [{"filename": "conversations-000.zip", "export_url": "https://example.org/a"}]}
    parts = {
        "conversations-000.zip": {"conversations.json": (samples / "claude-ai.json").read_bytes()},
        "memories-000.zip": {"memories/a.json": {"conversations_memory": "Keeps bees."}},
        "light_metadata-000.zip": {"login_history.json": {"login_events": []}, "new.json": {"a": 1}},
    }
    export = {name: save(name, files).read_bytes() for name, files in parts.items()} | {"manifest.json": manifest}
    assert (len(messages(export, "all.zip")), tally.problems) == (3, [])
    for content, name in ((manifest, "manifest.json"), ({"manifest.json": manifest}, "only.zip")):
        with pytest.raises(InputError, match=r"only the manifest.*Download conversations-000\.zip"):
            messages(content, name)


@pytest.mark.parametrize(
    ("zone", "offset"), [("Asia/Kolkata", "+05:30"), ("Asia/Jerusalem", "+02:00"), ("Europe/Dublin", "+01:00")]
)
def test_the_timezone_settles_an_ambiguous_abbreviation(zone, offset):
    prompt, _ = hgmem.read(CASES / "gemini_html_ambiguous_zone_a.html", timezone=zone)
    assert prompt.at.isoformat() == f"2026-03-14T23:30:05{offset}"


def test_another_zone_with_the_same_offset_does_not(tally):
    found = read(CASES / "gemini_html_ambiguous_zone_a.html", zone=ZoneInfo("Europe/Berlin"), tally=tally)
    assert [m.at for m in found] == [None, None]
    assert "IST names several time zones" in tally.notes[0]


@pytest.mark.parametrize(
    ("header", "rows", "order"),
    [
        ("Conversation,Time,Author,Message", ["a,{1},Human,1", "a,{1},AI,2"], "12"),
        ("chat,time,author,text", ["a,{3},AI,2", "a,{3},Human,1", "b,{2},AI,4", "b,{1},Human,3"], "1234"),
        ("chat,time,author,text", ["a,{3},Human,1", "a,{3},AI,2", "b,{1},Human,3", "b,{1},AI,4"], "1234"),
        ("chat,time,author,text", ["a,{1},AI,1", "a,{1},Human,2"], "12"),
    ],
)
def test_tied_times_follow_the_whole_table(said, header, rows, order):
    table = "\n".join([header, *rows]).format(*(f"2025-04-17T18:0{minute}:00" for minute in range(4)))
    assert "".join(text for _, text in said(table, "log.csv")) == order


def test_langchains_dicts_in_a_file(messages, tally):
    log = [{"type": kind, "data": {"content": kind, "name": None}} for kind in ("system", "human", "ai", "tool")]
    assert [(m.role, m.text) for m in messages(json.dumps(log))] == [("user", "human"), ("assistant", "ai")]
    assert tally.problems == []
