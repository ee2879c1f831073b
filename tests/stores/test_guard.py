"""Queries cannot write, read files or call out, and ordinary ones are not mistaken for those that do."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from stores.sample import commit, everything, sample

from hgmem.errors import QueryError
from hgmem.stores.cypher import Cypher, guard, host

LOAD = "CSV FROM 'FILE' AS row RETURN row"
REFUSED = [
    "CREATE (n:User) RETURN n",
    "MATCH (n) DETACH DELETE n RETURN 1",
    "MATCH (n) sEt n.text = 'x' RETURN n",
    "MATCH (n) REMOVE n:Message RETURN n",
    "WITH 1 AS x MERGE (n:Other) RETURN n",
    "WITH 1 AS x INSERT (n:Other) RETURN n",
    "MATCH (n) FOREACH (x IN [1] | SET n.x = x) RETURN n",
    "CALL { MATCH (n) DELETE n } IN TRANSACTIONS",
    "DROP INDEX hgmem_text",
    "SHOW SETTINGS",
    "TERMINATE TRANSACTIONS 'none'",
    "CALL { USE system RETURN 1 AS x } RETURN x",
    "CYPHER runtime=slotted RETURN 1",
    "RETURN 1; RETURN 2",
    f"LOAD {LOAD}",
    f"WITH 1 AS x load/* */{LOAD}",
    f"WITH 1 AS x LOAD // a comment\r{LOAD}",
    f"WITH 1 AS x LOAD\N{NO-BREAK SPACE}{LOAD}",
    f"WITH 1 AS x LO\N{ZERO WIDTH SPACE}AD {LOAD}",
    f"WITH 1 AS x \\u004cOAD {LOAD}",
    f"WITH 1 AS x WHERE x = 1LOAD {LOAD}",
    f"WITH 1 AS x WHERE x = 0x1fLOAD {LOAD}",
    f"WITH 1 AS x WHERE x = 1.LOAD {LOAD}",
    f"WITH '//' AS x LOAD {LOAD}",
    f"WITH '\\\\' AS x LOAD {LOAD} // '",
    f"WITH 1 AS `'` LOAD {LOAD} // '",
    f"WITH 1 AS `x\\u0060 LOAD {LOAD} // `",
    f"CALL {{ LOAD {LOAD} }} RETURN row",
    f"""RETURN s"{{COLLECT {{ LOAD {LOAD} }}[0][0]}}" AS x""",
    "RETURN S'{1 + 1}' AS x",
    f"LET x = 1 RETURN x NEXT LOAD {LOAD}",
    "LET x = 1 SHOW SETTINGS YIELD name RETURN name",
    "CYPHER 25 runtime=slotted RETURN 1",
    "RETURN graph.byName('system')",
    "CALL dbms.listConfig()",
    "CALL dbms.listConfig",
    "CALL `dbms` /* */ . `listConfig`()",
    "WITH 1 AS x WHERE x = 1. CALL dbms.listConfig YIELD name RETURN name",
    "MATCH (n) CALL db.create.setNodeVectorProperty(n, 'v', [1.0]) RETURN n",
    "CALL pagerank() YIELD node RETURN node",
    "RETURN apoc.cypher.runFirstColumnSingle('RETURN 1', {})",
    "RETURN `apoc.version`()",
    "WITH {} AS genai RETURN genai . vector.encode('text', 'provider', {})",
    "",
    "// nothing",
    "MATCH (n)",
    "RETURN 'open",
    "RETURN 1 /* open",
    "RETURN 1\0",
    "RETURN \ud800",
    "RETURN " + "(" * 3000 + "1" + ")" * 3000,
    "RETURN " + "1 + " * 50_000 + "1",
]

HARMLESS = [
    ("RETURN 'LOAD CSV; CREATE (n)' AS x;", "LOAD CSV; CREATE (n)"),
    ("/* DELETE n */ RETURN 1 AS x // SET n.a = 1", 1),
    ("WITH 2 AS `LOAD CSV` RETURN `LOAD CSV` AS x", 2),
    ("WITH {use: 3, load: 1} AS m RETURN m.use AS x", 3),
    ("RETURN 'it\\'s\\n\"so\" // here' AS x", 'it\'s\n"so" // here'),
    ("RETURN '\\u00e9\\ud83d\\ude00' AS x", "é😀"),
    ("RETURN '\0\x1b\ud800' AS x", "\0\x1b\ufffd"),
    ("RETURN 'a1' =~ '\\\\w\\d' AS x", True),
    # Left in the query, this escape would end the string on Neo4j.
    (
        f"RETURN 'a\\u0027 LOAD {LOAD.replace(chr(39), chr(34))} //' AS x",
        f"a' LOAD {LOAD.replace(chr(39), chr(34))} //",
    ),
    ("RETURN 'a\\n' CONTAINS'\\n' AS x", True),
    ("RETURN '{1 + 1}' ENDS WITH'{1 + 1}' AS x", True),
    ("CALL () { RETURN 4 AS x } RETURN x", 4),
    ("RETURN duration.inDays(date('2024-01-01'), date('2024-01-06')).days AS x", 5),
    ("RETURN [1, 2, 3][1..2][0] + 0x10 + 1e1 AS x", 28),
    ("CALL db.labels() YIELD label WHERE label = 'Fact' RETURN label AS x", "Fact"),
]
CYPHER_25 = [
    ("LET a = 1 RETURN a AS x", 1),
    ("CYPHER 25 FOR a IN [1, 2] FILTER a > 1 RETURN a NEXT RETURN a AS x", 2),
    ("WHEN false THEN RETURN 1 AS x ELSE RETURN 3 AS x", 3),
    ("{ RETURN 4 AS x } UNION { RETURN 4 AS x }", 4),
    ("RETURN coll.insert([2], 0, 5) + coll.remove([3, 4], 0) AS x", [5, 2, 4]),
    ("RETURN string.join(['a', 'b'], '-') AS x", "a-b"),
    ("RETURN vector([1, 2], 2, INTEGER) AS x", [1, 2]),
]


@pytest.mark.parametrize("query", REFUSED, ids=lambda query: ascii(query[:50]))
def test_the_guard_itself_refuses(query):
    with pytest.raises(QueryError):
        guard.checked(query)


def test_refused_queries_change_nothing(cypher, store, tmp_path):
    file = tmp_path / "private.csv"
    file.write_text("hidden\n")
    before = everything(store, "ana")
    for query in REFUSED:
        for user_id in (None, "ana"):
            with pytest.raises(QueryError):
                cypher.run(query.replace("FILE", file.as_uri()), user_id=user_id)
    assert everything(store, "ana") == before


def test_the_engines_refuse_writes_without_the_guard(cypher, store, monkeypatch):
    monkeypatch.setattr(guard, "checked", lambda query: (query, {}))
    before = everything(store, "ana")
    for user_id in (None, "ana"):
        with pytest.raises(QueryError, match=r"read.only|read access mode"):
            cypher.run("MATCH (m:Message) SET m.text = '' RETURN m", user_id=user_id)
    assert everything(store, "ana") == before


def test_harmless_queries_run(cypher):
    for query, expected in HARMLESS:
        assert list(cypher.run(query)["x"]) == [expected], query


def test_cypher_25_passes_the_guard_and_runs_where_the_server_speaks_it(server_store, raw):
    speaks = ["5", "25"] in [versions for [versions] in raw("CALL dbms.components() YIELD versions")]
    for query, expected in CYPHER_25:
        assert guard.checked(query) == (query, {})
        if speaks:
            assert list(Cypher(server_store).run(query)["x"]) == [expected], query


def test_no_string_reaches_an_engine_with_a_prefix():
    assert guard.checked("RETURN f'{x}', $s'{x}'")[0] == "RETURN f '{x}', $s '{x}'"


def test_any_string_literal_is_just_that_string(store):
    cypher = Cypher(store)
    pieces = st.sampled_from(["'", '"', "`", "\\", "u0027", "//", "/*", "*/", "\n", " LOAD CSV ", "$x", "é", "\0"])

    @settings(max_examples=40, derandomize=True, deadline=None, database=None)
    @given(st.lists(pieces).map("".join))
    def check(text):
        literal = text.replace("\\", "\\\\").replace("'", "\\'")
        assert cypher.run(f"RETURN '{literal}' AS x")["x"][0] == text

    check()


def test_a_query_that_overruns_in_native_code_costs_only_its_engine(file_store, monkeypatch):
    commit(file_store, "ana", sample("ana"))
    cypher, count = Cypher(file_store), "MATCH (n) RETURN count(n) AS n"
    before = cypher.run(count)["n"][0]
    monkeypatch.setattr(host, "GRACE_SECONDS", 0.0)
    with pytest.raises(QueryError, match=r"time limit|out of memory"):
        cypher.run("RETURN size(reduce(s = 'ab', i IN range(1, 60) | s + s))", timeout=0.2)
    assert cypher.run(count)["n"][0] == before
