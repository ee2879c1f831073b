"""What every store promises."""

import random
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import UTC, datetime

import pytest
from stores.sample import commit, everything, sample, vector

from hgmem import schema
from hgmem.errors import StoreError
from hgmem.graph import Change, Head, Link, Node, digest, node_id, shadow_of
from hgmem.stores import open_store


def fact(name, user="ana", links=(), **fields):
    return Node(node_id("Fact", user, name), "Fact", {"text": name}, tuple(links), **fields)


def ids(nodes):
    return sorted(node.id for node in nodes)


def test_the_sample_covers_the_schema():
    nodes = sample("ana")
    assert {node.label for node in nodes} == set(schema.LABELS)
    assert {link.type for node in nodes for link in node.links} == set(schema.RELATIONSHIPS)


def test_an_empty_store_has_nothing(store):
    assert (store.users(), store.model()) == ([], "")
    assert store.read("ana", lambda view: (view.head, view.counts())) == (Head(), {})
    assert everything(store, "ana") == {}
    store.drop("ana")
    store.scrub()
    assert store.users() == []


def test_nodes_come_back_exactly_after_reopening(database):
    nodes = {node.id: node for node in sample("ana")}
    with closing(open_store(**database)) as store:
        commit(store, "ana", nodes.values())
    with closing(open_store(**database)) as store:
        assert everything(store, "ana") == nodes
        assert store.read("ana", lambda view: view.get([*nodes, "msg_absent", "nonsense", ""])) == nodes
        assert store.read("ana", lambda view: view.known([*nodes, "msg_absent", "nonsense"])) == set(nodes)
        assert store.read("ana", lambda view: view.counts())["Message"] == 4


@pytest.mark.parametrize(
    ("text", "at", "numbers"),
    [
        ("", datetime(1, 1, 1, tzinfo=UTC), (0, 0)),
        (
            "'\"`\\ $x }) DETACH DELETE n //\0\x1b[2J\n😀 a:b~ AND (",
            datetime.max.replace(tzinfo=UTC),
            (float("nan"), 1),
        ),
        ("long" * 50_000, datetime(1969, 12, 31, 23, 59, 59, 1000, tzinfo=UTC), (0.5,) * 5000),
    ],
    ids=["empty", "syntax", "long"],
)
def test_odd_values_stay_as_they_are(store, text, at, numbers):
    user = text[:100] or "ü"
    entity = Node(node_id("Entity", user, "e"), "Entity", {"name": text, "aliases": [text], "owner": False})
    links = (Link("MENTIONS", entity.id, text), Link("SAID", entity.id), Link("MENTIONS", entity.id, text))
    props = {"text": text, "at": at, "position": 0}
    message = Node(node_id("Message", user, "m"), "Message", props, links, vector=vector(*numbers))
    commit(store, user, [message, entity])
    assert store.read(user, lambda view: view.get([message.id, entity.id])) == {message.id: message, entity.id: entity}
    assert store.users() == [user]


def test_the_head_is_kept(store):
    head = Head(7, "epoch", "some/model", ((3, "fct_a"), (7, "fct_b")))
    store.write(shadow_of("bo"), lambda view: Change(Head(1, "e", "old"), sample(shadow_of("bo"))[:1]))
    store.write("ana", lambda view: Change(head, sample("ana")[:1]))
    assert store.read("ana", lambda view: view.head) == head
    assert store.model() == "some/model"


def test_a_replacement_is_whole(store):
    old, other = fact("old"), fact("other")
    first = fact("a", links=[Link("SUPERSEDES", old.id)], group="g", shelf="s", data=b"1")
    first = first._replace(props={"text": "a", "value": "v"})
    second = fact("a", links=[Link("SUPERSEDES", other.id)])
    commit(store, "ana", [old, other, first])
    commit(store, "ana", [second])

    def look(view):
        assert view.get([first.id]) == {first.id: second}
        assert view.group(["Fact"], ["g"]) == view.shelf(["Fact"], "s", 5) == view.holders("Fact", [old.id]) == []
        assert view.holders("Fact", [other.id]) == [second]

    store.read("ana", look)


def test_scan_gives_what_was_put_after_a_revision(store):
    for names in ("ab", "c", "a"):
        commit(store, "ana", [fact(name) for name in names])
    found = [store.read("ana", lambda view, since=since: ids(view.scan("Fact", since))) for since in range(4)]
    assert found == [ids(map(fact, names)) for names in ("abc", "ac", "a", "")]


def test_a_shelf_is_ordered_by_rank_then_id_across_labels(store):
    ranks = [-1e300, -2.5, -0.0, 0.0, 0.0, 1e-9, 1.0, 1.0, 2.0, 10.0, 1e300]
    nodes = [
        Node(node_id(label, "ana", str(i)), label, {}, shelf="s", rank=rank)
        for i, rank in enumerate(ranks)
        for label in ("Fact", "Event")
    ]
    commit(store, "ana", [*nodes, fact("elsewhere", shelf="s2", rank=5.0)])
    nodes.sort(key=lambda node: (-node.rank, node.id))
    for limit in (0, 1, 7, 8, 9, 100):
        assert store.read("ana", lambda view, limit=limit: view.shelf(["Event", "Fact"], "s", limit)) == nodes[:limit]
    facts = [node for node in nodes if node.label == "Fact"]
    assert store.read("ana", lambda view: view.shelf(["Fact"], "s", 8)) == facts[:8]


def test_groups(store):
    nodes = [fact("a", group="g"), fact("b", group="g"), fact("c", group="h"), fact("d", group="i"), fact("e")]
    commit(store, "ana", nodes)
    assert ids(store.read("ana", lambda view: view.group(schema.ITEMS, ["g", "h", "g", ""]))) == ids(nodes[:3])
    assert store.read("ana", lambda view: view.group(["Event"], ["g"])) == []


def test_holders_of_every_node(store):
    nodes = sample("ana")
    commit(store, "ana", nodes)

    def look(view):
        for label in schema.LABELS:
            for wanted in [*({node.id} for node in nodes), {node.id for node in nodes}]:
                held = [n for n in nodes if n.label == label and any(link.other in wanted for link in n.links)]
                assert ids(view.holders(label, wanted)) == ids(held)

    store.read("ana", look)


def test_no_view_shows_another_users_node(store):
    theirs = sample("bo")
    commit(store, "bo", theirs)
    commit(store, "ana")

    def look(view):
        assert view.get(ids(theirs)) == {}
        assert view.known(ids(theirs)) == set()
        assert view.group(["Fact"], [node.group for node in theirs]) == []
        assert view.shelf(["Fact"], digest("bo", "Fact"), 5) == []
        assert view.holders("Fact", ids(theirs)) == list(view.scan("Fact")) == []
        assert view.counts() == {"User": 1}

    store.read("ana", look)
    commit(store, "ana", delete=ids(theirs))
    assert ids(everything(store, "bo").values()) == ids(theirs)


def test_a_write_that_fails_or_declines_leaves_nothing(store):
    error = KeyError("mine")

    def fail(view):
        raise error

    store.write("ana", lambda view: None)
    with pytest.raises(KeyError) as raised:
        store.write("ana", fail)
    assert raised.value is error
    assert store.users() == []
    commit(store, "ana")
    assert store.users() == ["ana"]


def test_drop_takes_one_user_and_all_of_them(store):
    for user in ("ana", "bo"):
        commit(store, user, sample(user))
    store.drop("ana")
    store.scrub()
    assert store.users() == ["bo"]
    assert store.read("ana", lambda view: view.head) == Head()
    assert len(everything(store, "bo")) == len(sample("bo"))
    commit(store, "ana")
    assert store.read("ana", lambda view: view.counts()) == {"User": 1}


def test_a_change_may_delete_everything_and_keep_its_head(store):
    commit(store, "ana", sample("ana"))
    commit(store, "ana", delete=ids(sample("ana")))
    assert store.read("ana", lambda view: (view.head.revision, view.counts())) == (2, {})


def test_a_large_change_may_link_forwards(store):
    count = 4_500
    nodes = [fact(str(i), links=[Link("SUPERSEDES", fact(str((i + 2_500) % count)).id)]) for i in range(count)]
    commit(store, "ana", nodes)
    assert sorted(store.read("ana", lambda view: view.holders("Fact", ids(nodes)))) == sorted(nodes)


def test_writers_of_one_user_take_turns(database):
    def count_up(_):
        with closing(open_store(**database)) as store:
            for _ in range(8):
                store.write("ana", add_one)

    def add_one(view):
        count = view.counts().get("Fact", 0)
        return Change(Head(view.head.revision + 1, "e"), [sample("ana")[0], fact(str(count))])

    with closing(open_store(**database)) as store, ThreadPoolExecutor(4) as pool:
        list(pool.map(count_up, range(4)))
        assert store.read("ana", lambda view: (view.head.revision, view.counts())) == (32, {"User": 1, "Fact": 32})


def test_random_changes_agree_with_a_dict(store):
    chance = random.Random(1)
    model = {}
    for _ in range(25):
        delete = chance.sample(sorted(model), min(len(model), chance.randrange(3)))
        names = chance.sample("abcdefghij", 3)
        alive = sorted({*model.keys() - set(delete), *(fact(name).id for name in names)})
        put = [
            fact(name, links=[Link("SUPERSEDES", chance.choice(alive)) for _ in range(chance.randrange(4))])
            for name in names
        ]
        put += [
            node._replace(links=tuple(link for link in node.links if link.other in alive))
            for node in model.values()
            if node.id in alive and node.id not in ids(put)
        ]
        commit(store, "ana", put, delete)
        model = {node.id: node for node in put}
        assert store.read("ana", lambda view: {node.id: node for node in view.scan("Fact")}) == model
        held = store.read("ana", lambda view, wanted=alive[0]: view.holders("Fact", [wanted]))
        assert ids(held) == ids(node for node in put if alive[0] in node.others("SUPERSEDES"))


def test_a_closed_store_says_so(store):
    store.close()
    with pytest.raises(StoreError, match="closed"):
        store.users()
