"""The MCP server, through the SDK's own client: over stdio, and in process where the transport plays no part."""

import asyncio
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from mcp import Client, StdioServerParameters
from mcp.types import Implementation

from hgmem import Memory, schema
from hgmem.server.mcp import REPLY_LENGTH, server

TOOLS = {"remember", "search", "context", "profile", "timeline", "cypher", "schema", "feedback", "retract"}


def command(db, *flags):
    return [sys.executable, "-m", "hgmem", "mcp", "--db", str(db), "--user", "ana", *flags]


async def ask(client, tool, *, fails=False, **arguments):
    result = await client.call_tool(tool, arguments)
    [content] = result.content
    assert result.is_error == fails, content.text
    assert len(content.text) <= REPLY_LENGTH
    return content.text


def talk(served, dialogue):
    async def run():
        async with Client(served) as client:
            await dialogue(client)

    asyncio.run(run())


def test_two_servers_share_one_file_and_record_their_agents(tmp_path):
    def client(name, *flags, **settings):
        program, *args = command(tmp_path / "shared.hgmem", *flags)
        started = StdioServerParameters(command=program, args=args, env=dict(os.environ))
        return Client(started, client_info=Implementation(name=name, version="1"), **settings)

    async def run():
        async with client("desk", mode="legacy") as one, client("ignored", "--agent", "coder", "--allow-forget") as two:
            assert {tool.name for tool in (await one.list_tools()).tools} == TOOLS
            assert {tool.name for tool in (await two.list_tools()).tools} == TOOLS | {"forget"}
            await asyncio.gather(
                ask(one, "remember", text="I live in Oslo."), ask(two, "remember", text="I love jazz.")
            )
            assert "jazz" in await ask(one, "search", query="What music do I like?")
            assert "Oslo" in await ask(two, "profile")
            rows = await ask(one, "cypher", query="MATCH (m:Message) RETURN m.agent AS agent, m.text AS text")
            assert dict(json.loads(row).values() for row in rows.split("\n")) == {
                "desk": "I live in Oslo.",
                "coder": "I love jazz.",
            }
            await ask(two, "forget", conversation="mcp:coder")
            assert "jazz" not in await ask(one, "search", query="What music do I like?")

    asyncio.run(run())


def test_only_the_protocol_goes_to_stdout(sample_db):
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    # The engine prints a warning about a label that it does not know.
    query = {"name": "cypher", "arguments": {"query": "MATCH (n:Nothing) RETURN n.nothing"}}
    requests = [
        {"id": 1, "method": "initialize", "params": hello},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/call", "params": query},
    ]
    lines = []
    with subprocess.Popen(command(sample_db), stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        for request in requests:
            print(json.dumps({"jsonrpc": "2.0", **request}), file=process.stdin, flush=True)
            lines += [process.stdout.readline()] if "id" in request else []
        lines += process.communicate(timeout=60)[0].splitlines()

    assert [json.loads(line)["id"] for line in lines] == [1, 2]
    assert process.returncode == 0


def test_no_tool_reaches_another_user_or_writes_through_cypher(memory):
    memory.add("I live in Oslo.", "ana")
    memory.add({"content": "I visited Lima yesterday. I love Lima.", "id": "theirs"}, "bob")
    theirs = memory.search("Lima", "bob", layers=["message"])[0].id

    async def dialogue(client):
        tools = {tool.name: tool for tool in (await client.list_tools()).tools}
        assert not any("user" in name for tool in tools.values() for name in tool.input_schema["properties"])
        assert max(len(tool.description) for tool in tools.values()) < 2048
        assert await ask(client, "schema") == schema.describe()
        replies = [
            await ask(client, "search", query="Where have I been?"),
            await ask(client, "context", query="Where have I been?"),
            await ask(client, "profile"),
            await ask(client, "timeline"),
            await ask(client, "cypher", query="MATCH (n) RETURN n"),
        ]
        assert "Lima" not in "".join(replies)
        assert await ask(client, "cypher", query="MATCH (n {user_id: 'bob'}) RETURN n.id") == "No rows."
        await ask(client, "cypher", query="MATCH (n) DETACH DELETE n", fails=True)
        await ask(client, "feedback", query="Lima", useful=[theirs], fails=True)
        assert await ask(client, "forget", message=theirs) == "No message matches."

    talk(server(memory, "ana", allow_forget=True), dialogue)
    assert memory.stats("ana")["Message"] == memory.stats("bob")["Message"] == 1


def test_feedback_and_forgetting_take_the_ids_that_tools_give(embedded):
    async def dialogue(client):
        assert await ask(client, "search", query="anything") == "Nothing recalled."
        stored = (await ask(client, "remember", text="I love jazz.")).split()[-1].rstrip(".")
        await ask(client, "remember", text="I live in Oslo.")
        hit = (await ask(client, "search", query="jazz")).split()[0].lstrip("[")
        await ask(client, "feedback", query="jazz", useful=[hit])
        assert embedded.stats("ana")["Feedback"] == 1

        assert "I love jazz." in await ask(client, "forget", message=stored, dry_run=True)
        assert embedded.stats("ana")["Message"] == 2
        assert await ask(client, "forget", message=stored) == "Messages erased: 1."
        assert "Say what to forget" in await ask(client, "forget", fails=True)
        assert "jazz" not in await ask(client, "profile")

    talk(server(embedded, "ana", allow_forget=True), dialogue)


def test_a_note_is_replaced_by_its_key_pinned_and_retracted(embedded):
    async def dialogue(client):
        await ask(client, "remember", text="Staging listens on 7000.", key="port")
        note = (await ask(client, "remember", text="Staging listens on 7443.", key="port", pinned=True)).split()[-1]
        assert [hit.id for hit in embedded.get_all("ana", "fact")] == [note.rstrip(".")]
        assert "pinned" in set(embedded.history(note.rstrip("."), "ana")["action"])
        await ask(client, "retract", item=note.rstrip("."))
        assert "7443" not in await ask(client, "profile")

    talk(server(embedded, "ana"), dialogue)


def test_replies_are_bounded_and_say_what_is_cut(tessa):
    async def dialogue(client):
        *rows, note = (await ask(client, "cypher", query="MATCH (n) RETURN n")).split("\n")
        total = tessa.cypher("MATCH (n) RETURN count(n) AS nodes", user_id="tessa").nodes[0]
        assert note == f"[{total - len(rows):,} more not shown]"
        assert all(json.loads(row)["n"]["id"] for row in rows)
        assert (await ask(client, "cypher", query="RETURN range(1, 50000) AS numbers")).endswith("[cut]")

        latest, second, note = (await ask(client, "timeline", limit=2)).split("\n")
        assert "half marathon" in latest
        assert note.endswith("more not shown]")
        assert (await ask(client, "timeline", limit=1, skip=1)).startswith(second)
        assert "peanuts" in await ask(client, "context", query="What shall I cook?")

    talk(server(tessa, "tessa"), dialogue)


@pytest.mark.parametrize(
    ("tool", "arguments", "cause"),
    [
        ("remember", {"text": "  "}, "blank"),
        ("remember", {"text": "x" * 20_001}, "20000"),
        ("search", {"query": "jazz", "as_of": "soonish"}, "soonish"),
        ("search", {"query": "jazz", "top_k": 10_000}, "50"),
        ("profile", {"person": "Zed"}, "Zed"),
        ("cypher", {"query": "MATCH ("}, "ypher"),
        ("forget", {"entity": "Oslo"}, "forget"),
    ],
)
def test_a_bad_call_is_an_error_that_names_its_cause(embedded, tool, arguments, cause):
    async def dialogue(client):
        assert cause in await ask(client, tool, fails=True, **arguments)

    talk(server(embedded, "ana"), dialogue)
    assert embedded.users() == []


def test_the_sdk_traces_nothing(embedded):
    assert not any("Telemetry" in type(one).__name__ for one in server(embedded, "ana").middleware)


def test_the_chat_loop_in_the_docs_remembers(tmp_path, monkeypatch):
    docs = (Path(__file__).parents[2] / "docs" / "agents.md").read_text("utf-8")
    typed, prompts = iter(["I am allergic to peanuts.", "What shall I cook?", ""]), []

    def complete(messages):
        prompts.append(messages[0]["content"])
        return "Noted."

    monkeypatch.chdir(tmp_path)
    exec(docs.split("```python\n")[1].partition("```")[0], {"complete": complete, "input": lambda _: next(typed)})

    assert ["peanuts" in prompt for prompt in prompts] == [False, True]
    with Memory("chats.hgmem") as memory:
        assert memory.stats("ana")["Message"] == 4
