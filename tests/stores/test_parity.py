"""The whole product gives the same answers on both stores."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from pandas.testing import assert_frame_equal
from stores.sample import edges, everything

from hgmem import Memory
from hgmem.stores import open_store
from hgmem.stores.cypher import cookbook

SAID = [
    "I live in Porto and I love jazz.",
    "My sister Odile works at Siemens.",
    "Last week I went hiking in Geres with Odile.",
    "I'm allergic to peanuts.",
    "My dog Biscuit hates the rain.",
    "Please always answer in short bullet points.",
    "I moved to Oslo last month.",
    "I don't like jazz any more.",
    "Next June I'm going to run a marathon in Berlin.",
    "Odile and Marc visited me in Oslo yesterday.",
    "I started working at Equinor.",
    "I really enjoy baking sourdough bread.",
]
LOG = [
    {"id": f"{i}{role}", "role": role, "content": text, "conversation": str(i // 3), "at": f"2024-{i + 1:02}-10T09:00"}
    for i, said in enumerate(SAID)
    for role, text in (("user", said), ("assistant", f"Thank you for telling me that, number {i}."))
]
QUESTIONS = ["Where do I live?", "What music do I like?", "Who is Odile?", "What did I do in March 2024?"]


def graph(database):
    with closing(open_store(**database)) as store:
        return everything(store, "ana")


@pytest.fixture
def databases(tmp_path, empty_neo4j):
    return {"db": tmp_path / "file.hgmem"}, empty_neo4j


def test_the_same_log_gives_the_same_graph_hits_and_recipes(databases):
    def compare():
        nodes = graph(databases[0])
        assert nodes == graph(databases[1])
        found = server.cypher("MATCH (a)-[r]->(b) RETURN a.id, type(r), b.id, coalesce(r.text, '')")
        assert sorted(map(tuple, found.values)) == edges(nodes.values())
        for question in QUESTIONS:
            hits = [memory.search(question, user_id="ana", top_k=10, now="2025-01-01") for memory in (file, server)]
            assert hits[0]
            assert [hit.id for hit in hits[0]] == [hit.id for hit in hits[1]]
            assert [hit.score for hit in hits[0]] == pytest.approx([hit.score for hit in hits[1]], abs=1e-4)

    with Memory(**databases[0]) as file, Memory(**databases[1]) as server:
        for part in (LOG[:12], LOG[12:]):
            for memory in (file, server):
                memory.add(part, user_id="ana")
            compare()
        for name, recipe in cookbook().items():
            frames = [memory.cypher(recipe.query, recipe.defaults | {"user_id": "ana"}) for memory in (file, server)]
            # Two paths may be equally short.
            assert_frame_equal(*(frame.drop(columns=["steps", "via"], errors="ignore") for frame in frames), obj=name)
        for memory in (file, server):
            memory.forget(user_id="ana", message="6user")
        compare()


def test_two_writers_of_one_log_leave_the_graph_of_one(databases):
    def add(database):
        with Memory(**database) as memory:
            return memory.add(LOG, user_id="ana").added

    add(databases[0])
    with ThreadPoolExecutor(2) as pool:
        assert sum(pool.map(add, [databases[1]] * 2)) == len(LOG)
    assert graph(databases[1]) == graph(databases[0])
