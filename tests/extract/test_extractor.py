import pickle
import random

import pytest

from hgmem.errors import ModelError
from hgmem.extract import SpacyExtractor
from hgmem.extract.parser import load
from hgmem.models.fetching import spacy_pipeline
from hgmem.records import Analysis, Mention, Message

TEXTS = [
    "Hey Mel! I met Jon Smith in Paris last Friday.",
    "im allergic to nuts,  and i dont like my sister's dog lol",
    "We adopted a puppy. His name is Biscuit and he loves the beach!",
    'I read "The Name of the Rose" two years ago - I used to love mysteries, but not any more.',
]


def test_mentions_have_kinds_names_and_relations(analyse):
    assert analyse("Hey Mel! My sister Odile works at Airbus in Lyon and loves cakes.").mentions == (
        Mention("Mel", "Mel", "person"),
        Mention("My sister Odile", "Odile", "person", "sister"),
        Mention("Airbus", "Airbus", "organisation"),
        Mention("Lyon", "Lyon", "place"),
        Mention("cakes", "cakes"),
    )


def test_offsets_point_into_the_message_as_written(analyse):
    text = "```x = 1```\nok   thanks 🙂 . i dont like olives. im in a hurry"
    [claim] = analyse(text).claims
    assert text[slice(*claim.span)] == "i dont like olives."


@pytest.mark.parametrize("fields", [{"role": "assistant"}, {"forwarded": True}])
def test_words_that_are_not_the_speakers_own_give_nothing(analyse, fields):
    assert analyse("I live in Porto and I love jazz.", **fields) == Analysis()


@pytest.mark.parametrize(
    "text",
    [
        "Vivo en Madrid y me gusta el café.",
        "Ich wohne in Berlin.",
        "我住在北京。",
        "Asun Helsingissä ja pidän kahvista.",
    ],
)
def test_other_languages_give_nothing(analyse, text):
    assert analyse(text) == Analysis()


def test_a_long_message_is_read_to_its_end(analyse):
    text = "I live in Porto. " + "The river runs to the sea. " * 1000 + "I love jazz."
    assert [claim.text for claim in analyse(text).claims] == ["lives in Porto", "loves jazz"]


def test_the_result_does_not_depend_on_the_batch():
    extractor, turns = pickle.loads(pickle.dumps(SpacyExtractor())), [(Message(text), None) for text in TEXTS]
    assert extractor.extract(turns) == [extractor.extract([turn])[0] for turn in turns]


def test_the_pipeline_keeps_no_words(analyse):
    analyse("I love zorblaxes.")
    nlp = load(spacy_pipeline(None))._nlp
    assert "zorblaxes" not in nlp.vocab.strings


def test_shuffled_words_never_break_it(analyse):
    chance, words = random.Random(0), " ".join(TEXTS).split()
    for _ in range(200):
        text = " ".join(chance.choices(words, k=chance.randint(1, 14)))
        for claim in analyse(text).claims:
            assert claim.text.strip()
            assert 0 <= claim.span[0] < claim.span[1] <= len(text)


def test_a_missing_pipeline_says_what_to_do():
    with pytest.raises(ModelError, match="HGMEM_SPACY_MODEL"):
        SpacyExtractor("no_such_pipeline").extract([(Message("I love jazz."), None)])


def test_an_unwritable_cache_says_what_to_do(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("HGMEM_CACHE", str(tmp_path / "file" / "cache"))
    monkeypatch.delenv("HGMEM_SPACY_MODEL", raising=False)
    monkeypatch.setattr("hgmem.models.fetching.find_spec", lambda name: None)
    with pytest.raises(ModelError, match="spacy download"):
        SpacyExtractor().prepare()


def test_the_nouns_of_a_long_remark_on_the_world_are_no_entities(analyse):
    remark = "Oil does not dissolve in water, because it is made of lipids that have no charge at either end. "
    short, long = ({one.name for one in analyse(remark * times + "I love chess.").mentions} for times in (2, 3))
    assert {"lipids", "chess"} <= short
    assert "chess" in long
    assert "lipids" not in long
