"""Whatever is added, corrected or forgotten, the graph stays what deriving it afresh would give."""

import os
import random
from datetime import timedelta

import pytest
from knowledge import test_change, test_entities
from scripted import START, Told

from hgmem import InputError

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
