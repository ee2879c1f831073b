import random
from dataclasses import dataclass, replace
from datetime import UTC, datetime

import numpy as np
import pytest

from hgmem import schema
from hgmem.errors import StoreError
from hgmem.filters import Where
from hgmem.graph import Head
from hgmem.models import embedders
from hgmem.recall import Index, Request, encode
from hgmem.recall.index import intake
from hgmem.recall.index.encoding import POSTING
from hgmem.recall.index.log import Log
from hgmem.recall.index.postings import Postings
from hgmem.records import Analysis, Claim, Message

QUERIES = [
    "Where do I live?",
    "sourdough",
    "What should I cook?",
    "What happened in March?",
    "Who is my sister?",
    "the",
]
MODEL = embedders.load()


@dataclass
class Graph:
    """A view of some nodes, each with the revision that put it."""

    head: Head
    puts: list
    scans: int = 0

    def scan(self, label, since=0):
        self.scans += 1
        latest = {node.id: (revision, node) for revision, node in self.puts if revision <= self.head.revision}
        return (node for revision, node in latest.values() if revision > since and node.label == label)


@pytest.fixture(scope="module")
def nodes(tessa):
    return tessa._read("tessa", lambda view: [node for label in schema.LABELS for node in list(view.scan(label))])


def loaded(nodes):
    index = Index("tessa", MODEL)
    index.sync(Graph(Head(1, "e"), [(1, node) for node in nodes]))
    return index


def answers(index):
    return [index.search(Request(query, datetime(2025, 7, 1, tzinfo=UTC))) for query in QUERIES]


@pytest.mark.parametrize("seed", range(3))
def test_results_depend_on_neither_order_nor_increments(nodes, seed):
    chance = random.Random(seed)
    puts = [(chance.randint(1, 4), node._replace(links=node.links[::2])) for node in chance.sample(nodes, 100)]
    early = {node.id for _, node in puts}
    puts += [
        (chance.randint(5 if node.id in early else 1, 8), node._replace(links=node.links[::-1]))
        for node in chance.sample(nodes, len(nodes))
    ]
    index = Index("tessa", MODEL)
    for revision in range(1, 9):
        index.sync(Graph(Head(revision, "e"), puts))
        index.search(Request("my sister's dog", datetime.now(UTC)))  # with links to nodes that have not come yet
    assert answers(index) == answers(loaded(nodes))


def test_both_stores_give_the_same_hits(tessa, memory):
    tessa.copy(memory, "tessa")
    for query in QUERIES:
        assert memory.search(query, "tessa", now="2025-07-01") == tessa.search(query, "tessa", now="2025-07-01")


def test_identical_messages_keep_one_order(embedded):
    embedded.add([{"content": "Ping.", "conversation": str(i)} for i in range(200)], "tessa", at="2024-01-01")
    nodes = embedded._read("tessa", lambda view: list(view.scan("Message")))
    assert answers(loaded(nodes)) == answers(loaded(nodes[::-1]))


@pytest.mark.parametrize("labels", [("Fact", "Entity"), ("Message",)])
def test_deleted_nodes_go(nodes, labels):
    gone = {node.id for node in nodes[::3] if node.label in labels}
    kept = [node for node in nodes if node.id not in gone]
    index = loaded(nodes)
    index.sync(Graph(Head(2, "e", deleted=tuple((2, id_) for id_ in gone)), [(1, node) for node in kept]))
    assert answers(index) == answers(loaded(kept))


def test_an_unchanged_head_reads_nothing_and_a_new_epoch_starts_afresh(nodes):
    index, same = loaded(nodes), Graph(Head(1, "e"), [])
    size = index.nbytes
    index.sync(same)
    assert (same.scans, index.nbytes) == (0, size)
    index.sync(Graph(Head(1, "other"), []))
    assert answers(index) == [[]] * len(QUERIES)
    assert index.nbytes < size / 10


@pytest.mark.parametrize("damage", [lambda blob: b"", lambda blob: b"\x63" + blob[1:], lambda blob: blob[:70]])
def test_a_blob_that_cannot_be_read_names_the_remedy(nodes, damage):
    with pytest.raises(StoreError, match="hgmem rebuild"):
        loaded([node._replace(index=damage(node.index)) for node in nodes if node.label == "Message"])


def test_encoding_keeps_nothing_of_the_previous_message():
    message, borrowed = Message("Yes, I do."), Claim("preference", "likes jazz", kind="taste", from_previous=True)
    bare = encode(message, Analysis(), MODEL)
    assert encode(message, Analysis(claims=(borrowed,)), MODEL) == bare
    assert encode(message, Analysis(claims=(replace(borrowed, from_previous=False),)), MODEL) != bare
    assert np.linalg.norm(np.frombuffer(bare[0], "<f2")) == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize("text", ["", " ", "\ud800", "a" * 200_000, "Go on. " * 20_000, "x\n" * 2900], ids=len)
@pytest.mark.parametrize("role", ["user", "assistant"])
def test_the_model_reads_a_bounded_amount_of_any_message(text, role):
    class Counting:
        name, read = "counting", 0

        def embed(self, texts, *, query=False):
            self.read += sum(len(one) + 20 for one in texts)
            return np.ones((len(texts), 4), np.float32)

    model = Counting()
    encode(Message(text, role=role), Analysis(), model)
    assert 0 < model.read < 9000


@pytest.mark.parametrize(
    "where",
    [
        {"app": "b"},
        {"tags": ["x", "nobody's"], "size": {"gte": 2, "lt": 7.5}},
        {"size": True},
        {"agent": "bot", "conversation": ["c1", "c2", "nobody's"]},
        {"conversation": {"gt": "c0"}},
        {"conversation": {"in": ["c0", "c1"], "gt": "c0"}},
        {"conversation": []},
    ],
)
def test_a_filter_s_mask_is_right_as_messages_come_change_and_go(nodes, where):
    where, log, held = Where.parse(where), Log(), {}
    messages = [node for node in nodes if node.label == "Message"][:9]
    for number in range(18):
        node = messages[number % 9]
        own = {"meta_app": "ab"[number % 2], "meta_tags": ["x", "y"][number % 3 :], "meta_size": number % 8 or True}
        own |= {"conversation": f"c{number % 4}"} | ({"agent": "bot"} if number % 5 else {})
        held[node.id] = {**node.props, **own}
        intake.put(log, [node._replace(props=held[node.id])])
        if number % 4 == 3:
            gone = next(iter(held))
            del held[gone]
            intake.delete(log, [gone])
        passing = {log.ids[row] for row in np.flatnonzero(log.passing(where, datetime.now(UTC)))}
        assert passing == {id_ for id_, props in held.items() if where.matches(props)}


def test_postings_survive_merging():
    chance, postings, expected = np.random.default_rng(0), Postings(), {}
    for batch in range(4):
        rows, terms = np.arange(20_000) + 20_000 * batch, chance.choice([0, 5, 2**28 - 1], 20_000)
        postings.extend(rows, np.array([(term << 4 | 1, 1) for term in terms.tolist()], POSTING))
        (postings.settle if batch == 1 else postings.sort)()
        expected |= dict(zip(rows.tolist(), terms.tolist(), strict=True))
    for term in (0, 5, 6, 2**28 - 1):
        holders = [row for row in expected if expected[row] == term]
        assert sorted(postings.find(term)[0].tolist()) == holders
        assert postings.count(np.array([term])) == len(holders)
