"""Layouts that no reader knows are refused or warned of, and a refusal's advice helps."""

import pytest

from hgmem.errors import InputError

WORDS = ["I moved to Ghent last spring.", "How do you like it there?", "The trams are very good.", "I must visit soon."]
TURNS = list(zip(["Ana", "Bo"] * 2, WORDS, strict=True))


def lines(shape):
    return "".join(shape.format(name=name, words=words, n=n) for n, (name, words) in enumerate(TURNS, 1))


UNKNOWN = {
    "notes": [{"name": name, "content": "x"} for name in ("Shopping", "Trip plan", "Books")],
    "branches": {"messages": [{"role": "assistant", "parentId": "a", "content": words} for words in WORDS]},
    "second column": "user,message,response\n" + lines("{name},{words},That is good to hear.\n"),
    "contacts": lines("BEGIN:VCARD\nFN:{name}\nEND:VCARD\n"),
    "recipe": "Serves: 4\nPrep: 10 min\nCook: 5 min\n",
    "replies": [{"author": "Ana", "text": WORDS[0], "replies": [{"author": "Bo", "text": "Oh?"}]}],
    "pairs": [{"user": "Ana", "message": WORDS[1], "response": WORDS[2]}],
    "titles": [{"name": words, "content": "x"} for words in WORDS],
    "second list": {"messages": [{"role": "user", "content": "hi"}], "older": [{"role": "user", "content": "yo"}]},
    "beside a wrapper": {"chats": [{"messages": [{"role": "user", "content": "hi"}]}], "archive": WORDS},
    "odd blocks": [
        {"role": "user", "content": "hi"},
        {"role": "assistant", "content": [{"type": "md", "md": WORDS[0]}]},
    ],
    "versions": [{"role": "user", "content": "hi"}, {"role": "assistant", "content": "", "versions": WORDS}],
    "fields": lines("Sender: {name}\nSent: 2025-04-17 18:0{n}\nMessage: {words}\n\n"),
    "sigtop": lines("From: {name}\nType: incoming\nSent: Thu, 17 Apr 2025 18:0{n}:00\n\n{words}\n\n"),
    "log": "".join(f"2025-04-17 18:01:0{n} {level}: started\n" for n, level in enumerate(["INFO", "DEBUG"] * 2)),
    "german zoom": lines("18:0{n}:00 Von {name} Lund an Alle:\n\t{words}\n"),
    "irc": "Ana: hello\nBo: hi\n" * 2 + lines("[18:0{n}] <{name}> {words}\n"),
    "otter": "Ana: hello\nBo: hi\n" * 2 + lines("{name}  0:0{n}\n{words}\n"),
    "preamble": " ".join(WORDS * 5) + "\nAna: hello\nBo: hi\n",
    "srt": lines("{n}\n00:00:0{n},000 --> 00:00:0{n},900\n{name}: {words}\n\n"),
    "email": "Delivered-To: a@example.org\nMessage-ID: <1@example.org>\nX-Mailer: Post\n\nHello\n",
}


@pytest.mark.parametrize("layout", UNKNOWN)
def test_an_unknown_layout_is_never_a_quiet_success(messages, tally, layout):
    try:
        messages(UNKNOWN[layout])
    except InputError as error:
        assert "--format" not in str(error)
    else:
        assert tally.problems


def test_what_is_known_not_to_be_speech_is_no_problem(messages, tally):
    turn = {"role": "assistant", "content": "Yes.", "reasoning_content": WORDS[0], "html": "<p>Yes.</p>"}
    asked = {"role": "user", "content": "Well?", "reply_to": {"author": "Bo", "text": WORDS[1]}}
    assert len(messages({"system": WORDS[2], "title": WORDS[3], "messages": [asked, turn]})) == 2
    assert (tally.problems, tally.notes) == ([], [])


def test_a_model_or_a_flagged_bot_is_no_person(messages):
    log = [{"sender": name, "text": "hi"} for name in ("GPT-4o", "meta/llama-3.1-8b", "Gemma 2", "Claude")]
    found = messages([*log, {"sender": "Aria", "text": "hi", "isBot": True}])
    assert [m.role for m in found] == ["assistant", "assistant", "person", "person", "assistant"]


def test_columns_are_advised_only_where_they_help(messages, said):
    flat = [{"by": name, "mes": words} for name, words in TURNS]
    with pytest.raises(InputError, match="with by, mes is a message, pass --columns"):
        messages(flat)
    assert said(flat, columns={"text": "mes", "speaker": "by"}) == TURNS
    for hopeless in ({"export": {"log": flat}}, {"theme": "dark", "font": "serif"}):
        with pytest.raises(InputError, match="Convert it") as refusal:
            messages(hopeless)
        assert "--" not in str(refusal.value).partition(": ")[2]


def test_a_mailbox_is_refused_by_name_in_a_zip_too(messages):
    mailbox = "From a@example.org Thu Apr 17 18:01:00 2025\nFrom: Ana\nSubject: Hi\n\nHello\n"
    with pytest.raises(InputError, match=r"All mail\.mbox: this is a mailbox"):
        messages({"Takeout/Mail/All mail.mbox": mailbox}, "takeout.zip")
