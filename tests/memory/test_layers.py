import itertools
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest
from helpers import column, nodes, quick_models, rows, sample

import hgmem
from hgmem import Analysis, Claim, Memory, Mention

CURRENT = "MATCH (n) WHERE (n:Fact OR n:Preference) AND n.invalid_at IS NULL RETURN n.text"
PEOPLE = "MATCH (e:Entity {kind: 'person'}) WHERE NOT e.owner RETURN e.name"


def say(memory, *texts, user_id="ana"):
    """Each text a month after the last."""
    for month, text in enumerate(texts, 1):
        memory.add(text, user_id, at=f"2024-{month:02}-10")


@pytest.fixture(scope="module")
def tessa(tmp_path_factory):
    with Memory(tmp_path_factory.mktemp("layers") / "m.hgmem", **quick_models()) as memory:
        memory.add(sample(), "ana")
        yield memory


def test_moving_replaces_the_old_city(memory):
    memory.add("I live in Porto.", user_id="ana", at="2024-01-05")
    memory.add("I moved to Oslo.", user_id="ana", at="2025-03-01")

    assert "Oslo" in memory.search("Where do I live?", user_id="ana")[0].text
    assert "Porto" in memory.search("Where do I live?", user_id="ana", as_of="2024-06-01")[0].text
    assert [fact.value for fact in memory.profile("ana").facts] == ["Oslo"]
    assert [fact.value for fact in memory.profile("ana", as_of="2024-06-01").facts] == ["Porto"]
    assert rows(memory, "MATCH (a)-[:SUPERSEDES]->(b) RETURN a.value, b.value, b.invalid_at") == [
        ("Oslo", "Porto", datetime(2025, 3, 1, tzinfo=UTC))
    ]


def test_the_result_follows_dates_and_not_the_order_of_ingest(embedded):
    story = [("2021", "I live in Porto."), ("2022", "I moved to Oslo."), ("2023", "I live in Porto.")]
    for number, order in enumerate(itertools.permutations(story)):
        for year, text in order:
            embedded.add(text, f"u{number}", at=f"{year}-06-01")
        query = "MATCH (f:Fact) RETURN f.value, f.valid_at, f.invalid_at IS NULL ORDER BY f.valid_at"
        found = [(value, at.year, holds) for value, at, holds in rows(embedded, query, f"u{number}")]
        assert found == [("Porto", 2021, False), ("Oslo", 2022, False), ("Porto", 2023, True)]


def test_a_repeat_adds_evidence(embedded):
    say(embedded, "I love pottery.", "I really love pottery!")
    assert [len(taste.sources) for taste in embedded.profile("ana").preferences] == [2]


@pytest.mark.parametrize(
    ("texts", "holds", "closed"),
    [
        (["I love coffee.", "I don't like coffee any more."], [], ["loves coffee"]),
        (["I love coffee.", "I love tea.", "I hate beer."], ["coffee", "tea", "beer"], []),
        (["I love fishing.", "I hate fish."], ["loves fishing", "hates fish"], []),
        (["I love dancing.", "I don't like to dance any more."], [], ["loves dancing"]),
        (["I work at Acme.", "I quit my job."], [], ["works at Acme"]),
        (["I work at Acme.", "I work at Globex now."], ["Globex"], ["Acme"]),
        (["I live in Oslo.", "I used to live in Porto."], ["lives in Oslo"], []),
        (["I live in Oslo.", "I moved to Porto in 2010."], ["lives in Oslo"], ["lives in Porto"]),
        (["I live in Oslo.", "My brother lives in Porto."], ["Oslo", "Porto"], []),
        (["My favourite colour is blue.", "My favourite colour is green."], ["green"], ["blue"]),
        (["My favourite drink is coffee.", "I hate coffee."], ["hates coffee"], ["favourite"]),
        (["I hate coffee.", "My favourite drink is coffee."], ["favourite"], ["hates coffee"]),
        (["I love dogs.", "I don't like small dogs."], ["loves dogs", "small dogs"], []),
        (["I love my new job.", "I hate my job."], ["hates"], ["loves"]),
        (["I love Turkey.", "I hate turkey."], ["loves Turkey", "hates turkey"], []),
        (["I go swimming every day.", "I go running every morning."], ["swimming", "running"], []),
        (["I play tennis.", "I gave up tennis."], [], ["plays tennis"]),
        (["I quit smoking.", "I started smoking again."], ["started smoking"], ["stopped"]),
        (["I take sertraline.", "I stopped taking sertraline."], [], ["takes"]),
        (["I live in Leeds.", "I moved out of Leeds."], ["no longer"], ["User lives"]),
        (["I'm a nurse.", "I'm also a photographer.", "I'm a nurse."], ["nurse", "photographer"], []),
        (["I'm a nurse.", "I'm also a tutor.", "I'm a paramedic now."], ["tutor", "paramedic"], ["nurse"]),
        (["I'm a lawyer.", "I'm a terrible cook."], ["lawyer"], []),
        (["I'm a teacher.", "I retired last week."], [], ["teacher"]),
        (["I work at Acme.", "I also work at Globex.", "I left Globex."], ["Acme"], ["User works at Globex"]),
        (["I have a dog called Rex.", "Rex passed away last week."], [], ["has a dog"]),
        (["I have a puppy called Nala.", "My dog died."], [], ["called Nala"]),
        (["I have a dog called Rex.", "Rex died.", "I miss my dog Rex."], [], ["has a dog"]),
        (["My dog Rex died last week.", "I miss my dog Rex."], [], ["has a dog"]),
        (["I have two dogs, Rex and Bella.", "Rex died."], ["called Bella"], ["called Rex"]),
        (["I have two dogs, Rex and Bella.", "My dog died."], ["called Rex", "called Bella"], []),
        (["I have a dog called Rex.", "My cat died.", "My dog died when I was ten."], ["called Rex"], []),
        (["I have a dog called Rex.", "Rex almost died.", "I used to have a dog."], ["called Rex"], []),
        (["I have a dog called Rex.", "My dog died.", "My dog Rex loves the beach."], ["called Rex"], []),
        (["My girlfriend Anna is a vet.", "Anna and I broke up."], ["is a vet"], ["has a girlfriend"]),
        (["My girlfriend Anna is a vet.", "Ben and Clara broke up.", "I broke up with Mia."], ["called Anna"], []),
        (["My girlfriend Ida is a pilot.", "My wife Ida loves golf."], ["has a wife"], ["has a girlfriend"]),
        (["My husband Dan is a chef.", "I divorced my first husband."], ["called Dan"], []),
        (["I drive a Honda Civic.", "I sold my Civic."], [], ["drives"]),
        (["I drive a Honda Civic.", "I sold my Fiat.", "I sold my old car."], ["drives"], []),
        (["I'm vegetarian.", "I started eating meat again."], [], ["is vegetarian"]),
        (["I'm pescatarian.", "I started eating fish again.", "I started eating less meat."], ["is pescatarian"], []),
        (["I study physics at MIT.", "I graduated last month."], [], ["studies physics", "studies at MIT"]),
        (["I study physics at MIT.", "I graduated from Leeds."], ["studies physics", "studies at MIT"], []),
    ],
)
def test_what_closes_what(embedded, texts, holds, closed):
    say(embedded, *texts)
    current = " | ".join(column(embedded, CURRENT))
    past = " | ".join(column(embedded, "MATCH ()-[:SUPERSEDES]->(n) WHERE n.invalid_at IS NOT NULL RETURN n.text"))
    assert all(words in current for words in holds), current
    assert all(words in past and words not in current for words in closed), (current, past)
    assert embedded.check() == []


@pytest.mark.parametrize(
    "story",
    [
        ["I have a dog called Rex.", "Rex died.", "I miss my dog Rex."],
        ["I have a dog called Rex.", "My dog Bella loves the beach.", "My dog died."],
        ["I'm a nurse.", "I'm also a tutor.", "I'm a paramedic now."],
    ],
)
def test_what_closes_does_not_depend_on_the_order_of_ingest(embedded, story):
    found = []
    for number, order in enumerate(itertools.permutations(enumerate(story, 1))):
        for month, text in order:
            embedded.add(text, f"u{number}", at=f"2024-{month:02}-10")
        found.append(sorted(column(embedded, CURRENT, f"u{number}")))
    assert all(current == found[0] for current in found)
    assert embedded.check() == []


def test_retracting_a_death_brings_the_pet_back(embedded):
    say(embedded, "I have a dog called Rex.", "My dog Rex died.", "I miss my dog Rex.")
    [death] = embedded.profile("ana").facts
    embedded.retract(death.id, "ana")
    assert [(fact.value, len(fact.sources)) for fact in embedded.profile("ana").facts] == [("Rex", 2)]
    assert embedded.check() == []


def test_a_habit_says_what_is_done(embedded):
    say(embedded, "I love Turkey, we go every summer.")
    assert column(embedded, CURRENT) == ["User loves Turkey"]


@pytest.mark.parametrize(
    ("texts", "people"),
    [
        (["My sister loves golf.", "My sister Odile lives in Ghent."], ["Odile"]),
        (["I met Mel for lunch.", "My friend Melanie is a nurse."], ["Melanie"]),
        (["My brother Sam is a pilot.", "My colleague Sam is a lawyer."], ["Sam", "Sam"]),
        (["I met Sam Patel today.", "I called Sam Jones today."], ["Sam Jones", "Sam Patel"]),
        (["My friend Dan is a pilot.", "My friend Dana is a nurse."], ["Dan", "Dana"]),
        (["My friend Priya is a pilot.", "My friend loves golf."], ["Priya", "User's friend"]),
        (["My girlfriend Ida is a pilot.", "My wife Ida loves golf."], ["Ida"]),
    ],
)
def test_names_resolve_in_either_order(embedded, texts, people):
    say(embedded, *texts)
    say(embedded, *reversed(texts), user_id="bo")
    assert column(embedded, PEOPLE) == column(embedded, PEOPLE, "bo") == people
    assert embedded.check() == []


def test_a_relative_has_a_profile_under_either_name(embedded):
    say(embedded, "My sister loves golf.", "My sister Odile lives in Ghent.")
    profile = embedded.profile("ana", person="my sister")
    assert profile == embedded.profile("ana", person="odile")
    assert "golf" in profile.text
    assert "golf" not in embedded.profile("ana").text
    assert profile.text in column(embedded, "MATCH (p:Profile) RETURN p.text")


def test_one_long_thread_is_cut_at_gaps_and_at_shifts_of_topic(embedded):
    topics = [
        [f"The {part} on my bicycle needs a repair." for part in "chain brake tyre saddle pedal gear wheel".split()],
        [f"The soup recipe needs more {part}." for part in "salt garlic onion pepper stock celery thyme".split()],
    ]
    start = datetime(2025, 1, 1, tzinfo=UTC)
    texts = [*topics[0], *topics[1], *topics[1][:2]]
    times = [start + timedelta(minutes=at, days=2 * (at >= 14)) for at in range(len(texts))]
    embedded.add([{"content": text, "at": at} for text, at in zip(texts, times, strict=True)], "ana")
    assert column(embedded, "MATCH (m)-[:PART_OF]->(e:Episode) RETURN min(m.position), e.id") == [0, 7, 14]


def test_summaries_are_dated_statements_with_evidence(tessa):
    summaries = rows(tessa, "MATCH (s:Summary)-[:QUOTES]->(m) RETURN s.kind, s.text, count(m)")
    assert {kind for kind, _, _ in summaries} >= {"month"}
    for _, text, quoted in summaries:
        lines = text.split("\n")
        assert len(set(lines)) == len(lines) >= quoted
        assert all(line.startswith("- ") and line.endswith(").") for line in lines)


def test_each_line_of_the_stored_profile_has_evidence(tessa):
    [(text, drawn)] = rows(
        tessa, "MATCH (:Entity {owner: true})<-[:DESCRIBES]-(p)-[:DRAWS_ON]->(n) RETURN p.text, count(n)"
    )
    assert text == tessa.profile("ana").text
    assert 10 < text.count("\n- ") <= drawn


def test_one_more_message_rewrites_only_a_few_nodes(tmp_path):
    with Memory(tmp_path / "m.hgmem", **quick_models()) as memory:
        memory.add(sample(), "ana")
        before = nodes(memory, "ana")
        memory.add("I love rhubarb.", "ana")
        changed = [node for id_, node in nodes(memory, "ana").items() if before.get(id_) != node]
    assert len(changed) <= 12 < len(before) / 20


def test_old_tastes_fade_from_the_profile_but_constraints_never_do(embedded, monkeypatch):
    monkeypatch.setattr("hgmem.consolidate.profile_page.WORDS_ON_PAGE", 20)
    embedded.add(["I am allergic to peanuts.", "I love kites.", "I love opera."], "ana", at="2015-01-01")
    opera = next(taste for taste in embedded.profile("ana").preferences if taste.target == "opera")
    embedded.pin(opera.id, "ana")
    things = "tea jazz chess golf sushi tennis poetry pasta cycling pottery hiking cinema".split()
    embedded.add([f"I love {thing}." for thing in things], "ana", at="2025-01-01")
    embedded.add("I love cinema!", "ana", at="2025-01-01")
    profile = embedded.profile("ana")
    assert ("peanuts" in profile.text, "opera" in profile.text, "kites" in profile.text) == (True, True, False)
    targets = [taste.target for taste in profile.preferences]
    assert (targets[:3], targets[-1]) == (["opera", "peanuts", "cinema"], "kites")


def test_graph_and_timeline(tessa):
    graph = tessa.graph("ana")
    assert graph.number_of_nodes() == sum(tessa.stats("ana").values())
    assert graph.number_of_edges() == rows(tessa, "MATCH ()-[r]->() RETURN count(r)")[0][0]
    timeline = tessa.timeline("ana")
    assert timeline["start_at"].dropna().is_monotonic_increasing
    assert timeline["text"].str.contains("Edinburgh").any()


class Shouts:
    def extract(self, turns):
        for message, _ in turns:
            things = tuple(Mention(word, word.lower()) for word in message.text.split() if word.isupper())
            claims = [Claim("fact", f"shouts {one.name}", about=(one,), predicate="shouts") for one in things]
            yield Analysis(things, tuple(claims))


class Letters:
    name = "letters"

    def embed(self, texts, *, query=False):
        counts = np.array([[text.lower().count(letter) + 0.1 for letter in "etaoinshr"] for text in texts], "float32")
        return counts / np.linalg.norm(counts, axis=1, keepdims=True)


class Counts:
    def summarise(self, statements, *, kind):
        return f"{kind} of {len(statements)}"


def test_users_own_stages(database):
    with Memory(**database, extractor=Shouts(), embedder=Letters(), summariser=Counts()) as memory:
        memory.add("such lovely WEATHER", "ana")
        assert column(memory, "MATCH (f:Fact) RETURN f.text") == ["User shouts weather"]
        assert column(memory, "MATCH (e:Episode) RETURN e.text") == ["episode of 1"]
        assert memory.search("weather", "ana", layers=["message"])[0].text == "such lovely WEATHER"
        assert memory.check() == []


def test_another_model_is_refused_until_a_rebuild(database):
    with Memory(**database) as memory:
        say(memory, "We love pottery.", "We live in OSLO")
        before = nodes(memory, "ana")
        memory.rebuild()
        assert nodes(memory, "ana") == before
    with Memory(**database, embedder=Letters(), extractor=Shouts()) as memory:
        for user_id in ("ana", "new"):
            with pytest.raises(hgmem.ModelError, match="rebuild"):
                memory.add("More.", user_id)
        memory.rebuild()
        assert column(memory, CURRENT) == ["User shouts oslo"]
        assert "pottery" in memory.search("pottery", "ana")[0].text
