"""The records that pass between the stages, and the protocols for replacing a stage."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import TYPE_CHECKING, Any, Literal, Protocol

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

CONFIDENT = 0.6
"""A claim with less confidence is searchable, but stays out of profiles and summaries."""


@dataclass(frozen=True, slots=True)
class Message:
    """One thing that somebody said."""

    text: str
    speaker: str = "user"
    role: str = "user"
    """`user` (the memory's owner), `assistant`, `person` (anybody in a human chat), `tool` or `document`."""
    at: datetime | None = None
    conversation: str = ""
    id: str = ""
    """The export's or caller's own id, else one derived from the content. Unique within the conversation."""
    title: str = ""
    """The conversation's title."""
    source: str = ""
    """The format it was read from."""
    forwarded: bool = False
    """The words are someone else's, so they say nothing about the speaker."""
    agent: str = ""
    """The agent that stored it."""
    user_id: str = ""
    """Whose memory it belongs in, where a log holds several users."""
    metadata: Mapping[str, Any] = field(default_factory=dict, hash=False)
    """The caller's own keys, for `where`."""
    expires_at: datetime | None = None


@dataclass(frozen=True, slots=True)
class Problem:
    """A record or file that could not be read."""

    file: str
    position: str
    message: str
    fatal: bool = False
    """The whole file failed, not just one record."""

    def __str__(self) -> str:
        return ": ".join(part for part in (self.file, self.position, self.message) if part)


@dataclass(slots=True)
class Tally:
    """What reading passed over. Filled in as the messages stream by."""

    skipped: Counter[str] = field(default_factory=Counter)
    problems: list[Problem] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class Mention:
    """A reference to an entity."""

    text: str
    """As written: "my sister Odile", "the cakes"."""
    name: str
    """Its plain name: "Odile", "cake". Empty for somebody known only by `relation`."""
    kind: str = "concept"
    """One of the ontology's kinds, such as `person`, `place`, `product` or `concept`."""
    relation: str = ""
    """What a person or pet is to the speaker, in one canonical word: "sister", "mother", "dog"."""
    span: tuple[int, int] = field(default=(0, 0), compare=False)
    """Character offsets of `text`. Empty if it is borrowed from the message before."""


@dataclass(frozen=True, slots=True)
class Claim:
    """A fact, preference or event, as one message states it."""

    layer: Literal["fact", "preference", "event"]
    text: str
    """In the third person, to follow the subject's name: "lives in Oslo", "'s favourite colour is green"."""
    subject: Mention | None = None
    """None is the speaker."""
    about: tuple[Mention, ...] = ()
    predicate: str = ""
    """One of the ontology's, or any other word. It joins `subject` to `object`."""
    value: str = ""
    """A fact's value or a preference's target."""
    slot: str = ""
    """Claims on one subject with the same slot compete: the same value and polarity is a repeat, and
    any other replaces what held before. A leading `+` joins the slot's value instead.
    Empty: the ontology's cardinality for `predicate` decides."""
    rival_slot: str = ""
    """Another slot in which the opposite polarity replaces this claim, and is replaced by it: a favourite drink
    has the slot `favourite:drink`, and as its rival the slot of a taste for that drink."""
    ends: bool = False
    """Says that `value` (or, if that is empty, whatever fills the slot or predicate) no longer holds."""
    polarity: str = ""
    """Preferences only: `like` or `dislike`."""
    kind: str = ""
    """Preferences only: `taste`, `constraint` or `instruction`."""
    strength: float = 0.0
    """Preferences only: 0 to 1."""
    start_at: datetime | None = None
    """An event's first instant, or when a fact began to hold if the message says."""
    end_at: datetime | None = None
    """An event's last instant."""
    status: str = ""
    """Events only: `happened` or `planned`; or, of an earlier plan, `moved` to this date or `cancelled`."""
    confidence: float = 1.0
    span: tuple[int, int] = (0, 0)
    """Character offsets of the sentence that states it."""
    from_previous: bool = False
    """Borrows words from the message before, so it is erased with that message."""
    object: Mention | None = None
    """The entity that `value` names, if it names one. It is among `about`."""
    attribute: str = ""
    """What `value` is the value of ("door code", "favourite colour"), or the noun for a plan ("eye test")."""
    corrects: str = ""
    """Words in an earlier claim that were a mistake for `value`."""
    additional: bool = False
    """Holds beside the other values of a predicate that has one, as a sideline does."""
    standalone: bool = False
    """`text` is a whole sentence, and does not follow the subject's name."""
    importance: float = 0.5
    """From 0 for what is fleeting to 1 for what belongs in a profile."""
    area: str = ""
    """Its area of life, from the ontology."""


@dataclass(frozen=True, slots=True)
class Analysis:
    """All that an extractor found in one message."""

    mentions: tuple[Mention, ...] = ()
    claims: tuple[Claim, ...] = ()
    area: str = field(default="", compare=False)
    """The area of life that the message is mostly about, if that is clear."""
    extractor: str = field(default="", compare=False)
    """The name and version of what made it, which hgmem fills in. Empty in an analysis of format 1."""


@dataclass(frozen=True, slots=True)
class Statement:
    """An attributed sentence offered to a summariser."""

    text: str
    at: datetime | None
    """When the event began, or else when it was said."""
    when: str
    """The event's span in words, such as "March 2025". Empty if `at` is only when it was said."""
    weight: float
    message_id: str


class Extractor(Protocol):
    """Finds mentions and claims. The result must depend on the pair alone, never on the rest of the batch."""

    def extract(self, turns: Sequence[tuple[Message, Message | None]]) -> Iterable[Analysis]:
        """One analysis for each (message, the message before it). Times are local and carry their zone."""


class Embedder(Protocol):
    """Turns texts into unit vectors."""

    @property
    def name(self) -> str:
        """Recorded in the store, which refuses another model until it is rebuilt."""

    def embed(self, texts: Sequence[str], *, query: bool = False) -> NDArray[np.float32]:
        """One row for each text."""


class Summariser(Protocol):
    """Writes the text of episodes and summaries."""

    def summarise(self, statements: Sequence[Statement], *, kind: str) -> str:
        """`kind` is `episode`, `month` or `topic`. The statements come weightiest first."""
