"""The word lists in `words/`."""

from __future__ import annotations

import re
import tomllib
from collections.abc import Iterable
from importlib.resources import files
from typing import Any


class Lexicon:
    """One file of lists. An attribute is a set of words and phrases; `table` gives a mapping."""

    def __init__(self, name: str) -> None:
        self._data = tomllib.loads((files(__package__) / "words" / f"{name}.toml").read_text("utf-8"))
        self._scores: dict[str, dict[str, float]] = {}

    def __getattr__(self, name: str) -> frozenset[str]:
        if name.startswith("_") or name not in self._data:
            raise AttributeError(name)
        words = frozenset(word.replace("_", " ") for word in self._data[name].split())
        setattr(self, name, words)
        return words

    def table(self, name: str) -> dict[str, Any]:
        table: dict[str, Any] = self._data[name]
        return table

    def scores(self, name: str) -> dict[str, float]:
        """A table that lists words by their score, turned round."""
        if name not in self._scores:
            rows = self.table(name).items()
            self._scores[name] = {word: float(score) for score, words in rows for word in words.split()}
        return self._scores[name]


def any_of(phrases: Iterable[str]) -> str:
    """A pattern for any of the phrases as whole words, longest first."""
    return rf"(?<![\w'])(?:{'|'.join(map(re.escape, sorted(phrases, key=lambda p: (-len(p), p))))})(?!\w)"


PROSE = Lexicon("prose")
ENTITIES = Lexicon("entities")
GRAMMAR = Lexicon("grammar")
TASTES = Lexicon("preferences")
IDIOMS = Lexicon("idioms")
FACTS = Lexicon("facts")
