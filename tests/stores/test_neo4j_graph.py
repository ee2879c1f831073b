"""The graph as other users of the database see it."""

import re
from contextlib import closing
from pathlib import Path

import neo4j
import pytest
from stores.sample import commit, day, edges, everything, queryable, sample, vector

from hgmem import schema
from hgmem.errors import QueryError, StoreError
from hgmem.graph import Head, Link, Node, node_id
from hgmem.stores import open_store
from hgmem.stores.cypher import Cypher
from hgmem.stores.neo4j import commit as writing
from hgmem.stores.neo4j import layout, view
from hgmem.stores.neo4j import store as store_module

EDGES = "MATCH (a)-[r]->(b) RETURN a.id, type(r), b.id, coalesce(r.text, '')"
NEAREST = "CALL db.index.vector.queryNodes('hgmem_embedding', 1, $vector) YIELD node RETURN node.source_id AS id"


def message(name):
    return next(node for node in sample("ana") if node.id == node_id("Message", "ana", name))


def test_labels_relationships_and_times_are_native(server_store, raw):
    nodes = sample("ana")
    commit(server_store, "ana", nodes)
    assert sorted(raw("MATCH (n) RETURN n.id, labels(n)")) == sorted([node.id, [node.label]] for node in nodes)
    assert sorted(map(tuple, raw(EDGES))) == edges(nodes)
    assert raw("MATCH (m:Message {source_id: 'm0'}) RETURN m.at")[0][0].to_native() == day(2024, 1, 5)
    for label, keys in raw("MATCH (n) RETURN labels(n)[0], keys(n)"):
        public = {key for key in keys if not key.startswith("_")}
        assert public <= {"id", "user_id", "embedding", "meta_app", "meta_tags", *schema.LABELS[label]["properties"]}


def test_texts_and_vectors_of_any_dimension_are_indexed(server_store):
    commit(server_store, "ana", sample("ana"))
    cypher = Cypher(server_store)
    words = "CALL db.index.fulltext.queryNodes('hgmem_text', 'porto') YIELD node RETURN labels(node)[0] AS label"
    assert set(cypher.run(words)["label"]) == {"Message", "Fact"}
    assert list(cypher.run(NEAREST, {"vector": [1, 2, 0.5]})["id"]) == ["m2"]
    commit(server_store, "ana", [message("m1")._replace(vector=vector(1, 2, 3, 4)), message("m2")._replace(vector=b"")])
    assert list(cypher.run(NEAREST, {"vector": [1, 2, 3, 4]})["id"]) == ["m1"]
    assert list(cypher.run(NEAREST, {"vector": [1, 2, 0.5]})["id"]) == ["m3"]
    with pytest.raises(QueryError, match="only on Neo4j"):
        cypher.run(words, user_id="ana")


def test_the_manuals_queries_run(server_store):
    commit(server_store, "ana", [*sample("ana"), Node(node_id("Fact", "ana", "x"), "Fact", {"text": "Bakes bread"})])
    page = (Path(__file__).parents[2] / "docs" / "neo4j.md").read_text(encoding="utf-8")
    queries = re.findall(r"```cypher\n(.*?)```", page, re.DOTALL)
    rows = [Cypher(server_store).run(query, {"user_id": "ana", "source_id": "m2"}) for query in queries]
    assert [frame["text"][0] for frame in rows] == ["Bakes bread", "Odile met Marc in Oslo."]


def test_a_replacement_touches_only_the_links_that_differ(server_store, raw):
    commit(server_store, "ana", sample("ana"))
    old, porto, oslo = message("m0"), node_id("Entity", "ana", "Porto"), node_id("Entity", "ana", "Oslo")
    raw("MATCH ()-[r]->() SET r.seen = true")
    raw(
        "MATCH (m:Message {id: $m}), (e:Entity {id: $e}) SET m.mine = 1 "
        "CREATE (m)-[:TAGGED {seen: true}]->(:Tag {id: 'tag'}), (m)-[:MENTIONS {text: 'mine', seen: true}]->(e)",
        m=old.id,
        e=porto,
    )
    before = set(map(tuple, raw(EDGES)))
    links = (*(link for link in old.links if link.other != porto), Link("MENTIONS", oslo, "Oslo"))
    commit(server_store, "ana", [old._replace(links=links)])

    added, removed = (old.id, "MENTIONS", oslo, "Oslo"), (old.id, "MENTIONS", porto, "Porto")
    assert set(map(tuple, raw(EDGES))) == before - {removed} | {added}
    assert raw("MATCH ()-[r]->() WHERE r.seen IS NULL RETURN count(r)") == [[1]]
    assert raw("MATCH (m:Message {mine: 1}) RETURN m.id") == [[old.id]]
    assert server_store.read("ana", lambda graph: graph.holders("Message", [porto])) == []


def test_other_applications_nodes_are_left_alone(server_store, raw):
    nodes = sample("ana")
    # Twins of each of ours, twice over, which a constraint on public properties would refuse.
    for node in nodes * 2:
        raw(f"CREATE (:{node.label} {{id: $id, user_id: 'ana', text: 'theirs', embedding: 'none'}})", id=node.id)
    theirs = "MATCH (n {text: 'theirs'}) RETURN elementId(n), properties(n), COUNT { (n)--() } ORDER BY elementId(n)"
    before = raw(theirs)
    assert server_store.users() == []
    commit(server_store, "ana", nodes)
    assert everything(server_store, "ana") == {node.id: node for node in nodes}
    assert Cypher(server_store).run("MATCH (n) RETURN count(n) AS n", user_id="ana")["n"][0] == queryable(nodes)
    assert raw(theirs) == before
    commit(server_store, "ana", delete=[node_id("Feedback", "ana", "feedback")])
    server_store.drop("ana")
    assert raw(theirs) == before
    assert raw("MATCH (n) RETURN count(n)") == [[len(before)]]


def test_a_declined_write_leaves_no_node(server_store, raw):
    server_store.write("ana", lambda graph: None)
    server_store.drop("bo")
    assert raw("MATCH (n) RETURN count(n)") == [[0]]


@pytest.mark.parametrize("finish", ["scrub", "drop", "write"])
def test_an_interrupted_drop_shows_nothing_and_is_finished_later(server_store, raw, monkeypatch, finish):
    commit(server_store, "ana", sample("ana"))
    monkeypatch.setattr(store_module, "DROP_BATCH", 5)
    steps = iter([store_module._drop_batch])
    with monkeypatch.context() as patch, pytest.raises(StopIteration):
        patch.setattr(store_module, "_drop_batch", lambda *arguments: next(steps)(*arguments))
        server_store.drop("ana")
    assert raw("MATCH (n) RETURN count(n)") == [[len(sample("ana")) - 5]]
    assert (server_store.users(), server_store.model(), everything(server_store, "ana")) == ([], "", {})
    assert server_store.read("ana", lambda graph: graph.head) == Head()

    if finish == "write":
        commit(server_store, "ana")
    else:
        server_store.scrub() if finish == "scrub" else server_store.drop("ana")
    assert raw("MATCH (n) RETURN count(n)") == [[finish == "write"]]


def test_a_newer_format_is_refused(server_store, raw, empty_neo4j):
    commit(server_store, "ana")
    raw("MATCH (u:User) SET u._hgmem_format = 99")
    for attempt in (everything, commit):
        with pytest.raises(StoreError, match=r"format 99.*Upgrade"):
            attempt(server_store, "ana")
    raw("CREATE INDEX hgmem_format_99 FOR (n:Future) ON (n.x)")
    try:
        with pytest.raises(StoreError, match=r"format 99.*Upgrade"):
            open_store(**empty_neo4j)
    finally:
        raw("DROP INDEX hgmem_format_99")


def test_the_migrations_index_every_label(server_store, raw):
    indexed = raw("SHOW RANGE INDEXES YIELD labelsOrTypes, properties RETURN labelsOrTypes[0], properties[0]")
    for label in schema.LABELS:
        for name in ("id", "user_id", "_hgmem", "_hgmem_put", "_hgmem_group", "_hgmem_shelf"):
            assert [label, name] in indexed


def test_lookups_cost_the_same_in_a_larger_store(empty_neo4j):
    def facts(start, stop):
        keys = {str(i): node_id("Fact", "ana", str(i)) for i in range(start, stop)}
        return [Node(id_, "Fact", {"text": i}, group=i, shelf="s", rank=-float(i)) for i, id_ in keys.items()]

    def hits(plan):
        return plan["dbHits"] + sum(map(hits, plan.get("children", ())))

    lookups = [
        (view.GET, "Fact", {"batch": view.batch([node_id("Fact", "ana", "1")])}),
        (view.KNOWN, "Fact", {"batch": view.batch([node_id("Fact", "ana", "1")])}),
        (writing.FIND, "Fact", {"batch": view.batch([node_id("Fact", "ana", "1")])}),
        (view.GROUP, "Fact", {"batch": view.batch([layout.group_key("ana", "1")])}),
        (view.SHELF, "Fact", {"prefix": layout.shelf_prefix("ana", "s"), "limit": 5}),
        (view.HOLDERS, "Entity", {"batch": view.batch([node_id("Entity", "ana", "Oslo")]), "prefix": "fct"}),
        (view.SINCE, "Fact", view.put_range("bo")),
        (view.COUNT, "Fact", view.put_range("bo")),
    ]

    def costs():
        with neo4j.GraphDatabase.driver(empty_neo4j["db"], auth=empty_neo4j["auth"], telemetry_disabled=True) as driver:
            return [
                hits(driver.execute_query(query, given, user_id="ana").summary.profile)
                for template, label, given in lookups
                for query in ["PROFILE " + view.render(template, label, "SUBJECT|ABOUT")]
            ]

    with closing(open_store(**empty_neo4j)) as store:
        commit(store, "bo", sample("bo"))
        commit(store, "ana", [*sample("ana"), *facts(0, 10)])
        small = costs()
        commit(store, "ana", facts(10, 1000))
        assert costs() == small
        assert min(small) > 0
