import itertools

import pytest
from helpers import Remembering, nodes, quick_models, sample

import hgmem
from hgmem import Memory
from hgmem.consolidate.draft import advance
from hgmem.graph import Change


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    with Memory(tmp_path_factory.mktemp("source") / "m.hgmem", **quick_models()) as memory:
        memory.add(sample(40), "ana")
        memory.add("Line one\u2028two\x00three", "bo")
        memory.add("Gone.", "cy", at="2025-01-01")
        memory.forget("cy", everything=True)
        memory.forget("ana", message=sample()[3]["id"], conversation=sample()[3]["conversation"])
        memory.feedback("job", "ana", useful=[memory.search("job", "ana")[0].id])
        memory.pin(memory.profile("ana").facts[0].id, "ana")
        yield memory


def test_copy_there_and_back_runs_no_model(source, database, tmp_path):
    models = Remembering()
    with Memory(**database, embedder=models, extractor=models) as there, Memory(tmp_path / "back.hgmem") as back:
        assert source.copy(there) == {"ana": 39, "bo": 1}
        assert there.copy(back, "ana") == {"ana": 39}
        assert (nodes(back, "ana"), back.users(), models.calls) == (nodes(source, "ana"), ["ana"], 0)
        assert there.add("Gone.", "cy", at="2025-01-01").added == 0


def test_a_large_user_reaches_neo4j_in_stages_and_is_hidden_until_whole(source, empty_neo4j, monkeypatch):
    from hgmem.stores.neo4j import store

    monkeypatch.setattr(store, "LOAD_IN_STAGES", 50)
    monkeypatch.setattr(store, "LOAD_BATCH", 30)
    apply, stages = store.Commit.apply, itertools.count()

    def failing(commit):
        if next(stages) == 6:
            raise KeyboardInterrupt
        apply(commit)

    monkeypatch.setattr(store.Commit, "apply", failing)
    with Memory(**empty_neo4j) as memory:
        with pytest.raises(KeyboardInterrupt):
            source.copy(memory, "ana")
        assert (memory.users(), memory.search("job", "ana")) == ([], [])
        source.copy(memory, "ana")
        assert nodes(memory, "ana") == nodes(source, "ana")
        count = "MATCH ({user_id: 'ana'})-[r]->() RETURN count(r) AS n"
        assert memory.cypher(count)["n"][0] == source.cypher(count)["n"][0]


def test_a_different_memory_is_overwritten_only_if_asked(source, embedded):
    source.copy(embedded)
    source.copy(embedded)
    embedded.add("Only here.", "bo")
    with pytest.raises(hgmem.InputError, match="--replace"):
        source.copy(embedded)
    assert embedded.stats("bo")["Message"] == 2
    source.copy(embedded, replace=True)
    assert nodes(embedded, "bo") == nodes(source, "bo")


def test_export_and_import_round_trip(source, memory, tmp_path):
    source.export(tmp_path / "first.jsonl")
    memory.import_(tmp_path / "first.jsonl")
    memory.export(tmp_path / "second.jsonl")
    assert (tmp_path / "first.jsonl").read_bytes() == (tmp_path / "second.jsonl").read_bytes()
    assert nodes(memory, "ana") == nodes(source, "ana")


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda text: text[: len(text) // 2], "cut off"),
        (lambda text: text[: text.rindex("{")], "cut off"),
        (lambda text: text.replace('"user_id":"bo"', '"user_id":"eve"'), "another user"),
        (lambda text: text.replace('"format_version":2', '"format_version":99'), "newer"),
        (lambda text: '{"content": "A chat log."}\n', "hgmem ingest"),
    ],
)
def test_a_damaged_export_imports_nothing(source, embedded, tmp_path, damage, cause):
    path = tmp_path / "export.jsonl"
    source.export(path)
    path.write_text(damage(path.read_text(encoding="utf-8")), encoding="utf-8")
    with pytest.raises(hgmem.InputError, match=cause):
        embedded.import_(path)
    assert embedded.users() == []


def test_an_export_never_overwrites_a_store(embedded, tmp_path):
    embedded.add("Keep me.", "ana")
    Memory(tmp_path / "closed.hgmem").close()
    with pytest.raises(hgmem.InputError, match="database"):
        embedded.export(tmp_path / "closed.hgmem")


def test_check_finds_damage_and_rebuild_mends_it(source, embedded):
    source.copy(embedded, "ana")
    fact = next(node for node in nodes(embedded, "ana").values() if node.label == "Fact")
    wrong = fact._replace(props={**fact.props, "value": "nonsense"})
    embedded._engine.store.write("ana", lambda view: Change(advance(view.head, view.head.model), [wrong]))
    assert embedded.check() == [f"ana: Fact {fact.id} is not what the messages imply"]
    subject = fact.others("SUBJECT")
    embedded._engine.store.write("ana", lambda view: Change(advance(view.head, view.head.model), [], subject))
    assert any("missing node" in fault for fault in embedded.check())
    embedded.rebuild()
    assert embedded.check() == []
