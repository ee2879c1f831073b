import pytest

from hgmem import Memory, sample


@pytest.fixture(scope="session")
def sample_store(tmp_path_factory):
    path = tmp_path_factory.mktemp("recall") / "sample.hgmem"
    with Memory(path, workers=1) as memory:
        memory.ingest(sample.PATH, "tessa")
    return path


@pytest.fixture(scope="session")
def tessa(sample_store):
    """The sample chats, to be read and never changed."""
    with Memory(sample_store) as memory:
        yield memory


@pytest.fixture
def own_tessa(tessa, embedded):
    """A copy of the sample chats that a test may change."""
    tessa.copy(embedded, "tessa")
    return embedded
