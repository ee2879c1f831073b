"""The test split, as `hgmem eval` reads it: `python -m training.extractor.held_out > test.jsonl`."""

from __future__ import annotations

import json
from collections.abc import Iterator

from hgmem.extract.tags import NOT_OWN
from hgmem.text.words import STOP, split
from training.extractor.examples import SOURCES, messages
from training.extractor.markup import Label


def chats(sources: tuple[str, ...] = SOURCES) -> Iterator[Label]:
    for row in messages("test", sources):
        wanted = [
            {"keys": _keys(row, memory), "layer": memory["layer"], "must": memory["importance"] > 1}
            for memory in row["memories"]
            if memory["stance"] not in NOT_OWN
        ]
        before = [{"role": "assistant", "content": row["previous"]}] if row["previous"] else []
        yield {"messages": [*before, {"content": row["text"], "at": "2025-03-12T12:00:00", "memories": wanted}]}


def _keys(row: Label, memory: Label) -> list[str]:
    """Any one of its marked words or, if it has none, its longest word."""
    text, start, end = row["text"], memory["start"], memory["end"]
    marks = [mark for mark in row["marks"] if start <= mark["start"] < end and mark["kind"] != "pronoun"]
    marked = [text[mark["start"] : mark["end"]] for mark in marks]
    words = [word for word, _, _ in split(" ".join(marked) or text[start:end]) if word not in STOP]
    return ["/".join(words) if marked else max(words, key=len, default="")]


if __name__ == "__main__":
    for chat in chats():
        print(json.dumps(chat))
