from datetime import UTC, datetime

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hgmem import Memory
from hgmem.errors import InputError
from hgmem.recall import GROUPS, LAYERS, Request

NOW = "2025-07-01"


def texts(hits):
    return " | ".join(hit.text for hit in hits)


def chat(*lines, at="2024-03-01", conversation="chat"):
    pairs = [line.split(": ", 1) for line in lines]
    return [{"name": name, "content": text, "at": at, "conversation": conversation} for name, text in pairs]


def test_advice_recalls_preferences_that_share_no_word_with_it(own_tessa):
    own_tessa.add("I love Thai food.", "tessa", at="2025-02-01")
    found = texts(own_tessa.search("Where should I eat tonight?", "tessa", top_k=5, now=NOW))
    assert "peanuts" in found
    assert "Thai" in found


def test_advice_puts_a_taste_on_another_subject_below_the_next_messages(embedded):
    said = ["I love Thai food. I also love hot showers.", "I hate noisy restaurants."]
    embedded.add([{"content": text, "conversation": text} for text in said], "ana")
    found = [hit.text for hit in embedded.search("Where should I eat tonight?", "ana", layers=["preference"])]
    assert len(found) == 3
    assert "showers" in found[-1]


def test_a_question_that_names_its_subject_gets_the_latest_word_on_it(tessa):
    assert "like coffee anymore" in tessa.search("Do I like coffee?", "tessa")[0].text


def test_the_current_home_comes_first_and_the_old_one_under_as_of(memory):
    memory.add("I live in Porto.", "ana", at="2024-01-05")
    memory.add("I moved to Oslo.", "ana", at="2025-03-01")
    for layers in (None, ["message"], ["fact"]):
        assert "Oslo" in memory.search("Where do I live?", "ana", layers=layers)[0].text
        then = memory.search("Where do I live?", "ana", layers=layers, as_of="2024-06-01")
        assert "Porto" in then[0].text
        assert "Oslo" not in texts(then)
    assert "Porto" not in texts(memory.search("Where do I live?", "ana", layers=["fact"]))
    assert "Porto (until 2025" in memory.search("Where did I live before?", "ana")[0].text


def test_asking_for_likes_gives_current_preferences(tessa):
    likes = tessa.search("What do I like?", "tessa", top_k=6)
    dislikes = tessa.search("What do I dislike?", "tessa", top_k=8)
    assert {hit.layer for hit in likes} == {"preference"}
    assert "coffee" not in texts(likes)
    assert "coriander" in texts(dislikes)


@pytest.mark.parametrize("now", [NOW, "2027-05-01"])
def test_asking_about_a_month_gives_its_summary_and_events(tessa, now):
    hits = tessa.search("What happened in March?", "tessa", top_k=4, now=now)
    assert [hit.layer for hit in hits] == ["summary", "event", "event", "event"]
    assert {(hit.at.year, hit.at.month) for hit in hits} == {(2025, 3)}


def test_relative_dates_count_from_now(embedded):
    days = {
        "2024-05-01": "I baked a lemon tart.",
        "2024-05-15": "I baked a plum cake.",
        "2024-05-29": "I baked scones.",
    }
    embedded.add([{"content": text, "at": at, "conversation": at} for at, text in days.items()], "ana")
    for now, baked in (("2024-05-15", "tart"), ("2024-05-29", "cake")):
        assert baked in embedded.search("What did I bake two weeks ago?", "ana", layers=["message"], now=now)[0].text


@pytest.mark.parametrize("day", ["03/04/2024", "04/03/2024", "the Wednesday before 8 April 2024"])
def test_a_day_is_found_however_it_is_written(embedded, day):
    days = {
        "2024-01-10": "I baked a lemon tart.",
        "2024-04-03": "I baked a plum cake.",
        "2024-06-05": "I baked scones.",
    }
    embedded.add([{"content": text, "at": at, "conversation": at} for at, text in days.items()], "ana")
    assert "cake" in embedded.search(f"What did I bake on {day}?", "ana", layers=["message"])[0].text


def test_a_general_question_finds_its_instances(own_tessa):
    own_tessa.add({"content": "went bouldering last night and now i cant close my hands", "at": NOW}, "tessa")
    hits = own_tessa.search("What sports do I do?", "tessa", layers=["message"], top_k=15)
    [hit] = [hit for hit in hits if "bouldering" in hit.text]
    assert hit.why.signals["answers"] > hit.why.signals["meaning"] > 0


def test_the_frame_of_a_question_is_not_searched_for(tessa):
    with tessa._index("tessa") as index:
        asked = "Could you remind me about baking in our earlier conversations?"
        assert index.scorer(Request(asked, datetime.now(UTC))).scope.query.words == ("baking",)


@pytest.mark.parametrize(
    ("query", "answer"),
    [
        ("What am I allergic to?", "peanuts"),
        ("When is my half marathon?", "half marathon"),
        ("Where does my sister live?", "Porto"),
        ("What is my job?", "Fernway"),
        ("beetroot", "Beetroot"),
        ("What did I bake for Priya in June?", "rye sourdough loaf"),
        ("Which books did you recommend?", "Franchise Affair"),
        ("What do you know about me?", "# Tessa"),
    ],
)
def test_plain_questions_are_answered_first(tessa, query, answer):
    assert answer in tessa.search(query, "tessa", now=NOW)[0].text


@pytest.mark.parametrize("name", ["Muhammad", "Muhhamed", "muhhamed"])
def test_a_misspelt_name_still_picks_the_speaker(embedded, name):
    embedded.add(chat("Elise: I bought a red bicycle.", "Muhhamed Khan: I bought a blue kayak.", "Elise: Fun!"), "x")
    assert "kayak" in embedded.search(f"What did {name} buy?", "x", layers=["message"])[0].text


def test_an_answer_is_found_by_its_question_across_a_burst(embedded):
    embedded.add(chat("Bo: The bus was late again.", "Al: Mine too, it is the roadworks.", conversation="other"), "x")
    embedded.add(
        chat("Al: What is your favourite board game?", "Bo: hmm", "Bo: tough one", "Bo: Carcassonne I think"), "x"
    )
    found = texts(embedded.search("What is Bo's favourite board game?", "x", layers=["message"], top_k=3))
    assert "Carcassonne" in found


@pytest.mark.parametrize("role", ["user", "assistant"])
def test_a_long_message_is_matched_by_its_parts(own_tessa, role):
    filler = " ".join(f"Step {i} is to check the build logs and restart the service." for i in range(60))
    text = f"{filler} The ferry to Tiree leaves from Oban. {filler}"
    own_tessa.add({"content": text, "role": role, "conversation": "long"}, "tessa")
    [hit] = own_tessa.search("ferry to Tiree", "tessa", layers=["message"], top_k=1)
    assert hit.text == text
    assert "Tiree" in hit.why.evidence[0]


def test_text_without_spaces_is_searchable(embedded):
    embedded.add(["我下个月要去东京旅行", "今天的会议取消了", "Le café de Zoé est fermé."], "x")
    assert "东京" in embedded.search("东京", "x")[0].text
    assert "Zoé" in embedded.search("cafe zoe", "x", layers=["message"])[0].text


def test_filters_hold_on_every_layer(tessa):
    def sources(**filters):
        hits = tessa.search("running", "tessa", top_k=50, layers=LAYERS, **filters)
        return hits, {source for hit in hits for source in hit.sources}

    assert {source.rsplit("-", 1)[0] for source in sources(conversation="parkrun")[1]} == {"parkrun"}
    assert {hit.speaker for hit in sources(speaker="Assistant")[0]} == {"assistant"}
    assert not any(source.startswith(("parkrun", "half-plan")) for source in sources(as_of="2025-04-01")[1])
    march = tessa.search("running", "tessa", layers=["message"], since="2025-03-01", until="2025-03-31")
    assert {hit.at.month for hit in march} == {3}
    assert sources(speaker="nobody")[0] == sources(conversation="none")[0] == sources(as_of="2001-01-01")[0] == []


@pytest.mark.parametrize("layer", LAYERS)
def test_each_layer_can_be_searched_and_explains_itself(tessa, layer):
    hits = tessa.search("my dog Biscuit and running", "tessa", layers=[layer])
    assert {hit.layer for hit in hits} == {layer}
    assert [hit.score for hit in hits] == sorted((hit.score for hit in hits), reverse=True)
    assert all(0 <= hit.score <= 1 and hit.why.signals and hit.why.path[0] == "query" for hit in hits)
    assert all((hits[0].sources, hits[0].why.evidence))


@pytest.mark.parametrize("query", ["sourdough", "Where does Priya work?", "the vet", "Who is Callum?"])
def test_the_mix_repeats_no_evidence(tessa, query):
    sources = [source for hit in tessa.search(query, "tessa", top_k=30) for source in hit.sources]
    assert len(sources) == len(set(sources)) >= 30


def test_the_path_goes_through_the_entity_that_an_alias_names(tessa):
    hits = tessa.search("What job does my sister do?", "tessa", layers=["message"])
    assert any('names Entity "Ines"' in hit.why.path for hit in hits if "pastry chef" in hit.text)


def test_min_score_can_leave_nothing(tessa):
    for query in ("quantum chromodynamics", "Who won the 1986 World Cup final?", "How do volcanoes form?"):
        assert tessa.search(query, "tessa", min_score=0.5) == []
    assert tessa.search("What breed is my dog?", "tessa", min_score=0.5)


def test_corrections_change_what_is_recalled(embedded):
    embedded.add(["I live in Porto.", "I love jazz."], "ana", at="2024-01-05")
    embedded.correct(embedded.search("Where do I live?", "ana")[0].id, "ana", value="Braga")
    embedded.retract(embedded.search("jazz", "ana", layers=["preference"])[0].id, "ana")
    assert "Braga" in embedded.search("Where do I live?", "ana")[0].text
    assert "Braga" in embedded.search("Braga", "ana")[0].text
    assert "Porto" not in texts(embedded.search("Where do I live?", "ana"))
    assert "jazz" not in texts(embedded.search("What music do I like?", "ana"))


def test_a_large_top_k_gives_every_message_once(own_tessa):
    own_tessa.add([f"Note {i}" for i in range(30)], "tessa")
    hits = own_tessa.search("dog", "tessa", layers=["message"], top_k=10_000)
    assert len({hit.id for hit in hits}) == len(hits) == own_tessa.stats("tessa")["Message"]


@pytest.mark.parametrize("group", GROUPS)
def test_a_group_can_be_switched_off(tessa, group):
    with tessa._index("tessa") as index:
        hits = index.search(
            Request("What breed is my dog?", datetime.now(UTC), 5, ["message"], without=frozenset([group]))
        )
    assert "greyhound" in texts(hits)
    assert not any(group in hit.why.signals for hit in hits)


def test_an_unknown_layer_lists_the_known_ones(tessa):
    with pytest.raises(InputError, match=r"Unknown layer 'facts'.*preference"):
        tessa.search("dog", "tessa", layers=["facts"])


def test_any_embedder_will_do(tmp_path):
    class Vowels:
        name = "vowels"

        def embed(self, texts, *, query=False):
            return np.array([[text.count(vowel) for vowel in "aeiou"] for text in texts], np.float32)

    with Memory(tmp_path / "own.hgmem", embedder=Vowels()) as memory:
        memory.add(["The kettle is broken.", "I love rhubarb. It is sharp.", "???"], "ana")
        assert "rhubarb" in memory.search("rhubarb", "ana")[0].text


PHRASES = [
    "my sister",
    "in March",
    "before 1900",
    "since 2020",
    "?",
    "I",
    "Tessa's",
    "what do I like",
    "\0",
    "\ud800",
    "İ",
]


@settings(max_examples=60, deadline=None, derandomize=True)
@given(
    st.lists(st.sampled_from(PHRASES) | st.text(max_size=12), max_size=5).map(" ".join), st.sampled_from([None, LAYERS])
)
def test_any_query_gives_sound_hits(tessa, query, layers):
    with tessa._index("tessa") as index:
        hits = index.search(Request(query, datetime(2025, 7, 1, tzinfo=UTC), layers=layers))
    assert len({hit.id for hit in hits}) == len(hits) <= 10
    assert all(0 <= hit.score <= 1 for hit in hits)


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_a_chat_with_no_times_and_no_owner_is_searchable(embedded, tmp_path):
    lines = ["Ana: I live in Porto.", "Ben: I'm allergic to shellfish.", "Ana: I moved to Oslo.", "Ben: I love jazz."]
    (tmp_path / "chat.txt").write_text("\n".join(lines * 2))
    embedded.ingest(tmp_path / "chat.txt", "x", format="plain")
    assert "Oslo" in embedded.search("Where does Ana live?", "x")[0].text
    assert "jazz" in embedded.search("What does Ben like?", "x")[0].text
    assert "shellfish" in embedded.context("What should we cook in March?", "x")
    assert embedded.search("jazz in March 2020", "x", as_of="2001-01-01", layers=["message"])[0].at is None
    assert embedded.search("jazz", "x", since="2001-01-01") == []


def test_a_standing_instruction_comes_with_a_question_on_its_subject(embedded):
    instruction = "Always give amounts in euros when I ask about my spending."
    costs = [f"I spent {20 + day} dollars on groceries at the market on day {day}." for day in range(30)]
    notes = [instruction, "Always answer in French when I ask about cooking.", *costs]
    embedded.add([{"content": text, "conversation": str(i)} for i, text in enumerate(notes)], "ana")
    found = [hit.text for hit in embedded.search("How much did I spend on groceries?", "ana", layers=["message"])]
    assert found[0] in costs
    assert [text for text in found if text not in costs] == [instruction]
