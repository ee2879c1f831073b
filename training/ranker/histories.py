"""The histories and questions that the ranker is fitted on. GUIDE.md describes the files."""

from __future__ import annotations

import json
import random
import re
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from hgmem.evaluation.sets import History, Question, load
from hgmem.text.sentences import sentences
from training import sources

FOLDER = Path(__file__).parent
INVENTED = FOLDER / "invented"

Messages = list[dict[str, Any]]

_TURNED = {"i": "you", "i'm": "you're", "i've": "you've", "i'll": "you'll", "i'd": "you'd", "my": "your", "me": "you"}
_SIZES = (2, 3, 5, 8, 12, 20, 30, 45)


def everything() -> dict[str, list[History]]:
    """Each set, by name."""
    listed = json.loads((FOLDER / "histories.json").read_text(encoding="utf-8"))
    helped = [name for name in listed if listed[name]["source"] == "longmemeval"]
    asides = _table(INVENTED / "asides.txt")
    return {
        "chats": [_chat(name, entry) for name, entry in listed.items() if name not in helped],
        "help": [_help(name, listed[name], asides[i :: len(helped)]) for i, name in enumerate(helped)],
        "texting": load(INVENTED / "texting.json"),
        "news": [*map(_script, sorted(INVENTED.glob("news/*.txt")))],
        "projects": [*load(INVENTED / "technical.json"), *map(_script, sorted(INVENTED.glob("projects/*.txt")))],
        "errands": [*map(_script, sorted(INVENTED.glob("errands/*.txt")))],
        "notes": list(_notes()),
    }


def _chat(name: str, entry: dict[str, Any]) -> History:
    said = [message for key, start, stop in entry["messages"] for message in sources.chitchat()[key][start:stop]]
    messages = [
        {"id": str(i), "conversation": "chat", "content": one["content"], "at": one["timestamp"]}
        | {"name": entry["speakers"][one["sender"]]}
        for i, one in enumerate(said)
    ]
    return _history(name, messages, _asked(name))


def _help(name: str, entry: dict[str, Any], asides: list[list[str]]) -> History:
    """Sessions with an assistant, and among them some tastes and instructions that are said in passing."""
    chance, sessions, count = random.Random(name), [], 0
    for key, _ in entry["sessions"]:
        sessions.append([(str(count + i), turn["content"]) for i, turn in enumerate(sources.longmemeval()[key])])
        count += len(sessions[-1])
    asked = _asked(name)
    for i, (aside, request) in enumerate(asides):
        session = chance.choice(sessions)
        place = chance.randrange(len(session))
        id_, text = session[place]
        if i % 3:  # tacked on to a message about something else
            session[place] = id_, f"{text} {aside}"
        else:
            session.insert(place, (id_ := f"aside{i}", aside))
        asked.append(("request", request, id_))
    messages: Messages = []
    for number, (turns, (_, at)) in enumerate(zip(sessions, entry["sessions"], strict=True)):
        for (id_, text), (_, following) in zip(turns, [*turns[1:], ("", "")], strict=True):
            messages += _turn(id_, text, _reply(text, following), f"s{number}", at)
    return _history(name, messages, asked)


def _reply(request: str, following: str) -> str:
    """The source has no replies. This one echoes the request and what the user takes up next, as real ones do."""
    echoed = [request[slice(*span)] for span in sentences(request)[-2:]]
    echoed += [following[slice(*span)] for span in sentences(following)[:1]]
    text = " ".join(echoed)[:400].replace("?", ".")
    return "Here is some help. " + re.sub(r"[\w']+", lambda word: _TURNED.get(word[0].lower(), word[0]), text)


def _script(path: Path) -> History:
    """Lines of `== day`, `id request > reply`, `id Name: words` and `? kind | question | evidence`."""
    messages: Messages = []
    asked, day = [], ""
    for line in path.read_text(encoding="utf-8").splitlines():
        mark, _, rest = line.partition(" ")
        if mark == "==":
            day = rest
        elif mark == "?":
            asked.append(tuple(rest.split(" | ")))
        elif path.parent.name == "news":
            name, _, text = rest.partition(": ")
            messages.append({"id": mark, "name": name, "content": text, "conversation": day, "at": f"{day}T10:00:00"})
        else:
            text, _, reply = rest.replace("\\n", "\n").partition(" > ")
            messages += _turn(mark, text, reply, day, f"{day}T10:00:00")
    return _history(path.stem, messages, asked)


def _notes() -> Iterator[History]:
    """Small memories. Where a note has changed, only its last wording answers."""
    chance, notes = random.Random(0), _table(INVENTED / "notes.txt")
    for number, size in enumerate(_SIZES * 5):
        chosen = chance.sample(notes, size)
        if number >= 2 * len(_SIZES):
            twins = _twins(chance)[: max(2, min(size // 2, 8))]
            chosen = twins + chosen[len(twins) :]
        timed = [
            (place, f"{i}.{version}", text)
            for i, (versions, _) in enumerate(chosen)
            for version, (place, text) in enumerate(
                zip(sorted(chance.random() for _ in versions.split(" > ")), versions.split(" > "), strict=True)
            )
        ]
        start, days = datetime(2025, 1, 6, 9), chance.choice((0.01, 90))
        messages = [
            {"id": id_, "content": text, "at": (start + timedelta(days * place)).isoformat()}
            | {"conversation": "jottings" if number % 3 else id_}
            for place, id_, text in sorted(timed)
        ]
        asked = [("one", question, f"{i}.{versions.count(' > ')}") for i, (versions, question) in enumerate(chosen)]
        yield _history(f"notes{number:02}", messages, asked[:12])


def _twins(chance: random.Random) -> list[list[str]]:
    """Pairs of notes that differ in a word and a value, with their questions."""
    return [
        [note.format(thing, value), question.format(thing)]
        for note, question, things, values in chance.sample(_table(INVENTED / "twins.txt"), 4)
        for thing, value in zip(chance.sample(things.split(", "), 2), chance.sample(values.split(", "), 2), strict=True)
    ]


def _turn(id_: str, text: str, reply: str, conversation: str, at: str) -> Messages:
    place = {"conversation": conversation, "at": at}
    return [
        {"id": id_, "role": "user", "content": text, **place},
        {"id": f"{id_}r", "role": "assistant", "content": reply, **place},
    ]


def _history(name: str, messages: Messages, asked: list[Any]) -> History:
    now = datetime.fromisoformat(messages[-1]["at"]) + timedelta(1)
    if (plain := FOLDER / "questions" / "plain" / f"{name}.txt").exists():
        asked = [*asked, *_table(plain)]
    questions = [
        Question(text, frozenset(evidence.split()), kind, now.replace(tzinfo=now.tzinfo or UTC))
        for kind, text, evidence in asked
    ]
    return History(name, tuple(message for message in messages if message["content"].strip()), tuple(questions))


def _asked(name: str) -> list[Any]:
    return _table(FOLDER / "questions" / f"{name}.txt")


def _table(path: Path) -> list[list[str]]:
    return [line.split(" | ") for line in path.read_text(encoding="utf-8").splitlines()]
