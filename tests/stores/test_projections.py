"""A projection follows the store by its changes, and one user's query holds up nobody else's."""

import random
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
from helpers import quick_models
from helpers import sample as log
from stores.sample import commit, day, everything, queryable, sample

from hgmem import Memory, QueryError
from hgmem.graph import Change, Link, Node, node_id
from hgmem.stores.cypher import Cypher, cookbook, host, needs, replica, runner

COUNT = "MATCH (n) RETURN count(n) AS n"
WHOLE = [
    "MATCH (n) RETURN n, n.name, n.title, keys(n) AS keys",
    "MATCH (a)-[r]->(b) RETURN a.id, r, b.id",
    "MATCH ()-[r]->() RETURN type(r), count(*)",
    "MATCH (f:Fact {correction: 'pinned'}) RETURN f.id",
    "MATCH ()-[r:LIVES_IN]->() WHERE r.valid_at > datetime('2024-06-01T00:00Z') RETURN r.item",
    "MATCH (m:Message)-[:MENTIONS {text: 'Oslo'}]->() WHERE m.at IS NOT NULL RETURN m.id, m.meta_app",
    COUNT,
]


def answers(cypher, user_id="ana"):
    return [sorted(map(repr, cypher.run(query, user_id=user_id).to_dict("records"))) for query in WHOLE]


def fresh(store, user_id="ana"):
    cypher = Cypher(store)
    try:
        return answers(cypher, user_id)
    finally:
        cypher.clear()


@pytest.fixture
def loads(monkeypatch):
    """The user and the revision after which they were read, for each read of the store."""
    seen, extract = [], replica.extract
    monkeypatch.setattr(replica, "extract", lambda *given: seen.append(given[:2]) or extract(*given))
    return seen


def change_something(store, user, draw):
    """Restore, delete or alter a few nodes of the sample, so that every link keeps its far end."""
    whole, stored = {node.id: node for node in sample(user)[1:]}, everything(store, user)
    wanted = dict(stored)
    for id_ in draw.sample(sorted(whole), 8):
        node, action = whole[id_], draw.choice(["restore", "restore", "delete", "alter"])
        if action == "alter":
            props = {name: value for name, value in node.props.items() if draw.random() < 0.6}
            props |= {"meta_app": draw.choice(["mail", 3, True, [1, 2]])} if node.label == "Message" else {}
            twice = [Link(link.type, link.other, "again") for link in node.links if link.type == "MENTIONS"]
            node = node._replace(props=props, links=(*node.links, *twice))
        wanted[id_] = None if action == "delete" else node
    kept = {}
    for id_, node in wanted.items():
        if node:
            links = tuple(link for link in node.links if wanted.get(link.other))
            props = {name: value for name, value in node.props.items() if name != "relationship" or links == node.links}
            kept[id_] = node._replace(links=links, props=props)
    commit(store, user, [node for id_, node in kept.items() if stored.get(id_) != node], stored.keys() - kept.keys())


@pytest.mark.parametrize("user_id", ["ana", None])
def test_catching_up_equals_loading_afresh(store, loads, user_id):
    cypher, draw = Cypher(store), random.Random(1)
    commit(store, "ana")
    answers(cypher, user_id)
    for _ in range(8):
        for _ in range(draw.randint(1, 3)):
            change_something(store, draw.choice(["ana", "ana", "bo"]), draw)
        loads.clear()
        caught_up = answers(cypher, user_id)
        assert ("ana", 0) not in loads
        assert caught_up == fresh(store, user_id)
    cypher.clear()


PARTIAL = [
    "MATCH (:Entity {owner: true})-[r:LIVES_IN]->(p) RETURN p.name, r",
    "MATCH (a:Entity) OPTIONAL MATCH (a)-[r]->(b:Entity) RETURN a.id, r",
    "MATCH (a:Entity) MATCH (a)<-[r]-(b) RETURN a.id, r, labels(b)",
    "MATCH (n:Fact) WITH count(n) AS facts MATCH (n) RETURN facts, count(n)",
    "MATCH (n:Fact) RETURN n.id AS id UNION MATCH (n)-->() RETURN n.id AS id",
    "MATCH (n) OPTIONAL MATCH (n:Fact)-[:SUBJECT]->(e) MATCH (n)-[r]->() RETURN n.id, e.id, r",
    "MATCH (e:Entity) WHERE NOT (e)<-[:MENTIONS]-() RETURN e.id",
    "MATCH (e:Entity) WHERE EXISTS { MATCH (e)-[:SAID]->(m) } RETURN e.id",
    "MATCH (e:Entity) RETURN e.id, size([(e)--(x) | x.id]) AS near, COUNT { (e)<-[:SUBJECT]-() } AS items",
    "MATCH (c:Conversation)<-[:PART_OF*0..2]-(x) RETURN c.id, x.id",
    "MATCH (f:Fact|Event), (u:User) RETURN f.id, u.id",
    "MATCH (e:Entity) RETURN e.id, degree(e)",
    "MATCH (`e`:Entity)--(x) RETURN x.id",
    "MATCH (f:Fact)-[:SUBJECT]->(m:Message) RETURN count(*)",
    "CALL db.labels()",
]


def test_a_query_gets_from_the_part_that_it_needs_what_it_would_from_the_whole(file_store, monkeypatch):
    def rows(cypher, query, parameters):
        return sorted(map(repr, cypher.run(query, parameters, user_id="ana").to_dict("records")))

    commit(file_store, "ana", sample("ana"))
    whole, part = Cypher(file_store), Cypher(file_store)
    answers(whole)
    for query, given in [*((one, {}) for one in PARTIAL), *((one.query, one.defaults) for one in cookbook().values())]:
        assert rows(part, query, given) == rows(whole, query, given), query
        part.clear()

    draw = random.Random(2)
    for query in PARTIAL:  # it widens as it follows the changes
        for _ in range(2):
            change_something(file_store, "ana", draw)
            assert rows(part, query, {}) == rows(whole, query, {}), query
    assert answers(part) == fresh(file_store)
    whole.clear(), part.clear()


@pytest.mark.parametrize(
    ("query", "labels"),
    [
        (PARTIAL[0], {"Entity"}),
        (PARTIAL[1], {"Entity"}),
        ("MATCH (f:Fact)-[:SUBJECT]->(who) WHERE toLower(who.name) = '(n)' RETURN count(f)", {"Fact", "Entity"}),
        ("RETURN 1", set()),
        ("MATCH (n:!Fact) RETURN n", needs.EVERYTHING.labels),
    ],
)
def test_a_query_needs_only_the_labels_that_it_can_reach(query, labels):
    assert needs.of(query).labels == labels


def test_a_memory_is_followed_through_adding_correcting_and_forgetting(tmp_path, loads):
    def same():
        loads.clear()
        caught_up = answers(memory._engine.cypher)
        assert [since > 0 for _, since in loads] == [True]
        assert caught_up == fresh(memory._engine.store)

    with Memory(tmp_path / "m.hgmem", **quick_models()) as memory:
        memory.add(log(10), "ana")
        answers(memory._engine.cypher)
        memory.add(log(30), "ana", metadata={"app": "diary"})
        same()
        memory.retract(memory.remember("The door code is 4411.", "ana"), "ana")
        same()
        memory.forget("ana", conversation=log()[0]["conversation"], scrub=False)
        same()
        caught_up, afresh = memory._engine.cypher, Cypher(memory._engine.store)
        for name, recipe in cookbook().items():
            sizes = {len(one.run(recipe.query, recipe.defaults, user_id="ana")) for one in (caught_up, afresh)}
            assert len(sizes) == 1, name


def test_it_loads_afresh_in_a_new_epoch_past_the_horizon_and_when_worn(file_store, loads, monkeypatch):
    def reloads(**head):
        file_store.write("ana", lambda view: Change(replace(view.head, revision=view.head.revision + 1, **head), nodes))
        loads.clear()
        assert cypher.run(COUNT, user_id="ana")["n"][0] == queryable(nodes)
        return loads == [("ana", 0)]

    monkeypatch.setattr(replica, "MIN_WEAR", 0)
    cypher, nodes = Cypher(file_store), sample("ana")
    assert [reloads(epoch="a"), reloads(), reloads(epoch="b"), reloads(horizon=4)] == [True, False, True, True]
    assert [reloads(), reloads(), reloads()] == [False, False, True]


def test_projections_are_shared_and_bounded(file_store, loads):
    users = ["ana", *map(str, range(runner.MAX_PROJECTIONS))]
    for user in users:
        commit(file_store, user)
    cypher = Cypher(file_store)
    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(lambda _: cypher.run(COUNT, user_id="ana")["n"][0], range(20))) == {1}
    for user in [*users, "ana"]:
        cypher.run(COUNT, user_id=user)
    assert [user for user, _ in loads] == [*users, "ana"]
    cypher.clear()


def test_a_wipe_drops_only_the_projections_that_held_the_words(tmp_path):
    with Memory(tmp_path / "m.hgmem", **quick_models()) as memory:
        for user in ("ana", "bo"):
            memory.add([{"id": "1", "content": "Hello."}, {"id": "2", "content": "Goodbye."}], user)
        for user in ("ana", "bo", None):
            memory.cypher(COUNT, user_id=user)
        memory.forget("ana", message="1")
        assert list(memory._engine.cypher._replicas) == ["bo"]


def test_a_slow_query_holds_up_only_its_own_user_and_not_past_their_limit(file_store, monkeypatch):
    endless = "RETURN reduce(s = 0, i IN range(1, 1000000) | reduce(t = s, j IN range(1, 100000) | t + 1))"
    cypher, begun, busy, send = Cypher(file_store), threading.Event(), [], host.Child._send

    def watched(child, request):
        send(child, request)
        if endless in request:
            busy.append(child)
            begun.set()

    monkeypatch.setattr(host.Child, "_send", watched)
    for user in ("ana", "bo"):
        commit(file_store, user, sample(user))
    with ThreadPoolExecutor(1) as pool:
        slow = pool.submit(cypher.run, endless, user_id="ana", timeout=120)
        assert begun.wait(120)
        try:
            assert cypher.run(COUNT, user_id="bo")["n"][0] == queryable(sample("bo"))
            with pytest.raises(QueryError, match=r"limit of 0\.1 s waiting"):
                cypher.run(COUNT, user_id="ana", timeout=0.1)
            commit(file_store, "bo", [Node(node_id("Feedback", "bo"), "Feedback", {"at": day(2025, 1, 1)})])
            cypher.sweep()
            assert not slow.done()
        finally:
            busy[0]._process.kill()
        assert isinstance(slow.exception(), QueryError)
    assert cypher.run(COUNT, user_id="ana")["n"][0] == queryable(sample("ana"))
