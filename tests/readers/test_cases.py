"""Small invented files, each modelled on a fault that other readers had. The expected results are model-labelled."""

import json
from pathlib import Path

import pytest

from hgmem.errors import InputError
from hgmem.readers import formats, read

CASES = Path(__file__).parent / "cases"
EXPECTED = json.loads((CASES / "expected.json").read_text("utf-8"))
ERRORS = {
    "mbox_a.mbox": "a mailbox",
    "discord_truncated.json": "cut off or invalid at line 71",
    "plain_prose_not_a_chat.txt": "no speaker turns or known chat format.*whatsapp",
    "whatsapp_ambiguous_dates.txt": "order cannot be determined.*03/04/2025.*--date-order",
}


@pytest.mark.parametrize("name", sorted(EXPECTED.keys() - ERRORS.keys()))
def test_case_gives_its_messages(name, tally):
    found = [
        {"speaker": m.speaker, "text": m.text, "time": m.at and m.at.isoformat().replace("+00:00", "Z")}
        for m in read(CASES / name, tally=tally)
    ]
    assert found == EXPECTED[name]["messages"]
    assert not any(problem.fatal or "_a." in name for problem in tally.problems)


@pytest.mark.parametrize("name", ERRORS)
def test_bad_case_fails_before_its_first_message(name):
    with pytest.raises(InputError, match=f"{name}.*{ERRORS[name]}"):
        next(read(CASES / name))


@pytest.mark.parametrize(
    ("name", "source", "count", "last"),
    [
        ("chatbot-ui.json", "chatbot-ui", 2, "Then mirror the chart."),
        ("copilot-cli.jsonl", "copilot-cli", 2, "The other files now use spaces."),
        ("copilot.csv", "csv", 4, "Begin with scales."),
        ("cursor.jsonl", "cursor", 2, "The client now uses that port."),
        ("deepseek.json", "deepseek", 2, "Rye needs a longer proof."),
        ("gemini-cli.jsonl", "gemini-cli", 2, "The workflow now watches that branch."),
        ("google-chat.json", "google-chat", 2, "Then we meet on Tuesdays."),
        ("grok.json", "grok", 2, "Start with the Moon."),
        ("imessage.txt", "imessage", 2, "I baked this for you."),
        ("librechat.json", "librechat", 3, "I already know that one."),
        ("line.txt", "line", 2, "I will visit in autumn."),
        ("open-webui.json", "open-webui", 2, "Low down, in the middle."),
        ("signal.md", "signal", 2, "I am allergic, désolé."),
        ("slackdump.json", "slack", 2, "I keep the lathe key."),
        ("teams.vtt", "webvtt", 2, "I join you in June."),
        ("telegram.html", "telegram-html", 3, "I will bring tea & cake."),
        ("zoom-chat.txt", "zoom-chat", 2, "I must leave at seven."),
        ("zoom.vtt", "webvtt", 2, "I can chair those meetings."),
        ("chatgpt.json", "chatgpt", 4, "Then use synthetic fleece."),
        ("claude-ai.json", "claude-ai", 3, "I will order them tomorrow."),
        ("claude-code.jsonl", "claude-code", 2, "The fixtures now start a real server."),
        ("codex.jsonl", "codex", 2, "The README now names the release day."),
        ("discord.json", "discord", 2, "I sowed mine last weekend."),
        ("gemini.json", "gemini", 3, "I prefer rye to wheat."),
        ("messages.jsonl", "messages", 3, "Book one for the café side, please."),
        ("meta.json", "meta", 2, "I love crêpes."),
        ("openai.jsonl", "messages", 4, "Yes, it arrives on Friday."),
        ("plain.txt", "plain", 4, "I gave it up in March."),
        ("sharegpt.json", "sharegpt", 3, "No, I hate scraping them."),
        ("slack", "slack", 2, "I am on leave next week."),
        ("table.csv", "csv", 4, "I don't eat shellfish."),
        ("telegram.json", "telegram", 2, "Parking is free after six."),
        ("whatsapp-android.txt", "whatsapp", 3, "Ten o'clock, then."),
        ("whatsapp-ios.txt", "whatsapp", 3, "We meet at my flat next month."),
    ],
)
def test_sample_is_recognised_and_read(samples, tally, name, source, count, last):
    found = list(read(samples / name, tally=tally))
    assert ({m.source for m in found}, len(found), found[-1].text) == ({source}, count, last)
    assert len({(m.conversation, m.id) for m in found if m.conversation and m.id}) == count
    assert tally.problems == []
    assert list(read(samples / name, format=source)) == found


def test_every_format_has_a_sample(samples):
    found = [*read(samples), *read(samples, format="markdown")]
    assert sorted({message.source for message in found}) == formats()
