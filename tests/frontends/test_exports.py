import importlib.util
import json
import subprocess
import sys
from collections import Counter
from pathlib import Path

import networkx as nx
import pytest

from hgmem import InputError, Memory

DOCS = Path(__file__).parents[2] / "docs"
GUESSES = "MATCH (n) WHERE n.confidence > 0 WITH n.text AS text, max(n.confidence) AS c WHERE c < 0.5 RETURN text"


@pytest.fixture
def exported(tmp_path):
    def exported(memory, user, format):
        memory.export(tmp_path / "out.jsonl", user, format=format)
        return [json.loads(line) for line in (tmp_path / "out.jsonl").read_text("utf-8").splitlines()]

    return exported


def answers(rows):
    return {row["messages"][0]["content"]: row["messages"][1]["content"] for row in rows}


def test_graphml_holds_the_whole_graph(tessa, tmp_path):
    tessa.export(tmp_path / "graph.graphml", "tessa")
    loaded, graph = nx.read_graphml(tmp_path / "graph.graphml"), tessa.graph("tessa")

    assert dict(loaded.nodes(data="layer")) == dict(graph.nodes(data="label"))
    assert Counter(loaded.edges(data="type")) == Counter(graph.edges(data="type"))
    priya = next(data for _, data in loaded.nodes(data=True) if data.get("name") == "Priya")
    assert priya["label"] == "Priya"
    assert isinstance(priya["mentions"], int)


def test_graphml_is_valid_whatever_the_text_holds(memory, tmp_path):
    memory.add("<a b='c'> & ]]> \x1b \uffff\r\n😀", "<ana>")
    memory.add("A secret.", "other")
    memory.export(tmp_path / "graph.graphml", "<ana>")

    nodes = [data for _, data in nx.read_graphml(tmp_path / "graph.graphml").nodes(data=True)]
    assert [data["text"] for data in nodes if data["layer"] == "Message"] == ["<a b='c'> & ]]> \ufffd \ufffd\r\n😀"]


def test_training_data_holds_only_what_is_true_now(memory, exported):
    said = ["I live in Porto.", "I love coffee.", "I love opera.", "I work at Initech.", "I am allergic to peanuts."]
    memory.add(said, "ana", at="2024-01-05")
    memory.add(["I live in Oslo.", "I hate coffee.", "I bought a bike yesterday."], "ana", at="2025-03-02")
    memory.add("I live in Lima.", "other")
    memory.add("I love quince.", "ana", expires_at="2999-01-01")
    profile = memory.profile("ana")
    memory.retract(next(one.id for one in profile.preferences if one.target == "opera"), "ana")
    memory.correct(next(one.id for one in profile.facts if one.value == "Initech"), "ana", value="Globex")

    chat, pairs = exported(memory, "ana", "chat"), exported(memory, "ana", "pairs")

    for wrong in ("Porto", "love coffee", "loves coffee", "opera", "Initech", "Lima", "quince"):
        assert wrong not in json.dumps([chat, pairs])
    assert "Oslo" in answers(chat)["Where does the user live?"]
    assert "Globex" in answers(chat)["Where does the user work?"]
    assert "bike (2025-03-01)" in answers(chat)["What did the user do in March 2025?"]
    assert {"query": "Where do I live?", "evidence": "I live in Oslo."} in pairs
    assert {"query": "How do I feel about coffee?", "evidence": "I hate coffee."} in pairs


def test_each_question_is_asked_once_and_guesses_are_left_out(tessa, exported):
    rows = exported(tessa, "tessa", "chat")
    weak = tessa.cypher(GUESSES, user_id="tessa").text

    assert all([turn["role"] for turn in row["messages"]] == ["user", "assistant"] for row in rows)
    assert len(answers(rows)) == len(rows) > 40
    assert len(weak)
    assert not any(f". {text}." in f". {answer}" for text in weak for answer in answers(rows).values())


def test_nothing_to_train_on_is_an_error_and_writes_no_file(embedded, tmp_path):
    embedded.add("Hello.", "ana")
    with pytest.raises(InputError, match="nothing to train on"):
        embedded.export(tmp_path / "out.jsonl", "ana", format="pairs")
    assert not (tmp_path / "out.jsonl").exists()


CHECK_TRAINING = """
from hgmem import Memory

def loss_of(name):
    model = SentenceTransformer(name, device="cpu").eval()
    columns = [model.preprocess([pair[key] for pair in pairs]) for key in ("query", "evidence")]
    with torch.no_grad():
        return float(MultipleNegativesRankingLoss(model)(columns, None))

assert loss_of("my-embedder") < loss_of(BASE)
with Memory("tuned.hgmem", embedder="./my-embedder") as tuned:
    tuned.rebuild()
    print(tuned.search("What music do I like?", "ana")[0].text)
"""


def test_the_pairs_drive_the_training_loop_in_the_docs(tessa, tmp_path, lacking):
    if importlib.util.find_spec("sentence_transformers") is None:
        lacking("sentence-transformers is not installed.")
    tessa.export(tmp_path / "pairs.jsonl", "tessa", format="pairs")
    with Memory(tmp_path / "tuned.hgmem") as memory:
        memory.add("I love jazz.", "ana")
    loop = (DOCS / "training.md").read_text("utf-8").split("```python\n")[1].partition("```")[0]
    script = f"import random, torch; random.seed(0); torch.manual_seed(0)\n{loop}{CHECK_TRAINING}"

    # In a process of its own: beside KGLite, glibc may have no thread-local room left for these libraries.
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True, check=False)

    assert done.returncode == 0, done.stderr
    assert "jazz" in done.stdout
