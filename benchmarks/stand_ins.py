"""An invented history of any length, and stand-ins for the two models that read it in microseconds.

They make nodes, vectors and word sketches of the real sizes, so they measure everything but the models.
"""

from __future__ import annotations

import itertools
import random
import re
import zlib
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta
from typing import Any

import numpy as np

from hgmem.models.embedders import Tokens
from hgmem.records import Analysis, Claim, Mention, Message

START = datetime(2015, 1, 1, 9, tzinfo=UTC)
TURNS, SITTINGS_A_DAY, TOPICS = 20, 14, 400  # a million messages take ten years

_SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aiou"]
_WORDS = ["".join(three) + "k" for three in itertools.islice(itertools.product(_SYLLABLES, repeat=3), 0, None, 5)]
_ZIPF = list(itertools.accumulate(1 / (rank + 10) for rank in range(len(_WORDS))))
_GLUE = ("the", "and", "with", "for", "is", "that", "of", "it")
_STATEMENTS = {
    "I love {thing}.": 5,
    "I hate {thing}.": 2,
    "I went to {place} with {person} yesterday.": 8,
    "{person} works at {firm}.": 4,
    "My favourite {kind} is {thing}.": 1,
    "I moved to {place}.": 0.05,
    "": 80,
}
_PATTERNS = [
    re.compile(re.sub(r"\\{(\w+)\\}", r"(?P<\1>\\w+)", re.escape(statement))) for statement in _STATEMENTS if statement
]
_KINDS = {"thing": "concept", "place": "place", "person": "person", "firm": "organisation"}
_TOKEN = re.compile(r"\w+")


def history(start: int, stop: int) -> Iterator[dict[str, Any]]:
    """Chats with an assistant. A fifth of the user's messages state something, and new names keep coming."""
    sittings = map(_sitting, itertools.count(start // TURNS))
    return itertools.islice(itertools.chain.from_iterable(sittings), start % TURNS, start % TURNS + stop - start)


def questions() -> list[str]:
    """Of each kind: by words, by date, for advice, and through the graph."""
    chance = random.Random(0)
    worded = [f"What did we say about {' and '.join(_topical(chance, topic, 3))}?" for topic in range(4)]
    return [
        *worded,
        "Where do I live?",
        f"What did I say about {_WORDS[40]} in March 2015?",
        f"Can you recommend a {_WORDS[70]} for tonight?",
        f"Where does {_name(1, 'n')} work?",
    ]


def _sitting(number: int) -> Iterator[dict[str, Any]]:
    chance = random.Random(number)
    began, topic = START + timedelta(days=number / SITTINGS_A_DAY), chance.randrange(TOPICS)

    def sentence() -> str:
        said = [*chance.choices(_WORDS, cum_weights=_ZIPF, k=4), *_topical(chance, topic, 2), *chance.sample(_GLUE, 4)]
        chance.shuffle(said)
        return " ".join(said).capitalize() + "."

    def known(ending: str, share: float) -> str:
        return _name(int((5 + number * share) * chance.random() ** 3), ending)

    for position in range(TURNS):
        if position % 2:
            said = [sentence() for _ in range(chance.choice((1, 1, 2, 5)))]
        else:
            [statement] = chance.choices(list(_STATEMENTS), list(_STATEMENTS.values()))
            names = {"person": known("n", 0.3), "place": known("ville", 0.1), "firm": known("corp", 0.05)}
            thing = chance.choices(_WORDS, cum_weights=_ZIPF)[0]
            said = [statement.format(thing=thing, kind=chance.choice(_WORDS[:30]), **names), sentence()]
        yield {
            "id": f"{number}.{position}",
            "conversation": str(number),
            "at": (began + timedelta(seconds=30 * position)).isoformat(),
            "role": "assistant" if position % 2 else "user",
            "content": " ".join(said).strip(),
            "metadata": {"app": f"app{number % 5}"},
        }


def _topical(chance: random.Random, topic: int, count: int) -> list[str]:
    return chance.sample(_WORDS[1000 + 20 * topic : 1020 + 20 * topic], count)


def _name(number: int, ending: str) -> str:
    return (_WORDS[number * 7919 % len(_WORDS)][:-1] + ending).title()


class Embedder:
    """The mean of a fixed random vector for each word."""

    name = "stand-in"

    def __init__(self) -> None:
        self._table = np.random.default_rng(0).standard_normal((4096, 384), np.float32)

    def embed(self, texts: Sequence[str], *, query: bool = False) -> np.ndarray:
        return np.array([self.tokens(text).vector for text in texts])

    def tokens(self, text: str) -> Tokens:
        found = list(_TOKEN.finditer(text.lower()))
        pieces = self._table[[zlib.crc32(word[0].encode()) % len(self._table) for word in found]]
        total = pieces.sum(axis=0) + 0.1
        return Tokens(total / np.linalg.norm(total), pieces, np.array([word.start() for word in found], np.int64))


class Extractor:
    """Reads back the statements that `history` writes."""

    name = "stand-in"

    def extract(self, turns: Sequence[tuple[Message, Message | None]]) -> Iterator[Analysis]:
        for message, _ in turns:
            match = next(filter(None, (pattern.match(message.text) for pattern in _PATTERNS)), None)
            slots = [slot for slot in _KINDS if match and slot in match.groupdict()]
            named = {slot: Mention(match[slot], match[slot], _KINDS[slot], span=match.span(slot)) for slot in slots}
            yield Analysis(tuple(named.values()), (_claim(match, named, message),) if match else ())


def _claim(match: re.Match[str], named: dict[str, Mention], message: Message) -> Claim:
    target = next(iter(named.values())) if "firm" not in named else named["firm"]
    shared = {"value": target.name, "object": target, "about": tuple(named.values()), "span": match.span()}
    if "firm" in named:
        return Claim("fact", f"works at {target.name}", named["person"], predicate="works_at", **shared)
    if "person" in named:
        day = message.at and message.at - timedelta(days=1)
        text = f"went to {target.name} with {match['person']}"
        return Claim("event", text, predicate="visited", start_at=day, end_at=day, status="happened", **shared)
    if "place" in named:
        return Claim("fact", f"lives in {target.name}", predicate="lives_in", **shared)
    if "kind" in match.groupdict():
        shared |= {"attribute": f"favourite {match['kind']}"}
        text = f"'s favourite {match['kind']} is {target.name}"
        return Claim("preference", text, predicate="likes", polarity="like", kind="taste", strength=1.0, **shared)
    polarity = "like" if match[0].startswith("I love") else "dislike"
    text = f"{polarity}s {target.name}"
    return Claim("preference", text, predicate=f"{polarity}s", polarity=polarity, kind="taste", strength=0.8, **shared)
