"""Summaries of recurring topics: communities in the graph of episodes that are alike."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Sequence

import msgspec
import numpy as np
from numpy.typing import NDArray

from hgmem.consolidate.draft import Draft, properties
from hgmem.consolidate.episodes import Contents, contents_of, month_id
from hgmem.consolidate.highlights import Highlight, choose, write
from hgmem.consolidate.phrasing import listed
from hgmem.consolidate.turns import relinked
from hgmem.graph import Link, Node
from hgmem.records import Summariser

MAX_CLUSTERED = 2000  # the weightiest episodes find the topics, and the rest join the nearest
MAX_TOPICS = 200
NEIGHBOURS, LINES = 5, 8
MIN_LIKENESS = 0.35
RESOLUTION = 1.5


class Centre(msgspec.Struct, frozen=True):
    """The private data of a topic's Summary node."""

    vector: bytes
    reach: float
    """How close to the vector an episode must be to join."""


_centre_of = msgspec.json.Decoder(Centre).decode


def current(draft: Draft, limit: int = MAX_TOPICS) -> list[Node]:
    """The topics, largest first."""
    return draft.shelf(["Summary"], draft.key("topics"), limit)


def _matrix(raw: Sequence[bytes]) -> NDArray[np.float32]:
    return np.frombuffer(b"".join(raw), dtype="<f2").astype(np.float32).reshape(len(raw), -1)


def _filed(draft: Draft, episode: Node, contents: Contents, topic_id: str) -> Node:
    summaries = [month_id(draft, contents.month) if contents.month else "", topic_id]
    return relinked(episode, ("SUMMARIZES",), [Link("SUMMARIZES", id_) for id_ in summaries if id_])


def join(draft: Draft, episodes: Sequence[Node], topics: Sequence[Node]) -> list[Node]:
    """Link each episode to the nearest topic that reaches it."""
    centres = [_centre_of(topic.data) for topic in topics]
    vectors = _matrix([centre.vector for centre in centres]) if centres else None
    joined = []
    for episode in episodes:
        contents, topic_id = contents_of(episode.data), ""
        if vectors is not None:
            closeness = vectors @ _matrix([contents.centre])[0]
            nearest = int(closeness.argmax())
            topic_id = topics[nearest].id if closeness[nearest] >= centres[nearest].reach else ""
        joined.append(_filed(draft, episode, contents, topic_id))
    return joined


def recluster(draft: Draft, summariser: Summariser) -> None:
    """Find all topics afresh."""
    for old in current(draft):
        draft.delete(old.id)
    episodes = sorted(draft.scan("Episode"), key=lambda node: (-node.rank, node.id))
    sample = episodes[:MAX_CLUSTERED]
    contents = [contents_of(node.data) for node in sample]
    spread = Counter(id_ for one in contents for id_, _, _ in one.terms)
    rarity = {id_: math.log((1 + len(sample)) / count) for id_, count in spread.items()}
    topic_of: dict[int, str] = {}
    for members in _communities(contents, rarity)[:MAX_TOPICS]:
        topic = _topic(draft, [(sample[at], contents[at]) for at in members], rarity, summariser)
        if topic:
            draft.put(topic)
            topic_of |= dict.fromkeys(members, topic.id)
    for at, episode in enumerate(sample):
        draft.put(_filed(draft, episode, contents[at], topic_of.get(at, "")))
    for episode in join(draft, episodes[MAX_CLUSTERED:], current(draft)):
        draft.put(episode)


def _communities(episodes: list[Contents], rarity: dict[str, float]) -> list[list[int]]:
    if len(episodes) < 2:
        return []
    import networkx as nx

    likeness = (_meaning(episodes) + _shared_terms(episodes, rarity)).round(3)
    np.fill_diagonal(likeness, 0)
    graph: nx.Graph[int] = nx.Graph()
    for one, nearest in enumerate(np.argsort(-likeness, axis=1, kind="stable")[:, :NEIGHBOURS].tolist()):
        edges = [(one, other, float(likeness[one, other])) for other in nearest]
        graph.add_weighted_edges_from(edge for edge in edges if edge[2] >= MIN_LIKENESS)
    if not graph.edges:
        return []
    # Above 1, the resolution would split even a lone pair.
    found = nx.community.louvain_communities(graph, resolution=RESOLUTION if len(graph) > 10 else 1, seed=0)
    return sorted((sorted(members) for members in found if len(members) > 1), key=lambda ids: (-len(ids), ids))


def _meaning(episodes: list[Contents]) -> NDArray[np.float32]:
    """Cosines, once what all of this user's episodes have in common is taken out."""
    vectors = _matrix([one.centre for one in episodes])
    vectors -= vectors.sum(axis=0) / (len(vectors) + 4)  # shrunk, or a few episodes would all look opposed
    vectors /= np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-6)
    return vectors @ vectors.T


def _shared_terms(episodes: list[Contents], rarity: dict[str, float]) -> NDArray[np.float32]:
    """Cosines of the episodes' entities, weighted by rarity."""
    postings: defaultdict[str, list[tuple[int, float]]] = defaultdict(list)
    for at, one in enumerate(episodes):
        weights = {id_: math.sqrt(count) * rarity[id_] for id_, _, count in one.terms}
        norm = math.hypot(*weights.values())
        for id_, weight in weights.items():
            postings[id_].append((at, weight / norm))
    shared = np.zeros((len(episodes), len(episodes)), dtype=np.float32)
    for pairs in postings.values():
        if len(pairs) > 1:
            rows, values = zip(*pairs, strict=True)
            shared[np.ix_(rows, rows)] += np.outer(values, values)
    return shared


def _topic(
    draft: Draft, members: list[tuple[Node, Contents]], rarity: dict[str, float], summariser: Summariser
) -> Node | None:
    """None unless the same things come up on more than one occasion."""
    occasions = {(node.group, at.date() if (at := node.props.get("start_at")) else None) for node, _ in members}
    if len(occasions) < 2 and all("start_at" in node.props for node, _ in members):
        return None
    spread = Counter(id_ for _, one in members for id_, _, _ in one.terms)
    names = {id_: name for _, one in members for id_, name, _ in one.terms}
    merit: defaultdict[str, float] = defaultdict(float)
    for node, one in members:
        for id_, name, count in one.terms:
            titled = name.casefold() in node.props["title"].casefold()
            merit[id_] += (math.sqrt(count) + 1.5 * titled) * rarity[id_] * (spread[id_] > 1)
    ranked = sorted((id_ for id_ in merit if merit[id_]), key=lambda id_: (-merit[id_], id_))
    if not ranked:
        return None
    main = [id_ for id_ in ranked[:3] if merit[id_] >= 0.55 * merit[ranked[0]]]
    title = listed([names[id_] for id_ in main])
    offered = [highlight for _, one in members for highlight in _on_topic(one, ranked, names)]
    if len(chosen := choose(offered, LINES)) < 2:
        return None
    text, links = write(summariser, chosen, "topic")

    vectors = _matrix([one.centre for _, one in members])
    vector = vectors.mean(axis=0) / max(float(np.linalg.norm(vectors.mean(axis=0))), 1e-6)
    # Members pull the centre toward themselves, so each is measured against the others.
    others = vectors.sum(axis=0) - vectors
    closeness = (vectors * others).sum(axis=1) / np.maximum(np.linalg.norm(others, axis=1), 1e-6)
    centre = Centre(vector.astype("<f2").tobytes(), round(float(np.quantile(closeness, 0.25)), 3))
    props = properties(
        kind="topic",
        title=title[:1].upper() + title[1:],
        text=text,
        start_at=min((node.props["start_at"] for node, _ in members if "start_at" in node.props), default=None),
        end_at=max((node.props["end_at"] for node, _ in members if "end_at" in node.props), default=None),
    )
    return Node(
        draft.id("Summary", "topic", members[0][0].id),
        "Summary",
        props,
        tuple(links),
        shelf=draft.key("topics"),
        rank=float(len(members)),
        data=msgspec.json.encode(centre),
    )


def _on_topic(episode: Contents, ranked: list[str], names: dict[str, str]) -> list[Highlight]:
    """Its statements that name a topic's main entities, else its best one if it is mostly about those."""
    words = [names[id_].casefold() for id_ in ranked[:6]]
    named = [
        one
        for one in episode.highlights
        if set(one.about) & set(ranked[:6]) or any(word in one.text.casefold() for word in words)
    ]
    central = any(id_ in ranked[:3] for id_, _, _ in episode.terms[:3])
    return named or list(episode.highlights[:central])
