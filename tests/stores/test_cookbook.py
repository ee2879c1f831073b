import pytest
from pandas.testing import assert_frame_equal
from stores.sample import commit, day

from hgmem.graph import Link, Node, node_id
from hgmem.stores.cypher import Cypher, cookbook

# A recipe, its parameters, a column, and what that column holds for the sample graph.
ANSWERS = [
    ("about", {"name": "My Sister"}, "text", ["Odile met Marc", "Odile lives in Oslo"]),
    ("activity", {}, "messages", [1, 2]),
    ("circle", {}, "object", ["Oslo"]),
    ("conversations", {}, "title", ["Chat of ana"]),
    ("current_facts", {"person": "ana"}, "value", ["Odile", "Oslo"]),
    ("current_tastes", {}, "polarity", ["dislike"]),
    ("evidence", {"about": "lives in"}, "source", ["m1", "m0"]),
    ("fact_history", {}, "value", ["Porto", "Oslo", "Oslo"]),
    ("facts_as_of", {"date": "2024-06-01"}, "text", ["Ana lives in Porto"]),
    ("in_common", {}, "object", ["Oslo"]),
    ("mentioned_together", {"top": 1}, "second", ["Oslo"]),
    ("month", {"month": "2025-03"}, "day", ["2025-03-01"]),
    ("path_between", {"first": "Odile", "second": "Marc"}, "steps", [["Odile", "Odile met Marc", "Marc"]]),
    ("plans", {"date": "2999-06-01T00:00:00Z"}, "text", ["Ana will climb Fuji"]),
    ("relationships", {"name": "oslo"}, "subject", ["Ana", "Odile"]),
    ("standing_rules", {}, "text", ["Ana wants it short"]),
    ("taste_changes", {"about": "JAZZ"}, "became", ["Ana hates jazz"]),
    ("topics", {}, "topic", ["Moving"]),
    ("who", {"name": "Oslo"}, "who", ["Ana", "Odile"]),
    ("who_is_who", {}, "name", ["Odile", "Marc", "Ana"]),
]


def tie(subject, predicate, type_, object_, text, **props):
    ends = (Link(link, node_id("Entity", "ana", name)) for link, name in (("SUBJECT", subject), ("OBJECT", object_)))
    props |= {
        "text": text,
        "predicate": predicate,
        "value": object_,
        "relationship": type_,
        "valid_at": day(2025, 4, 1),
    }
    return Node(node_id("Fact", "ana", text), "Fact", props | {"confidence": 0.9}, tuple(ends))


@pytest.fixture
def engines(engines, file_store, server_store):
    sister = tie("Ana", "has_relation", "RELATIVE_OF", "Odile", "Ana has a sister", role="sister")
    for store in (file_store, server_store):
        commit(store, "ana", [sister, tie("Odile", "lives_in", "LIVES_IN", "Oslo", "Odile lives in Oslo")])
    return engines


def test_every_recipe_is_described_and_has_an_expected_answer():
    assert list(cookbook()) == [name for name, *_ in ANSWERS]
    assert all(recipe.description.endswith(".") and "$user_id" in recipe.query for recipe in cookbook().values())


@pytest.mark.parametrize(("name", "given", "column", "expected"), ANSWERS, ids=[name for name, *_ in ANSWERS])
def test_both_engines_give_the_same_rows(engines, name, given, column, expected):
    recipe = cookbook()[name]
    for parameters in (recipe.defaults, recipe.defaults | given):
        kglite, neo4j = (engine.run(recipe.query, parameters | {"user_id": "ana"}) for engine in engines)
        assert len(kglite)
        assert_frame_equal(kglite, neo4j)
    assert list(neo4j[column]) == expected
    assert_frame_equal(engines[1].run(recipe.query, parameters, user_id="ana"), neo4j)


def test_a_path_takes_a_relationship_where_there_is_one(engines):
    for engine in engines:
        found = engine.run(cookbook()["path_between"].query, {"first": "", "second": "Odile", "user_id": "ana"})
        assert list(found["via"]) == [["RELATIVE_OF"]]


def test_an_empty_store_gives_no_rows(store):
    for recipe in cookbook().values():
        for user_id in (None, "ana"):
            frame = Cypher(store).run(recipe.query, recipe.defaults | {"user_id": "ana"}, user_id=user_id)
            assert len(frame) == 0
            assert len(frame.columns)
