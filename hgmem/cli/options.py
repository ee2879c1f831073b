"""The options that commands share, and opening the memory that they name."""

from __future__ import annotations

import contextlib
import json
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from hgmem.errors import InputError, StoreError

if TYPE_CHECKING:
    from hgmem.memory import Memory
    from hgmem.models.llm import LLM


DEFAULT_DB = "memory.hgmem"
DEFAULT_USER = "default"

db = click.option(
    "--db",
    envvar=["HGMEM_DB", "NEO4J_URI"],
    default=DEFAULT_DB,
    metavar="FILE|URI",
    help=f"The store: a file, or a neo4j:// or bolt:// URI. Default: $HGMEM_DB, $NEO4J_URI or {DEFAULT_DB}.",
)
user = click.option(
    "--user", envvar="HGMEM_USER", metavar="ID", help="Whose memory. Default: $HGMEM_USER, or the store's only user."
)
any_user = click.option("--user", metavar="ID", help="Only this user. Default: all.")
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
as_csv = click.option("--csv", "as_csv", is_flag=True, help="Print CSV that is safe to open in a spreadsheet.")
as_of = click.option("--as-of", metavar="DATE", help="Show memory as it held on this date.")
now = click.option("--now", metavar="DATE", help="The date that words such as 'last week' count from.")
model = click.option("--model", metavar="NAME", help="The embedding model. Default: the store's own.")
ontology = click.option(
    "--ontology", envvar="HGMEM_ONTOLOGY", metavar="FILE", help="A TOML file of more kinds and relationship types."
)
llm = click.option("--llm", envvar="HGMEM_LLM", metavar="MODEL", help="The LLM's name. Default: $HGMEM_LLM.")
base_url = click.option(
    "--base-url", metavar="URL", help="Its server. Default: $OPENAI_BASE_URL, or OpenAI. The key is $OPENAI_API_KEY."
)
workers = click.option("--workers", type=click.IntRange(min=1), metavar="N", help="Processes. Default: one a core.")


def _pairs(_: click.Context, __: click.Parameter, values: tuple[str, ...]) -> dict[str, Any] | None:
    """Each is a JSON object, or KEY=VALUE, where the value is JSON if it reads as that and else a string."""
    found: dict[str, Any] = {}
    for given in values:
        key, equals, value = given.partition("=")
        if given.lstrip().startswith("{") and isinstance(whole := json_or_text(given), dict):
            entries = whole
        elif equals:
            entries = {key.strip(): json_or_text(value)}
        else:
            raise click.BadParameter("write KEY=VALUE, such as app=mail, or a JSON object")
        if repeated := found.keys() & entries.keys():
            raise click.BadParameter(f'{min(repeated)} is given twice. For several values, write KEY=\'["a", "b"]\'')
        found |= entries
    return found if values else None


def json_or_text(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError:
        return text


def _layers(_: click.Context, __: click.Parameter, values: tuple[str, ...]) -> list[str] | None:
    return [layer.strip() for value in values for layer in value.split(",")] or None


layers = click.option(
    "--layers",
    multiple=True,
    callback=_layers,
    metavar="LAYER,...",
    help="Only these, of message, event, fact, preference, episode, summary and profile.",
)
metadata = click.option(
    "--metadata", multiple=True, callback=_pairs, metavar="KEY=VALUE", help="Your own key, to filter by. Repeatable."
)
expires_at = click.option("--expires-at", metavar="TIME", help="Hide it from then on. The next scrub erases it.")
where = click.option(
    "--where",
    multiple=True,
    callback=_pairs,
    metavar="KEY=VALUE",
    help='Only messages with this metadata, agent or conversation. VALUE may be JSON: ["a", "b"] or {"gte": 2}.',
)


def chosen_llm(name: str | None, url: str | None) -> LLM | None:
    from hgmem.models.llm import LLM

    return LLM(name, base_url=url) if name else None


def is_missing(db: str) -> bool:
    return "://" not in db and not Path(db).expanduser().exists()


@contextlib.contextmanager
def open_memory(db: str, *, create: bool = False, **settings: Any) -> Iterator[Memory]:
    """Only a command that stores something may create a file. For the others, a missing one is a misspelling."""
    from hgmem.memory import Memory

    if not create and is_missing(db):
        raise StoreError(f"There is no store at {db}. Name one with --db, or make one with `hgmem ingest`.")
    with Memory(db, **settings) as memory:
        yield memory


def chosen_user(memory: Memory, user: str | None, *, create: bool = False) -> str:
    """The user that was named, else the only one."""
    if user is not None and create:
        return user
    users = memory.users()
    listed = ", ".join(users[:20]) + (", ..." if len(users) > 20 else "")
    if user is not None and user not in users:
        raise InputError(
            f"There is no user {user!r} in this store. " + (f"It has: {listed}." if users else "It is empty.")
        )
    if user is None and len(users) > 1:
        raise InputError(f"This store has several users. Name one with --user: {listed}.")
    if not users and not create:
        raise InputError("This store is empty. Add to it with `hgmem ingest`.")
    return user or (users[0] if users else DEFAULT_USER)


@contextlib.contextmanager
def open_user(db: str, user: str | None, *, create: bool = False, **settings: Any) -> Iterator[tuple[Memory, str]]:
    with open_memory(db, create=create, **settings) as memory:
        yield memory, chosen_user(memory, user, create=create)
