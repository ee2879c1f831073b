"""MCP over streamable HTTP. It keeps no session, so each call is checked against its own token."""

from __future__ import annotations

import contextlib
from collections.abc import AsyncIterator

from fastapi import Request
from mcp.server.mcpserver import Context
from mcp.server.transport_security import TransportSecuritySettings
from starlette.types import Receive, Scope, Send

from hgmem.memory import Memory
from hgmem.server import mcp
from hgmem.server.dependencies import grant_of, permitted


class Endpoint:
    def __init__(self, memory: Memory, *, allow_forget: bool) -> None:
        self._managers = {}
        guarded = TransportSecuritySettings(enable_dns_rebinding_protection=False)  # by `Guard`, with its own hosts
        for read_only in (False, True):
            server = mcp.shared_server(memory, _caller, read_only=read_only, allow_forget=allow_forget)
            server.streamable_http_app(json_response=True, stateless_http=True, transport_security=guarded)
            self._managers[read_only] = server.session_manager

    @contextlib.asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        async with self._managers[False].run(), self._managers[True].run():
            yield

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope)
        user = permitted(request, request.path_params["user_id"])
        scope["caller"] = mcp.Caller(user, request.query_params.get("agent", "")[:100])
        await self._managers[grant_of(request).read_only].handle_request(scope, receive, send)


def _caller(context: Context) -> mcp.Caller:
    return context.request_context.request.scope["caller"]  # type: ignore[no-any-return,union-attr]
