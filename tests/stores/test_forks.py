"""Servers fork. A child's writes last whatever its parent does, and the two share no socket, pipe or lock."""

import multiprocessing
import os
import threading
from contextlib import closing

import pytest
from helpers import column, quick_models
from stores.sample import commit, everything, sample

from hgmem import Memory, StoreError, forks
from hgmem.stores import open_store

pytestmark = [
    pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork"),
    pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning"),
]
TEXTS = "MATCH (m:Message) RETURN m.text"


def forked(work, *arguments):
    process = multiprocessing.get_context("fork").Process(target=work, args=arguments)
    process.start()
    return process


def succeeds(process):
    process.join(120)
    process.kill()
    return process.exitcode == 0


@pytest.mark.parametrize("reopen", [False, True])
def test_a_childs_writes_outlast_the_parents_closing(database, reopen):
    def child():
        own = open_store(**database) if reopen else store
        commit(own, "bo", sample("bo"))
        turn.wait(120)
        turn.wait(120)
        commit(own, "cy", sample("cy"))  # and it leaves without closing

    store, turn = open_store(**database), multiprocessing.get_context("fork").Barrier(2)
    commit(store, "ana")
    process = forked(child)
    turn.wait(120)
    store.close()
    turn.wait(120)
    assert succeeds(process)
    with closing(open_store(**database)) as store:
        assert store.users() == ["ana", "bo", "cy"]
        assert len(everything(store, "cy")) == len(sample("cy"))


def test_children_and_their_parent_use_one_memory_at_once(database):
    def use(user):
        texts = [f"I own {number} kites." for number in range(2, 5)]
        for count, text in enumerate(texts, 1):
            memory.add(text, user)
            assert memory.search(text, user, layers=["message"])[0].text == text
            assert column(memory, TEXTS, user) == texts[:count]
        assert column(memory, TEXTS, "first")

    with Memory(**database, **quick_models()) as memory:
        use("first")
        children = [forked(use, user) for user in ("ana", "bo")]
        use("cy")
        assert all([succeeds(child) for child in children])  # noqa: C419
        assert (memory.users(), memory.check()) == (["ana", "bo", "cy", "first"], [])


def test_a_fork_waits_for_another_threads_transaction(file_store):
    def slowly(view):
        begun.set()
        threading.Event().wait(0.2)

    begun = threading.Event()
    thread = threading.Thread(target=file_store.write, args=("ana", slowly))
    thread.start()
    begun.wait()
    assert succeeds(forked(commit, file_store, "bo"))
    thread.join()
    assert file_store.users() == ["bo"]


def test_a_child_forked_inside_a_transaction_is_refused(file_store):
    def child():
        with pytest.raises(StoreError, match="forked in the middle"):
            commit(file_store, "bo")

    assert file_store.read("ana", lambda _: succeeds(forked(child)))


def test_a_held_lock_is_free_in_the_child():
    lock = forks.Lock()
    with lock:
        assert succeeds(forked(lock.__enter__))
