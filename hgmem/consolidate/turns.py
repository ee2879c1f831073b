"""A stored message with what was found in it. Everything above the log is derived from these."""

from __future__ import annotations

from dataclasses import dataclass, replace
from datetime import datetime, timedelta, timezone
from typing import NamedTuple

import msgspec

from hgmem.consolidate.draft import properties
from hgmem.graph import Link, Node, node_id
from hgmem.records import Analysis, Claim, Message

UNDATED = -1e12  # sorts before every real time
META = "meta_"  # starts the name of each property that holds the caller's metadata

Order = tuple[float, int]


class Mark(msgspec.Struct, frozen=True, omit_defaults=True):
    """A user's correction of one claim. It lives with the message, so it outlasts a rebuild but not an erasure."""

    claim: str
    action: str
    at: datetime
    value: str = ""
    polarity: str = ""
    anchor: Claim | None = None
    """The claim as it was extracted then, by whose span and words another extractor's is found."""
    dates: tuple[datetime, datetime] | None = None


class Notes(msgspec.Struct, frozen=True, omit_defaults=True):
    """The private data of a Message node."""

    order: Order
    """Its place in the conversation: a time, then its number in the user's order of arrival."""
    analysis: Analysis = Analysis()
    after: str = ""
    """The message that it followed when it was analysed."""
    forwarded: bool = False
    marks: tuple[Mark, ...] = ()
    uses: int = 0
    staged: bytes = b""
    """What an unfinished rebuild has made of it, which is not in force yet."""
    seen_by: tuple[str, ...] = ()
    """The episodes, summaries and profiles whose text an LLM wrote in a call that showed it this message."""


class Prepared(NamedTuple):
    """What the models made of one message."""

    analysis: Analysis
    vector: bytes
    entry: bytes
    """For the search index."""


class Arrival(NamedTuple):
    """A message on its way into the store."""

    id: str
    message: Message
    after: str
    """The message that it follows."""
    replying: bool
    """It was analysed in the light of that message."""
    prepared: Prepared


_decode_notes = msgspec.json.Decoder(Notes).decode


def message_id(user_id: str, message: Message) -> str:
    # The text counts too: an edited message, or an id that a caller reuses, must not be taken for a known one.
    return node_id("Message", user_id, message.conversation, message.id, message.text)


def offset_of(at: datetime | None) -> int | None:
    return None if at is None else (at.utcoffset() or timedelta()) // timedelta(minutes=1)


def local(at: datetime | None, offset: int | None) -> datetime | None:
    return at and at.astimezone(timezone(timedelta(minutes=offset or 0)))


def timestamp(at: datetime | None) -> float:
    return UNDATED if at is None else at.timestamp()


@dataclass(frozen=True, slots=True)
class Turn:
    """A Message node with its notes decoded."""

    node: Node
    notes: Notes

    @classmethod
    def of(cls, node: Node) -> Turn:
        return cls(node, _decode_notes(node.data))

    @classmethod
    def arriving(cls, arrival: Arrival, order: Order) -> Turn:
        message, (analysis, vector, index) = arrival.message, arrival.prepared
        props = properties(
            source_id=message.id,
            conversation=message.conversation,
            role=message.role,
            speaker=message.speaker,
            text=message.text,
            at=message.at,
            utc_offset=offset_of(message.at),
            agent=message.agent or None,
            expires_at=message.expires_at,
            **{META + key: value for key, value in message.metadata.items()},
        )
        data = msgspec.json.encode(Notes(order, analysis, arrival.after if arrival.replying else "", message.forwarded))
        return cls.of(Node(arrival.id, "Message", props, data=data, vector=vector, index=index))

    @property
    def id(self) -> str:
        return self.node.id

    @property
    def at(self) -> datetime | None:
        """The local time."""
        return local(self.node.props.get("at"), self.node.props.get("utc_offset"))

    @property
    def message(self) -> Message:
        props = self.node.props
        return Message(
            props["text"],
            props["speaker"],
            props["role"],
            self.at,
            props["conversation"],
            props["source_id"],
            forwarded=self.notes.forwarded,
            agent=props.get("agent", ""),
            metadata={name.removeprefix(META): value for name, value in props.items() if name.startswith(META)},
            expires_at=props.get("expires_at"),
        )

    def noting(self, **changes: object) -> Turn:
        """A copy with some notes changed."""
        data = msgspec.json.encode(msgspec.structs.replace(self.notes, **changes))
        return Turn.of(self.node._replace(data=data))

    def alone(self) -> Turn:
        """A copy without what it borrowed from the message before."""
        analysis = self.notes.analysis
        claims = tuple(claim for claim in analysis.claims if not claim.from_previous)
        text = self.node.props["text"].casefold()
        mentions = tuple(mention for mention in analysis.mentions if mention.text.casefold() in text)
        marks = tuple(mark for mark in self.notes.marks if not (mark.anchor and mark.anchor.from_previous))
        own = replace(analysis, claims=claims, mentions=mentions)
        return self.noting(after="", staged=b"", marks=marks, analysis=own)


def relinked(node: Node, types: tuple[str, ...], links: list[Link]) -> Node:
    """The node with its links of some types replaced."""
    return node._replace(links=tuple(sorted({*links, *(link for link in node.links if link.type not in types)})))
