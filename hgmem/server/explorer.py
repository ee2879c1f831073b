"""The explorer's page, and the lists that it reads. They change with the page, so OpenAPI leaves them out."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Annotated, Any, TypeVar

from fastapi import APIRouter, Query, Request
from fastapi.responses import HTMLResponse

from hgmem.explore.page import page
from hgmem.memory import Memory, cookbook
from hgmem.pipeline.browsing.live import Browser, Cache
from hgmem.server.dependencies import permitted

T = TypeVar("T")
_MAX_CARDS = 200
_HEADERS = {"Content-Security-Policy": "frame-ancestors 'none'", "Referrer-Policy": "no-referrer"}


def router(memory: Memory) -> APIRouter:
    routes, cache = APIRouter(include_in_schema=False), Cache()

    def browse(request: Request, user_id: str, job: Callable[[Browser], T]) -> T:
        user = permitted(request, user_id)
        return memory._read(user, lambda view: job(Browser(view, user, cache)))

    @routes.get("/")
    def shell() -> HTMLResponse:
        return HTMLResponse(_shell(), headers=_HEADERS)

    @routes.get("/v1/users/{user_id}/explorer")
    def settings(request: Request, user_id: str) -> dict[str, Any]:
        recipes = {name: recipe._asdict() for name, recipe in cookbook().items()}
        return {**browse(request, user_id, Browser.terms), "cookbook": recipes}

    @routes.get("/v1/users/{user_id}/explorer/cards")
    def cards(request: Request, user_id: str, id: Annotated[list[str], Query(max_length=_MAX_CARDS)]) -> list[Any]:
        return browse(request, user_id, lambda browser: browser.cards(id))

    @routes.get("/v1/users/{user_id}/explorer/list")
    def listed(
        request: Request,
        user_id: str,
        name: str,
        of: str = "",
        first: Annotated[str, Query(alias="from")] = "",
        last: Annotated[str, Query(alias="to")] = "",
        offset: Annotated[int, Query(ge=0)] = 0,
        limit: Annotated[int, Query(ge=1, le=_MAX_CARDS)] = 50,
        at: str = "",
    ) -> dict[str, Any]:
        return browse(request, user_id, lambda browser: browser.page(name, of, first, last, offset, limit, at))

    return routes


@functools.cache
def _shell() -> str:
    return page(None)
