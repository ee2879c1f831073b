import pytest
from helpers import column, nodes, rows

import hgmem

LOG = [
    {"id": "1", "content": "I live in Porto.", "at": "2023-01-05"},
    {"id": "2", "content": "I live in Bergen.", "at": "2024-01-05"},
    {"id": "3", "content": "I love golf.", "at": "2024-02-05"},
]


def again(memory):
    """All that a correction has to outlive."""
    memory.add(LOG, "ana")
    memory.rebuild()
    assert memory.check() == []
    return memory.profile("ana")


def test_retracting_reopens_what_the_fact_had_closed(memory):
    memory.add(LOG, "ana")
    [bergen] = memory.profile("ana").facts
    memory.retract(bergen.id, "ana")
    assert [fact.value for fact in again(memory).facts] == ["Porto"]
    assert memory.history(bergen.id, "ana")["action"].tolist() == ["stated", "stated", "retracted"]
    assert bergen.id not in [hit.id for hit in memory.search("Bergen", "ana", layers=["fact"])]
    assert not any("lives in Bergen" in text for text in column(memory, "MATCH (s:Summary) RETURN s.text"))
    memory.pin(bergen.id, "ana", pinned=False)
    assert memory.profile("ana").facts == (bergen,)


def test_correcting_a_fact(memory):
    memory.add(LOG, "ana")
    [bergen] = memory.profile("ana").facts
    new = memory.correct(bergen.id, "ana", value="Berlin")
    assert [(fact.id, fact.text, fact.sources) for fact in again(memory).facts] == [
        (new, "User lives in Berlin", ("2",))
    ]
    assert column(memory, "MATCH ({id: $id})-[:SUPERSEDES]->(old) RETURN old.value", id=new) == ["Bergen", "Porto"]
    assert "Berlin" in memory.search("Where do I live?", "ana")[0].text
    history = memory.history(new, "ana")
    assert history[history["action"] == "corrected"]["text"].tolist() == ["User lives in Bergen"]
    with pytest.raises(hgmem.InputError, match="corrected already"):
        memory.correct(bergen.id, "ana", value="Bern")


def test_correcting_a_preference_twice(embedded):
    embedded.add(LOG, "ana")
    [golf] = embedded.profile("ana").preferences
    embedded.correct(embedded.correct(golf.id, "ana", value="polo"), "ana", polarity="dislike")
    assert [(taste.text, taste.polarity) for taste in again(embedded).preferences] == [
        ("User dislikes polo", "dislike")
    ]
    assert embedded.history(golf.id, "ana")["action"].tolist().count("corrected") == 2


def test_a_pin_shows_in_the_history(embedded):
    embedded.add(LOG, "ana")
    [golf] = embedded.profile("ana").preferences
    embedded.pin(golf.id, "ana")
    again(embedded)
    assert rows(embedded, "MATCH (p:Preference) RETURN p.correction") == [("pinned",)]
    assert embedded.history(golf.id, "ana")["action"].tolist() == ["stated", "pinned"]


def test_merging_two_entities(memory):
    memory.add([*LOG, "My friend Priya loves chess.", "My colleague Ruth loves jazz."], "ana")
    memory.merge("Ruth", "Priya", "ana")
    memory.add("My colleague Ruth hates rain.", "ana")
    again(memory)
    texts = sorted(
        taste.text[taste.text.index("Priya") :] for taste in memory.profile("ana", person="Ruth").preferences
    )
    assert texts == ["Priya hates rain", "Priya loves chess", "Priya loves jazz"]
    [priya] = column(memory, "MATCH (e:Entity {name: 'Priya'}) RETURN e.id")
    assert memory.history(priya, "ana")["action"].tolist() == ["merged"]


def test_merging_things(embedded):
    embedded.add(["I love football.", "I watch soccer on Sundays."], "ana")
    embedded.merge("soccer", "football", "ana")
    assert rows(embedded, "MATCH (e:Entity {name: 'football'}) RETURN e.aliases, e.mentions") == [(["soccer"], 2)]
    assert embedded.check() == []


def test_another_users_item_cannot_be_touched(embedded):
    embedded.add(LOG, "ana")
    embedded.add(LOG, "bo")
    with pytest.raises(hgmem.InputError, match="not a fact, preference or event of this user"):
        embedded.retract(embedded.profile("ana").facts[0].id, "bo")


def test_feedback_strengthens_survives_and_can_be_undone(memory):
    memory.add(LOG, "ana")
    memory.add(LOG, "bo")
    before, other = nodes(memory, "ana"), nodes(memory, "bo")
    [golf] = memory.profile("ana").preferences
    memory.feedback("What sport do I play?", "ana", useful=[golf.id])
    again(memory)
    assert nodes(memory, "ana")[golf.id].props["salience"] > before[golf.id].props["salience"]
    assert (memory.stats("ana")["Feedback"], nodes(memory, "bo")) == (1, other)
    memory.reset_feedback("ana")
    assert nodes(memory, "ana") == before
