"""`Memory.profile`, at a cost that does not grow with the history."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from datetime import datetime
from typing import TYPE_CHECKING, Any

from hgmem.consolidate import entities
from hgmem.consolidate.profile_lookup import ProfileReader
from hgmem.graph import View
from hgmem.results import Profile

if TYPE_CHECKING:
    from hgmem.pipeline.engine import Engine

READ_AT_ONCE = 1000
"""With more statements than this about a person, their facts and preferences are read only when first used."""


class Deferred(Sequence[Any]):
    """A long list that is read when it is first used, or else when the memory closes."""

    def __init__(self, read: Callable[[], tuple[Any, ...]]) -> None:
        self.read = functools.cache(read)

    def __getitem__(self, at: Any) -> Any:
        return self.read()[at]

    def __len__(self) -> int:
        return len(self.read())

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Deferred | tuple) and self.read() == tuple(other)

    def __hash__(self) -> int:
        return hash(self.read())

    def __repr__(self) -> str:
        return repr(self.read())

    def __add__(self, other: Sequence[Any]) -> tuple[Any, ...]:
        return (*self, *other)

    def __radd__(self, other: Sequence[Any]) -> tuple[Any, ...]:
        return (*other, *self)

    def __reduce__(self) -> tuple[Any, ...]:
        return tuple, (self.read(),)


def profile(engine: Engine, user_id: str, person: str | None, as_of: datetime | None) -> Callable[[View], Profile]:
    """The work of reading one."""

    def listed(reader: ProfileReader, label: str) -> Sequence[Any]:
        if reader.entity is None or entities.times(reader.entity, "subject") <= READ_AT_ONCE:
            return tuple(reader.current(label))
        deferred = Deferred(functools.partial(_all, engine, user_id, reader.entity.id, label))
        engine.deferred[id(deferred)] = deferred
        return deferred

    def work(view: View) -> Profile:
        reader = ProfileReader(view, engine.reviser(user_id, view), person)
        if as_of is None:
            return Profile(reader.text(), listed(reader, "Fact"), listed(reader, "Preference"))
        text, facts, preferences = reader.past(as_of)
        return Profile(text, tuple(facts), tuple(preferences))

    return work


def _all(engine: Engine, user_id: str, entity_id: str, label: str) -> tuple[Any, ...]:
    def work(view: View) -> list[Any]:
        if not view.known([entity_id]):
            return []
        return ProfileReader(view, engine.reviser(user_id, view), entity_id).current(label)

    return tuple(engine.store.read(user_id, work))
