import json
from datetime import UTC, datetime

import numpy as np
import pytest

from hgmem.errors import InputError
from hgmem.graph import Link, Node
from hgmem.recall import LAYERS, Request
from hgmem.recall.feedback import Habits
from hgmem.recall.ranker import shipped

TOPICS = ["the starter", "coffee", "my CV", "the interview", "the flat", "my shins", "the cello", "green tea"]


def ask(memory, query, **settings):
    return memory.search(query, "tessa", layers=["message"], now="2025-07-01", **settings)


def lesson(memory, query, ids):
    with memory._index("tessa") as index:
        return index.lesson(Request(query, datetime.now(UTC)), ids)


def test_a_useful_hit_rises_and_a_reset_undoes_it(own_tessa):
    before = ask(own_tessa, "running")
    own_tessa.feedback("running", "tessa", useful=[before[5].id])
    after = ask(own_tessa, "running")
    place = [hit.id for hit in after].index(before[5].id)
    assert place == 0
    assert after[place].why.signals["feedback"] > 0
    own_tessa.reset_feedback("tessa")
    assert ask(own_tessa, "running") == before


def test_an_overlooked_message_gains_more_for_other_queries_than_an_obvious_one(own_tessa):
    def gain(query):
        own_tessa.reset_feedback("tessa")
        own_tessa.feedback(query, "tessa", useful=[ask(own_tessa, "EpiPen")[0].id])
        [hit] = [hit for hit in ask(own_tessa, "What health problems have I had?") if "EpiPen" in hit.text]
        return hit.why.signals["feedback"]

    assert gain("the cello") > gain("EpiPen") + 0.5


def test_a_taste_for_replies_carries_over_to_other_queries(own_tessa):
    def replies():
        queries = ("What about the dog's paw?", "What about my sleep?", "What about Portuguese?")
        return sum(hit.speaker == "assistant" for query in queries for hit in ask(own_tessa, query, top_k=10))

    before = replies()
    for query in (f"What about {topic}?" for topic in TOPICS):
        own_tessa.feedback(query, "tessa", useful=[ask(own_tessa, query, speaker="assistant")[0].id])
    assert replies() > before


@pytest.mark.parametrize("layer", LAYERS)
def test_a_hit_of_any_layer_teaches_its_messages_and_no_words(tessa, layer):
    hit = tessa.search("Biscuit and running", "tessa", layers=[layer])[0]
    taught = lesson(tessa, "Biscuit and running", [hit.id])
    assert len(taught.messages) == len(hit.sources)
    assert b"iscuit" not in taught.data
    assert all(isinstance(value, float) for column in json.loads(taught.data)["signals"].values() for value in column)


def test_an_unknown_id_is_refused(tessa):
    with pytest.raises(InputError, match="msg_0"):
        lesson(tessa, "dog", ["msg_0"])


def test_lessons_count_in_any_order_and_outlive_a_change_of_signals(tessa):
    def learned(lessons):
        habits = Habits()
        habits.put(Node(id_, "Feedback", {}, (Link("FOUND_USEFUL", "msg_1"),), data=data) for id_, data in lessons)
        return habits.adjustment(shipped()["words"].final)

    lessons = [(query, lesson(tessa, query, [ask(tessa, query)[3].id]).data) for query in TOPICS[:3]]
    assert np.array_equal(learned(lessons), learned(lessons[::-1]))
    assert np.array_equal(learned(lessons), learned([*lessons, ("later", b'{"version": 99}')]))
    renamed = learned([(id_, data.replace(b"keywords.", b"retired.")) for id_, data in lessons])
    assert renamed.any()
    assert np.isfinite(renamed).all()


def test_feedback_stored_by_the_first_release_still_counts():
    """Its lessons name signals and gates that have since gone, and lack the newer ones."""
    signals = {"speaker.assistant": [1.0, 0.0, 0.0], "graph.pagerank": [0.1, 0.3, 0.0], "keywords.cover": [0.5, 1, 1]}
    old = {"version": 1, "useful": 1, "leans": {"always": 1, "gone": 1}, "leaders": {"ab": 1.0}, "signals": signals}
    habits, network = Habits(), shipped()["words"].final
    links = (Link("FOUND_USEFUL", "msg_1"),)
    habits.put(Node(f"fbk_{i}", "Feedback", {}, links, data=json.dumps(old).encode()) for i in range(12))
    assert habits.adjustment(network)[network.names.index("speaker.assistant")] > 0
    logits = np.array([0.0, 5.0])
    assert (logits + habits.favoured({"ab": 1.0}, {"msg_1": "cd", "msg_2": "ab"}, logits)).argmax() == 0
