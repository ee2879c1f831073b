"""Reaches the server, runs transactions, and turns the driver's failures into errors that name the remedy."""

from __future__ import annotations

import logging
import os
import ssl
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, NamedTuple, TypeVar, cast
from urllib.parse import unquote, urlsplit

import neo4j
from neo4j import exceptions

from hgmem import forks
from hgmem.errors import StoreError

T = TypeVar("T")

CONNECT_SECONDS = 10.0
_ATTEMPTS = 5
_MEMORY_ATTEMPTS = 4  # the driver waits about 1, 2 and 4 seconds between them

# The driver logs each retry as a warning, which Python prints if the application has set up no logging.
logging.getLogger("neo4j").addHandler(logging.NullHandler())


class Overtaken(Exception):
    """Another transaction deleted what this one was using, so it must start again."""


class Address(NamedTuple):
    uri: str
    shown: str
    """Scheme, host and port: all that a message may hold."""
    auth: tuple[str, str] | None
    database: str | None


def parse(uri: str) -> Address:
    """Take the credentials and the database's name out of a URI."""
    scheme, _, rest = uri.partition("://")
    credentials, _, rest = rest.rpartition("@")  # by hand, since a password may hold any character
    try:
        parts = urlsplit(f"{scheme}://{rest}")
        valid = parts.hostname and parts.port != 0
    except ValueError:
        valid = False
    if not valid:
        raise StoreError("The Neo4j address is malformed. Write it as neo4j://host:7687.")
    name, _, password = credentials.partition(":")
    shown = f"{parts.scheme}://{parts.netloc}"
    return Address(
        f"{shown}?{parts.query}" if parts.query else shown,
        shown,
        (unquote(name), unquote(password) or os.environ.get("NEO4J_PASSWORD", "")) if credentials else None,
        unquote(parts.path.strip("/")) or None,
    )


class Connection:
    """Safe across threads. Each transaction sees all that the earlier ones committed, on a cluster too."""

    def __init__(self, uri: str, auth: tuple[str, str] | None, database: str | None, retry_seconds: float) -> None:
        address = parse(uri)
        auth = auth or address.auth
        if auth is None and (password := os.environ.get("NEO4J_PASSWORD")):
            auth = os.environ.get("NEO4J_USERNAME") or "neo4j", password
        if auth is not None and not (
            isinstance(auth, tuple | list) and len(auth) == 2 and all(isinstance(part, str) for part in auth)
        ):
            raise StoreError("Give Neo4j's credentials as auth=(name, password).")
        self.shown = address.shown
        self._database = database or address.database or os.environ.get("NEO4J_DATABASE") or None
        self._bookmarks = neo4j.GraphDatabase.bookmark_manager()
        self._closed = False
        self._new_driver = partial(
            neo4j.GraphDatabase.driver,
            address.uri,
            auth=neo4j.basic_auth(*auth) if auth else None,
            telemetry_disabled=True,
            notifications_min_severity="OFF",
            connection_timeout=CONNECT_SECONDS,
            max_transaction_retry_time=retry_seconds,
            liveness_check_timeout=60.0,  # load balancers silently drop idle connections
        )
        try:
            self._driver = self._new_driver()
        except (exceptions.ConfigurationError, ValueError):
            raise StoreError(
                f"Cannot use the address {self.shown} as given. Write it as neo4j://host:7687, with no options."
            ) from None
        forks.watch(self)

    def after_fork(self) -> None:
        if not self._closed:
            forks.abandon(self._driver)
            self._driver = self._new_driver()  # which connects on first use

    @contextmanager
    def session(self, access: str = neo4j.WRITE_ACCESS) -> Iterator[neo4j.Session]:
        if self._closed:
            raise StoreError("The store is closed. Open it again.")
        try:
            with self._driver.session(
                database=self._database, bookmark_manager=self._bookmarks, default_access_mode=access
            ) as session:
                yield session
        except (exceptions.Neo4jError, exceptions.DriverError) as error:
            raise StoreError(self._explain(error)) from None

    def read(self, work: Callable[[neo4j.ManagedTransaction], T]) -> T:
        return self._transact(neo4j.Session.execute_read, work)

    def write(self, work: Callable[[neo4j.ManagedTransaction], T]) -> T:
        return self._transact(neo4j.Session.execute_write, work)

    def close(self) -> None:
        self._closed = True
        self._driver.close()

    def _transact(self, execute: Callable[..., Any], work: Callable[[neo4j.ManagedTransaction], T]) -> T:
        shortages = 0

        def attempt(tx: neo4j.ManagedTransaction) -> T:
            nonlocal shortages
            try:
                return work(tx)
            except exceptions.Neo4jError as error:
                if error.code == "Neo.ClientError.Statement.EntityNotFound":
                    raise Overtaken from None
                # Other transactions may be using the memory. If this one alone is too large, no retry will help.
                shortages += is_out_of_memory(error)
                if shortages == _MEMORY_ATTEMPTS:
                    raise StoreError(self._explain(error)) from None
                raise

        for _ in range(_ATTEMPTS):
            try:
                with self.session() as session:
                    return cast(T, execute(session, attempt))
            except Overtaken:
                continue
        raise StoreError("Another process keeps erasing this user's data. Try again when it has finished.")

    def _explain(self, error: exceptions.Neo4jError | exceptions.DriverError) -> str:
        server = f"Neo4j at {self.shown}"
        if isinstance(error, exceptions.IncompleteCommit):
            return (
                f"The connection to {server} broke during a commit, which was applied wholly or not at all. "
                "Run the command again to finish."
            )
        if isinstance(error, exceptions.DriverError):
            return _tls_mismatch(self.shown, error) or (
                f"Cannot reach {server}: {str(error).partition(chr(10))[0].rstrip('.:')}. "
                "Check the address and that the server is running, then try again. Nothing is half written."
            )
        code = error.code or ""
        if code.endswith((".Unauthorized", ".AuthenticationRateLimit")):
            return (
                f"{server} refused the user name or password. "
                "Set NEO4J_USERNAME and NEO4J_PASSWORD, or pass auth=(name, password)."
            )
        if code.endswith(".CredentialsExpired"):
            return f"{server} wants its first password changed. Do that in Neo4j Browser or cypher-shell."
        if code.endswith(".DatabaseNotFound"):
            return (
                f"{server} has no database {self._database or 'by default'!r}. "
                "Create it, or name another in NEO4J_DATABASE or `database`."
            )
        if is_out_of_memory(error):
            return (
                f"{server} has too little memory for this transaction, and nothing was written. "
                "Raise server.memory.heap.max_size and dbms.memory.transaction.total.max."
            )
        return f"{server} reported {code}: {error.message}"


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error is not None:
        yield error
        for inner in error.exceptions if isinstance(error, BaseExceptionGroup) else ():
            yield from _causes(inner)
        error = error.__cause__


def _tls_mismatch(shown: str, error: BaseException) -> str | None:
    """The driver reports these as a server that is unavailable, and gives the reason only in the causes."""
    scheme, _, place = shown.partition("://")
    plain, _, security = scheme.partition("+")
    for cause in _causes(error):
        if isinstance(cause, ssl.SSLCertVerificationError):
            return (
                f"Neo4j at {shown} has a certificate that is not trusted ({cause.verify_message}). "
                f"If it is self-signed, use {plain}+ssc://{place}."
            )
        if security and isinstance(cause, ssl.SSLError | ConnectionResetError):
            return f"Neo4j at {shown} answers, but not over TLS. If TLS is off there, use {plain}://{place}."
        if not security and "handshake" in str(cause).lower() and "timed out" not in str(cause).lower():
            return (
                f"Neo4j at {shown} answers, but not in plain Bolt. If it requires TLS, use {plain}+s://{place}, "
                "or +ssc for a self-signed certificate. Otherwise check the port."
            )
    return None


def is_out_of_memory(error: exceptions.Neo4jError) -> bool:
    return "OutOfMemory" in (error.code or "") or "MemoryLimit" in (error.code or "")
