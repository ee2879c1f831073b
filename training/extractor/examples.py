"""The labelled messages, split by chat into training, calibration and test, and their labels for each word."""

from __future__ import annotations

import json
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from hgmem.extract.windows import Window, Word, windows
from training import sources
from training.extractor import markup
from training.extractor.markup import Label

FOLDER = Path(__file__).parent
SOURCES = ("chitchat", "longmemeval", "topical", "invented")
HEADS = {
    **{name: ["no", "yes"] for name in ("inside", "start", "end")},
    "layer": markup.LAYERS,
    "importance": ["1", "2", "3"],
    "area": markup.AREAS,
    "stance": markup.STANCES,
    "mark": ["outside", "first", "further"],
    "kind": [*markup.KINDS, "-", "pronoun"],
    "role": ["", *markup.ROLES],
    "sign": ["", "-", "+"],
}
UNLABELLED = -100


class Example(NamedTuple):
    window: Window
    labels: dict[str, list[int]]
    """For each head, a class for each of the window's words."""
    pointers: list[tuple[int, int, int]]
    """A pronoun, and the first and last word that it stands for or else -1, counted from the context's start."""


def split_of(chat: str) -> str:
    return {0: "test", 1: "calibration"}.get(zlib.crc32(chat.encode()) % 20, "training")


def messages(split: str, names: tuple[str, ...] = SOURCES) -> Iterator[Label]:
    for name in names:
        yield from (row | {"source": name} for row in _rows(name) if split_of(row["id"]) == split)


def _rows(source: str) -> Iterator[Label]:
    if source == "invented":
        for path in sorted((FOLDER / "chats").glob("*.txt")):
            yield from markup.read(path)
        return
    chats = getattr(sources, source)()
    for row in map(json.loads, (FOLDER / "labels" / f"{source}.jsonl").read_text().splitlines()):
        chat, at = chats[row["chat"]], row["message"]
        yield {
            "id": row["chat"],
            "text": chat[at]["content"],
            # LongMemEval's replies are left out, so there the turn before is not what this one answers.
            "previous": chat[at - 1]["content"] if at and source != "longmemeval" else "",
            "memories": _named(row["memories"], markup.MEMORY_FIELDS),
            "marks": _named(row["marks"], markup.MARK_FIELDS),
        }


def _named(rows: list[list[object]], fields: list[str]) -> list[Label]:
    return [dict(zip(fields, row, strict=True)) for row in rows]


def examples(message: Label) -> Iterator[Example]:
    for window in windows(message["text"], message["previous"]):
        count = len(window.words)
        labels = {head: [0 if head in ("inside", "mark") else UNLABELLED] * count for head in HEADS}
        for memory in message["memories"]:
            places = _within(window.words, memory["start"], memory["end"])
            for place in places:
                edges = {"inside": 1, "start": int(place == places[0]), "end": int(place == places[-1]), "role": 0}
                said = {
                    head: HEADS[head].index(str(memory[head])) for head in ("layer", "importance", "area", "stance")
                }
                for head, value in (edges | said).items():
                    labels[head][place] = value
        pointers = []
        for mark in message["marks"]:
            places = _within(window.words, mark["start"], mark["end"])
            for place in places:
                labels["mark"][place] = 1 if place == places[0] else 2
                for head in ("kind", "role", "sign") if mark["role"] else ("kind",):
                    labels[head][place] = HEADS[head].index(mark[head])
            if places and mark["kind"] == "pronoun":
                target = _antecedent(window, mark["refers"], len(message["previous"])) or [-1]
                pointers.append((len(window.context) + places[0], target[0], target[-1]))
        yield Example(window, labels, pointers)


def _within(words: list[Word], start: int, end: int) -> list[int]:
    return [place for place, word in enumerate(words) if start < word.end and word.start < end]


def _antecedent(window: Window, refers: list[int] | None, previous_length: int) -> list[int]:
    if refers is None:
        return []
    start, end = refers
    if start < 0:
        shift = previous_length + 1
        return _within(window.context, start + shift, end + shift) if window.replying else []
    if own := _within(window.words, start, end):
        return [len(window.context) + place for place in own]
    return [] if window.replying else _within(window.context, start, end)
