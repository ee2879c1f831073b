import gzip
import json
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

from hgmem.cli.evaluate import evaluate
from hgmem.errors import InputError
from hgmem.evaluation import sets
from hgmem.evaluation.learning import Lifelong
from hgmem.evaluation.trial import ndcg, recall
from hgmem.recall import Request, ranker

EVERYDAY = Path(__file__).with_name("everyday.json")
THINGS = ["kayak", "violin", "telescope", "beehive", "loom", "drone"]


def locomo(names):
    chat, questions = {}, [{"question": "What did nobody say?", "evidence": ["D1:1"], "category": 5}]
    for day, thing in enumerate(THINGS, 1):
        chat[f"session_{day}_date_time"] = f"1:56 pm on {day} May, 2023"
        chat[f"session_{day}"] = [
            {"speaker": names[0], "dia_id": f"D{day}:1", "text": f"I bought a {thing}.", "blip_caption": "a box"},
            {"speaker": names[1], "dia_id": f"D{day}:2", "text": "That must have cost a lot."},
        ]
        questions.append(
            {"question": f"When did {names[0]} get a {thing}?", "evidence": [f"D{day}:1; D99:1"], "category": 2}
        )
    return {"sample_id": names[0], "conversation": chat, "qa": questions}


@pytest.fixture
def published(tmp_path):
    path = tmp_path / "pairs.json"
    path.write_text(json.dumps([locomo(("Ada", "Ben")), locomo(("Cy", "Dot"))], indent=1))
    return path


def run(*arguments):
    result = CliRunner().invoke(evaluate, [*map(str, arguments), "--workers", "1"], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout) if "--json" in arguments else result.stdout


def test_measures():
    question = sets.Question("?", frozenset("ab"))
    assert recall(["x", "a"], question) == 0.5
    assert ndcg([["a"], ["b"]], question, 10) == 1
    assert ndcg([["x"], ["a"], ["a"]], question, 10) == pytest.approx((1 / np.log2(3)) / (1 + 1 / np.log2(3)))


def test_lifelong_measures():
    result = Lifelong.of(np.array([[0.8, 0, 0], [0.9, 0.7, 0], [0.6, 0.5, 0.4]]), np.array([0.8, 0.9, 0.8]))
    assert result.performance == pytest.approx([0.8, 0.8, 0.5])
    assert result.forgetting == pytest.approx([0, -0.1, 0.25])
    assert (result.average, result.backward, result.forward) == pytest.approx((0.7, -0.2, -0.3))


def test_locomo_is_read_as_published(published):
    history = sets.load(published)[0]
    assert history.messages[0]["content"] == "I bought a kayak. [image: a box]"
    assert [(one.kind, *one.evidence) for one in history.questions] == [
        ("temporal", f"D{day}:1") for day in range(1, 7)
    ]


def test_longmemeval_is_read_without_giving_the_answer_away(tmp_path):
    item = {
        "question_id": "q",
        "question_type": "single-session-user",
        "question": "What do I play?",
        "question_date": "2023/05/30 (Tue) 23:40",
        "haystack_session_ids": ["answer_1"],
        "haystack_dates": ["2023/05/20 (Sat) 02:21"],
        "haystack_sessions": [[{"role": "user", "content": "I play the oboe.", "has_answer": True}]],
    }
    path = tmp_path / "long.json.gz"
    path.write_bytes(gzip.compress(json.dumps([item, item | {"question_id": "q_abs"}]).encode()))
    [history] = sets.load(path)
    assert history.questions[0].evidence == {history.messages[0]["id"]}
    assert "answer" not in str(history.messages)


@pytest.mark.parametrize(
    "text", ["", "not json", "[1]", '{"text": "no evidence"}', '{"qa": []}', '{"text": 1, "evidence": []}']
)
def test_a_bad_file_is_named(tmp_path, text):
    (tmp_path / "bad.jsonl").write_text(text)
    with pytest.raises(InputError, match=r"bad\.jsonl"):
        sets.load(tmp_path / "bad.jsonl")


def test_the_table_and_plot_have_every_system(published, tmp_path):
    output = run(published, "-k", 1, "--plot", tmp_path / "plot.svg")
    for word in ("hgmem", "BM25", "embeddings", "fusion", "recall@1", "all@1", "nDCG@1", "median ms", "temporal"):
        assert word in output
    assert all(word in output for word in ("default mix", "context", "first hit"))
    assert "fusion" in (tmp_path / "plot.svg").read_text()


def test_own_questions_are_asked_of_the_store_and_beat_the_baselines(sample_store, tmp_path):
    path = tmp_path / "mine.jsonl"
    path.write_text("\n".join(map(json.dumps, json.loads(EVERYDAY.read_text())["questions"])))
    scores = run(path, "--db", sample_store, "--json")["mine"]
    recalls = {score["system"]: score["recall"] for score in scores if score["kind"] == "all"}
    baseline = max(recalls[system] for system in ("BM25", "embeddings", "fusion"))
    assert min(recalls[system] for system in ("hgmem", "default mix", "context")) > max(0.9, baseline)
    firsts = {score["system"]: score["first"] for score in scores if score["kind"] == "all"}
    assert firsts["default mix"] > firsts["fusion"]


def test_those_questions_are_not_among_the_rankers_own():
    assert "everyday" not in json.loads(ranker.WEIGHTS.read_text())["fitted_on"]
    taught = "".join(path.read_text() for path in (EVERYDAY.parents[2] / "training/ranker").rglob("*.[tj][xs]*"))
    said = [one["content"] for one in sets.load(EVERYDAY)[0].messages if len(one["content"]) > 40]
    assert said
    assert [text for text in said if text in taught] == []


def test_a_file_of_labelled_memories_scores_extraction(tmp_path, published):
    wanted = [{"keys": ["Porto"], "layer": "fact"}, {"keys": ["trombone"]}]
    path = tmp_path / "labelled.jsonl"
    path.write_text(json.dumps({"messages": [{"content": "I live in Porto.", "memories": wanted}]}))
    assert run(path, "--json") == {"labelled": {"memories": 2, "coverage": 0.5, "precision": 1, "right_layer": 1}}
    assert "0.500" in run(path)
    assert "go alone" in CliRunner().invoke(evaluate, [str(path), str(published)]).output


def test_a_history_may_be_an_export():
    [history] = sets.load(EVERYDAY)
    assert {id_ for one in history.questions for id_ in one.evidence} <= {one["id"] for one in history.messages}


def test_lifelong_runs(published, tmp_path):
    lifelong = run(published, "--lifelong", "--json", "--plot", tmp_path / "plot.png")["pairs"]
    assert lifelong["hgmem"]["performance"] == lifelong["BM25"]["performance"] == [1] * 5
    assert (tmp_path / "plot.png").stat().st_size > 5000


def test_feedback_on_some_questions_helps_with_their_rewordings(tmp_path):
    """The wanted message is never the obvious one, so only feedback can put it first."""
    said = [f"I bought a {thing} today." for thing in THINGS] + [f"The {thing} was a waste." for thing in THINGS]
    messages = [{"id": text, "content": text, "conversation": text} for text in said]
    forms = ("When did I buy a {}?", "When did I buy the {}?", "When did I buy my {}?", "When was the {} bought?")
    questions = [
        {"text": form.format(one), "evidence": [f"The {one} was a waste."]} for one in THINGS for form in forms
    ]
    (tmp_path / "odd.json").write_text(json.dumps({"messages": messages, "questions": questions}))
    recalls = run(tmp_path / "odd.json", "--feedback", "-k", 1, "--json")["odd"]
    assert recalls["right"] > recalls["none"] + 0.3
    assert recalls["a fifth wrong"] > recalls["none"]


def test_fitting_writes_weights_for_the_signals_that_ship(published, tmp_path):
    scores = run(published, "--fit", tmp_path / "weights.json", "-k", 1, "--json")["pairs"]
    fitted = ranker.parse((tmp_path / "weights.json").read_text())
    assert scores[0]["recall"] == 1
    for kind, shipped in ranker.shipped().items():
        assert (fitted[kind].final.names, list(fitted[kind].final.gates)) == (
            shipped.final.names,
            list(shipped.final.gates),
        )
        assert list(fitted[kind].relevance) == list(shipped.relevance)


def test_an_unknown_group_lists_the_known_ones():
    with pytest.raises(InputError, match="neighbours"):
        Request("?", None, without=frozenset(["neighbors"]))
