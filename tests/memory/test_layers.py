from datetime import UTC, datetime, timedelta

import numpy as np
import pytest
from helpers import column, nodes, quick_models, rows, sample

import hgmem
from hgmem import Analysis, Claim, Memory, Mention

CURRENT = "MATCH (n) WHERE (n:Fact OR n:Preference) AND n.invalid_at IS NULL RETURN n.text"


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
    assert 10 < text.count("\n- ") <= drawn + 1  # what they often talk about quotes messages instead


def test_one_more_message_rewrites_only_a_few_nodes(tmp_path):
    with Memory(tmp_path / "m.hgmem", **quick_models()) as memory:
        memory.add(sample(), "ana")
        before = nodes(memory, "ana")
        memory.add("I love rhubarb.", "ana")
        changed = [node for id_, node in nodes(memory, "ana").items() if before.get(id_) != node]
    assert len(changed) <= 20 < len(before) / 20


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
