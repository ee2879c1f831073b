import pytest
from helpers import quick_models, sample

from hgmem import InputError, Memory


@pytest.fixture(scope="module")
def chats(tmp_path_factory):
    with Memory(tmp_path_factory.mktemp("listing") / "chats.hgmem", **quick_models()) as memory:
        memory.add(sample(40), "ana")
        yield memory


def walk(memory, *arguments, **settings):
    page = memory.get_all("ana", *arguments, **settings)
    yield from page
    while page.next is not None:
        page = memory.get_all("ana", *arguments, **settings, after=page.next)
        assert page
        yield from page


def test_pages_of_any_size_hold_every_memory_once(chats):
    whole = chats.get_all("ana", limit=10_000)

    assert whole.next is None
    assert {hit.layer for hit in whole} >= {"message", "fact", "episode", "summary", "profile"}
    for limit in (1, 7, len(whole)):
        assert list(walk(chats, limit=limit)) == whole
    assert [chats.get(hit.id, "ana") for hit in whole] == whole


def test_get_gives_what_a_search_gave(chats):
    for hit in chats.search("Where do I live?", "ana"):
        got = chats.get(hit.id, "ana")
        assert (got.layer, got.text, got.at, got.sources) == (hit.layer, hit.text, hit.at, hit.sources)


def test_get_gives_nothing_of_another_user_or_kind(chats):
    id_ = chats.get_all("ana", limit=1)[0].id
    entity = chats.cypher("MATCH (e:Entity) RETURN e.id AS id LIMIT 1", user_id="ana").id[0]

    assert [chats.get(id_, "bo"), chats.get("nonsense", "ana"), chats.get(entity, "ana")] == [None] * 3
    assert chats.get_all("bo") == []


def test_paging_goes_on_past_what_is_added_and_forgotten_meanwhile(memory):
    texts = [f"Line {number}." for number in range(6)]
    report = memory.add(texts, "ana", metadata={"app": "mail", "tags": ["a", "b"]})
    first = memory.get_all("ana", "message", limit=3)
    assert [hit.id for hit in first] == report.ids[:3]
    assert first[0].metadata == {"app": "mail", "tags": ["a", "b"]}

    for id_ in report.ids[2:4]:
        memory.forget("ana", message=id_)
    memory.add("Line 6.", "ana")

    assert [hit.text for hit in memory.get_all("ana", "message", after=first.next)] == [*texts[4:], "Line 6."]
    assert [hit.id for hit in walk(memory, "message", {"tags": "b"}, limit=1)] == report.ids[:2] + report.ids[4:]


@pytest.mark.parametrize(
    "arguments",
    [{"layers": []}, {"layers": ["facts"]}, {"limit": 0}, {"limit": 10_001}, {"after": "x"}, {"where": "x"}],
)
def test_a_bad_listing_is_refused(chats, arguments):
    with pytest.raises(InputError):
        chats.get_all("ana", **arguments)
