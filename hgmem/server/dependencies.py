"""What a route is given: the memory, and the user whom the token may reach."""

from __future__ import annotations

from typing import Annotated, NamedTuple
from urllib.parse import unquote

from fastapi import Depends, HTTPException, Path, Request

from hgmem.aio import AsyncMemory
from hgmem.errors import InputError
from hgmem.pipeline import arguments
from hgmem.server.access import Grant


class Lanes(NamedTuple):
    """One memory behind three pools of threads, so that neither writes nor slow queries hold up a search."""

    reading: AsyncMemory
    writing: AsyncMemory
    querying: AsyncMemory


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


async def _reading(request: Request, user_id: _UserId) -> Access:
    return Access(lanes_of(request).reading, permitted(request, user_id))


async def _querying(request: Request, user_id: _UserId) -> Access:
    return Access(lanes_of(request).querying, permitted(request, user_id))


async def _writing(request: Request, user_id: _UserId) -> Access:
    require_writing(request)
    return Access(lanes_of(request).writing, permitted(request, user_id))


Reading = Annotated[Access, Depends(_reading)]
Querying = Annotated[Access, Depends(_querying)]
Writing = Annotated[Access, Depends(_writing)]
