"""`Memory` for asyncio: the same methods, each run on a thread."""

from __future__ import annotations

import asyncio
import contextvars
import functools
import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Concatenate, ParamSpec, Self, TypeVar

from hgmem.errors import StoreError
from hgmem.memory import Memory
from hgmem.memory.base import Path

P = ParamSpec("P")
T = TypeVar("T")


def _awaitable(
    method: Callable[Concatenate[Memory, P], T],
) -> Callable[Concatenate[AsyncMemory, P], Coroutine[Any, Any, T]]:
    @functools.wraps(method)
    async def call(self: AsyncMemory, /, *args: P.args, **kwargs: P.kwargs) -> T:
        return await self._run(method.__name__, *args, **kwargs)  # type: ignore[no-any-return]

    return call


class AsyncMemory:
    """Takes the arguments of `Memory`, or an open one, which it then leaves open.

    The store is opened on entering or on first use. Cancelling a call stops the wait, but a write that has begun
    is finished.
    """

    def __init__(self, db: Path | Memory | None = None, **settings: Any) -> None:
        if isinstance(db, Memory) and settings:
            raise TypeError("An open Memory has its settings already. Pass it alone.")
        self._db, self._settings = db, settings
        self._memory = db if isinstance(db, Memory) else None
        self._opening = threading.Lock()
        # Not the loop's own threads, or a few long ingests would hold up its name lookups.
        self._threads = ThreadPoolExecutor(thread_name_prefix="hgmem")
        self._closed = False

    async def close(self) -> None:
        """Wait for the calls in flight, and release the store."""
        self._closed = True
        await asyncio.shield(asyncio.to_thread(self._close))

    async def __aenter__(self) -> Self:
        await self._run("__enter__")
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def _run(self, name: str, /, *args: Any, **kwargs: Any) -> Any:
        if self._closed:
            raise StoreError("This memory is closed. Open another.")

        def opened(value: Any) -> Any:
            return value._open() if isinstance(value, AsyncMemory) else value  # the target of `copy`

        def call() -> Any:
            return getattr(self._open(), name)(*map(opened, args), **{key: opened(one) for key, one in kwargs.items()})

        return await asyncio.get_running_loop().run_in_executor(self._threads, contextvars.copy_context().run, call)

    def _open(self) -> Memory:
        with self._opening:
            if self._memory is None:
                assert not isinstance(self._db, Memory)
                self._memory = Memory(self._db, **self._settings)
            return self._memory

    def _close(self) -> None:
        self._threads.shutdown()
        if self._memory is not None and self._memory is not self._db:
            self._memory.close()

    add = _awaitable(Memory.add)
    remember = _awaitable(Memory.remember)
    ingest = _awaitable(Memory.ingest)
    ingest_many = _awaitable(Memory.ingest_many)
    search = _awaitable(Memory.search)
    context = _awaitable(Memory.context)
    ask = _awaitable(Memory.ask)
    enrich = _awaitable(Memory.enrich)
    get = _awaitable(Memory.get)
    get_all = _awaitable(Memory.get_all)
    feedback = _awaitable(Memory.feedback)
    reset_feedback = _awaitable(Memory.reset_feedback)
    profile = _awaitable(Memory.profile)
    timeline = _awaitable(Memory.timeline)
    history = _awaitable(Memory.history)
    cypher = _awaitable(Memory.cypher)
    graph = _awaitable(Memory.graph)
    show = _awaitable(Memory.show)
    plot = _awaitable(Memory.plot)
    users = _awaitable(Memory.users)
    stats = _awaitable(Memory.stats)
    retract = _awaitable(Memory.retract)
    correct = _awaitable(Memory.correct)
    pin = _awaitable(Memory.pin)
    merge = _awaitable(Memory.merge)
    unmerge = _awaitable(Memory.unmerge)
    set_kind = _awaitable(Memory.set_kind)
    set_owner = _awaitable(Memory.set_owner)
    forget = _awaitable(Memory.forget)
    scrub = _awaitable(Memory.scrub)
    rebuild = _awaitable(Memory.rebuild)
    check = _awaitable(Memory.check)
    copy = _awaitable(Memory.copy)
    export = _awaitable(Memory.export)
    import_ = _awaitable(Memory.import_)
    warm = _awaitable(Memory.warm)
