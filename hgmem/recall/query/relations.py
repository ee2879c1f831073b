"""The relationships that a query asks about: an employer, places visited, hobbies."""

from __future__ import annotations

import re
import tomllib
from pathlib import Path
from typing import NamedTuple

from hgmem.text import words


class Relation(NamedTuple):
    """`relations.toml` explains each field."""

    keys: tuple[str, ...]
    pattern: re.Pattern[str]
    terms: frozenset[int]


_KNOWN = [
    Relation(tuple(entry["keys"]), re.compile(entry["pattern"]), frozenset(words.terms(entry["words"])))
    for entry in tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8")).values()
]


def asked(text: str) -> tuple[Relation, ...]:
    return tuple(relation for relation in _KNOWN if relation.pattern.search(text.lower()))
