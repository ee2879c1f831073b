"""The bodies of requests and replies. A request's fields are the arguments of the `Memory` method of its name."""

from __future__ import annotations

from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from hgmem.results import Hit

MAX_BODY = 4 * 2**20
MAX_MESSAGES = MAX_PAGE = 1000
MAX_QUERY = 20_000
CYPHER_SECONDS, CYPHER_ROWS = 10.0, 10_000

Layer = Literal["message", "event", "fact", "preference", "episode", "summary", "profile"]
Query = Annotated[str, Field(max_length=MAX_QUERY)]
Time = Annotated[str, Field(max_length=64, description="An ISO date or time. With no zone it is UTC.")]
Metadata = Annotated[dict[str, Any], Field(description="Your own keys: strings, numbers, booleans, or lists of one.")]
Where = Annotated[
    dict[str, Any],
    Field(description="For metadata, `agent` or `conversation`: a value, a list, or a range of gt, gte, lt and lte."),
]


class Body(BaseModel):
    """Strict, so that a misspelt filter or "false" for false is refused rather than ignored."""

    model_config = ConfigDict(extra="forbid", strict=True)

    def given(self) -> dict[str, Any]:
        """What is left out takes the method's own default."""
        return self.model_dump(exclude_unset=True)


class NewMessage(Body):
    """OpenAI's, Anthropic's and LangChain's messages can be sent as they are."""

    model_config = ConfigDict(extra="allow")

    content: str | list[Any] | dict[str, Any] | None = None
    role: str | None = None
    name: str | None = None
    at: Time | float | None = None
    id: str | int | None = None
    conversation: str | int | None = None
    title: str | None = None
    agent: str | None = None
    metadata: Metadata | None = None
    expires_at: Time | None = None


class Add(Body):
    messages: Annotated[list[NewMessage | str], Field(max_length=MAX_MESSAGES)] | NewMessage | str
    at: Time | None = None
    conversation: str | None = None
    metadata: Metadata | None = None
    expires_at: Time | None = None
    replace: bool = False
    restore: bool = False
    keep_tools: bool = False


class Remember(Body):
    text: str
    key: str | None = None
    pinned: bool = False
    metadata: Metadata | None = None
    agent: str | None = None
    at: Time | None = None
    expires_at: Time | None = None


class Recalling(Body):
    where: Where | None = None
    as_of: Time | None = None
    now: Time | None = None


class Search(Recalling):
    query: Query
    top_k: int = Field(10, ge=1, le=200)
    layers: list[Layer] | None = None
    since: Time | None = None
    until: Time | None = None
    speaker: str | None = None
    conversation: str | None = None
    min_score: float | None = None


class Context(Recalling):
    query: Query
    max_tokens: int = Field(1000, ge=1, le=32_000)


class Ask(Recalling):
    question: Query
    top_k: int = Field(20, ge=1, le=200)


class Cypher(Body):
    query: Query
    parameters: dict[str, Any] | None = None


class Feedback(Body):
    query: Query
    useful: list[str] = Field(max_length=200)
    now: Time | None = None


class Correct(Body):
    value: str | None = None
    polarity: Literal["like", "dislike"] | None = None
    on: Time | None = None


class Pin(Body):
    pinned: bool = True


class Entity(Body):
    entity: str


class Merge(Entity):
    into: str


class Kind(Entity):
    kind: str | None


class Owner(Body):
    speaker: str | list[str]


class Forget(Body):
    message: str | None = None
    conversation: str | None = None
    entity: str | None = None
    before: Time | None = None
    where: Where | None = None
    everything: bool = False
    dry_run: bool = False
    scrub: bool = True


class Failure(BaseModel):
    detail: str


class Health(BaseModel):
    status: Literal["ok"]


class Users(BaseModel):
    users: list[str]
    read_only: bool


class Id(BaseModel):
    id: str


class Hits(BaseModel):
    hits: list[Hit]


class Page(Hits):
    next: str | None


class ContextText(BaseModel):
    context: str


class Event(BaseModel):
    id: str
    text: str
    subject: str | None
    status: str | None
    when: str | None
    start_at: datetime | None
    end_at: datetime | None
    recorded_at: datetime | None
    sources: list[str]


class Timeline(BaseModel):
    events: list[Event]
    total: int


class HistoryEntry(BaseModel):
    id: str
    at: datetime | None
    action: str
    text: str
    quote: str | None
    source: str | None


class History(BaseModel):
    entries: list[HistoryEntry]


class Table(BaseModel):
    columns: list[str]
    rows: list[list[Any]]


class ErasedMessage(BaseModel):
    id: str
    conversation: str
    speaker: str
    at: datetime | None
    text: str


class Erasure(BaseModel):
    count: int
    messages: list[ErasedMessage] = Field(description="The first 100.")
    removed: dict[str, int]
    edited: int


class Scrubbed(BaseModel):
    expired: dict[str, int] = Field(description="How many messages each user lost.")
