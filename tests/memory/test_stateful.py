"""Any mix of operations leaves each user's graph sound, complete, and theirs alone."""

import itertools
import json
import os
import tempfile
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from helpers import nodes, quick_models
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule, run_state_machine_as_test

from hgmem import Memory
from hgmem.consolidate import segmentation

HOMES = {f"I live in {city}.": city for city in ("Porto", "Oslo", "Lima")}
TEXTS = [
    *HOMES,
    "I love coffee.",
    "I hate coffee.",
    "My favourite drink is coffee.",
    "My sister loves golf.",
    "My sister Odile is a nurse.",
    "My colleague Odile plays chess.",
    "I met Mel yesterday.",
    "My friend Melanie loves jazz.",
    "Do you like sushi?",
    "Yes, I love it.",
    'Odile\'s "quoted" AND (\x00 \x1b[31m text',
]
START = datetime(2025, 1, 30, tzinfo=UTC)
users = st.sampled_from(["ana", "bo"])
minutes = st.one_of(st.integers(0, 30), st.integers(0, 6000))
messages = st.tuples(st.sampled_from(TEXTS), st.sampled_from("ab"), minutes, st.sampled_from([None, None, "Melanie"]))


class Machine(RuleBasedStateMachine):
    def __init__(self, database):
        super().__init__()
        self.database = database
        self.memory = Memory(**database, **quick_models())
        for user_id in self.memory._engine.store.users():
            self.memory._engine.store.drop(user_id)
        self.kept = {"ana": {}, "bo": {}}
        self.forgotten = {"ana": [], "bo": []}
        self.numbers = itertools.count()

    def teardown(self):
        self.memory.close()

    def values(self, user, batch):
        values = []
        for text, conversation, minute, name in batch:
            number = next(self.numbers)
            at = START + timedelta(minutes=minute, microseconds=number)
            values.append({"id": f"{user}{number}", "content": text, "conversation": conversation, "at": at})
            values[-1] |= {"metadata": {"odd": number % 2}} | ({"name": name} if name else {})
        self.kept[user] |= {value["id"]: value for value in values}
        return values

    @rule(user=users, batch=st.lists(messages, min_size=1, max_size=14))
    def add(self, user, batch):
        assert self.memory.add(self.values(user, batch), user).added == len(batch)

    @precondition(lambda _: hasattr(os, "fork"))
    @rule(user=users, message=messages)
    def add_in_a_fork_while_the_parent_closes(self, user, message):
        values, (closed, tell) = self.values(user, [message]), os.pipe()
        if not (pid := os.fork()):
            try:
                os.read(closed, 1)
                os._exit(self.memory.add(values, user).added)
            finally:
                os._exit(2)
        self.memory.close()
        os.write(tell, b".")
        assert os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]) == 1
        os.close(closed), os.close(tell)
        self.reopen()

    @rule(user=users, message=messages)
    def add_what_has_expired_and_scrub(self, user, message):
        [value] = self.values(user, [message])
        self.memory.add(value, user, expires_at=START)
        assert self.memory.scrub() == {user: 1}
        self.forgotten[user].append(self.kept[user].pop(value["id"]))

    @rule(user=users, pick=st.integers(0, 99), text=st.sampled_from(TEXTS))
    def edit(self, user, pick, text):
        if values := list(self.kept[user].values()):
            value = values[pick % len(values)]
            value |= {"content": text, "metadata": {"odd": 1 - value["metadata"]["odd"]}}
            assert self.memory.add(value, user, replace=True).added == 1

    @rule(user=users, key=st.sampled_from(["lint", None]))
    def remember_and_forget_a_note(self, user, key):
        id_ = self.memory.remember("Lint with ruff.", user, key=key, pinned=key is None)
        assert self.memory.get(id_, user).text == "Lint with ruff."
        assert len(self.memory.forget(user, message=id_, scrub=False).messages) == 1
        assert self.memory.get(id_, user) is None

    @rule(user=users)
    def ingest_an_export_that_words_the_forgotten_differently(self, user):
        reworded = [value | {"content": value["content"] + " (edited)"} for value in self.forgotten[user]]
        if values := [*self.kept[user].values(), *reworded]:
            with tempfile.TemporaryDirectory() as folder:
                path = Path(folder, "export.jsonl")
                path.write_text("\n".join(json.dumps(value, default=datetime.isoformat) for value in values))
                assert self.memory.ingest(path, user).added == 0

    @rule(user=users)
    def add_everything_again(self, user):
        assert self.memory.add([*self.kept[user].values(), *self.forgotten[user]], user).added == 0

    def forget(self, user, goes, **what):
        expected = {id_ for id_, value in self.kept[user].items() if goes(value)}
        assert {message.id for message in self.memory.forget(user, **what).messages} == expected
        self.forgotten[user] += [self.kept[user].pop(id_) for id_ in sorted(expected)]

    @rule(user=users, pick=st.integers(0, 99))
    def forget_message(self, user, pick):
        if ids := list(self.kept[user]):
            id_ = ids[pick % len(ids)]
            self.forget(user, lambda value: value["id"] == id_, message=id_)

    @rule(
        user=users,
        what=st.sampled_from(["conversation", "entity", "before", "where", "everything"]),
        scrub=st.booleans(),
    )
    def forget_many(self, user, what, scrub):
        value, goes = {
            "conversation": ("a", lambda value: value["conversation"] == "a"),
            "entity": ("Oslo", lambda value: "Oslo" in value["content"]),
            "before": (START + timedelta(minutes=15), lambda value: value["at"] < START + timedelta(minutes=15)),
            "where": ({"odd": 1}, lambda value: value["metadata"]["odd"]),
            "everything": (True, lambda _: True),
        }[what]
        self.forget(user, goes, scrub=scrub, **{what: value})

    @rule(user=users)
    def deriving_again_changes_only_positions(self, user):
        def layers():
            found = nodes(self.memory, user).values()
            return {node.id: node._replace(props={**node.props, "position": 0}) for node in found}

        if self.kept[user]:
            before = layers()
            self.memory.rebuild(user, stage="derive")
            assert layers() == before

    @rule(user=users)
    def rebuild(self, user):
        if self.kept[user]:
            self.memory.rebuild(user)

    @rule()
    def reopen(self):
        self.memory.close()
        self.memory = Memory(**self.database, **quick_models())

    @invariant()
    def matches_the_model(self):
        assert self.memory.check() == []
        for user, kept in self.kept.items():
            graph = self.memory.graph(user).nodes.values()
            assert {node["source_id"] for node in graph if node["label"] == "Message"} == kept.keys()
            assert len(self.memory.get_all(user, ["message"], limit=1000)) == len(kept)
            homes = sorted(
                (value["at"], HOMES[value["content"]])
                for value in kept.values()
                if value["content"] in HOMES and "name" not in value
            )
            if homes:
                profile = self.memory.profile(user)
                assert [fact.value for fact in profile.facts if fact.predicate == "lives_in"] == [homes[-1][1]]
                assert {source for fact in profile.facts for source in fact.sources} <= kept.keys()

    @invariant()
    def shows_nobody_else(self):
        for user, kept in self.kept.items():
            hits = self.memory.search("Where does Odile live?", user, top_k=50)
            assert {source for hit in hits for source in hit.sources} <= kept.keys()
            hits = self.memory.search("coffee", user, top_k=500, layers=["message"])
            assert len({hit.id for hit in hits}) == len(hits) <= len(kept)
            assert set(self.memory.cypher("MATCH (n) RETURN n.user_id AS id", user_id=user)["id"]) <= {user}


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.filterwarnings("ignore::hypothesis.errors.HypothesisWarning")
def test_operations_in_any_order(database, monkeypatch):
    monkeypatch.setattr(segmentation, "MAX_LENGTH", 8)
    quick = settings(
        max_examples=10 if database["auth"] is None else 2,
        stateful_step_count=15,
        derandomize=True,
        deadline=None,
        database=None,
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(lambda: Machine(database), settings=quick)
