"""Questions that are answered by following the graph. The claims are hand-made, so only recall is on trial."""

import pytest
from scripted import Script, fact, setting

from hgmem import Memory

LIBRARIES = "numpy pandas polars scipy httpx click rich attrs ruff pytest jinja lxml pillow boto celery redis "
LIBRARIES = (LIBRARIES + "alembic uvicorn pydantic typer").split()
PLACES = ["Peru", "Tromso", "Hanoi"]


@pytest.fixture(scope="module")
def known(tmp_path_factory):
    script = Script()
    own = [
        fact("relative_of", "my sister Ida"),
        fact("partner_of", "Rolf", "has a husband called Rolf", of="Ida", attribute="husband"),
        fact("works_at", "Monzo:organisation"),
        fact("works_at", "Ikea:organisation", of="Ida"),
        fact("works_at", "Volvo:organisation", of="Rolf"),
        fact("lives_in", "Lyon:place", of="Ida"),
        fact("lives_in", "Bath:place"),
        setting("door code", "4471"),
        *(fact("uses", f"{name}:product", f"depends on {name}") for name in LIBRARIES),
        *(fact("other", "", f"read that library {number} uses too much memory") for number in range(25)),
        setting("door code", "9035"),
    ]
    shared = [
        *(("Kate", fact("visited", f"{place}:place")) for place in PLACES),
        ("Omar", fact("visited", "Quito:place")),
        ("Kate", fact("does", "pottery")),
        ("Omar", fact("does", "fencing")),
    ]
    with Memory(tmp_path_factory.mktemp("graph") / "m.hgmem", extractor=script) as memory:
        memory.add(script.story(own), "ana")
        memory.add(script.story(shared), "pair")
        yield memory


@pytest.mark.parametrize(
    ("query", "answer"),
    [
        ("Who is my employer?", "Monzo"),
        ("my sister's employer", "Ikea"),
        ("Where does my sister's husband work?", "Volvo"),
        ("Where does Ida's husband work?", "Volvo"),
        ("Who lives in Lyon?", "Ida lives in Lyon"),
        ("What is the door code?", "9035"),
    ],
)
def test_a_question_is_followed_through_people_and_relationships(known, query, answer):
    assert answer in known.search(query, "ana")[0].text
    assert answer in known.context(query, "ana", max_tokens=80)


def test_an_old_value_comes_after_the_new_one_unless_it_is_searched_for(known):
    new, old = known.search("What is the door code?", "ana", layers=["message"], top_k=2)
    assert ("9035" in new.text, "4471" in old.text, new.score > old.score) == (True, True, True)
    assert "4471" in known.search("4471", "ana", layers=["message"])[0].text


def test_a_list_is_whole(known):
    text = known.context("List all the libraries I use", "ana", max_tokens=500)
    assert [name for name in LIBRARIES if name not in text] == []


@pytest.mark.parametrize(
    ("query", "answers"), [("places that Kate visited", PLACES), ("What are our hobbies?", ["pottery", "fencing"])]
)
def test_each_item_of_a_relationship_comes_with_its_evidence(known, query, answers):
    hits = known.search(query, "pair", top_k=len(answers))
    assert {answer for answer in answers for hit in hits if answer in hit.text} == set(answers)
    assert all(hit.layer == "fact" and hit.sources and hit.why.evidence for hit in hits)


def test_a_speaker_is_known_by_what_others_call_them(embedded):
    said = [
        *(("em_92", "I bought a blue kayak."), ("Omar", "Lovely, Kate! I bought a red bicycle.")),
        *(("em_92", "Nice one."), ("Omar", "Thanks Kate. Talk soon.")),
    ]
    embedded.add([{"name": name, "content": text} for name, text in said], "x", at="2024-05-01")
    assert "kayak" in embedded.search("What did Kate buy?", "x", layers=["message"])[0].text


NOTES = {
    "The staging DB is on port 7443.": "Which port is the staging DB on?",
    "Lunch on Thursdays is at the noodle bar.": "Where is Thursday's lunch?",
    "The boiler was serviced in October.": "When was the boiler serviced?",
    "Marek has the spare office key.": "Who has the spare key?",
    "The linter runs before every commit.": "When does the linter run?",
    "Invoices go to the Ghent office.": "Where do invoices go?",
    "The projector needs a USB-C adapter.": "What does the projector need?",
    "Our domain renews for 14 euros.": "How much is the domain?",
    "The production DB is on port 5432.": "What port does production use?",
    "Bins are collected on Tuesday mornings.": "When is bin day?",
    "The guest wifi password is heron42.": "What's the wifi password?",
    "Noor prefers reviews before noon.": "When does Noor like to get reviews?",
    "The bike shed code is 8812.": "bike shed code",
    "We picked Svelte because the bundle is small.": "Why did we choose Svelte?",
    "The dentist is Dr Amari on Mill Lane.": "Who is my dentist?",
    "Thumbnails are cached for six hours.": "How long are thumbnails cached?",
    "The car's tyres take 2.4 bar.": "What pressure do the tyres need?",
    "Error reports go to Sentry.": "Where are errors reported?",
    "My passport runs out in 2031.": "When does my passport expire?",
    "The plants need watering twice a week.": "How often should the plants be watered?",
}


def test_each_note_of_a_small_memory_is_found_first(embedded):
    for count, note in enumerate(NOTES, 1):
        embedded.add(note, "ana")
        if count in (2, 5, len(NOTES)):
            asked = dict(list(NOTES.items())[:count])
            for layers in (None, ["message"]):
                found = [embedded.search(question, "ana", layers=layers)[0] for question in asked.values()]
                assert [hit.why.evidence[0] for hit in found] == list(asked)
