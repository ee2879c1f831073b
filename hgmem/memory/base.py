"""What every part of the facade can rely on."""

from __future__ import annotations

import os
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any, TypeVar

from hgmem.graph import View
from hgmem.pipeline import arguments
from hgmem.pipeline.engine import Engine
from hgmem.recall import Index

T = TypeVar("T")
Path = str | os.PathLike[str]
Progress = Callable[[int], None]


class Base:
    _engine: Engine
    _address: tuple[Path, tuple[str, str] | None, str | None]

    def _read(self, user_id: str, work: Callable[[View], T]) -> T:
        return self._engine.store.read(arguments.user(user_id), work)

    def _index(self, user_id: str) -> AbstractContextManager[Index]:
        return self._engine.index(arguments.user(user_id))

    def _revise(self, user_id: str, job: Callable[..., T], *values: Any) -> T:
        return self._engine.revise(arguments.user(user_id), lambda reviser: job(reviser, *values))

    def _users(self, user_id: str | None) -> list[str]:
        if user_id is None:
            return self._engine.users()
        self._engine.require(arguments.user(user_id))
        return [user_id]
