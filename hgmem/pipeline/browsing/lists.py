"""Each list that the explorer shows, in order. The server and the offline page both take them from here."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import NamedTuple

from hgmem import schema
from hgmem.consolidate.episodes import contents_of
from hgmem.consolidate.turns import timestamp
from hgmem.explore.lifetimes import ENDED, NEVER_TRUE, standing
from hgmem.graph import Node
from hgmem.pipeline.browsing import cards
from hgmem.pipeline.browsing.reading import Reading
from hgmem.records import CONFIDENT

_BEINGS = ("person", "pet")
_PROFILE_LENGTH = 60  # for an entity that has no profile of its own


class Entry(NamedTuple):
    id: str
    start: str
    end: str
    """ISO days. Empty if unknown, or if it still holds."""

    def overlaps(self, first: str, last: str) -> bool:
        return not (last and self.start > last) and not (self.end and self.end < first)


def people(reading: Reading, _: str) -> list[Node]:
    """The other speakers first."""
    found = (node for node in reading.scan("Entity") if node.props["kind"] in _BEINGS and not node.props["owner"])
    return sorted(found, key=_prominence)


def things(reading: Reading, _: str) -> list[Node]:
    unnamed = (*_BEINGS, "concept", "assistant")
    return sorted((node for node in reading.scan("Entity") if node.props["kind"] not in unnamed), key=_prominence)


def home(reading: Reading, _: str) -> list[Node]:
    """Whom the explorer opens on: the owner, or else whoever has a profile and says most."""
    described = reading.get([node.others("DESCRIBES")[0] for node in reading.scan("Profile")]).values()
    return sorted(described, key=lambda node: (not node.props["owner"], _prominence(node)))[:1]


def episodes(reading: Reading, _: str) -> list[Node]:
    return newest_first(reading.scan("Episode"))


def timeline(reading: Reading, _: str) -> list[Node]:
    """A month's summary comes before its events."""
    months = [node for node in reading.scan("Summary") if node.props["kind"] == "month"]
    events = [node for node in reading.scan("Event") if _trusted(node)]
    return sorted(
        [*months, *events], key=lambda node: (cards.days(node, {})[node.label == "Summary"], node.label, node.id)
    )[::-1]


def items(reading: Reading, entity: str) -> list[Node]:
    """What holds or held of an entity, and then what else is about it."""
    found = (node for label in schema.ITEMS for node in reading.holders(label, [entity]) if _trusted(node))
    return sorted(found, key=lambda node: (node.others("SUBJECT") != [entity], -node.rank, node.id))


def profile(reading: Reading, entity: str) -> list[Node]:
    drawn = [id_ for node in reading.holders("Profile", [entity]) for id_ in node.others("DRAWS_ON")]
    found = reading.get(drawn).values() if drawn else [node for node in items(reading, entity) if not standing(node)]
    return sorted(found, key=lambda node: (-node.rank, node.id))[: None if drawn else _PROFILE_LENGTH]


def ended(reading: Reading, entity: str) -> list[Node]:
    return [node for node in items(reading, entity) if standing(node) == ENDED]


def relationships(reading: Reading, entity: str) -> list[Node]:
    """One item for each. Those with named entities come first, and among them tastes last."""
    found = [node for node in items(reading, entity) if "relationship" in node.props and entity in _ends(node)]
    ends = {node.id: _ends(node) for node in found}
    known = reading.get({id_ for node in found for id_ in ends[node.id]})
    chosen: dict[tuple[str, ...], Node] = {}
    for node in sorted(found, key=lambda node: bool(standing(node))):
        if len(ends[node.id]) == 2 and all(id_ in known for id_ in ends[node.id]):
            chosen.setdefault((node.props["relationship"], *ends[node.id]), node)
    vague = {id_ for id_, node in known.items() if node.props["kind"] == "concept"}
    return sorted(chosen.values(), key=lambda node: (not vague.isdisjoint(ends[node.id]), node.label == "Preference"))


def mentions(reading: Reading, entity: str) -> list[Node]:
    found = reading.holders("Message", [entity])
    return newest_first(node for node in found if entity in node.others("MENTIONS"))


def transcript(reading: Reading, conversation: str) -> list[Node]:
    return sorted(reading.holders("Episode", [conversation]), key=lambda node: contents_of(node.data).last)


def messages(reading: Reading, episode: str) -> list[Node]:
    members = [id_ for node in reading.get([episode]).values() for id_ in contents_of(node.data).members]
    found = reading.get(members)
    return [found[id_] for id_ in members if id_ in found]


def parts(reading: Reading, summary: str) -> list[Node]:
    return newest_first(reading.holders("Episode", [summary]))


def findings(reading: Reading, message: str) -> list[Node]:
    found = (node for label in schema.ITEMS for node in reading.holders(label, [message]))
    return sorted((node for node in found if standing(node) not in NEVER_TRUE), key=lambda node: (-node.rank, node.id))


def evidence(reading: Reading, item: str) -> list[Node]:
    cited = [id_ for node in reading.get([item]).values() for id_ in node.others("EVIDENCE")]
    return newest_first(reading.get(cited).values())


Lister = Callable[[Reading, str], list[Node]]
BY_LABEL: dict[str, tuple[Lister, ...]] = {
    "": (people, things, home, episodes, timeline),
    "Entity": (items, profile, ended, relationships, mentions),
    "Conversation": (transcript,),
    "Episode": (messages,),
    "Summary": (parts,),
    "Message": (findings,),
    **dict.fromkeys(schema.ITEMS, (evidence,)),
}
"""The lists that there are of a node with each label, and under "" those of the whole memory."""


def entries(reading: Reading, nodes: list[Node]) -> list[Entry]:
    openings = reading.get([cards.opening(node) for node in nodes if node.label == "Episode"])
    return [Entry(node.id, *cards.days(node, openings)) for node in nodes]


def first_days(reading: Reading) -> dict[str, str]:
    """The day on which each entity first spoke or was mentioned."""
    found: dict[str, str] = {}
    for node in reading.scan("Message"):
        day = cards.days(node, {})[0]
        for link in node.links:
            if link.type in ("SAID", "MENTIONS"):
                found[link.other] = min(day, found.get(link.other, day))
    return found


def _trusted(item: Node) -> bool:
    return bool(item.shelf) or (standing(item) == ENDED and item.props["confidence"] >= CONFIDENT)


def _ends(item: Node) -> list[str]:
    return item.others("SUBJECT") + item.others("OBJECT")


def _prominence(entity: Node) -> tuple[int, int, str]:
    return -entity.props.get("messages", 0), -entity.props["mentions"], entity.id


def newest_first(nodes: Iterable[Node]) -> list[Node]:
    def place(node: Node) -> tuple[float, int, str]:
        return timestamp(node.props.get("at") or node.props.get("start_at")), node.props.get("position", 0), node.id

    return sorted(nodes, key=place, reverse=True)
