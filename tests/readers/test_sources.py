"""What holds for every format: folders, zips, encodings, identity, limits and errors."""

import json
import os
import random
import subprocess
import sys
import tracemalloc

import pytest

from hgmem.errors import InputError
from hgmem.readers import limits, read
from hgmem.readers.io import files, jsonstream
from hgmem.records import Tally

CHAT = "17/04/2025, 18:01 - Noor: Café at nine?\n17/04/2025, 18:02 - Sam: ok\n17/04/2025, 18:02 - Sam: ok\n"
TEXT_SAMPLES = ["table.csv", "messages.jsonl", "chatgpt.json", "whatsapp-android.txt", "plain.txt"]


def identities(found):
    return [(message.conversation, message.id, message.text) for message in found]


@pytest.mark.parametrize("name", TEXT_SAMPLES)
@pytest.mark.parametrize(
    ("encoding", "newline"),
    [("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("utf-16-le", "\n"), ("cp1252", "\r\n"), ("utf-8", "\r")],
)
def test_encoding_line_ends_and_name_change_nothing(samples, messages, name, encoding, newline):
    text = (samples / name).read_text("utf-8").replace("\n", newline)
    assert messages(text.encode(encoding), "copy") == list(read(samples / name))


def test_encoding_is_judged_by_the_first_accent_however_late(messages):
    text = "speaker,text\n" + "Ana,just ordinary words here\n" * 20_000 + "Zoë,I live in Málaga\n"
    assert messages(text.encode("cp1252"))[-1].text == "I live in Málaga"


@pytest.mark.parametrize("before", [262_142, 262_143, 262_144])
def test_utf8_is_known_wherever_its_first_accent_falls(messages, tally, before):
    text = "speaker,text\nAna,".ljust(before, "a") + "é\nZoë,I live in Málaga\n"
    assert (messages(text)[-1].text, tally.notes) == ("I live in Málaga", [])


def test_one_stray_byte_never_garbles_a_file(messages, tally):
    lines = "Zoë,I live in Málaga\n".encode() * 1000
    data = b"speaker,text\n" + lines + b"Ana,it\x92s me\n" + lines
    with pytest.raises(InputError, match=r"damaged byte\. Pass --encoding utf-8"):
        messages(data)
    assert {m.text for m in messages(data, encoding="UTF8")} == {"I live in Málaga", "it\ufffds me"}
    assert "some characters are damaged" in tally.notes[0]


def test_another_encoding_is_noted_unless_it_was_given(said, tally):
    data = "Анна: Я живу в Казани, недалеко от реки.\nБорис: А я переехал в Москву.\n".encode("cp1251")
    given = said({"chat.txt": data}, "chat.zip", encoding="cp1251")
    assert (given[0][0], tally.notes) == ("Анна", [])
    assert said(data) == given
    assert "read as Windows-1251" in tally.notes[0]


def test_a_longer_export_keeps_its_identities_and_another_chat_has_others(messages):
    short = identities(messages(CHAT, "a/_chat.txt"))
    longer = identities(messages(CHAT + "18/04/2025, 09:00 - Sam: ok\n", "renamed.txt"))
    other = identities(messages(CHAT.replace("nine", "ten"), "b/_chat.txt"))
    assert longer[:3] == short
    assert len({*longer, *other}) == 7


def test_half_surrogates_are_replaced_and_control_characters_stay(messages):
    (message,) = messages('[{"name": "A\\udc00", "content": "x\\ud83d\\u0000\\u001b", "conversation": "\\ud800"}]')
    assert (message.speaker, message.text, message.conversation) == ("A\ufffd", "x\ufffd\0\x1b", "\ufffd")


def test_one_bad_file_does_not_stop_a_folder(save, samples, tmp_path, tally):
    save("a.json", (samples / "telegram.json").read_bytes()[:-40])
    save("b.txt", "Only some prose.\nNothing more.")
    save("c.zip", b"PK\x03\x04 cut off")
    save("d.csv", "")
    save("e/chat.txt", CHAT)
    save("photo.jpg", b"\xff\xd8\xff")
    save("README.md", "# My chats")
    assert len(list(read(tmp_path, tally=tally))) == 3
    assert [(os.path.basename(p.file), p.fatal) for p in tally.problems] == [
        (name, True) for name in ("a.json", "b.txt", "c.zip", "d.csv")
    ]


def test_side_files_are_no_problem(messages, samples, tally):
    export = {
        "export/conversations.json": (samples / "chatgpt.json").read_bytes(),
        "export/user.json": {"id": "u"},
        "export/chat.html": "<html>",
        "export/file-Ab3dEf6hIj9kLm2nOp5qRs-contacts.csv": "name,message\nA,hi\n",
        "export/something_new.json": [{"id": 1}],
        "Takeout/Keep/note.json": {"name": "Shopping", "text": "eggs"},
        "__MACOSX/export/._conversations.json": b"\0\5",
    }
    assert {message.source for message in messages(export, "export.zip")} == {"chatgpt"}
    assert tally.problems == []


def test_zips_inside_zips_are_read_to_a_limit(save, messages):
    inner = save("1.zip", {"_chat.txt": CHAT}).read_bytes()
    for _ in range(limits.ZIP_DEPTH - 2):
        inner = save("2.zip", {"inner.zip": inner}).read_bytes()
    assert len(messages({"inner.zip": inner}, "3.zip")) == 3
    with pytest.raises(InputError, match="nested past the limit"):
        messages({"inner.zip": save("3.zip", {"inner.zip": inner}).read_bytes()}, "4.zip")


def test_a_zip_that_expands_too_far_is_refused(messages, monkeypatch):
    monkeypatch.setattr(limits, "ZIP_FREE_BYTES", 1000)
    with pytest.raises(InputError, match="expands past the limit"):
        messages({"chat.txt": " " * 2_000_000}, "chat.zip")


def test_limits_on_a_message_a_record_and_nesting(messages, said, jsonl, tally, monkeypatch):
    fine = {"role": "user", "content": "fine"}
    text = jsonl(fine, {"role": "user", "content": "x" * (limits.MESSAGE_CHARS + 1)}) + "[" * 200_000 + "\n"
    assert said(text + jsonl(fine), "log.jsonl") == [("user", "fine")] * 2
    assert sorted("nested" in problem.message for problem in tally.problems) == [False, True]
    with pytest.raises(InputError, match="nested too deeply"):
        messages("[" * 200_000, "deep.json")
    monkeypatch.setattr(limits, "RECORD_CHARS", 1000)
    with pytest.raises(InputError, match="past the limit of 1,000"):
        messages([{"role": "user", "content": "x" * 2000}], "big.json")


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.txt", " \n", "empty"),
        ("a.json", [], "no messages"),
        ("a.json", {"colour": "red"}, "its keys: colour"),
        ("a.json", '{"colour": "r', "cut off"),
        ("a.json", '```json\n[{"role": "user", "content": "hi"}]\n```', "code fence"),
        ("a.json", [{"role": "system", "content": "Be brief."}], "no messages"),
        ("a.html", "<!DOCTYPE html><html>", "choose JSON"),
        ("a.xlsx", b"PK\x03\x04", "Save it as CSV"),
        ("a.zip", {"a.jpg": b"\xff"}, "no messages"),
        ("a.bin", bytes(range(256)), "known chat format"),
    ],
)
def test_an_unusable_file_says_why(messages, name, content, cause):
    with pytest.raises(InputError, match=f"{name}.*{cause}"):
        messages(content, name)


@pytest.mark.parametrize(
    ("source", "options", "cause"),
    [
        ("no-such-file", {}, "no such file"),
        ("", {}, "path is empty"),
        ([1], {}, "Cannot read this list"),
        (".", {"format": "irc"}, "The formats are"),
        (".", {"encoding": "hex"}, "no encoding 'hex'"),
        (".", {"date_order": "dd"}, "dmy, mdy or ymd"),
        (".", {"columns": {"words": "a"}}, "no field 'words'"),
    ],
)
def test_a_bad_argument_says_why(source, options, cause):
    with pytest.raises(InputError, match=cause):
        list(read(source, **options))


def test_without_a_tally_problems_are_warnings(save, monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))
    save("log.jsonl", '{"role": "user", "content": "hi"}\n{"role": "us')
    with pytest.warns(UserWarning, match="log.jsonl: line 2"):
        assert len(list(read("~/log.jsonl"))) == 1


@pytest.mark.parametrize("name", ["chatgpt.json", "telegram.json", "discord.json", "meta.json", "gemini.json"])
def test_json_cut_anywhere_fails_before_the_first_message(samples, save, name):
    data = (samples / name).read_bytes()
    for end in range(1, len(data) - 2, 23):
        with pytest.raises(InputError):
            next(read(save(name, data[:end])))


@pytest.mark.parametrize("window", [1, 2, 7])
def test_where_the_window_falls_changes_nothing(samples, monkeypatch, window):
    whole = list(read(samples))
    monkeypatch.setattr(jsonstream, "_WINDOW", window)
    assert list(read(samples)) == whole


def _mutated(value, rng):
    if rng.random() < 0.04:
        return rng.choice([None, 7, -1e300, True, "", "x", [], [None], {}, {"a": []}])
    if isinstance(value, dict):
        return {key: _mutated(item, rng) for key, item in value.items() if rng.random() > 0.02}
    return [_mutated(item, rng) for item in value] if isinstance(value, list) else value


def test_values_of_the_wrong_type_never_crash_a_reader(samples, save, jsonl):
    rng = random.Random(4)
    for sample in sorted(samples.rglob("*.json*")):
        text = sample.read_text("utf-8")
        by_line = sample.suffix == ".jsonl"
        value = [json.loads(line) for line in text.splitlines()] if by_line else [json.loads(text)]
        for _ in range(int(os.environ.get("HGMEM_FUZZ_ROUNDS", 40))):
            try:
                found = list(read(save(sample.name, jsonl(*(_mutated(each, rng) for each in value))), tally=Tally()))
            except InputError:
                continue
            assert all(m.text and m.speaker and m.id and m.conversation for m in found)


def test_a_long_chat_is_not_held_in_memory(save, monkeypatch):
    monkeypatch.setattr(jsonstream, "_WINDOW", 1 << 14)
    monkeypatch.setattr(files, "_DETECTED_BYTES", 1 << 18)
    entries = [{"id": n, "from": "A", "from_id": "user1", "text": "words " * 1000} for n in range(3000)]
    path = save("result.json", {"chats": {"list": [{"messages": entries, "id": 1}]}})
    tracemalloc.start()
    count = sum(message.conversation == "telegram-1" for message in read(path))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 3000
    assert peak < path.stat().st_size / 3


def test_another_package_can_add_a_format_and_nothing_heavy_is_imported(save, tmp_path):
    save("shout-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: shout\nVersion: 1\n")
    save("shout-1.dist-info/entry_points.txt", "[hgmem.readers]\nshout = shout:FORMAT\n")
    save(
        "shout.py",
        "from hgmem.readers import Format\nfrom hgmem.records import Message\n"
        "FORMAT = Format('shout', lambda file: file.head.startswith('!'),\n"
        "                lambda reading: (Message(line[1:]) for line in reading.file.lines()))\n",
    )
    save("log", "!hello\n")
    script = (
        "import sys; from hgmem.readers import read\n"
        "print([(m.source, m.text) for m in read('log')], {'pandas', 'ftfy', 'dateparser'} & set(sys.modules))"
    )
    result = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True, check=True)
    assert result.stdout.strip() == "[('shout', 'hello')] set()"


def test_an_exports_own_chat_file_is_never_taken_for_a_side_file(messages, samples, tally):
    export = {"conversations-000.json": (samples / "chatgpt.json").read_bytes(), "conversations-001.json": ""}
    assert len(messages({**export, "conversations-002.json": [], "chat.html": ""}, "export.zip")) == 4
    assert [(problem.file[-8:], problem.fatal) for problem in tally.problems] == [("001.json", True)]


def test_json_lines_survive_a_bad_first_line_and_trailing_commas(said, tally):
    assert said('oops "\n{"role": "user", "content": "hi"},\n', "log.jsonl") == [("user", "hi")]
    assert [problem.position for problem in tally.problems] == ["line 1"]
