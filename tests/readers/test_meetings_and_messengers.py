"""Exports of meetings and messengers, and Markdown notes, beyond what their samples show."""

import re
from datetime import UTC, datetime

import pytest

from hgmem.errors import InputError
from hgmem.readers import read
from hgmem.readers.formats.markdown import SECTION_CHARS

CUE = "00:00:01.000 --> 00:00:02.000\n"


def test_voices_tags_and_cues_with_no_name(said, tally):
    cues = ["<v.loud Ana>One <i>two</i> &lt;3</v> <v Bo>Note: three", "Four", "<v Ana>Five"]
    text = "WEBVTT - Monday\n\nSTYLE\n::cue { color: red }\n\n" + "\n\n".join(CUE + cue for cue in cues)
    assert said(text) == [("Ana", "One two <3"), ("Bo", "Note: three"), ("Unknown", "Four"), ("Ana", "Five")]
    assert "name no speaker" in tally.notes[0]


def test_subtitles_are_refused(messages):
    with pytest.raises(InputError, match="name no speaker, as in subtitles"):
        messages(f"WEBVTT\n\n{CUE}The sun rose.\n\n{CUE}And this is what they said: nothing.\n")


def test_zooms_older_chat_has_the_words_on_the_same_line(said):
    text = "09:00:05\t From  Ana : See: page 2\n09:00:09\t From  Bo  to  Ana(Privately) : Thanks\n"
    assert said(text) == [("Ana", "See: page 2"), ("Bo", "Thanks")]


def test_telegrams_pages_are_one_chat_with_forwards_marked(messages, samples):
    page = (samples / "telegram.html").read_text("utf-8")
    second = (
        re.sub(r'id="message(\d)', r'id="message1\1', page)
        .replace("I sing", "I sang")
        .replace(':00">', ':00\nEdited: 09.04.2025 10:00:00">')
    )
    found = messages({"messages.html": page, "messages2.html": second}, "export.zip")
    assert [(m.speaker, m.forwarded) for m in found] == [("Noor", False), ("Noor", True), ("Sam", False)] * 2
    assert {(m.conversation, m.title, m.at.date().isoformat()) for m in found} == {
        (found[0].conversation, "Choir", "2025-04-07")
    }
    assert found[0].text == "I sing alto.\nSee you at the café."
    with pytest.raises(InputError, match="cut off"):
        messages(page[:-60], "messages.html")


@pytest.mark.parametrize(
    "words",
    [
        "Samstag, 14. März 2026 um 21:00:05 UTC",
        "sábado, 14 de marzo de 2026, 9:00:05 p.\xa0m. UTC",
        "lørdag den 14. marts 2026 kl. 21.00.05 UTC",
        "Sabtu, 14 Maret 2026 pukul 21.00.05 UTC",
        "2026年3月14日土曜日 21時00分05秒 UTC",
        "2026年3月14日星期六 UTC 21:00:05",
        "2026年3月14日 星期六 下午9:00:05 [UTC]",
        "2026년 3월 14일 토요일 오후 9시 0분 5초 UTC",
    ],
)
def test_google_chats_dates_in_the_accounts_language(messages, tally, words):
    chat = {"messages": [{"creator": {"name": "Ana"}, "created_date": words, "text": "hi"}]}
    folder = "Takeout/Google Chat/Groups/Space AAQx7p"
    (message,) = messages({f"{folder}/messages.json": chat, f"{folder}/group_info.json": {"name": "Hikes"}}, "t.zip")
    assert message.at == datetime(2026, 3, 14, 21, 0, 5, tzinfo=UTC)
    assert (message.conversation, message.title, tally.problems) == ("google-chat-AAQx7p", "Hikes", [])


def test_imessage_reads_a_thread_once_and_an_edits_last_wording(messages):
    at = "Apr 17, 2025  6:0{}:00 PM".format
    start = f"{at(1)}\nAna\nOne\n\nmore\n    {at(2)}\n    Me\n    Two\n\n{at(2)}\nMe\nTwo\n"
    start += f"This message responded to an earlier message.\n\n{at(3)}\nAna\n"
    found = messages(f"{start}{at(3)} Tree\nEdited 5 seconds later: Three\n\n")
    assert [(m.role, m.text) for m in found] == [("person", "One\n\nmore"), ("user", "Two"), ("person", "Three")]
    assert [m.id for m in messages(f"{start}Tree\n")] == [m.id for m in found]


def test_line_in_japanese_with_a_date_inside_quotes(messages):
    text = "[LINE] 美緒とのトーク履歴\n保存日時：2025/04/18 10:00\n\n2025/04/17(木)\n"
    text += '午後6:01\t美緒\t"締切は\n2025/05/01\n""必ず"""\n'
    (message,) = messages(text + "18:02\t健\t[スタンプ]\n")
    assert (message.title, message.at) == ("美緒", datetime(2025, 4, 17, 18, 1))
    assert message.text == '締切は\n2025/05/01\n"必ず"'


def test_signal_keeps_web_links_and_the_ids_of_a_plain_transcript(messages, tally):
    chat = "[2025-04-17 18:01:00] Ana: See [this](https://example.org)  \n[2025-04-17 18:02:00] Me: Thanks  \n"
    data = '{"date": "2025-04-17T18:02:00", "sender": "Me", "body": "Thanks"}\n'
    found = messages({"Ana/chat.md": chat, "Ana/data.json": data}, "signal.zip")
    assert [m.source for m in found] == ["signal"] * 2
    plain = messages(chat, format="plain")
    assert [(m.conversation, m.id, m.text) for m in found] == [(m.conversation, m.id, m.text) for m in plain]


def test_notes_are_read_only_on_request_and_by_section(samples, save, tmp_path, tally):
    save("boiler.md", (samples / "notes.md").read_bytes())
    for source in (tmp_path, tmp_path / "boiler.md"):
        with pytest.raises(InputError, match="pass --format markdown"):
            list(read(source))
    save("data.json", {"a": 1})
    save("long.md", "# List\n" + "- an item of some length\n" * 200)
    service, reset, *pieces = read(tmp_path, format="markdown", tally=tally)
    assert (service.role, service.title, service.at) == ("document", "Boiler", datetime(2025, 4, 17))
    assert service.text.startswith("# Boiler\n\n## Service") and "# hold for five seconds" in reset.text
    assert all(piece.text.startswith("# List") and len(piece.text) <= SECTION_CHARS for piece in pieces)
    assert (sum(piece.text.count("an item") for piece in pieces), tally.problems) == (200, [])
