"""What a route is given: the memory, and the user whom the token may reach."""

from __future__ import annotations

from typing import Annotated, Any, NamedTuple
from urllib.parse import unquote

from fastapi import Depends, HTTPException, Path, Request

from hgmem.aio import AsyncMemory
from hgmem.errors import InputError
from hgmem.pipeline import arguments
from hgmem.server.access import Grant


class Lanes(NamedTuple):
    """One memory behind several pools of threads, so that no write, slow query or LLM holds up a search."""

    reading: AsyncMemory
    writing: AsyncMemory
    querying: AsyncMemory
    asking: AsyncMemory


class Access(NamedTuple):
    memory: AsyncMemory
    user: str


def grant_of(request: Request) -> Grant:
    return request.scope["grant"]  # type: ignore[no-any-return]


def lanes_of(request: Request) -> Lanes:
    return request.app.state.lanes  # type: ignore[no-any-return]


def permitted(request: Request, user_id: str) -> str:
    """The user that a path names, if the token reaches them."""
    try:
        user = arguments.user(unquote(user_id, errors="strict"))
    except UnicodeDecodeError:
        raise InputError("The user's id is not percent-encoded UTF-8.") from None
    if grant_of(request).user not in (None, user):
        raise HTTPException(403, "This token is limited to another user.")
    return user


def require_writing(request: Request) -> None:
    if grant_of(request).read_only:
        raise HTTPException(403, "This token can only read.")


def require_whole_store(request: Request) -> None:
    require_writing(request)
    if grant_of(request).user is not None:
        raise HTTPException(403, "This is for the whole store, and this token is limited to one user.")


_UserId = Annotated[str, Path(description="Whose memory, percent-encoded.")]


def _through(lane: str) -> Any:
    async def access(request: Request, user_id: _UserId) -> Access:
        if lane == "writing":
            require_writing(request)
        return Access(getattr(lanes_of(request), lane), permitted(request, user_id))

    return Depends(access)


Reading = Annotated[Access, _through("reading")]
Writing = Annotated[Access, _through("writing")]
Querying = Annotated[Access, _through("querying")]
Asking = Annotated[Access, _through("asking")]
