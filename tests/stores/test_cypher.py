from datetime import UTC, date, datetime, timedelta, timezone

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from stores.sample import commit, day, queryable, sample

from hgmem.errors import QueryError
from hgmem.graph import Node, node_id, shadow_of
from hgmem.stores.cypher import Cypher

COUNT = "MATCH (n) WHERE NOT n:Posting RETURN count(n) AS n"  # Neo4j itself cannot hide them


def test_both_engines_give_the_same_values(engines):
    for query in [
        "MATCH (n) WHERE NOT n:Posting RETURN n, labels(n)[0] AS label, properties(n) AS p, n {.*} AS m ORDER BY n.id",
        "MATCH (a)-[r]->(b) RETURN r, r.text AS text ORDER BY a.id, b.id, type(r)",
        "MATCH p = (e:Entity)<-[:ABOUT]-()-[:EVIDENCE]->() RETURN p, {all: relationships(p)} AS m ORDER BY e.id",
        "MATCH (m:Message) RETURN m.at, m.utc_offset, m.agent, date(m.at), coalesce(m.name, m.text) ORDER BY m.id",
        "MATCH (f:Fact) OPTIONAL MATCH (f)-[r:SUPERSEDES]->(old) RETURN r, old, old.value ORDER BY f.id",
        "MATCH (f:Fact {correction: 'pinned'}) RETURN f",
        "MATCH (n:Absent)-[:NOWHERE]->() RETURN n.nothing",
        "RETURN duration({hours: 36}) AS a, duration('P1M2D') AS b, datetime('2024-01-01T10:00+02:00') AS c",
        "WITH point({latitude: 1, longitude: 2}) AS `end` RETURN `end`",
    ]:
        kglite, neo4j = (engine.run(query) for engine in engines)
        assert_frame_equal(kglite, neo4j, obj=query)


def test_graph_values_are_plain(cypher):
    rows = cypher.run("MATCH p = (m:Message {user_id: 'ana', position: 0})-[r:MENTIONS]->(e) RETURN m, r, e, p")
    ((message, mention, entity, path),) = rows.itertuples(index=False)
    stored = next(node for node in sample("ana") if node.id == message["id"])
    assert message == {"id": stored.id, "user_id": "ana", **stored.props}
    assert type(message["at"]) is datetime
    assert message["at"].tzinfo is UTC
    assert mention == {"type": "MENTIONS", "start": message["id"], "end": entity["id"], "text": "Porto"}
    assert path == [message, mention, entity]


def test_parameters(cypher):
    at = day(2024, 1, 5)
    query = "MATCH (m:Message {user_id: 'ana'}) WHERE m.at = $at RETURN m.source_id AS id"
    for value in (at, at.replace(tzinfo=None), at.astimezone(timezone(timedelta(hours=-5))), pd.Timestamp(at)):
        assert list(cypher.run(query, {"at": value})["id"]) == ["m0"]
    given = {"a": (np.int64(1), np.array([0.5])), "b": "'\0\ud800", "c": date(2024, 1, 2), "d": timedelta(1, 2)}
    assert cypher.run("RETURN $x AS x", {"x": given})["x"][0] == given | {"a": [1, [0.5]], "b": "'\0\ufffd"}


@pytest.mark.parametrize(
    "arguments",
    [
        {"parameters": {"x": object()}},
        {"parameters": {"x": 2**70}},
        {"parameters": [1]},
        {"timeout": 0},
        {"timeout": float("nan")},
        {"max_rows": -1},
    ],
)
def test_bad_arguments_are_explained(file_store, arguments):
    with pytest.raises(QueryError):
        Cypher(file_store).run("RETURN 1", **arguments)


def test_a_user_sees_only_their_own_graph(cypher):
    assert set(cypher.run("MATCH (n) RETURN n.user_id AS user", user_id="ana")["user"]) == {"ana"}
    assert cypher.run("MATCH (n {user_id: $user_id}) RETURN n", {"user_id": "bo"}, user_id="ana").empty
    assert cypher.run("RETURN $user_id AS user", user_id="ana")["user"][0] == "ana"
    assert cypher.run(COUNT, user_id="nobody")["n"][0] == 0
    assert set(cypher.run("MATCH (n) RETURN n.user_id AS user")["user"]) == {"ana", "bo"}


def test_a_users_graph_has_no_postings(cypher):
    found = cypher.run("MATCH (n) RETURN labels(n)[0] AS label", user_id="ana")
    assert set(found["label"]) == {node.label for node in sample("ana")} - {"Posting"}


def test_erased_users_hashes_stay_out_of_a_projection(file_store):
    commit(file_store, shadow_of("ana"))
    assert Cypher(file_store).run(COUNT)["n"][0] == 0


def test_queries_follow_writes(cypher, store):
    def counts():
        return [cypher.run(COUNT, user_id=user_id)["n"][0] for user_id in ("ana", None)]

    size = queryable(sample("ana"))
    assert counts() == [size, 2 * size]
    commit(store, "ana", [Node(node_id("Fact", "ana", "new"), "Fact", {})])
    assert counts() == [size + 1, 2 * size + 1]
    store.drop("ana")
    assert counts() == [0, size]


def test_each_limit_has_its_message(cypher):
    rows = "UNWIND range(1, $n) AS i RETURN i"
    assert len(cypher.run(rows, {"n": 10}, max_rows=10)) == 10
    with pytest.raises(QueryError, match="limit of 10 rows"):
        cypher.run(rows, {"n": 11}, max_rows=10)
    with pytest.raises(QueryError, match=r"time limit of 0\.05 s"):
        cypher.run(
            "RETURN reduce(s = 0, i IN range(1, 5000) | reduce(t = s, j IN range(1, 1000) | t + i))", timeout=0.05
        )
    with pytest.raises(QueryError, match="intermediate rows"):
        cypher.run("UNWIND range(1, 9000) AS a UNWIND range(1, 9000) AS b RETURN a, b", user_id="ana")
    assert cypher.run("RETURN 1 AS x")["x"][0] == 1


def test_wrong_queries_fail_and_nothing_is_printed(cypher, capfd, recwarn):
    for query in [
        "MATCH (n RETURN n",
        "RETURN $missing",
        "RETURN nope(1)",
        "RETURN 1 / 0",
        "RETURN 1 FORMAT CSV",
        "RETURN datetime('+20000-01-01T00:00:00Z')",
    ]:
        with pytest.raises(QueryError):
            cypher.run(query)
    assert cypher.run("MATCH (n:Absent) RETURN n.nothing").empty
    assert tuple(capfd.readouterr()) == ("", "")
    assert not [warning for warning in recwarn if warning.category is not ResourceWarning]
