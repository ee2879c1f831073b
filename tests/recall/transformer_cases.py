"""The `transformers` extra, with real models. test_transformers.py runs these."""

import numpy as np
import pytest
from word_cases import NEVER_RAISED, SAID, NoClaims

from hgmem import Memory
from hgmem.errors import ModelError
from hgmem.models import embedders

E5 = "intfloat/e5-small-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
NOTES = [
    "The boiler was serviced and the engineer changed a valve.",
    "My violin teacher wants me to practise scales.",
    "We saw puffins on the cliffs.",
    "The accountant needs last year's receipts.",
]


@pytest.fixture(scope="module")
def e5():
    return embedders.load(E5)


def test_query_and_passage_prefixes_are_honoured(e5):
    raw = e5._model()
    for query, prefix in ((True, "query: "), (False, "passage: ")):
        expected = raw.encode([prefix + "sea birds"], normalize_embeddings=True)
        assert np.allclose(e5.embed(["sea birds"], query=query), expected, atol=1e-5)


def test_a_folder_s_own_prompts_are_honoured(e5, tmp_path):
    raw = e5._model()
    before, raw.prompts = raw.prompts, {"query": "ask: ", "document": "doc: "}
    raw.save(str(tmp_path / "mine"))
    raw.prompts = before
    expected = raw.encode(["ask: sea birds"], normalize_embeddings=True)
    assert np.allclose(embedders.load(str(tmp_path / "mine")).embed(["sea birds"], query=True), expected, atol=1e-5)


def test_search_and_scores_hold_for_a_model_whose_cosines_are_all_high(e5, tmp_path):
    with Memory(tmp_path / "e5.hgmem", embedder=e5) as memory:
        memory.add([{"content": text, "conversation": text} for text in NOTES], "ana")
        found = memory.search("Which seabirds did we spot?", "ana", layers=["message"])
        stray = memory.search("Who won the chess olympiad?", "ana", layers=["message"])
    assert found[0].text == NOTES[2]
    assert found[0].score > 2 * stray[0].score


@pytest.mark.parametrize(
    ("user", "query", "word"),
    [
        ("russian", "Какой автомобиль мы приобрели?", "машину"),
        ("russian", "Which city does my sister live in?", "Москве"),
        ("arabic", "ما هو مشروبي اليومي؟", "القهوة"),
        ("arabic", "Where did we go on holiday?", "البحر"),
        ("hebrew", "Do I have a pet?", "כלב"),
        ("chinese", "宠物身体不舒服", "猫"),
    ],
)
def test_the_multilingual_model_finds_by_meaning_within_and_across_languages(user, query, word, tmp_path):
    with Memory(tmp_path / "m.hgmem", embedder=MULTILINGUAL, extractor=NoClaims()) as memory:
        memory.add([{"content": text, "conversation": text} for text in SAID[user]], user)
        assert word in memory.search(query, user, layers=["message"])[0].text
        assert [stray for stray in NEVER_RAISED[user] if memory.search(stray, user, min_score=0.5)] == []


def test_a_cross_encoder_is_blended_in(sample_store):
    with Memory(sample_store, reranker="cross-encoder/ms-marco-MiniLM-L6-v2") as memory:
        hits = memory.search("What breed is my dog?", "tessa", layers=["message"])
    assert "greyhound" in hits[0].text
    assert hits[0].why.signals["reranker"] > hits[-1].why.signals.get("reranker", 0)


def test_a_folder_with_no_model_is_refused(tmp_path):
    with pytest.raises(ModelError, match="Cannot load the model"):
        embedders.load(str(tmp_path)).prepare()
