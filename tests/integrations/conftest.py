import os
import socket

import pytest
from helpers import quick_models

from hgmem import Memory

for name in list(os.environ):
    if name.startswith(("LANGSMITH_", "LANGCHAIN_", "LOGFIRE_", "OPENAI_", "OTEL_")):
        del os.environ[name]
os.environ["OPENAI_AGENTS_DISABLE_TRACING"] = "1"


@pytest.fixture
def known(tmp_path, monkeypatch):
    """A memory that knows where two users live. Once its models are loaded, nothing may use the network."""
    attempts = []

    def refuse(*arguments, **_):
        attempts.append(arguments)
        raise OSError("The adapters' tests use no network.")

    with Memory(tmp_path / "agents.hgmem", **quick_models()) as memory:
        memory.add("I live in Porto.", "ana", at="2024-01-05", conversation="earlier")
        memory.add("I live in Oslo.", "bo", at="2024-01-05", conversation="earlier")
        monkeypatch.setattr(socket, "getaddrinfo", refuse)
        yield memory
    assert attempts == []


@pytest.fixture
def stored(known):
    def turns(conversation, user_id="ana"):
        return [(hit.speaker, hit.text) for hit in known.get_all(user_id, "message", {"conversation": conversation})]

    return turns
