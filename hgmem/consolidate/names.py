"""The forms of a name: the key that its spellings share, and what it may be shortened to."""

from __future__ import annotations

import re
import tomllib
from functools import lru_cache
from pathlib import Path
from typing import Any

from hgmem.consolidate.phrasing import gist
from hgmem.records import Mention

WORDS: dict[str, Any] = tomllib.loads(Path(__file__).with_name("names.toml").read_text(encoding="utf-8"))
NAMELESS_SPEAKERS, REGIONS = frozenset(WORDS["nameless"]), frozenset(WORDS["regions"])

_VAGUE = frozenset(gist(word) for word in WORDS["vague"])
_QUALIFIERS = {word: qualifier for qualifier, words in WORDS["qualifiers"].items() for word in words}
_NICKNAMES: dict[str, list[str]] = {}
for _nickname, _formal_names in WORDS["nicknames"].items():
    for _formal in _formal_names:
        _NICKNAMES.setdefault(_formal, []).append(_nickname)

_MIN_CLIPPED = 3  # letters that a name must lose to be a short form: Dan is not Dana
_VERSION = re.compile(r"(?<=\S)(?: v?\d+(?:\.(?:\d+|x))+| v\d+|[@=]=?\d[\d.]*)\+?$", re.IGNORECASE)
_PROJECT = re.compile(r"^[Pp]roject (?=[A-Z]\S+$)|^([A-Z]\S+) [Pp]roject$")
_PLURAL = re.compile(r"\b[a-z]{2,}(?:i|ch|sh|ss|x|(?<=[a-z]{3})o)es\b")
_TITLE = re.compile(rf"({'|'.join(WORDS['titles'])})\.? (?=\S)")


def fold(name: str) -> str:
    return " ".join(name.casefold().replace("’", "'").split())


def bare(name: str) -> str:
    """Without a version, or the word "project": "Flask 2.3.1" is Flask."""
    return _PROJECT.sub(r"\1", _VERSION.sub("", name.strip()))


@lru_cache(maxsize=4096)
def key(name: str) -> str:
    """What the spellings of one name have in common. A title stays only before a lone surname."""
    folded = fold(bare(name)).removeprefix("the ")
    if title := _TITLE.match(folded):
        rest = folded[title.end() :]
        return rest if " " in rest else f"{title[1]} {rest}"
    return folded


@lru_cache(maxsize=4096)
def noun(phrase: str) -> tuple[str, ...]:
    """As `gist`, but "berries" is also "berry"."""
    return gist(_PLURAL.sub(_singular, phrase.casefold()))


def _singular(plural: re.Match[str]) -> str:
    word = plural[0]
    return word if word[:-1] in WORDS["plain_plurals"] else word[:-3] + "y" if word.endswith("ies") else word[:-2]


def surname_after_title(name: str) -> str:
    return name[title.end() :] if (title := _TITLE.match(name)) else ""


def titled(surname: str) -> list[str]:
    return [f"{title} {surname}" for title in WORDS["titles"]]


def short_forms(name: str) -> dict[str, int]:
    """Of a person's key, each with its rank: a first name is a likelier meaning than a nickname, and that a surname."""
    if surname_after_title(name):
        return {}
    first, *rest = name.split(" ")
    clipped = [first[:length] for length in (3, 4, 5) if len(first) - length >= _MIN_CLIPPED]
    forms = dict.fromkeys(rest[-1:], 2) | dict.fromkeys([*clipped, *_NICKNAMES.get(first, ())], 1)
    return forms | {first: 0} if rest else forms


def role(mention: Mention) -> str:
    """What somebody is to the speaker. "Acquaintance" and "pet" are what is left when no role was said."""
    if not mention.name.strip():
        return mention.relation
    return "" if mention.relation in ("acquaintance", "pet") else singular(mention.relation)


def qualifier(mention: Mention) -> str:
    """What sets a relative apart from others with that role: "other" for "my other sister"."""
    words = re.findall(r"\w+", mention.text.casefold()) if mention.relation not in ("", "ex") else []
    return next((_QUALIFIERS[word] for word in words[:-1] if word in _QUALIFIERS), "")


def is_vague(mention: Mention) -> bool:
    return mention.kind == "concept" and gist(mention.name or mention.text) in _VAGUE


def is_plural(role: str) -> bool:
    return role == "children" or (role.endswith("s") and not role.endswith("ss"))


def singular(role: str) -> str:
    return "child" if role == "children" else role[:-1] if is_plural(role) else role
