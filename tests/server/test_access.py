"""Tokens, hosts, origins and rates, for the routes and for MCP."""

import asyncio
import re

import httpx2
import pytest
from mcp import Client
from mcp.client.streamable_http import streamable_http_client
from serving import GRANTS, client, served

from hgmem import InputError
from hgmem.server import access

UNLISTED = [
    ("post", "/v1/users/{user_id}/mcp"),
    *(("get", "/v1/users/{user_id}/explorer" + rest) for rest in ("", "/cards?id=x", "/list?name=people")),
]
READING_POSTS = ("search", "context", "cypher", "ask")


def test_every_route_checks_the_token_its_user_and_whether_it_may_write(embedded):
    with served(embedded) as url, client(url, "wrong") as stranger, client(url, "ana") as ana:
        paths = stranger.get(f"{url}/openapi.json").json()["paths"]
        routes = [(method, path) for path, methods in paths.items() for method in methods if path != "/health"]
        assert len(routes) > 15
        for method, path in [*routes, *UNLISTED]:
            address = url + re.sub(r"{\w+}", "bo", path)
            assert stranger.request(method, address, json={}).status_code == 401, path
            if path != "/v1/users":
                assert ana.request(method, address, json={}).status_code == 403, path
            refused = ana.request(method, address, json={}, headers={"Authorization": "Bearer reader"}).status_code
            assert (refused == 403) == (method == "post" and not path.endswith((*READING_POSTS, "mcp"))), path
        assert ana.get(f"{url}/v1/users").json() == {"users": ["ana"], "read_only": False}
        assert stranger.get(f"{url}/health").json() == {"status": "ok"}


def test_only_the_named_hosts_and_origins_are_answered(embedded):
    with served(embedded, hosts=["memory.test"], origins=["https://app.test/"]) as url, client(url) as ana:
        for headers, status in [
            ({"Host": "localhost:1"}, 200),
            ({"Host": "memory.test", "Origin": "https://memory.test"}, 200),
            ({"Host": "other.test"}, 421),
            ({"Origin": url}, 200),
            ({"Origin": "https://other.test"}, 403),
            ({"Origin": "null"}, 403),
        ]:
            assert ana.get("stats", headers=headers).status_code == status, headers
        allowed = ana.get("stats", headers={"Origin": "https://app.test"})
        assert (allowed.status_code, allowed.headers["Access-Control-Allow-Origin"]) == (200, "https://app.test")


def test_a_token_past_its_rate_waits_and_the_others_do_not(embedded):
    grants = [*GRANTS, access.Grant(token="slow", rate=2)]
    with served(embedded, grants) as url, client(url, "slow") as slow, client(url) as other:
        replies = [slow.get("stats") for _ in range(3)]
        assert [reply.status_code for reply in replies] == [200, 200, 429]
        assert 1 <= int(replies[-1].headers["Retry-After"]) <= 60
        assert other.get("stats").is_success


@pytest.mark.parametrize("mode", ["legacy", "auto"])
def test_mcp_over_http_serves_the_user_in_its_address(embedded, mode):
    async def call(token, user, tool, **arguments):
        async with httpx2.AsyncClient(
            headers={"Authorization": f"Bearer {token}"}, timeout=120, trust_env=False
        ) as http:
            transport = streamable_http_client(f"{url}/v1/users/{user}/mcp?agent=coder", http_client=http)
            async with Client(transport, mode=mode) as session:
                result = await session.call_tool(tool, arguments)
        return not result.is_error and result.content[0].text

    with served(embedded) as url:
        assert asyncio.run(call("ana", "ana", "remember", text="Staging listens on 7443.", key="port"))
        assert "7443" in asyncio.run(call("reader", "ana", "search", query="staging"))
        assert asyncio.run(call("all", "bo", "search", query="staging")) == "Nothing recalled."
        assert not asyncio.run(call("reader", "ana", "remember", text="I love jazz."))
        assert not asyncio.run(call("all", "ana", "forget", conversation="notes"))
    assert len(embedded.get_all("ana", "message", {"agent": "coder"})) == embedded.stats("ana")["Message"] == 1


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('[[tokens]]\ntoken = "a"\nreadonly = true', "readonly"),
        ('[[tokens]]\ntoken = "a"\nuser = ""', "user"),
        ('[[tokens]]\ntoken = ""', "ASCII"),
        ('[[tokens]]\ntoken = "a"\n[[tokens]]\ntoken = "a"', "twice"),
        ('user = "ana"\n[[tokens]]\ntoken = "a"', "nothing else"),
        ("tokens", "Cannot read"),
    ],
)
def test_a_mistake_in_the_tokens_is_refused_rather_than_widening_one(tmp_path, text, cause):
    (tmp_path / "tokens.toml").write_text(text)
    with pytest.raises(InputError, match=cause):
        access.by_digest(access.read_grants(tmp_path / "tokens.toml"))
