import os
import secrets

import pytest

# Tests must never reach a server, or a store, that the user's own environment names.
for name in list(os.environ):
    if name.startswith("NEO4J_") or name in ("HGMEM_DB", "HGMEM_USER", "HGMEM_TOKEN", "HGMEM_INDEX_DIR"):
        del os.environ[name]
# Tests run side by side and start processes of their own, so thread pools would only get in each other's way.
os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"


def pytest_configure():
    from hgmem.extract import skip_torch

    skip_torch()


def pytest_itemcollected(item):
    """So that `-k "not neo4j"` leaves out every test that needs the server."""
    if "neo4j_server" in getattr(item, "fixturenames", ()):
        item.extra_keyword_matches.add("neo4j")


@pytest.fixture(scope="session")
def neo4j_server(tmp_path_factory):
    from neo4j_server.server import Server, Shared, unavailable

    if folder := os.environ.get("HGMEM_TEST_SERVER"):
        yield Shared(folder)
        return
    if reason := unavailable():
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(reason)
    server = Server(tmp_path_factory.mktemp("neo4j"), secrets.token_hex(8))
    server.start()
    yield server
    server.stop()


@pytest.fixture
def empty_neo4j(neo4j_server):
    """Arguments for `Memory` that open an empty Neo4j."""
    import neo4j

    auth = ("neo4j", neo4j_server.password)
    with neo4j_server.turn():
        with neo4j.GraphDatabase.driver(neo4j_server.uri, auth=auth, telemetry_disabled=True) as driver:
            driver.execute_query("MATCH (n) DETACH DELETE n")
        yield {"db": neo4j_server.uri, "auth": auth}


@pytest.fixture(params=["embedded", "neo4j"])
def database(request, tmp_path):
    """Arguments for `Memory` that open an empty store of each kind."""
    if request.param == "neo4j":
        return request.getfixturevalue("empty_neo4j")
    return {"db": str(tmp_path / "test.hgmem"), "auth": None}


@pytest.fixture
def memory(database):
    from hgmem import Memory

    with Memory(**database) as opened:
        yield opened


@pytest.fixture
def embedded(tmp_path):
    """A memory for tests of logic that no store takes part in."""
    from hgmem import Memory

    with Memory(tmp_path / "embedded.hgmem") as opened:
        yield opened
