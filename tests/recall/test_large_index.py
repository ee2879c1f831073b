"""What only a large memory uses: the shortlist, the signs, and tables that settle."""

from collections import defaultdict
from datetime import UTC, datetime

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hgmem import Memory
from hgmem.graph import Node
from hgmem.recall import Request, shortlist
from hgmem.recall.candidates import Matches
from hgmem.recall.index import vectors
from hgmem.recall.index.encoding import unit
from hgmem.recall.index.knowledge import Knowledge
from hgmem.recall.index.lookups import Multimap
from hgmem.recall.index.packed import Packed

QUERIES = ["What breed is my dog?", "sourdough", "Which instrument do I play?"]


@pytest.fixture
def narrowed(monkeypatch):
    """The sample chats count as large, and about a third of them is shortlisted."""
    for name, value in {"SCORED_WHOLE": 0, "BY_MEANING": 10, "BY_WORDS": 10, "WITH_NEIGHBOURS": 2}.items():
        monkeypatch.setattr(shortlist, name, value)
    monkeypatch.setattr(vectors, "_SAMPLE", 16)


def candidates(path, query, count=10, **filters):
    with Memory(path) as memory, memory._index("tessa") as index:
        scope = index.scorer(Request(query, datetime(2025, 7, 1, tzinfo=UTC), **filters)).scope
        return [index.log.props[row] for row in scope.matches.candidates(scope.allowed, count)]


@pytest.mark.parametrize("query", QUERIES)
def test_the_shortlist_keeps_the_best_candidates(sample_store, query, request):
    best = candidates(sample_store, query)[:3]
    request.getfixturevalue("narrowed")
    assert all(props in candidates(sample_store, query) for props in best)


def test_the_shortlist_makes_room_for_the_date_asked_for(sample_store, narrowed, monkeypatch):
    def from_march():
        return sum(props["at"].month == 3 for props in candidates(sample_store, "What did I say in March?", count=20))

    with_room = from_march()
    monkeypatch.setattr(Matches, "_favoured", lambda *_: ())
    assert with_room > from_march()


def test_a_filter_applies_before_the_shortlist(sample_store, narrowed):
    elsewhere = candidates(sample_store, "What breed is my dog?")[0]["conversation"]
    assert elsewhere != candidates(sample_store, "sourdough")[0]["conversation"]
    found = candidates(sample_store, "sourdough", count=3, conversation=elsewhere)
    assert [props["conversation"] for props in found] == [elsewhere] * 3


@pytest.mark.parametrize(("dimension", "shift"), [(384, 0), (384, 3), (100, 0), (1024, 0)])
def test_signs_find_the_nearest_vectors_even_if_all_lie_to_one_side(dimension, shift):
    chance = np.random.default_rng(0)
    rows = chance.standard_normal((3000, dimension), np.float32)
    centre = shift * np.sign(chance.standard_normal(dimension, np.float32))
    table = vectors.Vectors(dimension)
    for part in np.split(unit(rows + centre), [5, 1500]):
        table.extend(part)
    for row in range(0, 3000, 150):
        query = unit(rows[row] + 1.5 * chance.standard_normal(dimension, np.float32) + centre)
        distances = table.distances(query)
        assert (distances < distances[row]).sum() < 30


@settings(deadline=None, derandomize=True)
@given(st.lists(st.none() | st.tuples(st.sampled_from("abc"), st.integers(0, 4)), max_size=40))
def test_a_multimap_is_a_dict_of_sets_however_often_it_settles(steps):
    table, model = Multimap(), defaultdict(set)
    for step in steps:
        if step is None:
            table.settle()
        else:
            (table.remove if step[1] in model[step[0]] else table.add)(*step)
            model[step[0]] ^= {step[1]}
        for key in "abc":
            assert sorted(table[key]) == sorted(table.listed(key)) == sorted(model[key])
            assert table.count(key) == len(model[key])


def test_replaced_items_give_their_space_back():
    items = Packed(str)
    items.extend(["one", "two"])
    for number in range(100):
        items[0] = f"version {number}"
    items.settle()
    items.extend(["three"])
    assert list(items) == ["version 99", "two", "three"]
    assert items.nbytes < 100


def test_a_look_up_past_its_limit_keeps_the_newest():
    knowledge = Knowledge()
    years = [2003, 2001, 2005, 2002, 2004]
    knowledge.put(
        Node(f"prf_{year}", "Preference", {"recorded_at": datetime(year, 1, 1, tzinfo=UTC)}) for year in years
    )
    assert [node.id for node in knowledge.tagged("Preference", 2)] == ["prf_2004", "prf_2005"]
