"""What the adapters share: how a turn is recalled for, and how it is stored."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, TypedDict

from hgmem.memory import Memory

_QUERY_ENDS = 1000  # characters: in a long paste, the question is at the start or the end


class Settings(TypedDict, total=False):
    max_tokens: int
    """The size of the context."""
    where: Mapping[str, Any] | None
    """Which messages the context may draw on."""
    metadata: Mapping[str, Any] | None
    """For each turn that is stored."""


class Turn(NamedTuple):
    id: str | None
    role: str
    content: Any


@dataclass(frozen=True)
class Binding:
    memory: Memory
    max_tokens: int = 1000
    where: Mapping[str, Any] | None = None
    metadata: Mapping[str, Any] | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.memory, Memory):
            raise TypeError(f"Pass a Memory, not {type(self.memory).__name__}. Adapters keep it off the event loop.")

    def context(self, said: str, user_id: str) -> str:
        query = said if len(said) <= 2 * _QUERY_ENDS else f"{said[:_QUERY_ENDS]}\n{said[-_QUERY_ENDS:]}"
        return self.memory.context(query, user_id, max_tokens=self.max_tokens, where=self.where)

    def store(self, turns: Iterable[Turn], user_id: str, conversation: str | None) -> None:
        messages = [turn._asdict() for turn in turns]
        self.memory.add(messages, user_id, conversation=conversation, metadata=self.metadata)


@contextlib.contextmanager
def extra(name: str) -> Iterator[None]:
    """Around a framework's imports, to say how to get it."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise ImportError(f"{error}. Install it with: pip install 'hgmem[{name}]'") from error
