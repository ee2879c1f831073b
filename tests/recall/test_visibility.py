import threading
from datetime import UTC, datetime, timedelta

import pytest

from hgmem.recall import LAYERS

QUERIES = ["Where do I live?", "Where does my sister live?", "What should I eat?", "What happened in May 2024?"]
QUERIES += ["What do you know about me?", "Where did I live before?", "What have I been asking about?", "Yes, twice"]
SECRETS = ("Oslo", "Odile", "walnut", "Philippa", "since changed", "until", "abseil")
OPEN = ["I live in Porto.", "My sister lives in Lyon.", "I love figs.", "Yes, twice."]
HIDDEN = [
    "I moved to Oslo.",
    "My sister is called Odile.",
    "My name is Philippa. I am allergic to walnuts.",
    "Abseiled?",
]


def everything_shown(memory, **settings):
    shown = [memory.context(query, "ana", **settings) for query in QUERIES]
    for layers in (None, LAYERS, *([layer] for layer in LAYERS)):
        shown += [repr(memory.search(query, "ana", layers=layers, top_k=30, **settings)) for query in QUERIES]
    return "\n".join(shown).lower()


@pytest.mark.parametrize("how", ["where", "expiry"])
def test_nothing_of_a_hidden_message_shows(embedded, how):
    past = datetime.now(UTC) - timedelta(seconds=1)
    hiding, settings = ({"expires_at": past}, {}) if how == "expiry" else ({}, {"where": {"app": "open"}})
    for minute, text in enumerate([*OPEN[:3], *HIDDEN, OPEN[3]]):
        given = {"metadata": {"app": "open"}} if text in OPEN else {"metadata": {"app": "other"}, **hiding}
        embedded.add(text, "ana", at=f"2024-05-01T10:0{minute}", conversation="one", **given)
    embedded.remember("Abseiling starts at nine.", "ana", pinned=True, **hiding)
    shown = everything_shown(embedded, **settings)
    assert [secret for secret in SECRETS if secret.lower() in shown] == []
    assert all(word in shown for word in ("porto", "lyon", "figs"))
    assert "Porto" in embedded.search("Where do I live?", "ana", layers=["fact"], **settings)[0].text
    if how == "where":
        assert all(secret.lower() in everything_shown(embedded) for secret in SECRETS)


def test_a_filter_applies_before_ranking(embedded):
    embedded.add([f"Kayak {i}" for i in range(200)], "ana", metadata={"rank": 1})
    embedded.add("The printer is jammed.", "ana", metadata={"rank": 5})
    [hit] = embedded.search("kayak", "ana", layers=["message"], where={"rank": {"gte": 2}})
    assert (hit.text, hit.metadata) == ("The printer is jammed.", {"rank": 5})
    assert embedded.search("kayak", "ana", where={"rank": 3}) == []
    assert embedded.context("kayak", "ana", where={"rank": 3}) == ""


def test_one_users_searches_run_side_by_side(tessa):
    both_inside, contexts = threading.Barrier(2, timeout=60), []

    def ask():
        waited = []

        def count(text):
            waited[:] = waited or [both_inside.wait()]
            return len(text)

        contexts.append(tessa.context("my dog", "tessa", count_tokens=count))

    threads = [threading.Thread(target=ask) for _ in range(2)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert len(contexts) == 2
    assert contexts[0] == contexts[1] != ""


def test_a_mended_slip_is_hidden_with_the_message_whose_words_it_takes(embedded):
    embedded.add("I'm allergic to cashews.", "ana", at="2025-01-01T10:00", metadata={"app": "clinic"})
    embedded.add("Sorry, I meant almonds, not cashews.", "ana", at="2025-01-01T10:01", metadata={"app": "chat"})

    assert "allergic to almonds" in embedded.context("What can I eat?", "ana")
    assert "allergic" not in embedded.context("What can I eat?", "ana", where={"app": "chat"})
    embedded.forget("ana", where={"app": "clinic"})
    assert "allergic" not in embedded.context("What can I eat?", "ana")
    assert embedded.check() == []
