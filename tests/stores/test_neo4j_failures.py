"""A server that is down, restarts or refuses gives a clear error or a retry, and never shows the password."""

import logging
import socket
import socketserver
import ssl
import threading
import traceback
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from urllib.parse import quote

import pytest
import trustme
from neo4j.exceptions import Neo4jError
from stores.sample import commit, everything, sample

from hgmem.errors import StoreError
from hgmem.stores.neo4j import Neo4jStore, connection
from hgmem.stores.neo4j.commit import Commit

SECRET = "s3cr/et?#@:x"


@pytest.fixture
def dead_address():
    """A port that this test holds and nothing listens on."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{held.getsockname()[1]}"


@pytest.fixture
def refusal(caplog):
    """The message with which opening fails, once it is known that nothing shows the secret."""

    def attempt(*arguments, **options):
        with caplog.at_level(logging.DEBUG), pytest.raises(StoreError) as raised:
            Neo4jStore(*arguments, **options)
        assert SECRET[:4] not in "".join(traceback.format_exception(raised.value)) + caplog.text
        return str(raised.value)

    return attempt


@pytest.mark.parametrize("scheme", ["bolt", "neo4j"])
def test_a_server_that_is_down(dead_address, refusal, scheme):
    message = refusal(f"{scheme}://neo4j:{SECRET}@{dead_address}")
    assert message.startswith(f"Cannot reach Neo4j at {scheme}://{dead_address}")


@pytest.fixture
def tls_address():
    """A port that speaks only TLS, with a certificate that nobody trusts."""
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    trustme.CA().issue_cert("127.0.0.1").configure_cert(context)

    def greet(client, *_):
        with suppress(OSError):
            context.wrap_socket(client, server_side=True).close()

    with socketserver.TCPServer(("127.0.0.1", 0), greet) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield f"127.0.0.1:{server.server_address[1]}"
        server.shutdown()


@pytest.mark.parametrize("scheme", ["bolt", "neo4j"])
def test_a_server_that_wants_tls(tls_address, refusal, scheme):
    assert f"requires TLS, use {scheme}+s://{tls_address}" in refusal(f"{scheme}://neo4j:{SECRET}@{tls_address}")
    assert f"self-signed, use {scheme}+ssc://{tls_address}" in refusal(f"{scheme}+s://neo4j:{SECRET}@{tls_address}")


@pytest.mark.parametrize("scheme", ["bolt+s", "neo4j+ssc"])
def test_a_server_that_has_no_tls(neo4j_server, refusal, scheme):
    assert "not over TLS" in refusal(neo4j_server.uri.replace("bolt", scheme), ("neo4j", SECRET))


def test_a_shortage_of_memory_is_retried_a_few_times(server_store, monkeypatch):
    def short(self):
        apply(self)
        if shortages:
            raise Neo4jError._hydrate_neo4j(code=shortages.pop(), message="The allocation would pass the limit.")

    apply, code = Commit.apply, "Neo.TransientError.General.MemoryPoolOutOfMemoryError"
    monkeypatch.setattr(Commit, "apply", short)
    monkeypatch.setattr(connection, "_MEMORY_ATTEMPTS", 2)
    shortages = [code]
    commit(server_store, "ana", sample("ana"))
    shortages = [code] * 3
    with pytest.raises(StoreError, match="too little memory"):
        commit(server_store, "bo", sample("bo"))
    assert (server_store.users(), len(everything(server_store, "ana")), shortages) == (
        ["ana"],
        len(sample("ana")),
        [code],
    )


def test_a_malformed_address(refusal, dead_address):
    for uri in (f"bolt://neo4j:{SECRET[:4]}", "bolt://", f"bolt://{dead_address}?password={SECRET[:4]}"):
        assert "neo4j://host:7687" in refusal(uri)
    assert "auth=(name, password)" in refusal(f"bolt://{dead_address}", auth=SECRET)


def test_a_wrong_or_missing_password(neo4j_server, refusal):
    assert "NEO4J_PASSWORD" in refusal(neo4j_server.uri, ("neo4j", SECRET))
    assert "NEO4J_PASSWORD" in refusal(neo4j_server.uri.replace("//", f"//neo4j:{quote(SECRET, safe='')}@"))
    assert "NEO4J_PASSWORD" in refusal(neo4j_server.uri)


@pytest.mark.parametrize("scheme", ["bolt", "neo4j"])
def test_a_missing_database(empty_neo4j, refusal, scheme):
    uri = empty_neo4j["db"].replace("bolt", scheme)
    assert "no database 'absent'" in refusal(uri, empty_neo4j["auth"], "absent")
    assert "no database 'absent'" in refusal(f"{uri}/absent", empty_neo4j["auth"])


def test_settings_come_from_the_environment_or_the_uri(server_store, neo4j_server, monkeypatch, refusal):
    commit(server_store, "ana")
    with closing(Neo4jStore(neo4j_server.uri.replace("//", f"//neo4j:{neo4j_server.password}@"))) as store:
        assert store.users() == ["ana"]
    monkeypatch.setenv("NEO4J_PASSWORD", neo4j_server.password)
    with closing(Neo4jStore(neo4j_server.uri)) as store:
        assert store.users() == ["ana"]
    monkeypatch.setenv("NEO4J_DATABASE", "absent")
    assert "no database 'absent'" in refusal(neo4j_server.uri)
    monkeypatch.setenv("NEO4J_USERNAME", "stranger")
    assert "user name or password" in refusal(neo4j_server.uri)


def test_routing(empty_neo4j):
    with closing(Neo4jStore(empty_neo4j["db"].replace("bolt", "neo4j"), empty_neo4j["auth"])) as store:
        commit(store, "ana", sample("ana"))
        assert list(everything(store, "ana").keys() ^ {node.id for node in sample("ana")}) == []


def test_a_crash_in_mid_write_is_retried_or_reported_and_leaves_whole_batches(neo4j_server, empty_neo4j, monkeypatch):
    if not hasattr(neo4j_server, "stop"):
        pytest.skip("it kills the server, which is shared")
    patient = Neo4jStore(neo4j_server.uri, empty_neo4j["auth"], retry_seconds=120)
    hasty = Neo4jStore(neo4j_server.uri, empty_neo4j["auth"], retry_seconds=0)
    apply, restarts, errors = Commit.apply, [], []

    def crash_once(self):
        apply(self)
        if not restarts:
            assert hasty.users() == ["bo"]
            neo4j_server.stop()
            try:
                commit(hasty, "cy", sample("cy"))
            except StoreError as error:
                errors.append(str(error))
            finally:
                restarts.append(pool.submit(neo4j_server.start))

    with closing(patient), closing(hasty), ThreadPoolExecutor(1) as pool:
        commit(patient, "bo", sample("bo"))
        monkeypatch.setattr(Commit, "apply", crash_once)
        commit(patient, "ana", sample("ana"))
        restarts[0].result()

        assert errors[0].startswith("Cannot reach Neo4j")
        assert hasty.users() == ["ana", "bo"]
        for user in ("ana", "bo"):
            assert everything(hasty, user) == {node.id: node for node in sample(user)}
            assert hasty.read(user, lambda view: view.head.revision) == 1
