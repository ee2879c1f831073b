"""Episodes, months, topics and profiles, from claims made by hand."""

import random
import threading
import zlib
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest
from helpers import column, nodes, rows

from hgmem import Analysis, Claim, Memory, Mention
from hgmem.pipeline import profiling

START = datetime(2025, 1, 1, tzinfo=UTC)
SUMMARIES = "MATCH (n) WHERE n:Episode OR n:Summary OR n:Profile RETURN n.text + coalesce(n.title, '')"


class Scripted:
    """Reads `predicate|importance|area|text`. A word in [brackets] is a thing, and in {braces} a project."""

    name = "scripted"

    def embed(self, texts, *, query=False):
        vectors = np.stack([np.random.default_rng(zlib.crc32(text.encode())).normal(size=16) for text in texts])
        return (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype("float32")

    def extract(self, turns):
        for message, _ in turns:
            words = message.text.split("|")[-1].split()
            kinds = {"[": "concept", "{": "project"}
            things = tuple(Mention(word[1:-1], word[1:-1], kinds[word[0]]) for word in words if word[0] in kinds)
            if "|" not in message.text:
                yield Analysis(things)
                continue
            predicate, importance, area, _ = message.text.split("|")
            text = " ".join(word.strip("[]{}") for word in words)
            taste = {"polarity": "like", "kind": "taste"} if predicate == "likes" else {}
            claim = Claim(
                {"likes": "preference", "": "event"}.get(predicate, "fact"),
                text,
                about=things,
                object=things[0] if things else None,
                predicate=predicate,
                value=things[0].name if things else text,
                span=(0, len(message.text)),
                importance=float(importance),
                area=area,
                **taste,
            )
            yield Analysis(things, (claim,), area)


def opened(path, **stages):
    return Memory(path / "m.hgmem", embedder=Scripted(), extractor=Scripted(), **stages)


@pytest.fixture
def scripted(tmp_path):
    with opened(tmp_path) as memory:
        yield memory


def daily(memory, *texts, **settings):
    messages = [{"content": text, "at": START + timedelta(days=day), "id": str(day)} for day, text in enumerate(texts)]
    return memory.add(messages, "ana", **settings)


def nonsense(count):
    chance = random.Random(0)
    return ["".join(chance.choices("bcdfghklmnprtv", k=7)) for _ in range(count)]


def derived(memory):
    return {id_: node for id_, node in nodes(memory, "ana").items() if node.label != "User"}


@pytest.mark.parametrize("spacing", [timedelta(seconds=20), timedelta(minutes=50)])
def test_a_change_in_a_long_conversation_touches_only_its_surroundings(scripted, spacing):
    log = [
        {"content": f"other|0.6|work|met {word}", "at": START + at * spacing, "id": word}
        for at, word in enumerate(nonsense(600))
    ]
    scripted.add(log, "ana", conversation="c")
    for change in (
        lambda: scripted.forget("ana", message=log[300]["id"]),
        lambda: scripted.forget("ana", message=log[0]["id"]),
        lambda: scripted.add("Backdated.", "ana", conversation="c", at=START + 100.5 * spacing),
        lambda: scripted.add("The very first.", "ana", conversation="c", at=START - spacing),
    ):
        before = nodes(scripted, "ana")
        change()
        after = nodes(scripted, "ana")
        assert sum(node.label == "Message" and before.get(id_) != node for id_, node in after.items()) < 200
    steps = rows(scripted, "MATCH (a:Message)-[:NEXT]->(b) RETURN b.position - a.position, a.at < b.at")
    assert len(steps) == 599
    assert all(step >= 0 and later for step, later in steps)
    before = derived(scripted)
    scripted.rebuild()
    assert derived(scripted) == before


def test_any_order_of_changes_gives_what_a_rebuild_gives(scripted):
    chance, at, log = random.Random(1), START, []
    for word in nonsense(225):
        at += timedelta(minutes=chance.choice([1, 1, 1, 1, 1, 1, 50, 50, 4000]))
        text = f"other|{chance.random():.1f}|{chance.choice(['work', 'food'])}|"
        text += f"did {word} at [{word[0]}] for {{p{chance.randrange(30)}}}"
        log.append({"content": text, "at": at, "id": word})
    chance.shuffle(log)
    scripted.add(log[:200], "ana", conversation="c")
    for added, removed in zip(log[200:], log[:25], strict=True):
        scripted.add([added], "ana", conversation="c")
        scripted.forget("ana", message=removed["id"])
    before = derived(scripted)
    scripted.rebuild()
    assert derived(scripted) == before


def test_topics_are_areas_and_projects_that_recur(scripted):
    topics = "MATCH (s:Summary {kind: 'topic'})-[:SUMMARIZES]->(e) RETURN s.title, count(e) ORDER BY s.title"
    daily(
        scripted,
        "other|0.6|work|rewrote the parser of {Kestrel}",
        "other|0.6|tech|ported {Kestrel} to Windows",
        "other|0.6|work|demonstrated {Kestrel} at a fair",
        "other|0.6|work|hired an accountant",
        "other|0.6|food|baked bread",
    )
    assert rows(scripted, topics) == [("Kestrel", 3), ("Work", 3)]
    assert column(scripted, "MATCH (e:Episode) RETURN e.area") == ["food", "tech", "work", "work", "work"]
    scripted.forget("ana", message="1")
    assert rows(scripted, topics) == [("Work", 3)]
    assert scripted.check() == []


def test_a_month_keeps_what_matters(scripted):
    trifles = [f"|0.2|food|ate {word}" for word in nonsense(20)]
    daily(scripted, *trifles, "|1|pets|adopted two kittens", "|0.7|work|gave a talk")
    [text] = column(scripted, "MATCH (s:Summary {kind: 'month'}) RETURN s.text")
    assert "kittens" in text
    assert "gave a talk" in text


def test_an_episode_with_an_assistant_says_what_was_asked_and_advised(scripted):
    reply = "Sure! Try this:\n\n1. **Feed it twice a day**: equal weights.\n2. **Keep it warm** - about 26 C.\n"
    chat = [
        {"role": "user", "content": "Hello there. How do I revive a neglected sourdough starter?"},
        {"role": "assistant", "content": reply},
    ]
    scripted.add(chat, "ana")
    [(title, text)] = rows(scripted, "MATCH (e:Episode) RETURN e.title, e.text")
    assert "revive a neglected sourdough starter" in title
    assert text.startswith("User asked: “")
    assert text.endswith("The assistant advised: “Feed it twice a day; Keep it warm.”")


def test_a_title_names_what_recurs(scripted):
    chat = ["How has your day been?", "Been out [skiing] again", "|0.6|sport|went [skiing] in [Banff]", "Ah, [Banff] !"]
    scripted.add([{"content": text, "name": "AB"[at % 2]} for at, text in enumerate(chat)], "ana")
    [title] = column(scripted, "MATCH (e:Episode) RETURN e.title")
    assert title in ("Sport: skiing and Banff", "Sport: Banff and skiing")


def test_nothing_retracted_is_quoted(scripted):
    chat = [
        {"role": "user", "content": "lives_in|1|home|lives in [Porto]"},
        {"role": "assistant", "content": "Since you live in Porto, you will want an umbrella."},
    ]
    scripted.add(chat, "ana")
    scripted.retract(scripted.profile("ana").facts[0].id, "ana")
    assert "Porto" not in " ".join(column(scripted, SUMMARIES))


def test_a_profile_is_one_page_of_what_matters(scripted):
    words = nonsense(600)
    filler = [f"other|0.5|leisure|keeps {' '.join(words[at : at + 4])}" for at in range(0, 600, 4)]
    returning = [f"|0.5|sport|went [bouldering] at {word}" for word in ("Arco", "Siurana", "Magic Wood", "Stanage")]
    main = ["works_on|0.9|work|works on {Kestrel}", "decided|0.9|tech|chose [Postgres] for its transactions"]
    daily(scripted, *main, "does|0.5|sport|does [bouldering]", *returning, *filler)
    text = scripted.profile("ana").text
    assert len(text.split()) <= 450
    assert "## Projects\n- Works on Kestrel" in text
    assert "## Decisions\n- Chose Postgres for its transactions" in text
    assert "bouldering" in text


def test_a_profile_joins_short_lines_and_drops_near_repeats(scripted):
    daily(
        scripted,
        "likes|0.7|food|also really likes [tea]",
        "likes|0.6|arts|likes [Bach]",
        "other|0.7|home|keeps three hives of bees on the roof",
        "other|0.5|home|keeps bees on the roof",
        "other|0.1|food|is eating lunch",
    )
    lines = [line for line in scripted.profile("ana").text.split("\n") if line.startswith("- ")]
    assert lines == ["- Likes tea and Bach", "- Keeps three hives of bees on the roof"]


def test_joined_lines_say_their_verb_once(scripted):
    daily(scripted, "does|0.7|sport|is into [judo]", "does|0.6|games|is into [chess]")
    assert "- Is into judo and chess" in scripted.profile("ana").text


def test_a_profile_says_outright_what_was_told_in_passing(scripted):
    daily(scripted, "studies|0.9|study|has been dreading [Latin] all week", "|0.9|people|and their wife ran a marathon")
    text = scripted.profile("ana").text
    assert "## Identity\n- Studies Latin\n" in text
    assert "- User and their wife ran a marathon" in text


def test_a_profile_names_what_keeps_coming_up(scripted):
    daily(scripted, "Any [curling] on?", "More [curling] then", "And [curling] again", "Some [soup] once")
    for day in "012":
        often = scripted.profile("ana").text.partition("## Often talks about\n")[2]
        assert (often, scripted.check()) == ("- curling" if day < "2" else "", [])
        scripted.forget("ana", message=day)


def test_expired_text_is_hidden(scripted):
    scripted.add("likes|0.9|food|likes [quince]", "ana", at=START)
    scripted.add("likes|0.9|food|likes [medlar]", "ana", at=START, expires_at="2999-01-01")
    scripted.add("likes|0.9|food|likes [durian]", "ana", at=START, expires_at="2025-02-01")
    profile = scripted.profile("ana")
    assert {taste.target for taste in profile.preferences} == {"quince", "medlar"}
    assert ("medlar" in profile.text, "durian" in profile.text) == (True, False)
    assert "durian" not in scripted.profile("ana", as_of="2025-01-15").text
    assert "durian" not in " ".join(column(scripted, SUMMARIES))


def test_a_long_list_of_facts_is_read_when_it_is_used(tmp_path, monkeypatch):
    with opened(tmp_path) as memory:
        daily(memory, *(f"other|0.5|home|keeps {word}" for word in nonsense(5)))
        expected = memory.profile("ana")
        monkeypatch.setattr(profiling, "READ_AT_ONCE", 2)
        deferred = memory.profile("ana")
    assert len(deferred.facts) == 5
    assert deferred == expected


class Summariser:
    def __init__(self, write):
        self.write, self.calls = write, 0

    def summarise(self, statements, *, kind):
        self.calls += 1
        return self.write(statements)


def shouting(statements):
    return " ".join(statement.text.upper() for statement in statements)


def test_a_summariser_holds_no_lock(tmp_path):
    def waiting(statements):
        thread = threading.Thread(target=other.add, args=("Meanwhile.", "bo"))
        thread.start()
        thread.join(20)
        return "blocked" if thread.is_alive() else "free"

    with opened(tmp_path) as other, opened(tmp_path, summariser=Summariser(waiting)) as memory:
        daily(memory, "other|0.6|food|bakes bread")
        assert column(memory, "MATCH (n) WHERE n:Episode OR n:Summary RETURN n.text") == ["free", "free"]


def test_a_summariser_that_fails_loses_nothing(tmp_path):
    with opened(tmp_path, summariser=Summariser(lambda _: 1 / 0)) as memory:
        with pytest.warns(RuntimeWarning, match="ZeroDivisionError"):
            assert daily(memory, "other|0.6|food|bakes bread").added == 1
        assert column(memory, "MATCH (e:Episode) RETURN e.text") == ["User bakes bread."]
    with opened(tmp_path, summariser=Summariser(shouting)) as memory:
        memory.rebuild()
        assert column(memory, "MATCH (e:Episode) RETURN e.text") == ["USER BAKES BREAD"]


def test_erasure_removes_written_text_without_the_summariser(tmp_path):
    summariser = Summariser(shouting)
    with opened(tmp_path, summariser=summariser) as memory:
        daily(memory, "other|0.6|food|bakes bread", "other|0.6|food|grows quince", "other|0.6|food|brews cider")
        calls = summariser.calls
        memory.forget("ana", message="1", dry_run=True)
        assert "QUINCE" in " ".join(column(memory, SUMMARIES))
        memory.forget("ana", message="1")
        left = " ".join(column(memory, SUMMARIES))
        assert ("quince" in left.lower(), "BREAD" in left, summariser.calls) == (False, True, calls)
        assert memory.check() == []
