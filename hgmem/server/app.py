"""The HTTP application: the routes and MCP, behind the guard, with every failure as JSON."""

from __future__ import annotations

import contextlib
import logging
from collections.abc import AsyncIterator, Collection, Sequence
from importlib import metadata

from fastapi import Depends, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.middleware.cors import CORSMiddleware
from fastapi.security import HTTPBearer
from starlette.exceptions import HTTPException
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.routing import Route

from hgmem.aio import AsyncMemory
from hgmem.errors import HgmemError, InputError, QueryError
from hgmem.memory import Memory
from hgmem.server import explorer, routes, shapes
from hgmem.server.access import TOO_LARGE, Grant, Guard, by_digest, failure
from hgmem.server.dependencies import Lanes, lanes_of
from hgmem.server.mcp_http import Endpoint

_log = logging.getLogger(__name__)
_FAULTS_LISTED = 5


def create(
    memory: Memory,
    grants: Collection[Grant],
    *,
    hosts: Sequence[str] = (),
    origins: Sequence[str] = (),
    rate: int = 30_000,
    allow_forget: bool = False,
) -> FastAPI:
    """`allow_forget` offers MCP's tool that erases. The HTTP route is there for any token that can write."""
    lanes, mcp = Lanes(*(AsyncMemory(memory) for _ in Lanes._fields)), Endpoint(memory, allow_forget=allow_forget)

    @contextlib.asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        async with lanes.reading, lanes.writing, lanes.querying, lanes.asking, mcp.running():  # each drains on exit
            yield

    app = FastAPI(
        title="hgmem",
        version=metadata.version("hgmem"),
        docs_url=None,  # both pages load their scripts from other sites
        redoc_url=None,
        redirect_slashes=False,
        lifespan=lifespan,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
        generate_unique_id_function=lambda route: route.name,
        responses={status: {"model": shapes.Failure, "description": "A failure"} for status in ("4XX", "5XX")},
        exception_handlers=dict.fromkeys((HTTPException, RequestValidationError, HgmemError, Exception), _failed),
    )
    app.state.lanes = lanes
    for router in (routes.user, routes.store):
        # The guard has checked the token by now. This only declares it in OpenAPI.
        app.include_router(router, dependencies=[Depends(HTTPBearer(auto_error=False))])
    app.include_router(explorer.router(memory))
    app.router.routes.append(Route("/v1/users/{user_id}/mcp", mcp, methods=["POST"]))
    app.get("/health")(health)
    origins = [origin.rstrip("/").lower() for origin in origins]
    app.add_middleware(RequestBodyLimitMiddleware, max_body_size=shapes.MAX_BODY)  # for a body of no stated length
    app.add_middleware(Guard, grants=by_digest(grants), hosts=hosts, origins=origins, rate=rate)
    if origins:
        app.add_middleware(CORSMiddleware, allow_origins=origins, allow_methods=["GET", "POST"], allow_headers=["*"])
    return app


async def health(request: Request) -> shapes.Health:
    """Whether the store answers. It needs no token."""
    await lanes_of(request).reading.stats("hgmem health check")
    return shapes.Health(status="ok")


async def _failed(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return failure(error.status_code, TOO_LARGE if error.status_code == 413 else error.detail, error.headers)
    if isinstance(error, RequestValidationError):
        faults = [f"{'.'.join(map(str, one['loc']))[:200]}: {one['msg']}" for one in error.errors()[:_FAULTS_LISTED]]
        return failure(422, "; ".join(faults))
    if isinstance(error, InputError | QueryError):
        return failure(400, str(error))
    if isinstance(error, HgmemError):  # its words name the server's files and addresses
        _log.error("%s", error)
        return failure(503, "The store or a model is unavailable. The server's log has the cause.")
    return failure(500, "The server failed. Its log has the cause.")
