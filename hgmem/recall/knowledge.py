"""One user's entities, items, episodes, summaries and profiles, with the look-ups that a search needs."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator

from hgmem.graph import Node
from hgmem.recall import words

LABELS = ("Entity", "Event", "Fact", "Preference", "Episode", "Summary", "Profile")

_FOLLOWED = frozenset(("EVIDENCE", "SUBJECT", "SUPERSEDES", "SUMMARIZES", "DESCRIBES"))


class Knowledge:
    """Nodes by id, by label, by name and by what they link to."""

    def __init__(self) -> None:
        self.nodes: dict[str, Node] = {}
        self._filed: defaultdict[tuple[str, str], set[str]] = defaultdict(set)

    @property
    def nbytes(self) -> int:
        return 2200 * len(self.nodes)

    def put(self, nodes: Iterable[Node]) -> None:
        for node in nodes:
            if node.id in self.nodes:
                self.delete(node.id)
            self.nodes[node.id] = node._replace(data=b"") if node.data else node
            for key in _keys(node):
                self._filed[key].add(node.id)

    def delete(self, id_: str) -> None:
        if node := self.nodes.pop(id_, None):
            for key in _keys(node):
                self._filed[key].discard(id_)

    def holders(self, type_: str, id_: str) -> list[Node]:
        """The nodes that hold a link of this type to a node."""
        return self._find(type_, id_)

    def named(self, name: str) -> list[Node]:
        """The entities with this name or alias, given as `words.plain` has it."""
        return self._find("name", name)

    def tagged(self, tag: str) -> list[Node]:
        """The nodes with a label, or `owner`, `binding` (constraints and instructions) or `corrected` (by the user)."""
        return self._find("tag", tag)

    def linked(self, node: Node, type_: str) -> list[Node]:
        """The far ends of a node's links, as far as they are known."""
        return [self.nodes[id_] for id_ in sorted(node.others(type_)) if id_ in self.nodes]

    def _find(self, kind: str, key: str) -> list[Node]:
        return [self.nodes[id_] for id_ in sorted(self._filed.get((kind, key), ()))]


def _keys(node: Node) -> Iterator[tuple[str, str]]:
    props = node.props
    if node.label == "Entity":
        for name in (props.get("name", ""), *props.get("aliases", ())):
            yield "name", words.plain(name)
        if props.get("owner"):
            yield "tag", "owner"
        return
    yield "tag", node.label
    anchored = False
    for type_, other, _ in node.links:
        anchored |= type_ == "EVIDENCE"
        if type_ in _FOLLOWED:
            yield type_, other
    if props.get("kind") in ("constraint", "instruction"):
        yield "tag", "binding"
    if "correction" in props or (node.label in ("Fact", "Preference") and not anchored):
        yield "tag", "corrected"
