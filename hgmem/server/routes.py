"""The memory's everyday methods over HTTP. Each docstring is the route's description in OpenAPI."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING, Annotated, Any

from fastapi import APIRouter, HTTPException, Query, Request

from hgmem.errors import InputError
from hgmem.results import Answer, Hit, Profile, Report
from hgmem.server import shapes
from hgmem.server.dependencies import (
    Access,
    Asking,
    Querying,
    Reading,
    Writing,
    grant_of,
    lanes_of,
    require_whole_store,
)

if TYPE_CHECKING:
    import pandas as pd

_ERASED_LISTED = 100
Limit = Annotated[int, Query(ge=1, le=shapes.MAX_PAGE)]

store = APIRouter(prefix="/v1")
user = APIRouter(prefix="/v1/users/{user_id}")


@store.get("/users")
async def users(request: Request) -> shapes.Users:
    """The users whom this token reaches, and whether it can only read."""
    grant = grant_of(request)
    found = [grant.user] if grant.user else await lanes_of(request).reading.users()
    return shapes.Users(users=found, read_only=grant.read_only)


@store.post("/scrub")
async def scrub(request: Request) -> shapes.Scrubbed:
    """Erase what has expired, and wipe all erased words from the files."""
    require_whole_store(request)
    return shapes.Scrubbed(expired=await lanes_of(request).writing.scrub())


@user.post("/search")
async def search(to: Reading, body: shapes.Search) -> shapes.Hits:
    """The memories that best answer a query."""
    return shapes.Hits(hits=await to.memory.search(user_id=to.user, **body.given()))


@user.post("/context")
async def context(to: Reading, body: shapes.Context) -> shapes.ContextText:
    """Working memory for an agent's prompt."""
    return shapes.ContextText(context=await to.memory.context(user_id=to.user, **body.given()))


@user.post("/ask")
async def ask(to: Asking, body: shapes.Ask) -> Answer:
    """An answer from memory, with its sources, if the server was given an LLM."""
    return await to.memory.ask(user_id=to.user, **body.given())


@user.post("/messages")
async def add(to: Writing, body: shapes.Add) -> Report:
    """Store messages. Give each an `id`, and a repeated request stores nothing twice."""
    return await to.memory.add(user_id=to.user, **body.given())


@user.post("/notes")
async def remember(to: Writing, body: shapes.Remember) -> shapes.Id:
    """Store a note as a fact, word for word. It supersedes the last with its `key`."""
    return shapes.Id(id=await to.memory.remember(user_id=to.user, **body.given()))


@user.get("/memories")
async def get_all(
    to: Reading,
    layers: Annotated[list[shapes.Layer] | None, Query()] = None,
    where: Annotated[str | None, Query(description="A filter as in search, written as JSON.")] = None,
    limit: Limit = 100,
    after: Annotated[str | None, Query(description="The `next` of the page before.")] = None,
) -> shapes.Page:
    """A page of memories, oldest first."""
    try:
        conditions = None if where is None else json.loads(where)
    except (ValueError, RecursionError):
        raise InputError('`where` must be a JSON object, such as {"app": "mail"}.') from None
    page = await to.memory.get_all(to.user, layers, conditions, limit, after)
    return shapes.Page(hits=page, next=page.next)


@user.get("/memories/{id}")
async def get(to: Reading, id: str) -> Hit:
    """One memory of any layer."""
    return await _existing(to, id)


@user.get("/memories/{id}/history")
async def history(to: Reading, id: str) -> shapes.History:
    """When an item and its rivals were stated, repeated, superseded or corrected."""
    await _existing(to, id)
    return shapes.History(entries=_json(await to.memory.history(id, to.user), "records"))


@user.post("/memories/{id}/retract", status_code=204)
async def retract(to: Writing, id: str) -> None:
    """Say that an item was never true. Its messages stay."""
    await _existing(to, id)
    await to.memory.retract(id, to.user)


@user.post("/memories/{id}/correct")
async def correct(to: Writing, id: str, body: shapes.Correct) -> shapes.Id:
    """Put an item right. The reply has the id of the new item."""
    await _existing(to, id)
    return shapes.Id(id=await to.memory.correct(id, to.user, **body.given()))


@user.post("/memories/{id}/pin", status_code=204)
async def pin(to: Writing, id: str, body: shapes.Pin | None = None) -> None:
    """Pin an item. With `pinned` false, undo a pin or a retraction."""
    await _existing(to, id)
    await to.memory.pin(id, to.user, **(body.given() if body else {}))


@user.get("/profile")
async def profile(to: Reading, person: str | None = None, as_of: shapes.Time | None = None) -> Profile:
    """What is known of the owner, or of a person given by name, alias or id."""
    return await to.memory.profile(to.user, person=person, as_of=as_of)


@user.get("/timeline")
async def timeline(
    to: Reading, person: str | None = None, limit: Limit = 100, offset: Annotated[int, Query(ge=0)] = 0
) -> shapes.Timeline:
    """The events, oldest first."""
    events = await to.memory.timeline(to.user, person=person)
    return shapes.Timeline(events=_json(events[offset : offset + limit], "records"), total=len(events))


@user.get("/stats")
async def stats(to: Reading) -> dict[str, int]:
    """The number of nodes of each label."""
    return await to.memory.stats(to.user)


@user.post("/cypher")
async def cypher(to: Querying, body: shapes.Cypher) -> shapes.Table:
    """Run a read-only query, which sees this user alone."""
    frame = await to.memory.cypher(
        user_id=to.user, timeout=shapes.CYPHER_SECONDS, max_rows=shapes.CYPHER_ROWS, **body.given()
    )
    return shapes.Table(columns=list(frame.columns), rows=_json(frame, "values"))


@user.post("/feedback", status_code=204)
async def feedback(to: Writing, body: shapes.Feedback) -> None:
    """Say which hits answered a query, to tune this user's ranking."""
    await to.memory.feedback(user_id=to.user, **body.given())


@user.post("/feedback/reset", status_code=204)
async def reset_feedback(to: Writing) -> None:
    """Undo all of this user's feedback."""
    await to.memory.reset_feedback(to.user)


@user.post("/merge", status_code=204)
async def merge(to: Writing, body: shapes.Merge) -> None:
    """Say that two entities are one."""
    await to.memory.merge(user_id=to.user, **body.given())


@user.post("/unmerge", status_code=204)
async def unmerge(to: Writing, body: shapes.Entity) -> None:
    """Undo a merge."""
    await to.memory.unmerge(user_id=to.user, **body.given())


@user.post("/kind", status_code=204)
async def set_kind(to: Writing, body: shapes.Kind) -> None:
    """Say what kind an entity is. Null leaves it to its mentions again."""
    await to.memory.set_kind(user_id=to.user, **body.given())


@user.post("/owner", status_code=204)
async def set_owner(to: Writing, body: shapes.Owner) -> None:
    """Say which speaker is the owner."""
    await to.memory.set_owner(user_id=to.user, **body.given())


@user.post("/forget")
async def forget(to: Writing, body: shapes.Forget) -> shapes.Erasure:
    """Erase the messages that meet all of the conditions, and all that was derived from them."""
    erasure = await to.memory.forget(to.user, **body.given())
    listed = [
        shapes.ErasedMessage.model_validate(one, from_attributes=True) for one in erasure.messages[:_ERASED_LISTED]
    ]
    return shapes.Erasure(
        count=len(erasure.messages), messages=listed, removed=dict(erasure.removed), edited=erasure.edited
    )


async def _existing(to: Access, id_: str) -> Hit:
    if (hit := await to.memory.get(id_, to.user)) is None:
        raise HTTPException(404, f"This user has no memory with the id {id_[:60]!r}.")
    return hit


def _json(frame: pd.DataFrame, orient: Any) -> Any:
    return json.loads(frame.to_json(orient=orient, date_format="iso", double_precision=15, default_handler=str))
