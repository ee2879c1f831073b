"""Text that a summariser or an LLM wrote, laid over the extractive text of an episode, summary or profile.

The writer works outside any transaction: it takes a `Brief`, and its text is applied in a later commit. That text
holds only while all that went into it is unchanged, so erasure removes it without the writer at hand.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import msgspec

from hgmem.consolidate.draft import Draft
from hgmem.consolidate.highlights import Highlight
from hgmem.consolidate.turns import Turn, relinked
from hgmem.graph import Link, Node, digest
from hgmem.records import Statement

SUMMARISER = "summariser"
LABELS = ("Episode", "Summary", "Profile")
_PORTRAYED = 15  # a profile's weightiest statements
_KEY = "written"


class Brief(NamedTuple):
    """What a writer is given for one node."""

    id: str
    kind: str
    """`episode`, `month`, `topic` or `profile`."""
    statements: list[Statement]
    """Weightiest first."""
    members: tuple[str, ...]
    """An episode's messages."""
    retracted: tuple[str, ...]

    @property
    def basis(self) -> str:
        """Differs whenever the statements or members do."""
        return digest(*sorted(f"{one.message_id} {one.when} {one.text}" for one in self.statements), self.membership)

    @property
    def membership(self) -> str:
        return digest(*self.members, "", *self.retracted)


class Overlay(msgspec.Struct, frozen=True):
    author: str
    title: str
    """Empty if the extractive title stands."""
    text: str
    sources: tuple[str, ...]
    """The messages that went into it."""
    basis: str
    """That of its brief, or only the brief's membership if it was written from the messages themselves."""
    statements: tuple[str, ...] = ()
    """A portrait's, since it outlasts changes to the rest of its profile."""


class _Written(msgspec.Struct, frozen=True):
    overlay: Overlay
    replaced: dict[str, str]
    quotes: list[str]


class _Data(msgspec.Struct, frozen=True):
    """What the private data of episodes, summaries and profiles have in common."""

    highlights: tuple[Highlight, ...] = ()
    members: tuple[str, ...] = ()
    retracted: tuple[str, ...] = ()
    written: _Written | None = None


_decode = msgspec.json.Decoder(_Data).decode
_fields = msgspec.json.Decoder(dict[str, msgspec.Raw]).decode


def _data(node: Node) -> _Data:
    return _decode(node.data or b"{}")


def overlay_of(node: Node | None) -> Overlay | None:
    written = _data(node).written if node else None
    return written.overlay if written else None


def brief(node: Node) -> Brief:
    """Of an Episode, Summary or Profile."""
    data = _data(node)
    highlights = data.highlights[:_PORTRAYED] if node.label == "Profile" else data.highlights
    kind = node.props.get("kind", node.label.lower())
    return Brief(node.id, kind, [one.statement for one in highlights], data.members, data.retracted)


def briefs(nodes: Iterable[Node]) -> list[Brief]:
    """Of the episodes and summaries that have something to say, and only extractive text."""
    plain_ = (node for node in nodes if node.label in ("Episode", "Summary") and overlay_of(node) is None)
    return [one for one in map(brief, plain_) if one.statements]


def apply(
    draft: Draft, given: Brief, text: str, *, title: str = "", author: str = SUMMARISER, read: bool = False
) -> bool:
    """Put a writer's text in place, unless the node has changed since the brief.

    A profile's text is a portrait, which goes at its top. `read`: the writer saw all an episode's messages.
    """
    node = draft.one(given.id)
    if node is None or brief(node).basis != given.basis:
        return False
    read = read and bool(given.members)
    sources = tuple(sorted(given.members if read else {one.message_id for one in given.statements}))
    statements = tuple(one.text for one in given.statements) if node.label == "Profile" else ()
    overlay = Overlay(author, title, text, sources, given.membership if read else given.basis, statements)
    draft.put(laid_over(plain(node), overlay))
    return True


def note_seen(draft: Draft, message_ids: Iterable[str], written_ids: Sequence[str]) -> None:
    """Texts that were written in one call could hold words from any of its messages."""
    for turn in map(Turn.of, draft.get(message_ids).values() if written_ids else ()):
        draft.put(turn.noting(seen_by=tuple(sorted({*turn.notes.seen_by, *written_ids}))).node)


def withdraw(draft: Draft, erased: Iterable[Turn]) -> None:
    """Go back to extractive text wherever the writer saw one of these messages."""
    for node in draft.get({id_ for turn in erased for id_ in turn.notes.seen_by}).values():
        draft.put(plain(node))


def laid_over(node: Node, overlay: Overlay) -> Node:
    """An extractive node with written text."""
    if node.label == "Profile":
        props = {"text": with_portrait(node.props["text"], overlay.text)}
    else:
        props = {"text": overlay.text} | ({"title": overlay.title} if overlay.title else {})
    written = _Written(overlay, {name: node.props[name] for name in props}, node.others("QUOTES"))
    data = msgspec.json.encode({**_fields(node.data), _KEY: written})
    if node.label != "Profile":  # which reaches its messages through its items
        node = relinked(node, (), [Link("QUOTES", id_) for id_ in overlay.sources])
    return node._replace(props={**node.props, **props}, data=data)


def with_portrait(profile: str, portrait: str) -> str:
    heading, _, sections = profile.partition("\n\n")
    return f"{heading}\n\n## In short\n{' '.join(portrait.split())}\n\n{sections}"


def plain(node: Node) -> Node:
    """Any node as it would be had nothing been written for it."""
    written = _data(node).written if node.label in LABELS else None
    if written is None:
        return node
    data = msgspec.json.encode({name: value for name, value in _fields(node.data).items() if name != _KEY})
    node = relinked(node, ("QUOTES",), [Link("QUOTES", id_) for id_ in written.quotes])
    return node._replace(props={**node.props, **written.replaced}, data=data)


def carry(fresh: Node, stored: Node | None) -> Node:
    """A newly derived node, with the stored one's written text if that still holds."""
    overlay = overlay_of(stored) if fresh.label in LABELS else None
    if overlay is None:
        return fresh
    if fresh.label == "Profile":
        holds = {one.text for one in _data(fresh).highlights}.issuperset(overlay.statements)
    else:
        now = brief(fresh)
        holds = overlay.basis in (now.basis, now.membership)
    return laid_over(plain(fresh), overlay) if holds else fresh
