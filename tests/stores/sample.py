"""A small graph with every label and relationship, built without any model."""

import struct
from datetime import UTC, datetime

from hgmem import schema
from hgmem.graph import Change, Head, Link, Node, digest, node_id


def day(year, month, number, hour=12):
    return datetime(year, month, number, hour, tzinfo=UTC)


def vector(*numbers):
    return struct.pack(f"<{len(numbers)}e", *numbers)


def commit(store, user, put=(), delete=()):
    def work(view):
        first = [] if view.head.revision else [Node(node_id("User", user), "User", {})]
        nodes = {node.id: node for node in [*first, *put]}
        revision = view.head.revision + 1
        deleted = (*view.head.deleted, *((revision, id_) for id_ in delete))
        return Change(Head(revision, "epoch", "model", deleted), list(nodes.values()), delete)

    store.write(user, work)


def everything(store, user):
    return store.read(user, lambda view: {node.id: node for label in schema.LABELS for node in view.scan(label)})


def edges(nodes):
    """Every relationship, the typed ones too, as (start, type, end, text)."""
    typed = [(*found[:3], "") for node in nodes if (found := node.relationship())]
    return sorted([*typed, *(edge for node in nodes for edge in node.edges())])


def sample(user):
    """Nodes whose ids are `node_id(label, user, name)`."""
    nodes = {"user": Node(node_id("User", user), "User", {"owner": "Ana"})}

    def add(label, key, links=(), **props):
        held = tuple(Link(type_, nodes[other].id, *text) for type_, other, *text in links)
        nodes[key] = Node(node_id(label, user, key), label, props, held)

    def entity(name, kind, *aliases, mentions=1):
        add("Entity", name, name=name, kind=kind, aliases=list(aliases), owner=name == "Ana", mentions=mentions)

    def message(key, position, at, text, *mentioned):
        links = [("PART_OF", "episode"), ("SAID", "Ana"), *(("MENTIONS", name, name) for name in mentioned)]
        links += [("NEXT", f"m{position - 1}")] if position else []
        props = {"source_id": key, "conversation": "c", "role": "user", "speaker": "Ana", "position": position}
        add("Message", key, links, text=text, **props, **({"at": at, "utc_offset": 60} if at else {}))
        nodes[key] = nodes[key]._replace(vector=vector(1, position, 0.5), index=b"\0\xff", data=b'{"a":1}')

    def item(label, key, source, about, text, *links, subject="Ana", **props):
        said = nodes[source].props
        links = [("SUBJECT", subject), ("EVIDENCE", source, said["text"]), *links]
        links += [("ABOUT", name) for name in about]
        add(label, key, links, text=text, recorded_at=said["at"], confidence=0.9, salience=1.0, **props)
        nodes[key] = nodes[key]._replace(group=digest(user, key), shelf=digest(user, label), rank=1.5)

    start, end = day(2024, 1, 5), day(2025, 3, 1)
    entity("Ana", "person", mentions=0)
    entity("Odile", "person", "my sister", mentions=2)
    entity("Marc", "person")
    entity("Porto", "place")
    entity("Oslo", "place", mentions=2)
    add("Conversation", "c", [("HAS", "user")], source_id="c", title=f"Chat of {user}", source="jsonl")
    add("Summary", "topic", kind="topic", title="Moving", text="Ana moved.", start_at=start, end_at=end)
    add("Episode", "episode", [("PART_OF", "c"), ("SUMMARIZES", "topic")], title="Homes", start_at=start, end_at=end)
    message("m0", 0, start, "I live in Porto and love jazz. Keep it short.", "Porto")
    message("m1", 1, end, "I moved to Oslo and hate jazz now. I'll climb Fuji in 2999.", "Oslo")
    message("m2", 2, end, "Odile met Marc in Oslo.")
    message("m3", 3, None, f"A secret of {user}, Odile and Oslo.", "Odile", "Oslo")
    nodes["episode"] = nodes["episode"]._replace(links=(*nodes["episode"].links, Link("QUOTES", nodes["m0"].id)))

    past, present = {"valid_at": start, "invalid_at": end}, {"valid_at": end}
    home, jazz = {"predicate": "lives_in"}, {"target": "jazz", "kind": "taste", "strength": 0.8}
    item("Fact", "porto", "m0", ["Porto"], "Ana lives in Porto", value="Porto", **home, **past)
    item("Fact", "oslo", "m1", ["Oslo"], "Ana lives in Oslo", ("SUPERSEDES", "porto"), value="Oslo", **home, **present)
    for key, place in (("porto", "Porto"), ("oslo", "Oslo")):
        links, props = (*nodes[key].links, Link("OBJECT", nodes[place].id)), nodes[key].props
        nodes[key] = nodes[key]._replace(links=links, props={**props, "relationship": "LIVES_IN"})
    nodes["m1"] = nodes["m1"]._replace(props={**nodes["m1"].props, "meta_app": "diary", "meta_tags": ["a", "b"]})
    item("Preference", "like", "m0", [], "Ana loves jazz", polarity="like", **jazz, **past)
    item(
        "Preference", "hate", "m1", [], "Ana hates jazz", ("SUPERSEDES", "like"), polarity="dislike", **jazz, **present
    )
    item("Preference", "short", "m0", [], "Ana wants it short", kind="instruction", valid_at=start)
    # The first of March in Oslo begins in February in UTC.
    met = {"start_at": day(2025, 2, 28, 23), "end_at": day(2025, 3, 1, 22), "utc_offset": 60, "status": "happened"}
    item("Event", "met", "m2", ["Marc"], "Odile met Marc", subject="Odile", **met)
    climb = {"start_at": day(2999, 1, 1), "end_at": day(2999, 12, 31), "status": "planned"}
    item("Event", "climb", "m1", [], "Ana will climb Fuji", **climb)
    add("Profile", "profile", [("HAS", "user"), ("DESCRIBES", "Ana"), ("DRAWS_ON", "oslo")], text="# Ana")
    add("Feedback", "feedback", [("FOUND_USEFUL", "m1")], at=end)
    add("Forgotten", "gone")
    add("Posting", "posting")
    return list(nodes.values())


def queryable(nodes):
    """How many of them a projection holds."""
    return sum(node.label in schema.QUERYABLE for node in nodes)
