"""What an LLM is shown of some episodes, and the form in which it is to reply."""

from __future__ import annotations

import json
import string
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal, NamedTuple, get_args

from hgmem.models.llm import INTEGER, STRING, Prompt, list_of, object_of, one_of
from hgmem.ontology import Ontology
from hgmem.records import Analysis, Message

_HEAD, _TAIL = 500, 200  # characters shown of a message that is only context

Layer = Literal["fact", "taste", "constraint", "instruction", "event", "plan"]
Change = Literal["", "ends", "additional", "moved", "cancelled"]


class Shown(NamedTuple):
    """A message in a prompt."""

    message: Message
    read: bool
    """Otherwise it is only context."""
    previous: Message | None = None
    """The message whose words it may borrow."""
    local: Analysis = Analysis()
    """What the local extractor found."""

    @property
    def text(self) -> str:
        text = self.message.text
        return text if self.read or len(text) <= _HEAD + _TAIL else f"{text[:_HEAD]} […] {text[-_TAIL:]}"

    @property
    def speaker(self) -> str:
        return "User" if self.message.speaker == "user" else self.message.speaker


class Passage(NamedTuple):
    """An episode, or a part of one."""

    messages: Sequence[Shown]
    summarise: bool


def prompt(passages: Sequence[Passage], ontology: Ontology) -> Prompt:
    template = string.Template(Path(__file__).with_name("llm_prompt.txt").read_text(encoding="utf-8").strip())
    instructions = template.substitute(
        areas=", ".join(ontology.areas),
        predicates="; ".join(f"{name}: {ontology.worded(name, '{object}', '{role}')}" for name in ontology.predicates),
        kinds="; ".join(f"{name}: {kind.doc}" for name, kind in ontology.kinds.items() if name != "assistant"),
    )
    lines = (json.dumps(line, ensure_ascii=False) for line in _lines(passages))
    return Prompt(instructions, "\n".join(lines), _schema(ontology))


def _lines(passages: Sequence[Passage]) -> Iterator[dict[str, object]]:
    number = 0
    for episode, passage in enumerate(passages, 1):
        yield {"episode": episode, "summarise": passage.summarise}
        last = None
        for shown in passage.messages:
            number += 1
            day = shown.message.at and shown.message.at.strftime("%a %Y-%m-%d")
            line = {"message": number, **({"date": day} if day != last else {}), "speaker": shown.speaker}
            yield line | ({} if shown.read else {"context": True}) | {"text": shown.text}
            last = day


def _schema(ontology: Ontology) -> dict[str, object]:
    entity = object_of(name=STRING, kind=one_of(*ontology.kinds), role=STRING)
    optional = {"anyOf": [entity, {"type": "null"}]}
    claim = object_of(
        message=INTEGER,
        quote=STRING,
        text=STRING,
        layer=one_of(*get_args(Layer)),
        subject=optional,
        predicate=one_of(*ontology.predicates),
        object=optional,
        value=STRING,
        attribute=STRING,
        change=one_of(*get_args(Change)),
        corrects=STRING,
        start=STRING,
        end=STRING,
        importance=INTEGER,
        area=one_of(*ontology.areas),
    )
    episode = object_of(episode=INTEGER, title=STRING, summary=STRING)
    return object_of(claims=list_of(claim), entities=list_of(entity), episodes=list_of(episode))
