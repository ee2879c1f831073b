"""Labelling more text where the tagger is unsure.

    python -m training.extractor.labelling pick chitchat 500 > asked.txt
    python -m training.extractor.labelling add chitchat asked.txt answers.txt

Each line of the answers is a message's number, a space, and its text in GUIDE.md's markup. A message with nothing to
mark may be left out. Those past the last number answered are not added.
"""

from __future__ import annotations

import argparse
import json
import random
import re
import sys
from pathlib import Path

from hgmem.extract import tagger
from hgmem.extract.tags import Tags
from training import sources
from training.extractor import markup
from training.extractor.examples import FOLDER, split_of

_FIRST_PERSON = re.compile(r"\b(?:i|my|we|our)\b", re.I)
_ASKED = re.compile(r"(\d+) \((\S+) (\d+)\) ")
_LOOKED_AT = 6
"""Messages that the tagger reads for each one picked."""


def doubt(tags: Tags) -> float:
    """Highest where a clause is as likely to be kept as not, or a role as likely to be wrong as right."""
    clauses = [1 - 2 * abs(clause.confidence - 0.5) for clause in tags.clauses]
    roles = [1 - mark.sureness for mark in tags.marks if mark.role]
    return max(clauses, default=0) + 2 * max(roles, default=0)


def pick(source: str, count: int) -> None:
    chats = getattr(sources, source)()
    labelled = {(row["chat"], row["message"]) for row in map(json.loads, _labels(source).read_text().splitlines())}
    places = [
        (key, at)
        for key, chat in chats.items()
        for at, message in enumerate(chat)
        if split_of(key) == "training" and (key, at) not in labelled and _suits(message["content"])
    ]
    places = random.Random(len(labelled)).sample(places, min(count * _LOOKED_AT, len(places)))
    before = {(key, at): chats[key][at - 1]["content"] if at and source != "longmemeval" else "" for key, at in places}
    doubts = {(key, at): doubt(tagger.load().tag(chats[key][at]["content"], before[key, at])) for key, at in places}
    for number, (key, at) in enumerate(sorted(places, key=doubts.__getitem__, reverse=True)[:count]):
        print(f"{number} ({key} {at}) ({' '.join(before[key, at].split())[-100:]}) >> {chats[key][at]['content']}")


def _suits(text: str) -> bool:
    return 80 < len(text) < 400 and bool(_FIRST_PERSON.search(text)) and not re.search(r"[\[\]{}|\r\n]", text)


def add(source: str, asked: Path, answers: Path) -> None:
    chats = getattr(sources, source)()
    places = {int(found[1]): (found[2], int(found[3])) for found in map(_ASKED.match, _lines(asked)) if found}
    marked = {int(number): rest for number, _, rest in (line.partition(" ") for line in _lines(answers))}
    with _labels(source).open("a") as file:
        for number in range(min(marked), max(marked) + 1):
            key, at = places[number]
            original, before = chats[key][at]["content"], chats[key][at - 1]["content"] if at else ""
            try:
                row = _row(marked.get(number, original), original, "" if source == "longmemeval" else before)
            except ValueError as error:
                print(f"{number}: {error}", file=sys.stderr)
            else:
                print(json.dumps({"chat": key, "message": at, **row}, separators=(",", ":")), file=file)


def _row(marked: str, original: str, before: str) -> markup.Label:
    text, memories, marks = markup.parse(marked)
    if "".join(text.split()).replace("’", "'") != "".join(original.split()).replace("’", "'"):
        raise ValueError("the text is not the message's own")
    ours, theirs = ([at for at, character in enumerate(one) if not character.isspace()] for one in (text, original))
    moved = dict(zip(ours, theirs, strict=True))
    for one in (*memories, *marks):
        kept = [moved[at] for at in range(one["start"], one["end"]) if at in moved]
        one["start"], one["end"] = kept[0], kept[-1] + 1
    marks = markup.resolved(marks, original, before)
    return {
        "memories": [[one[name] for name in markup.MEMORY_FIELDS] for one in memories],
        "marks": [[one[name] for name in markup.MARK_FIELDS] for one in marks],
    }


def _labels(source: str) -> Path:
    return FOLDER / "labels" / f"{source}.jsonl"


def _lines(path: Path) -> list[str]:
    return [line for line in path.read_text(encoding="utf-8").split("\n") if line.strip()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("action", choices=["pick", "add"])
    parser.add_argument("source", choices=["chitchat", "longmemeval", "topical"])
    parser.add_argument("arguments", nargs="+")
    given = parser.parse_args()
    if given.action == "pick":
        pick(given.source, int(given.arguments[0]))
    else:
        add(given.source, *map(Path, given.arguments))


if __name__ == "__main__":
    main()
