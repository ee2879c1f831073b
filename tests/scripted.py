"""Hand-made claims and stand-in models, for tests of what is derived from an analysis."""

import itertools
import re
import zlib
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import numpy as np

from hgmem import Analysis, Claim, Mention
from hgmem.ontology import DEFAULT

START = datetime(2025, 1, 10, 12, tzinfo=UTC)


def named(words):
    """`Oslo:place`, `golf`, `my other sister Odile` or `my dog:pet`. A bare name is a person's."""
    text, _, kind = words.partition(":")
    if found := re.fullmatch(r"my (?:[a-z]+ )?([a-z]+) ?([A-Z].*)?", text):
        return Mention(text, found[2] or "", kind or "person", found[1])
    return Mention(text, text, kind or ("concept" if text.islower() else "person"))


def fact(predicate, target="", text=None, *, of=None, about=(), **fields):
    spec, object_ = DEFAULT.predicates.get(predicate), None
    if target and (spec is None or spec.relationship or predicate == "other"):
        object_ = named(target)
    value = (object_.name or object_.relation) if object_ else target
    text = text or "no longer " * fields.get("ends", False) + DEFAULT.worded(
        predicate, value, (object_ and object_.relation) or ""
    )
    about = tuple(filter(None, [object_, *map(named, about)]))
    fields = {"value": value, "confidence": 0.9, **fields}
    return Claim("fact", text, of and named(of), about, predicate, object=object_, **fields)


def ended(predicate, target="", **fields):
    return fact(predicate, target, ends=True, **fields)


def taste(polarity, target, text=None, kind="taste", **fields):
    claim = fact(polarity + "s", target, text, **fields)
    return replace(claim, layer="preference", polarity=polarity, kind=kind, strength=0.5)


def setting(attribute, value, text=None, **fields):
    return fact(
        "attribute", value, text or f"the {attribute} is {value}", attribute=attribute, standalone=True, **fields
    )


def meant(right, wrong="?"):
    return fact("other", right, f"meant {right.partition(':')[0]}", corrects=wrong)


def event(text, status="happened", on=None, about=(), **fields):
    start = on and datetime.fromisoformat(on).replace(tzinfo=UTC)
    span = {"start_at": start, "end_at": start + timedelta(days=1, seconds=-1)} if on else {}
    return Claim("event", text, about=tuple(map(named, about)), status=status, confidence=0.9, **span, **fields)


class Script:
    """An extractor that gives each message the claims and mentions that it was written from, and an embedder."""

    name = "script"

    def __init__(self):
        self.analyses, self._numbers = {}, itertools.count()

    def message(self, line, **keys):
        """A line is a claim, the words of a mention, or a list of these."""
        parts = line if isinstance(line, list) else [line]
        claims = [part for part in parts if isinstance(part, Claim)]
        mentions = [named(part) for part in parts if isinstance(part, str)]
        mentions += [one for claim in claims for one in (claim.subject, *claim.about) if one]
        number = next(self._numbers)
        text = f"{'; '.join(part if isinstance(part, str) else part.text for part in parts)} ({number})"
        claims = [replace(claim, span=(0, len(text))) for claim in claims]
        self.analyses[text] = Analysis(tuple(dict.fromkeys(mentions)), tuple(claims))
        return {"id": str(number), "content": text, **keys}

    def story(self, lines, step=timedelta(days=3)):
        """A line may be (speaker, line)."""
        turns = [line if isinstance(line, tuple) else (None, line) for line in lines]
        return [
            self.message(line, at=START + number * step, **({"name": name} if name else {}))
            for number, (name, line) in enumerate(turns)
        ]

    def extract(self, turns):
        return [self.analyses.get(message.text, Analysis()) for message, _ in turns]

    def embed(self, texts, *, query=False):
        vectors = np.full((len(texts), 32), 0.01, "float32")
        for row, text in enumerate(texts):
            for word in re.findall(r"\w+", text.lower()):
                vectors[row, zlib.crc32(word.encode()) % 32] += 1
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


class Told:
    """One user's memory of a story."""

    def __init__(self, memory, user_id):
        self.memory, self.user_id = memory, user_id

    def nodes(self, *labels):
        return [node for node in self.memory.graph(self.user_id).nodes.values() if node["label"] in labels]

    def items(self, *, held=True):
        items = self.nodes("Fact", "Preference", "Event")
        return sorted(node["text"].removeprefix("User ") for node in items if ("invalid_at" not in node) == held)

    def id(self, words):
        [id_] = [node["id"] for node in self.nodes("Fact", "Preference", "Event") if words in node["text"]]
        return id_

    def entities(self):
        entities = (node for node in self.nodes("Entity") if not node["owner"])
        return sorted(f"{node['name']}:{node['kind']}" for node in entities)

    def links(self):
        graph = self.memory.graph(self.user_id)
        return sorted(
            f"{graph.nodes[start]['name']} {edge['type']} {graph.nodes[end]['name']}"
            for start, end, edge in graph.edges(data=True)
            if "item" in edge and "invalid_at" not in edge
        )
