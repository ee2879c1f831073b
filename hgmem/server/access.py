"""Who may ask what: tokens, hosts, origins, sizes and rates. All are checked before a request's body is read."""

from __future__ import annotations

import hashlib
import json
import math
import re
import time
import tomllib
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path

from limits import RateLimitItemPerMinute
from limits.aio.storage import MemoryStorage
from limits.aio.strategies import FixedWindowRateLimiter
from pydantic import BaseModel, ConfigDict, Field, ValidationError
from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from hgmem.errors import InputError
from hgmem.server.shapes import MAX_BODY

LOOPBACK = ("localhost", "127.0.0.1", "[::1]")
MAX_IN_FLIGHT = 256
"""For each token, so that one cannot shut out the others."""
TOO_LARGE = f"A request holds {MAX_BODY:,} bytes at most. Send it in parts."
_PUBLIC = ("/", "/health", "/openapi.json")  # they hold nothing of any memory


class Grant(BaseModel):
    """A bearer token, and what it allows."""

    model_config = ConfigDict(extra="forbid", strict=True, frozen=True)

    token: str = Field(pattern=r"^[!-~]+$", repr=False)
    user: str | None = Field(None, min_length=1)
    read_only: bool = False
    rate: int | None = Field(None, ge=1)
    """Requests a minute, in place of the server's."""


def grant(**fields: object) -> Grant:
    try:
        return Grant.model_validate(fields)
    except ValidationError as error:
        [first, *_] = error.errors()
        cause = "must be printable ASCII with no spaces" if first["type"] == "string_pattern_mismatch" else first["msg"]
        raise InputError(f"A token cannot be used. `{first['loc'][0]}`: {cause}.") from None


def read_grants(path: Path) -> list[Grant]:
    try:
        document = tomllib.loads(path.read_text(encoding="utf-8"))
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot read the tokens in {path}: {error}") from None
    tables = document.pop("tokens", None)
    if document or not isinstance(tables, list) or not tables or not all(isinstance(one, dict) for one in tables):
        raise InputError(f"{path} must hold [[tokens]] tables and nothing else, each with a `token`.")
    return [grant(**table) for table in tables]


def by_digest(grants: Collection[Grant]) -> dict[str, Grant]:
    """Looking a token up by its hash takes a time that says nothing of the token."""
    found = {_digest(one.token): one for one in grants}
    if len(found) < len(grants):
        raise InputError("A token is given twice. Each must have one meaning.")
    return found


def failure(status: int, detail: str, headers: Mapping[str, str] | None = None) -> Response:
    return Response(json.dumps({"detail": detail}), status, headers, "application/json")


class Guard:
    """Refuses a request, or passes it on with its `grant` in the scope."""

    def __init__(
        self, app: ASGIApp, grants: Mapping[str, Grant], hosts: Iterable[str], origins: Iterable[str], rate: int
    ) -> None:
        self._app, self._grants, self._rate = app, grants, rate
        self._hosts = {_host_name(host) for host in (*LOOPBACK, *hosts)}
        self._origins = set(origins)
        self._limiter = FixedWindowRateLimiter(MemoryStorage())
        self._in_flight = dict.fromkeys(("", *grants), 0)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)
        # Routes match the path as it was sent, so that %2F in a user's id does not divide it.
        scope["path"] = scope["raw_path"].decode("latin-1")
        try:
            key = await self._admit(scope["path"], Headers(scope=scope))
        except HTTPException as error:
            return await failure(error.status_code, error.detail, error.headers)(scope, receive, send)
        scope["grant"] = self._grants.get(key)
        self._in_flight[key] += 1
        try:
            return await self._app(scope, receive, send)
        finally:
            self._in_flight[key] -= 1

    async def _admit(self, path: str, headers: Headers) -> str:
        if path != "/health":  # an orchestrator asks by an address that nobody can list beforehand
            self._check_site(headers.get("host", ""), headers.get("origin"))
        if int(headers.get("content-length", 0)) > MAX_BODY:
            raise HTTPException(413, TOO_LARGE)
        if path in _PUBLIC:
            return ""
        scheme, _, token = headers.get("authorization", "").partition(" ")
        key = _digest(token.strip())
        if scheme.lower() != "bearer" or key not in self._grants:
            detail = "Send a token of this server, as `Authorization: Bearer TOKEN`."
            raise HTTPException(401, detail, {"WWW-Authenticate": "Bearer"})
        limit = RateLimitItemPerMinute(self._grants[key].rate or self._rate)
        if not await self._limiter.hit(limit, key):
            wait = math.ceil((await self._limiter.get_window_stats(limit, key)).reset_time - time.time())
            detail = f"This token is past its limit of {limit.amount:,} requests a minute."
            raise HTTPException(429, detail, {"Retry-After": str(max(wait, 1))})
        if self._in_flight[key] >= MAX_IN_FLIGHT:
            raise HTTPException(429, f"This token has {MAX_IN_FLIGHT} requests in flight.", {"Retry-After": "1"})
        return key

    def _check_site(self, host: str, origin: str | None) -> None:
        """So that a web page cannot reach the server through its visitor's browser."""
        if _host_name(host) not in self._hosts:
            raise HTTPException(421, f"This server does not answer to {host[:100]!r}. Start it with --allow-host.")
        if origin is not None and origin not in (f"http://{host}", f"https://{host}", *self._origins):
            raise HTTPException(403, f"Pages of {origin[:100]!r} may not call this server. See --allow-origin.")


def _digest(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()


def _host_name(host: str) -> str:
    return re.sub(r":\d+$", "", host.lower())
