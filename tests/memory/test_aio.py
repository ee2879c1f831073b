import asyncio
import inspect
import threading

import pytest
from helpers import quick_models

from hgmem import AsyncMemory, InputError, Memory, StoreError


def test_it_has_every_method_of_memory():
    for name in (name for name in dir(Memory) if not name.startswith("_")):
        assert inspect.iscoroutinefunction(getattr(AsyncMemory, name))
        assert inspect.signature(getattr(AsyncMemory, name)) == inspect.signature(getattr(Memory, name))


def test_calls_run_together_and_raise_as_they_do_in_memory(tmp_path):
    async def use():
        async with AsyncMemory(tmp_path / "a.hgmem", **quick_models()) as memory:
            await memory.warm()
            cities = {"ana": "Porto", "bo": "Oslo"}
            await asyncio.gather(*(memory.add(f"I live in {city}.", user) for user, city in cities.items()))
            found = await asyncio.gather(*(memory.search("Where do I live?", user) for user in cities))
            assert all(city in hits[0].text for city, hits in zip(cities.values(), found, strict=True))
            with pytest.raises(InputError):
                await memory.search("Where?", "")
            async with AsyncMemory(tmp_path / "b.hgmem") as target:
                assert await memory.copy(target) == {"ana": 1, "bo": 1}
        with pytest.raises(StoreError, match="closed"):
            await memory.users()

    asyncio.run(use())


def test_closing_waits_for_a_cancelled_write_and_the_loop_runs_meanwhile(tmp_path):
    begun, released = threading.Event(), threading.Event()

    def slowly():
        begun.set()
        assert released.wait(60)
        yield "I live in Porto."

    async def use():
        async with AsyncMemory(tmp_path / "a.hgmem", **quick_models()) as memory:
            adding = asyncio.create_task(memory.add(slowly(), "ana"))
            await asyncio.to_thread(begun.wait)
            adding.cancel()
            asyncio.get_running_loop().call_later(0.05, released.set)

    asyncio.run(use())
    with Memory(tmp_path / "a.hgmem") as memory:
        assert memory.stats("ana")["Message"] == 1


def test_a_memory_that_it_was_given_stays_open(embedded):
    async def use():
        async with AsyncMemory(embedded) as memory:
            await memory.remember("Lint with ruff.", "ana")

    asyncio.run(use())
    assert embedded.users() == ["ana"]
