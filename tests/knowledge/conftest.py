import itertools

import pytest
from scripted import Script, Told

from hgmem import Memory


@pytest.fixture(scope="package")
def script():
    return Script()


@pytest.fixture(scope="package")
def shared(script, tmp_path_factory):
    with Memory(tmp_path_factory.mktemp("knowledge") / "m.hgmem", extractor=script, embedder=script) as memory:
        yield memory, (f"user{number}" for number in itertools.count())


@pytest.fixture
def tell(script, shared):
    """Stores a story a message at a time and backwards, and afterwards checks it against deriving it in one go."""
    memory, users = shared
    told = []

    def tell(*lines, **keys):
        told.append(next(users))
        for message in reversed(script.story(lines, **keys)):
            memory.add([message], told[-1])
        return Told(memory, told[-1])

    yield tell
    assert [fault for user_id in told for fault in memory.check(user_id)] == []
