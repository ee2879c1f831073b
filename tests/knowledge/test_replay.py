"""Whatever is added, corrected or forgotten, the graph stays what deriving it afresh would give."""

import json
import os
import random
from datetime import timedelta

import pytest
from knowledge import test_change, test_entities
from scripted import START, Told, fact, taste

from hgmem import InputError
from hgmem.consolidate import items
from hgmem.stores.sqlite import rows, view

LINES = [
    line[1] if isinstance(line, tuple) else line
    for test in (
        test_change.test_what_closes_what,
        test_change.test_a_slip_is_put_right,
        test_change.test_mentions_of_one_event_are_one,
        test_entities.test_one_entity_for_one_thing,
    )
    for lines, _ in test.pytestmark[0].args[1]
    for line in lines
]
CHANGEABLE = [
    *(taste(polarity, drink) for polarity in ("like", "dislike") for drink in ("tea", "mate")),
    *(taste("like", drink, attribute=f"favourite {kind}") for drink in ("tea", "mate") for kind in ("drink", "herb")),
    *(fact("works_at", f"{firm}:organisation", additional=also) for firm in ("Ikea", "Lego") for also in (False, True)),
]


@pytest.mark.parametrize("seed", range(int(os.environ.get("HGMEM_TEST_SEEDS", 6))))
def test_changes_in_any_order(script, shared, seed):
    (memory, users), chance = shared, random.Random(seed)
    told, stored = Told(memory, next(users)), []
    start = chance.randrange(len(LINES))
    lines = (LINES * 2)[start : start + 14] + chance.sample(LINES, 6)
    for _ in range(24):
        at = START + timedelta(minutes=chance.choice([chance.randrange(90), chance.randrange(200_000)]))
        speaker = chance.choice([{}, {}, {}, {}, {"name": "Melanie"}, {"name": "fox"}])
        stored.append(script.message(chance.choice(lines), at=at, **speaker))
        memory.add(stored[-1:], told.user_id)
        if chance.random() < 0.3:
            _meddle(told, stored, chance)
    assert memory.check(told.user_id) == []


@pytest.mark.parametrize("seed", range(int(os.environ.get("HGMEM_TEST_SEEDS", 6))))
def test_going_on_from_what_stands_is_as_replaying_everything(script, shared, seed, monkeypatch, tmp_path):
    (memory, users), chance = shared, random.Random(seed)
    user_id, start, at = next(users), chance.randrange(len(LINES)), START
    lines = (LINES * 2)[start : start + 12] + chance.sample(LINES, 3) + chance.sample(CHANGEABLE, 6)
    undated = [script.message(line) for line in chance.sample(lines, 4)]
    (tmp_path / "undated.jsonl").write_text("\n".join(map(json.dumps, undated)))
    memory.ingest(tmp_path / "undated.jsonl", user_id)
    for _ in range(30):
        at += timedelta(minutes=chance.choice([1, 20, 3000]))
        memory.add([script.message(line, at=at) for line in chance.sample(lines, chance.randint(1, 3))], user_id)
    monkeypatch.setattr(items, "resumable", lambda *_: False)
    assert memory.check(user_id) == []


def test_a_change_reads_none_of_the_history_that_is_closed(script, shared, monkeypatch):
    (memory, users), read = shared, []
    told = Told(memory, next(users))
    *story, last = script.story([taste("like", drink, attribute="favourite drink") for drink in ("tea", "mate") * 40])
    memory.add(story, told.user_id)
    monkeypatch.setattr(view, "from_row", lambda row: read.append(row[1]) or rows.from_row(row))
    memory.add([last], told.user_id)
    assert 0 < read.count("Preference") < 10
    assert told.items() == ["likes mate"]
    assert len(told.items(held=False)) == 79


def test_the_names_of_an_episode_are_not_read_one_by_one(script, shared, monkeypatch):
    (memory, users), calls, get = shared, [], view.SqliteView.get
    monkeypatch.setattr(view.SqliteView, "get", lambda own, ids: calls.append(ids) or get(own, ids))

    def reads(count):
        user_id = next(users)
        for number in range(count):
            calls.clear()
            line = fact("works_at", f"Firm{number}:organisation", additional=True)
            memory.add([script.message(line, at=START + timedelta(minutes=number))], user_id)
        return len(calls)

    assert reads(12) <= reads(3)


def _meddle(told, stored, chance):
    memory, user_id = told.memory, told.user_id
    items = [node["id"] for node in told.nodes("Fact", "Preference", "Event") if node.get("correction") != "corrected"]
    entities = [node["id"] for node in told.nodes("Entity")]
    jobs = [
        lambda: memory.forget(user_id, message=stored.pop(chance.randrange(len(stored)))["id"], scrub=False),
        lambda: memory.merge(chance.choice(entities), chance.choice(entities), user_id),
        lambda: memory.unmerge(chance.choice(entities), user_id),
        lambda: memory.set_kind(chance.choice(entities), "product", user_id),
        lambda: memory.set_owner("Melanie", user_id),
    ]
    jobs += jobs[:1] * 3
    if items:
        jobs += [lambda: memory.retract(chance.choice(items), user_id)]
        jobs += [lambda: memory.correct(chance.choice(items), user_id, value="Oslo")]
    try:
        chance.choice(jobs)()
    except InputError as error:
        assert any(words in str(error) for words in ("one entity already", "Nothing has been", "Nobody called"))
