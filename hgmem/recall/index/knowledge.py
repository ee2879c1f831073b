"""One user's entities, items, episodes, summaries and profiles, with the look-ups that a search needs."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator

from hgmem.graph import Node
from hgmem.text import words

LABELS = ("Entity", "Event", "Fact", "Preference", "Episode", "Summary", "Profile")

_PERIOD = 32
MOST = 500
_UNFOLLOWED = frozenset(("HAS", "QUOTES", "DRAWS_ON"))


class Knowledge:
    """Nodes by id, by label, by name and by what they link to."""

    def __init__(self) -> None:
        self.nodes: dict[str, Node] = {}
        self._filed: defaultdict[tuple[str, str], list[str]] = defaultdict(list)

    @property
    def nbytes(self) -> int:
        return 2200 * len(self.nodes)

    def put(self, nodes: Iterable[Node]) -> None:
        for node in nodes:
            if node.id in self.nodes:
                self.delete(node.id)
            self.nodes[node.id] = Node(node.id, node.label, node.props, node.links)
            for key in _keys(node):
                self._filed[key].append(node.id)

    def delete(self, id_: str) -> None:
        if node := self.nodes.pop(id_, None):
            for key in _keys(node):
                self._filed[key].remove(id_)

    def holders(self, type_: str, id_: str, limit: int = MOST) -> list[Node]:
        """The nodes that hold a link of this type to a node."""
        return self._find(type_, id_, limit)

    def named(self, name: str) -> list[Node]:
        """The entities with this name or alias, given as `words.plain` has it."""
        return self._find("name", name)

    def tagged(self, tag: str, limit: int = MOST) -> list[Node]:
        """By `Preference`, `Profile`, `month`, `owner`, `binding` (constraints, instructions) or `corrected`."""
        return self._find("tag", tag, limit)

    def of(self, subject: str, what: str, limit: int = MOST) -> list[Node]:
        """A subject's facts with one predicate or, given "Preference", their preferences."""
        return self._find(f"of:{what}", subject, limit)

    def related(self, entity: str, relationship: str, limit: int = MOST) -> list[Node]:
        """The items that make a relationship of this type, with the entity at either end."""
        return self._find(f"related:{relationship}", entity, limit)

    def in_area(self, area: str, limit: int = MOST) -> list[Node]:
        """The items and episodes in an area of life."""
        return self._find("area", area, limit)

    def count(self, type_: str, id_: str) -> int:
        """How many nodes hold a link of this type to a node."""
        return len(self._filed.get((type_, id_), ()))

    def during(self, first: int, last: int) -> list[Node]:
        """The events that began in about these days, given as ordinals, and some that began a little outside them."""
        periods = range(first // _PERIOD - 1, last // _PERIOD + 2)
        return [event for period in periods for event in self._find("period", str(period))]

    def linked(self, node: Node, type_: str) -> list[Node]:
        """The far ends of a node's links, as far as they are known."""
        return [self.nodes[id_] for id_ in sorted(node.others(type_)) if id_ in self.nodes]

    def _find(self, kind: str, key: str, limit: int = MOST) -> list[Node]:
        ids = self._filed.get((kind, key))
        return [self.nodes[id_] for id_ in sorted(set(ids))[:limit]] if ids else []


def _keys(node: Node) -> Iterator[tuple[str, str]]:
    props = node.props
    yield from (("tag", tag) for tag in _tags(node))
    if node.label == "Entity":
        yield from (("name", words.plain(name)) for name in (props.get("name", ""), *props.get("aliases", ())))
    elif node.label == "Event" and (start := props.get("start_at") or props.get("recorded_at")):
        yield "period", str(start.toordinal() // _PERIOD)
    if area := props.get("area"):
        yield "area", area
    relationship = props.get("relationship")
    for type_, other, _ in node.links:
        if type_ not in _UNFOLLOWED:
            yield type_, other
        if type_ == "SUBJECT":
            kinds = (node.label, props.get("predicate"), relationship, area and f"area:{area}")
            yield from ((f"of:{kind}", other) for kind in kinds if kind)
        if relationship and type_ in ("SUBJECT", "OBJECT"):
            yield f"related:{relationship}", other


def _tags(node: Node) -> Iterator[str]:
    props = node.props
    yield node.label
    if node.label == "Summary":
        yield props.get("kind", "")
    if props.get("owner"):
        yield "owner"
    if props.get("kind") in ("constraint", "instruction"):
        yield "binding"
    if props.get("correction", "entered") != "entered":
        yield "pinned" if props["correction"] == "pinned" else "withdrawn"
    if "correction" in props or (node.label in ("Fact", "Preference") and not node.others("EVIDENCE")):
        yield "corrected"
