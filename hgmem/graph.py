"""The stored graph as every stage sees it: nodes that carry their links, and the interface to a store."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, Protocol, TypeVar

from hgmem import schema

T = TypeVar("T")

_LABEL_OF_PREFIX = {spec["prefix"]: label for label, spec in schema.LABELS.items()}
_SHADOW = "hgmem:erased:"
META = "meta_"
"""Starts the name of a property that holds a caller's metadata: a string, number or boolean, or a list of one kind."""


def digest(*parts: str) -> str:
    """A stable 80-bit hash of some strings."""
    return hashlib.blake2b("\0".join(parts).encode("utf-8", "surrogatepass"), digest_size=10).hexdigest()


def node_id(label: str, user_id: str, *content: str) -> str:
    """An id derived from content, unique across users. Its prefix tells the label."""
    return f"{schema.LABELS[label]['prefix']}_{digest(user_id, *content)}"


def label_of(id_: str) -> str:
    """The label of the node with this id, or "" if it is not an id."""
    return _LABEL_OF_PREFIX.get(id_.partition("_")[0], "")


class Link(NamedTuple):
    """A relationship, seen from the node that holds it. It points at the holder if its type is in `HELD_BY_END`."""

    type: str
    other: str
    text: str = ""


class Relationship(NamedTuple):
    """A typed relationship between two entities. It belongs to the item that states it, and goes when that does."""

    start: str
    type: str
    end: str
    props: Mapping[str, Any]


class Node(NamedTuple):
    """A node with the relationships it holds. A tuple, since a search loads them by the hundred thousand."""

    id: str
    label: str
    props: Mapping[str, Any]
    """The schema's properties other than `id` and `user_id`, and any `META` ones. Never None; datetimes are in UTC."""
    links: tuple[Link, ...] = ()
    group: str = ""
    """A key for `View.group`. Like `shelf`, it is a hash that includes the user."""
    shelf: str = ""
    """A key for `View.shelf`, which orders by `rank`."""
    rank: float = 0.0
    data: bytes = b""
    """UTF-8 JSON, private to the stage that wrote the node."""
    vector: bytes = b""
    """A message's embedding as little-endian float16."""
    index: bytes = b""  # type: ignore[assignment]  # hides tuple.index
    """What recall precomputed for a message, opaque to all others."""

    def others(self, type_: str) -> list[str]:
        """The far ends of the links of one type."""
        return [link.other for link in self.links if link.type == type_]

    def relationship(self) -> Relationship | None:
        """The one that this item makes from its subject to its object, if any."""
        if "relationship" not in self.props:
            return None
        props = {name: self.props[name] for name in ("valid_at", "invalid_at", "role") if name in self.props}
        if "start_at" in self.props:
            props["valid_at"] = self.props["start_at"]
        [start], [end] = self.others("SUBJECT"), self.others("OBJECT")
        return Relationship(start, self.props["relationship"], end, {"item": self.id, **props})

    def edges(self) -> Iterator[tuple[str, str, str, str]]:
        """Each link as (start id, type, end id, text)."""
        for type_, other, text in self.links:
            yield (other, type_, self.id, text) if type_ in schema.HELD_BY_END else (self.id, type_, other, text)


@dataclass(frozen=True, slots=True)
class Head:
    """Where one user's graph stands. A user with nothing stored has the default."""

    revision: int = 0
    """Rises by one with each commit."""
    epoch: str = ""
    """Changes whenever a cache cannot catch up and must be dropped: after rebuilding, for one."""
    model: str = ""
    """The embedding model."""
    deleted: tuple[tuple[int, str], ...] = ()
    """(revision, id) of every node deleted in this epoch, after the horizon."""
    horizon: int = 0
    """Deletions up to this revision are no longer listed, so a cache at an earlier one cannot catch up."""
    format: int = schema.FORMAT_VERSION
    """That of the user's nodes. A store's migration leaves it as it was, for whoever upgrades the nodes to raise."""
    unscrubbed: int = 0
    """The revision of the last erasure, until its words have been wiped from the files."""


@dataclass(frozen=True, slots=True)
class Change:
    """One atomic commit. Afterwards every link's far end exists."""

    head: Head
    put: Collection[Node] = ()
    """New nodes, and whole replacements: links that a node no longer lists go."""
    delete: Collection[str] = field(default_factory=tuple)


class View(Protocol):
    """One user's graph. It never yields another user's node, whatever it is asked for."""

    @property
    def head(self) -> Head: ...

    def get(self, ids: Iterable[str]) -> dict[str, Node]:
        """Those of the nodes that exist."""

    def known(self, ids: Iterable[str]) -> set[str]:
        """Those of the ids that exist."""

    def group(self, labels: Sequence[str], keys: Iterable[str]) -> list[Node]:
        """The nodes in any of the groups, in no order."""

    def shelf(self, labels: Sequence[str], key: str, limit: int) -> list[Node]:
        """The first nodes of a shelf, by descending rank and then ascending id."""

    def holders(self, label: str, ids: Iterable[str]) -> list[Node]:
        """The nodes with this label that hold a link to any of the ids, each once, in no order."""

    def scan(self, label: str, since: int = 0) -> Iterator[Node]:
        """Stream the nodes put after revision `since`, in no order. Finish one scan before any other call."""

    def page(self, label: str, after: str, limit: int) -> list[Node]:
        """The first nodes whose ids sort after `after`, in order of id. The first page comes after ""."""

    def counts(self) -> dict[str, int]:
        """How many nodes each label has, for the labels that have any."""


class Store(Protocol):
    """A database of users' graphs, safe across threads and processes. Failures are `StoreError`."""

    def read(self, user_id: str, work: Callable[[View], T]) -> T:
        """Run `work`, perhaps more than once. It sees no less than `view.head`; on a server it may see more."""

    def write(self, user_id: str, work: Callable[[View], Change | None]) -> None:
        """Run `work`, perhaps more than once, with other writers of this user shut out, and commit its change.

        A user's first change includes their User node.
        """

    def drop(self, user_id: str) -> None:
        """Delete all of a user, head included."""

    def scrub(self) -> None:
        """Wipe what was deleted from the files, as far as the database allows."""

    def users(self) -> list[str]:
        """Every user, sorted."""

    def outdated(self) -> list[str]:
        """The users whose `Head.format` is older than the schema's."""

    def model(self) -> str:
        """The embedding model of any one user, or "" if there is none."""

    def files(self) -> tuple[Path, ...]:
        """The paths that the database uses, existing or not, the main one first. See `store_files`."""

    def close(self) -> None: ...


def pages(view: View, label: str, size: int = 1_000) -> Iterator[list[Node]]:
    """All of a label's nodes in order of id, a page at a time. Other calls on the view may come in between."""
    after = ""
    while page := view.page(label, after, size):
        yield page
        after = page[-1].id


def shadow_of(user_id: str) -> str:
    """The pseudonym under which the message hashes of a wholly erased user are kept."""
    return _SHADOW + digest(user_id)


def is_shadow(user_id: str) -> bool:
    return user_id.startswith(_SHADOW)
