"""The HTTP API, over a real socket."""

import asyncio
import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import quote

import pytest
from helpers import quick_models, rows
from serving import GRANTS, client, served

from hgmem import Memory
from hgmem.server import app, mcp


def surface(memory):
    api = app.create(memory, GRANTS).openapi()

    def fields(schema):
        """Those of a body, with a dot before each that is nested."""
        parts = [*schema.get("anyOf", ()), *([schema["items"]] if "items" in schema else ())]
        if "$ref" not in schema:
            return list(dict.fromkeys(name for part in parts for name in fields(part)))
        properties = api["components"]["schemas"][schema["$ref"].split("/")[-1]]["properties"]
        return [word for name, one in properties.items() for word in (name, *(f".{inner}" for inner in fields(one)))]

    for path, methods in api["paths"].items():
        for method, route in methods.items():
            names = [one["name"] for one in route.get("parameters", ()) if one["in"] == "query"]
            if "requestBody" in route:
                names += fields(route["requestBody"]["content"]["application/json"]["schema"])
            if reply := route["responses"].get("200"):
                names += ["->", *fields(reply["content"]["application/json"]["schema"])]
            yield " ".join([method.upper(), path, *names])
    for tool in asyncio.run(mcp.server(memory, "ana", allow_forget=True).list_tools()):
        yield " ".join(["MCP", tool.name, *tool.input_schema["properties"]])


def test_the_routes_and_tools_are_as_pinned(embedded):
    """Lines may be added, or gain fields. `PYTHONPATH=tests python tests/server/test_routes.py` prints them."""
    assert sorted(surface(embedded)) == sorted(Path(__file__).with_name("routes.txt").read_text().splitlines())


@pytest.fixture
def quick(database):
    with Memory(**database, **quick_models()) as memory:
        yield memory


def ok(response):
    assert response.is_success, response.text
    return response.json() if response.content else None


def test_the_everyday_methods_answer_as_the_library_does(quick):
    said = [{"content": "I live in Oslo.", "id": "1"}, "I ran a marathon yesterday.", {"content": "I love jazz."}]
    with served(quick) as url, client(url) as ana:
        report = ok(ana.post("messages", json={"messages": said, "at": "2025-03-02", "metadata": {"app": "chat"}}))
        assert report["added"] == 3
        assert ok(ana.get(f"memories/{report['ids'][0]}"))["metadata"] == {"app": "chat"}
        note = ok(ana.post("notes", json={"text": "Staging listens on 7443.", "key": "port"}))["id"]

        asked = {"query": "Where do I live?", "now": "2030-01-01"}
        hits = ok(ana.post("search", json=asked))["hits"]
        assert [hit["id"] for hit in hits] == [hit.id for hit in quick.search(user_id="ana", **asked)] != []
        assert ok(ana.post("context", json=asked))["context"] == quick.context(user_id="ana", **asked)
        assert ok(ana.get("profile"))["text"] == quick.profile("ana").text
        assert ok(ana.get("timeline"))["events"][0]["start_at"].startswith("2025-03-01")
        assert ok(ana.get("stats")) == quick.stats("ana")
        table = ok(ana.post("cypher", json={"query": "MATCH (m:Message) RETURN count(m) AS n, min(m.at) AS first"}))
        assert table == {"columns": ["n", "first"], "rows": [[4, "2025-03-02T00:00:00.000Z"]]}

        listing = {"layers": "message", "where": json.dumps({"app": "chat"}), "limit": 2}
        first = ok(ana.get("memories", params=listing))
        last = ok(ana.get("memories", params=listing | {"after": first["next"]}))
        assert ([hit["id"] for hit in first["hits"] + last["hits"]], last["next"]) == (report["ids"], None)

        ok(ana.post("feedback", json={"query": "jazz", "useful": report["ids"][2:]}))
        assert quick.stats("ana")["Feedback"] == 1
        ok(ana.post("feedback/reset"))
        assert quick.stats("ana")["Feedback"] == 0
        ok(ana.post(f"memories/{note}/pin"))
        ok(ana.post(f"memories/{note}/retract"))
        actions = [entry["action"] for entry in ok(ana.get(f"memories/{note}/history"))["entries"]]
        assert actions == ["stated", "pinned", "retracted"]
        [home] = [fact["id"] for fact in ok(ana.get("profile"))["facts"] if "Oslo" in fact["text"]]
        home = ok(ana.post(f"memories/{home}/correct", json={"value": "Bergen"}))["id"]
        assert "Bergen" in ok(ana.get(f"memories/{home}"))["text"]

        assert ok(ana.post("forget", json={"message": "1", "dry_run": True}))["messages"][0]["text"].endswith("Oslo.")
        assert ok(ana.post("forget", json={"message": "1"}))["count"] == 1
        assert ana.get(f"memories/{report['ids'][0]}").status_code == 404


def test_entities_and_the_owner_are_put_right_and_what_expired_is_scrubbed(embedded):
    def entities():
        return dict(rows(embedded, "MATCH (e:Entity) WHERE e.name IN ['Oslo', 'Bergen'] RETURN e.name, e.kind"))

    embedded.add({"name": "Ana", "content": "I visited Oslo. I visited Bergen."}, "ana")
    embedded.add("The door code is 4711.", "ana", expires_at="2020-01-01")
    with served(embedded) as url, client(url) as ana:
        ok(ana.post("owner", json={"speaker": "Ana"}))
        assert rows(embedded, "MATCH (u:User) RETURN u.owner") == [("Ana",)]
        ok(ana.post("merge", json={"entity": "Bergen", "into": "Oslo"}))
        assert entities() == {"Oslo": "place"}
        ok(ana.post("unmerge", json={"entity": "Bergen"}))
        ok(ana.post("kind", json={"entity": "Bergen", "kind": "project"}))
        assert entities() == {"Oslo": "place", "Bergen": "project"}
        assert ok(ana.post(f"{url}/v1/scrub")) == {"expired": {"ana": 1}}


def test_ask_answers_with_sources(tmp_path):
    with Memory(tmp_path / "m.hgmem", llm=lambda _: '{"sources": [1], "answer": "In Oslo [1]."}') as memory:
        memory.add("I live in Oslo.", "ana")
        with served(memory) as url, client(url) as ana:
            answer = ok(ana.post("ask", json={"question": "Where do I live?"}))
    assert (answer["text"], ["Oslo" in hit["text"] for hit in answer["sources"]]) == ("In Oslo [1].", [True])


def test_clients_side_by_side_lose_and_leak_nothing(quick):
    users = ["ana", "a/b", "a%2Fb", "zoë?"]

    def talk(number):
        user = users[number % len(users)]
        with client(url, user=quote(user, safe="")) as own:
            ok(own.post("messages", json={"messages": [{"content": "I love jazz.", "id": f"{user} {number}"}]}))
            hits = ok(own.post("search", json={"query": "jazz"}))["hits"]
        assert {source.split()[0] for hit in hits for source in hit["sources"]} == {user}

    with served(quick) as url, ThreadPoolExecutor(16) as threads:
        list(threads.map(talk, range(16)))
    assert {user: quick.stats(user)["Message"] for user in quick.users()} == dict.fromkeys(users, 4)


def test_a_bad_request_is_json_with_its_status_and_cause(embedded):
    cases = [
        ("POST", "search", {"query": "x", "top_k": 10_000}, 422, "top_k"),
        ("POST", "search", {"query": "x", "wher": {}}, 422, "wher"),
        ("POST", "search", {"query": "x", "as_of": "soonish"}, 400, "soonish"),
        ("POST", "messages", {"messages": ["x"] * 1001}, 422, "1000"),
        ("POST", "messages", {"messages": ["x" * 5_000_000]}, 413, "bytes"),
        ("POST", "messages", {"messages": [{"words": "x"}]}, 400, "content"),
        ("POST", "forget", {"everything": "false"}, 422, "everything"),
        ("POST", "forget", {}, 400, "what to forget"),
        ("POST", "ask", {"question": "x"}, 400, "--llm"),
        ("POST", "cypher", {"query": "CREATE (n)"}, 400, "read"),
        ("POST", "memories/fct_0/retract", None, 404, "fct_0"),
        ("GET", "memories?where=app", None, 400, "JSON"),
        ("GET", "search", None, 405, "Not Allowed"),
        ("GET", "export", None, 404, "Not Found"),
    ]
    with served(embedded) as url, client(url) as ana:
        for method, path, body, status, cause in cases:
            response = ana.request(method, path, json=body)
            assert (path, response.status_code, cause in response.json()["detail"]) == (path, status, True)
        headers = {"Content-Type": "application/json"}
        for content, status in [(b"{", 422), (b"[" * 100_000, 400), (iter([b" " * 2**20] * 5), 413)]:
            response = ana.post("search", content=content, headers=headers)
            assert (response.status_code, bool(response.json()["detail"])) == (status, True)
        assert ana.get(f"{url}/v1/users/%ff/stats").status_code == 400
        assert embedded.users() == []
        embedded.close()
        assert ana.get(f"{url}/health").status_code == 503


if __name__ == "__main__":
    import tempfile

    with tempfile.TemporaryDirectory() as folder, Memory(f"{folder}/empty.hgmem") as empty:
        print("\n".join(surface(empty)))
