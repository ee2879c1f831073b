"""Small invented files, each modelled on a fault that other readers had. The expected results are model-labelled."""

import json
from pathlib import Path

import pytest

from hgmem.errors import InputError
from hgmem.readers import formats, read

CASES = Path(__file__).parent / "cases"
EXPECTED = json.loads((CASES / "expected.json").read_text("utf-8"))
ERRORS = {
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
    assert not any(problem.fatal for problem in tally.problems)


@pytest.mark.parametrize("name", ERRORS)
def test_bad_case_fails_before_its_first_message(name):
    with pytest.raises(InputError, match=f"{name}.*{ERRORS[name]}"):
        next(read(CASES / name))


@pytest.mark.parametrize(
    ("name", "source", "count", "last"),
    [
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
    assert sorted({message.source for message in read(samples)}) == formats()
