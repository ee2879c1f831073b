from contextlib import closing

import neo4j
import pytest
from stores.sample import commit, sample

from hgmem.stores import open_store
from hgmem.stores.cypher import Cypher


@pytest.fixture
def store(database):
    with closing(open_store(**database)) as opened:
        yield opened


@pytest.fixture
def server_store(empty_neo4j):
    with closing(open_store(**empty_neo4j)) as opened:
        yield opened


@pytest.fixture
def file_store(tmp_path):
    with closing(open_store(tmp_path / "file.hgmem")) as opened:
        yield opened


@pytest.fixture
def raw(empty_neo4j):
    """Runs Cypher as another application on the same database would, and gives the rows as lists."""
    with neo4j.GraphDatabase.driver(empty_neo4j["db"], auth=empty_neo4j["auth"], telemetry_disabled=True) as driver:
        yield lambda query, **parameters: [record.values() for record in driver.execute_query(query, parameters)[0]]


@pytest.fixture
def cypher(store):
    """Ana's and Bo's sample graphs. With no user, KGLite answers for the file and Neo4j for the server."""
    for user in ("ana", "bo"):
        commit(store, user, sample(user))
    return Cypher(store)


@pytest.fixture
def engines(file_store, server_store):
    """The same graphs on KGLite and on Neo4j."""
    for store in (file_store, server_store):
        for user in ("ana", "bo"):
            commit(store, user, sample(user))
    return Cypher(file_store), Cypher(server_store)
