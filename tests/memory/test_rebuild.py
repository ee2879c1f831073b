"""Extraction is versioned, and changing it loses nothing."""

import json

import numpy as np
import pytest
from helpers import column, nodes

import hgmem
from hgmem import Memory
from hgmem.consolidate import rebuilding
from hgmem.pipeline import reanalysis
from hgmem.records import Analysis, Claim

LOG = [{"id": str(n), "content": f"Order {n} has shipped.", "at": f"2025-01-{n:02}"} for n in range(1, 8)]
FACTS = "MATCH (f:Fact) RETURN f.value"


def finding(value, maker=""):
    return Analysis(
        claims=(Claim("fact", f"has {value}", predicate="order", value=value, slot=value),), extractor=maker
    )


class Model:
    """An extractor and an embedder that count their work, and can fail partway."""

    def __init__(self, name, dimension=8, fails_after=None):
        self.name, self.dimension, self.fails_after = name, dimension, fails_after
        self.read, self.embedded = [], 0

    def extract(self, turns):
        if len(self.read) == self.fails_after:
            raise KeyboardInterrupt
        self.read += [message.id for message, _ in turns]
        return [finding(f"{self.name}{message.id}") for message, _ in turns]

    def embed(self, texts, *, query=False):
        self.embedded += len(texts)
        return np.array([np.random.default_rng(list(text.encode())).normal(size=self.dimension) for text in texts])


@pytest.fixture
def filled(database, monkeypatch):
    monkeypatch.setattr(rebuilding, "BATCH", 3)
    with Memory(**database, extractor=Model("old"), embedder=Model("small")) as memory:
        memory.add(LOG, "ana")
    return database


@pytest.mark.parametrize("embedder", [("small", 8), ("large", 16)])
def test_a_rebuild_that_is_cut_off_leaves_a_sound_memory_and_goes_on(filled, embedder):
    failing = Model("new", fails_after=3)
    with Memory(**filled, extractor=failing, embedder=Model(*embedder)) as memory, pytest.raises(KeyboardInterrupt):
        memory.rebuild()
    with Memory(**filled, extractor=Model("old"), embedder=Model("small")) as memory:
        assert memory.check() == []
        assert memory.search("Order", "ana")
        memory.forget("ana", message="3")
        assert "new3" not in repr(nodes(memory, "ana"))
        memory.add({"id": "8", "content": "One more."}, "ana")
    extractor = Model("new")
    with Memory(**filled, extractor=extractor, embedder=Model(*embedder)) as memory:
        memory.rebuild()
        assert (extractor.read, memory._extractors("ana"), memory.check()) == (list("45678"), {"new": 7}, [])
        assert column(memory, FACTS) == [f"new{n}" for n in "1245678"]
        assert memory.search("Order", "ana")
        memory.rebuild()
        assert len(extractor.read) == 5 + 7


@pytest.mark.parametrize(
    ("stage", "work"), [("extract", (7, 0)), ("embed", (0, 7)), ("derive", (0, 0)), (None, (7, 7))]
)
def test_a_stage_runs_only_its_own_model(filled, stage, work):
    extractor, embedder, done = Model("old"), Model("small"), []
    with Memory(**filled, extractor=extractor, embedder=embedder) as memory:
        before = nodes(memory, "ana")
        memory.rebuild(stage=stage, progress=done.append)
        assert ((len(extractor.read), embedder.embedded), sum(done)) == (work, 7)
        assert nodes(memory, "ana") == before
        with pytest.raises(hgmem.InputError, match="extract, embed, derive"):
            memory.rebuild(stage="everything")


def test_what_a_custom_extractor_found_is_kept_unless_overwritten(filled):
    with Memory(**filled, embedder=Model("small")) as memory:
        memory.rebuild()
        assert column(memory, FACTS) == [f"old{n}" for n in range(1, 8)]
        memory.rebuild(overwrite=True)
        assert "old" not in memory._extractors("ana")
        assert "old1" not in column(memory, FACTS)


def test_an_llms_analyses_replace_the_local_ones_and_outlast_a_rebuild(filled):
    with Memory(**filled, extractor=Model("new"), embedder=Model("small")) as memory:
        [first, second] = memory.add(LOG[:2], "ana").ids
        memory.forget("ana", message=second)
        found = {id_: finding("clever", "llm:any") for id_ in (first, second)}
        assert reanalysis.replace(memory._engine, "ana", found) == 1
        memory.rebuild()
        assert (memory._extractors("ana"), memory.check()) == ({"llm:any": 1, "new": 5}, [])
        assert column(memory, FACTS)[0] == "clever"


def test_a_user_is_warmed_with_their_own_model_whatever_the_others_have(filled):
    with Memory(**filled, extractor=Model("old"), embedder=Model("small")) as memory:
        memory.add(LOG, "bo")
    with Memory(**filled, extractor=Model("old"), embedder=(large := Model("large", 16))) as memory:
        memory.rebuild("bo")
        before = large.embedded
        memory.warm("bo")
    assert large.embedded > before


def test_check_reads_stored_data_by_what_it_says(filled):
    with Memory(**filled) as memory:
        derived = [node for node in nodes(memory, "ana").values() if node.label in ("Fact", "Entity")]
        spaced = [node._replace(data=json.dumps(json.loads(node.data), indent=1).encode()) for node in derived]
        memory._engine.store.write("ana", lambda view: rebuilding.putting(spaced, view))
        assert memory.check() == []


def test_the_stored_ontology_goes_on_recognising_its_names(tmp_path):
    (tmp_path / "shop.toml").write_text("[kinds.order]\npatterns = ['ORD-[0-9]+']\n")
    with Memory(tmp_path / "m.hgmem", ontology=tmp_path / "shop.toml") as memory:
        memory.add("Where is ORD-17?", "ana")
    with Memory(tmp_path / "m.hgmem") as memory:
        memory.rebuild()
        memory.add("And ORD-18?", "ana")
        assert column(memory, "MATCH (e:Entity {kind: 'order'}) RETURN e.name") == ["ORD-17", "ORD-18"]
